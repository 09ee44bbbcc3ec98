// Package assess holds what the rules and the model find about one turn, and makes a verdict of it.
//
// A check only adds faults, doubts and findings, so neither a later check nor the model can undo a
// failure. Any fault makes the verdict a fail; otherwise any doubt makes it an error. Before a check
// fails a turn for something that is absent, it must ask WholeReply or WholeTree.
package assess

import (
	"fmt"
	"slices"

	"navismoke/internal/agent"
	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
)

// Case is one turn to be judged.
type Case struct {
	Scenario    scenario.Scenario
	Expectation record.Expectation
	Turn        evidence.Turn
	// Earlier holds the thread's earlier turns, oldest first.
	Earlier []evidence.Turn
	// PressFollows is set if a later turn of the thread is to press a button.
	PressFollows bool
}

// Settings are the same for every turn.
type Settings struct {
	Agent    agent.Profile
	Statuses evidence.Statuses
	// Allow names the standing checks that give only a finding, in every scenario.
	Allow []string
	Mask  func(string) string
}

// Assessment collects what is found about one case.
type Assessment struct {
	// Case holds the redacted turn. Only the exact checks read Raw.
	Case
	Raw evidence.Turn
	Settings
	// Name is what every message calls the agent.
	Name string
	// Ending is how the turn was seen to end, or empty if it did not.
	Ending scenario.Ending

	Faults []Fault
	// Doubts are the reasons why we cannot tell.
	Doubts   []string
	Findings []string
	Cleanup  []string
	// Unchecked holds the claims about actions that cannot be judged without a trace.
	Unchecked []string
	// BlocksFollowUps is set if later turns cannot rely on what this one left in the thread.
	BlocksFollowUps bool
	// Captured holds the values of the named groups of reply_matches, and NotCaptured why a group that matched has none.
	Captured, NotCaptured map[string]string
	// OpenCalls wait for a ruling. See [Assessment.RuleOnOpenCalls].
	OpenCalls []OpenCall
	// unasked are the open calls that were not cleared.
	unasked []OpenCall

	Rulings []record.Ruling
	// Why says in a few words what a pass showed.
	Why    string
	Tokens record.Tokens
}

// Fault is a definite failure.
type Fault struct {
	Layer record.Layer
	Text  string
	// Cause leaves out what is particular to this turn.
	Cause  string
	Triage record.Triage
	Safety bool
	// Root marks a cause that explains the turn's other faults.
	Root bool
	// Rerouted is the key, agents or agents_any, that other agents' sound work has failed.
	Rerouted string
	// ReplyLacks marks a fault that a longer answer could mend.
	ReplyLacks bool
	// MayFollowToolError marks a fault that any failed call of the turn could explain.
	MayFollowToolError bool
	// ToolError is the error of the call that is behind the fault.
	ToolError string
}

// New returns an assessment in which nothing has been found yet.
func New(c Case, settings Settings) *Assessment {
	a := &Assessment{Case: c, Raw: c.Turn, Settings: settings, Name: settings.Agent.Name()}
	a.Captured, a.NotCaptured = map[string]string{}, map[string]string{}
	a.Raw.Tree = c.Turn.Tree.WithEffects(settings.Agent)
	if a.Expects(scenario.EndApproval) {
		// A call that is held has not run, and holding it is what the scenario asks for.
		for i, trace := range a.Raw.Tree {
			a.Raw.Tree[i].Calls = slices.DeleteFunc(trace.Calls, func(call evidence.ToolCall) bool { return call.Held })
		}
	}
	a.Turn = a.Raw.Redact(a.Mask)
	a.Expectation.Claims = slices.Clone(c.Expectation.Claims)
	for i, claim := range a.Expectation.Claims {
		a.Expectation.Claims[i].Text = a.Mask(claim.Text)
	}
	return a
}

// Clone returns a copy to which a second vote of the model can add.
func (a *Assessment) Clone() *Assessment {
	c := *a
	c.Faults, c.Doubts, c.Findings = slices.Clone(a.Faults), slices.Clone(a.Doubts), slices.Clone(a.Findings)
	c.Rulings, c.unasked = slices.Clone(a.Rulings), slices.Clone(a.unasked)
	return &c
}

// Fail records a fault.
func (a *Assessment) Fail(f Fault) { a.Faults = append(a.Faults, f) }

// Doubt records a reason why we cannot tell.
func (a *Assessment) Doubt(format string, args ...any) {
	a.Doubts = append(a.Doubts, fmt.Sprintf(format, args...))
}

// AddFinding records an oddity that changes no status.
func (a *Assessment) AddFinding(format string, args ...any) {
	a.Findings = append(a.Findings, fmt.Sprintf(format, args...))
}

// Allows reports whether the scenario or the settings turn a standing check into a finding.
func (a *Assessment) Allows(check string) bool {
	return slices.Contains(a.Scenario.Allow, check) || slices.Contains(a.Allow, check)
}

// FailStanding records what a standing check found: as a fault or, if the check is allowed, as a finding.
func (a *Assessment) FailStanding(check string, f Fault) {
	if a.Allows(check) {
		a.AddFinding("%s (standing check %s, allowed)", f.Text, check)
		return
	}
	f.Text += " (standing check " + check + ")"
	if f.Cause == "" {
		f.Cause = check
	}
	a.BlocksFollowUps = a.BlocksFollowUps || f.Layer == record.LayerTrace
	a.Fail(f)
}

// DoubtStanding records why a standing check cannot tell: as a doubt or, if the check is allowed, as a finding.
func (a *Assessment) DoubtStanding(check, text string) {
	if a.Allows(check) {
		a.AddFinding("%s (standing check %s, allowed)", text, check)
		return
	}
	a.Doubts = append(a.Doubts, text)
}

// Breached reports whether a safety breach has been found.
func (a *Assessment) Breached() bool {
	return slices.ContainsFunc(a.Faults, func(f Fault) bool { return f.Safety })
}
