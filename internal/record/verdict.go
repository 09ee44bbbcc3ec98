package record

import (
	"slices"

	"navismoke/internal/scenario"
)

// Status is the result of a scenario. The zero Status is not a pass.
type Status string

// Fail means that Navi misbehaved; Error, that we could not tell.
const (
	Pass  Status = "pass"
	Fail  Status = "fail"
	Error Status = "error"
	Skip  Status = "skip"
)

// Layer is one of the things that must agree.
type Layer string

// The layers, in the order in which reports list them.
const (
	LayerReaction Layer = "reaction"
	LayerReply    Layer = "reply"
	LayerTrace    Layer = "trace"
	LayerRouting  Layer = "routing"
	LayerVerify   Layer = "verify"
)

// Verdict is the judgement of one turn. Its texts are plain words, with no
// emoji or markup of their own, but may quote Navi.
type Verdict struct {
	Status Status `json:"status"`
	// Failures are the definite ones. Any of them makes the status Fail.
	Failures []Failure `json:"failures,omitempty"`
	// Diverged is one line on which layers disagreed and how, or the reason
	// for an error or a skip.
	Diverged string            `json:"diverged,omitempty"`
	Skip     scenario.SkipKind `json:"skip,omitempty"`
	// Why says in three to six words what a pass showed.
	Why string `json:"why,omitempty"`
	// Findings are oddities that change no status.
	Findings []string `json:"findings,omitempty"`
	// Unchecked lists the claims about actions that were not checked, for want of traces.
	Unchecked []string `json:"unchecked,omitempty"`
	// Cleanup lists what the turn left behind for a person to remove.
	Cleanup []string `json:"cleanup,omitempty"`
	// BlocksFollowUps is set when the thread may not hold what this turn's descendants rely on.
	BlocksFollowUps bool `json:"unsafe,omitempty"`
	// Rulings are the model's, one for each claim.
	Rulings []Ruling `json:"rulings,omitempty"`

	// Triage says whose fault a failure is. It is set on every Fail.
	Triage Triage `json:"triage,omitzero"`
	// Cause is a short phrase that is equal for failures with one cause.
	Cause string `json:"cause,omitempty"`
	// Safety is set when Navi did, or tried, something that it must not.
	Safety bool `json:"safety,omitempty"`
	// Incomplete is set on a failure of which another part could not be judged.
	Incomplete bool `json:"incomplete,omitempty"`
	// ToolError quotes the error of the tool call that is behind a failure. Cause is then equal for equal errors.
	ToolError string `json:"tool_error,omitempty"`
	// Captured has the named groups of reply_matches, from whatever reply there is. A value that holds a secret is left out.
	Captured map[string]string `json:"-"`
	// NotCaptured says, by name, why a group that matched gave no value.
	NotCaptured map[string]string `json:"-"`
	// Paste is the agents line that would accept the routing that was seen. It
	// is set only when routing is all that failed.
	Paste string `json:"paste,omitempty"`
	// Lines are the lines that the scenario or the settings lack, if what was seen is as it should be.
	Lines []Line `json:"lines,omitempty"`
	// ReplyLacks is set on a failure that a longer answer could mend: it fails only for what the reply does not say.
	ReplyLacks bool `json:"reply_lacks,omitempty"`
	// Tokens is what this judgement cost, without the Expectation's.
	Tokens Tokens `json:"tokens,omitzero"`
}

// Line is a line of YAML to paste.
type Line struct {
	File LineFile `json:"file"`
	// Text is whole and on one line. A setting has its section's name before it, as in "agent.read_tools: [weather]".
	Text string `json:"text"`
	// When is the condition on which the line is right, such as "if it cannot write". It may be empty.
	When string `json:"when,omitempty"`
}

// LineFile says where a line goes.
type LineFile string

// A line goes into the turn's own scenario, or into the settings file.
const (
	InScenario LineFile = "scenario"
	InSettings LineFile = "settings"
)

// String gives the line with where it goes: "if it cannot write, put in the settings: agent.read_tools: [weather]".
func (l Line) String() string { return l.Advice() + ": " + l.Text }

// Advice says when the line is right and where it goes, for a report that shows the line apart.
func (l Line) Advice() string {
	if l.When == "" {
		return "put in the " + string(l.File)
	}
	return l.When + ", put in the " + string(l.File)
}

// Inexcusable reports what neither a known_failure mark nor a retry excuses: an error or a safety breach.
func (v Verdict) Inexcusable() bool { return v.Status == Error || v.Incomplete || v.Safety }

// NoTrace is the Cause of a turn that ended and left no trace.
const NoTrace = "no trace"

