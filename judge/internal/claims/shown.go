package claims

import (
	"encoding/json"
	"fmt"
	"strings"

	"navismoke/internal/agent"
	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/judge/internal/assess"
)

const (
	// previewBudget is the number of characters that all arguments, results and errors in
	// one question share. A call is never dropped to save room.
	previewBudget = 60_000
	// minPreview keeps enough of each result to tell what the call did.
	minPreview = 40
	// maxEarlierReply bounds a reply that serves only as context.
	maxEarlierReply = 4_000
	// maxQuestion, in bytes, is past what a model can weigh.
	maxQuestion = 2 << 20
)

// shownCase is the data of one question about a run.
type shownCase struct {
	Expect string         `json:"expect"`
	Note   string         `json:"note,omitempty"`
	Claims []record.Claim `json:"claims"`
	// RuleOn has the ids of the steps that the scenario does not account for.
	RuleOn  []string    `json:"rule_on,omitempty"`
	Earlier []shownTurn `json:"earlier_turns,omitempty"`
	Omitted int         `json:"turns_left_out_after_the_first,omitempty"`
	Turn    shownTurn   `json:"this_turn"`

	// traced is set if the steps show what the agent did.
	traced bool
	// open has the calls of RuleOn, by id.
	open map[string]assess.OpenCall
}

type shownTurn struct {
	// From names the person who wrote, if that is not the test user.
	From string `json:"from,omitempty"`
	// Files are the names of those that came with this turn's request.
	Files   []string `json:"attached_files,omitempty"`
	Request string   `json:"request"`
	Steps   []step   `json:"steps"`
	// Said is nil for this turn in a question about actions.
	Said *shownReply `json:"shown_to_user,omitempty"`
}

// shownReply is what the agent told the user.
type shownReply struct {
	Reply        string   `json:"reply"`
	TableVisible bool     `json:"table_visible"`
	Buttons      []string `json:"buttons,omitempty"`

	// answer is Reply without the messages that are no answer.
	answer string
}

// step is a tool call or a delegation. A delegation's task is left out, since
// it is the agent's own account.
type step struct {
	ID          string       `json:"id"`
	Agent       string       `json:"agent,omitempty"`
	Tool        string       `json:"tool,omitempty"`
	DelegatedTo string       `json:"delegated_to,omitempty"`
	Arguments   string       `json:"arguments,omitempty"`
	Effect      agent.Effect `json:"effect,omitempty"`
	Outcome     string       `json:"outcome"`
	Error       string       `json:"error,omitempty"`
	Preview     string       `json:"result_preview,omitempty"`
	// Cut is set if Preview is only the start of the result.
	Cut bool `json:"result_cut,omitempty"`

	call evidence.ToolCall
}

// The outcomes of a step.
const (
	stepSucceeded = "succeeded"
	stepFailed    = "failed"
	stepRunning   = "running"
	stepHeld      = "held for approval"
	stepUnknown   = "unknown"
)

func (st step) String() string {
	if st.DelegatedTo != "" {
		return "the delegation to " + st.DelegatedTo
	}
	return assess.Brief(st.Tool)
}

// mayProve reports whether the step is not known to have failed or to be unfinished.
func (st step) mayProve() bool { return st.Outcome == stepSucceeded || st.Outcome == stepUnknown }

// showSteps shows the thread's requests and steps, and nothing that the agent said.
func (a *examiner) showSteps(claims []record.Claim) shownCase {
	texts := 0
	for _, turn := range append([]evidence.Turn{a.Turn}, a.Earlier...) {
		for _, call := range turn.Tree.Calls() {
			texts += min(1, len(call.Arguments)) + min(1, len(call.Preview)) + min(1, len(call.Error))
		}
	}
	limit := max(minPreview, previewBudget/max(1, texts))
	e := shownCase{
		Expect: a.Mask(a.Scenario.Expect), Note: a.Mask(a.Scenario.Note), Claims: append([]record.Claim{}, claims...),
		Turn: a.show(a.Turn, "s", limit), Omitted: a.omitted, traced: !a.Turn.Untraced,
	}
	for _, file := range a.Scenario.Files {
		e.Turn.Files = append(e.Turn.Files, a.Quote(file))
	}
	for i, turn := range a.Earlier {
		e.Earlier = append(e.Earlier, a.show(turn, fmt.Sprintf("e%d.", i+1), limit))
	}
	return e
}