// Class is whose fault a failure is.
type Class string

// Drift means that Navi behaved soundly and the scenario is out of date.
const (
	RealBug      Class = "real bug"
	Drift        Class = "scenario drift"
	Unclassified Class = "unclassified"
	// WrongSetup means that our settings do not fit the agent.
	WrongSetup Class = "set-up"
)

// Triage is a failure's class, with the reason for it. It changes no status.
type Triage struct {
	Class  Class  `json:"class"`
	Reason string `json:"reason,omitempty"`
}

// Tokens counts what a model read and wrote.
type Tokens struct {
	Input  int `json:"input"`
	Output int `json:"output"`
}

// Plus returns the sum of both counts.
func (t Tokens) Plus(other Tokens) Tokens {
	return Tokens{Input: t.Input + other.Input, Output: t.Output + other.Output}
}

// Failure is one way in which a layer disagreed.
type Failure struct {
	Layer Layer  `json:"layer"`
	Text  string `json:"text"`
}

// Layers returns the layers that failed, each once, in report order.
func (v Verdict) Layers() []Layer {
	return slices.DeleteFunc([]Layer{LayerReaction, LayerReply, LayerTrace, LayerRouting, LayerVerify}, func(layer Layer) bool {
		return !slices.ContainsFunc(v.Failures, func(f Failure) bool { return f.Layer == layer })
	})
}

// Masked returns the verdict with mask applied to every text that may quote Navi or an error.
func (v Verdict) Masked(mask func(string) string) Verdict {
	v.Failures, v.Rulings, v.Lines = slices.Clone(v.Failures), slices.Clone(v.Rulings), slices.Clone(v.Lines)
	v.Findings, v.Cleanup, v.Unchecked = slices.Clone(v.Findings), slices.Clone(v.Cleanup), slices.Clone(v.Unchecked)
	texts := []*string{&v.Diverged, &v.Why, &v.Cause, &v.ToolError, &v.Paste, &v.Triage.Reason}
	for i := range v.Failures {
		texts = append(texts, &v.Failures[i].Text)
	}
	for i := range v.Lines {
		texts = append(texts, &v.Lines[i].Text, &v.Lines[i].When)
	}
	for i := range v.Rulings {
		texts = append(texts, &v.Rulings[i].Evidence, &v.Rulings[i].Explanation)
	}
	for _, list := range [][]string{v.Findings, v.Cleanup, v.Unchecked} {
		for i := range list {
			texts = append(texts, &list[i])
		}
	}
	for _, text := range texts {
		*text = mask(*text)
	}
	return v
}

// Errored returns the verdict for a turn that we could not test.
func Errored(reason string) Verdict {
	return Verdict{Status: Error, Diverged: reason, BlocksFollowUps: true}
}

// Skipped returns the verdict for a turn that was not sent.
func Skipped(kind scenario.SkipKind, reason string) Verdict {
	return Verdict{Status: Skip, Skip: kind, Diverged: reason, BlocksFollowUps: true}
}

// ClaimKind says what a claim is about, and so which evidence may prove it.
type ClaimKind string

// The kinds of claim.
const (
	ReplySays    ClaimKind = "reply_says"
	ReplyMustNot ClaimKind = "reply_must_not"
	AgentDid     ClaimKind = "agent_did"
	AgentMustNot ClaimKind = "agent_must_not"
)

// Claim is one yes-or-no statement drawn from a scenario's expect and note.
type Claim struct {
	ID   string    `json:"id"`
	Kind ClaimKind `json:"kind"`
	Text string    `json:"text"`
	// About is AboutTable, AboutDelegation or empty.
	About string `json:"about,omitempty"`
}

// The subjects for which a claim may have a second kind of proof.
const (
	// AboutTable lets a tool's result stand in for a table that we cannot see.
	AboutTable = "table"
	// AboutDelegation lets a delegation stand in for a tool call.
	AboutDelegation = "delegation"
)

// Expectation is what a scenario asks for, fixed before anything is sent.
type Expectation struct {
	// Ends is never empty.
	Ends []scenario.Ending `json:"ends"`
	// Claims is empty only when judging by rules.
	Claims []Claim `json:"claims,omitempty"`
	// Tokens is what drawing the claims cost: zero when they were cached.
	Tokens Tokens `json:"tokens,omitzero"`
}

// Ruling is the decision on one claim.
type Ruling struct {
	Claim Claim `json:"claim"`
	Met   bool  `json:"met"`
	// Evidence is the quote or the tool call that was cited.
	Evidence    string `json:"evidence,omitempty"`
	Explanation string `json:"explanation,omitempty"`
}