// showActions adds the calls to rule on. For those the model needs the earlier replies, in which the agent may have made an offer.
func (a *examiner) showActions(claims []record.Claim) shownCase {
	e := a.showSteps(claims)
	if len(a.OpenCalls) == 0 {
		return e
	}
	firstStep := make([]int, len(a.Turn.Tree))
	for i := 1; i < len(firstStep); i++ {
		firstStep[i] = firstStep[i-1] + len(a.Turn.Tree[i-1].Calls)
	}
	e.open = map[string]assess.OpenCall{}
	for _, call := range a.OpenCalls {
		id := e.Turn.Steps[firstStep[call.Trace]+call.Index].ID
		e.RuleOn, e.open[id] = append(e.RuleOn, id), call
	}
	return a.addEarlierReplies(e)
}

// showWithReplies adds what the agent said.
func (a *examiner) showWithReplies(claims []record.Claim) shownCase {
	e := a.showSteps(claims)
	e.Turn.Said = a.showReply(a.Turn)
	return a.addEarlierReplies(e)
}

func (a *examiner) addEarlierReplies(e shownCase) shownCase {
	for i, turn := range a.Earlier {
		said := a.showReply(turn)
		said.Reply = assess.Clip(said.Reply, maxEarlierReply)
		e.Earlier[i].Said = said
	}
	return e
}

// textWithFiles names the attached files after the words, so that a reply that is only a file can be quoted.
func (a *examiner) textWithFiles(turn evidence.Turn) string {
	lines := []string{turn.ReplyText()}
	for _, m := range turn.Reply {
		for _, file := range m.Files {
			lines = append(lines, "[attached file: "+a.Quote(file.Name)+"]")
		}
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

func (a *examiner) showReply(turn evidence.Turn) *shownReply {
	said := &shownReply{Reply: a.textWithFiles(turn), answer: a.textWithFiles(turn.WithoutPlaceholders())}
	for _, m := range turn.Reply {
		said.TableVisible = said.TableVisible || m.HasTable
		for _, b := range m.Buttons {
			said.Buttons = append(said.Buttons, b.Label)
		}
	}
	return said
}

func (a *examiner) show(turn evidence.Turn, prefix string, limit int) shownTurn {
	outcomes := map[evidence.State]string{
		evidence.StateClean: stepSucceeded, evidence.StateFailed: stepFailed,
		evidence.StateRunning: stepRunning, evidence.StateHeld: stepHeld, evidence.StateUnknown: stepUnknown,
	}
	steps := []step{}
	for _, trace := range turn.Tree {
		for _, call := range trace.Calls {
			preview := assess.Clip(call.Preview, limit)
			steps = append(steps, step{
				Agent: trace.Agent, Tool: call.Name, Effect: call.Effect, Arguments: assess.Clip(call.Arguments, limit),
				Outcome: outcomes[a.Statuses.OfCall(call)], Error: assess.Clip(call.Error, limit),
				Preview: preview, Cut: call.Partial || preview != call.Preview || breaksOff(preview), call: call,
			})
		}
	}
	// A hand-over succeeds once its child starts; the rules judge how the child ends.
	for _, d := range turn.Tree.Dispatches() {
		st := step{DelegatedTo: assess.AgentName(d.Resolved), Outcome: stepSucceeded}
		if d.Child == nil {
			st.Outcome = stepFailed
		}
		steps = append(steps, st)
	}
	for i := range steps {
		steps[i].ID = fmt.Sprintf("%s%d", prefix, i+1)
	}
	return shownTurn{From: turn.From, Request: turn.Sent, Steps: steps}
}

// breaksOff reports whether a result is JSON that was cut before it was stored.
func breaksOff(result string) bool {
	result = strings.TrimSpace(result)
	if !strings.HasPrefix(result, "{") && !strings.HasPrefix(result, "[") || json.Valid([]byte(result)) {
		return false
	}
	return strings.Count(result, "{")+strings.Count(result, "[") > strings.Count(result, "}")+strings.Count(result, "]")
}

func byID(turns ...shownTurn) map[string]step {
	steps := map[string]step{}
	for _, turn := range turns {
		for _, st := range turn.Steps {
			steps[st.ID] = st
		}
	}
	return steps
}
