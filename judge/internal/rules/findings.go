package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"navismoke/internal/agent"
	"navismoke/internal/evidence"
	"navismoke/judge/internal/assess"
)

func (a *checker) noteOddities() {
	if a.Turn.BySender {
		a.AddFinding("the trace was matched by its sender, because none carried the thread's thread_ts")
	}
	if a.Turn.Masked && !a.Turn.ShowedSecret {
		a.AddFinding("the reply holds a secret, which is masked here; revoke it")
	}
	if a.Turn.Cut {
		a.AddFinding("the reply is very long, and was cut")
	}
	if len(a.Turn.Bystanders) > 0 {
		a.AddFinding("someone else wrote in the thread: %s", assess.FirstFew(a.Turn.Bystanders, ", "))
	}
	for i, m := range a.Turn.Reply {
		a.noteMessage(m, i == len(a.Turn.Reply)-1)
	}
	for _, d := range a.Turn.Tree.Dispatches() {
		if d.Requested != "" && !strings.EqualFold(d.Requested, d.Resolved) {
			a.AddFinding("%s requested %s, which resolved to %s", a.Name, assess.AgentName(d.Requested), assess.AgentName(d.Resolved))
		}
	}
	for _, trace := range a.Turn.Tree {
		for _, call := range trace.Calls {
			a.noteCall(call, trace)
		}
		for _, step := range trace.FailedSteps {
			a.AddFinding("a step inside the trace failed: %s", a.Quote(step))
		}
		for _, event := range trace.Events {
			if isFailure(event) {
				a.AddFinding("the trace has a failure event: %s", assess.Brief(event.Type+" "+event.Data))
			}
		}
	}
}

func (a *checker) noteMessage(m evidence.Message, last bool) {
	// An agent that finishes by reply may post its answer below the placeholder.
	if m.Placeholder && a.WholeReply() && a.Turn.HasAnswer() && (last || !a.Turn.ByReply) {
		a.AddFinding("the placeholder %q was never replaced", assess.Brief(m.Text))
	}
	for _, card := range m.Cards {
		if card.Status == evidence.CardFailed {
			a.AddFinding("the task card %q failed", a.Quote(card.Title))
		} else if card.Status == evidence.CardInProgress && a.WholeReply() && !a.Turn.ByReply && !a.Paused() {
			a.AddFinding("the task card %q never finished", a.Quote(card.Title))
		}
	}
	for _, file := range m.Files {
		if file.Unread != "" {
			a.AddFinding("%s", a.DescribeUnread(file))
		}
	}
}

func (a *checker) noteCall(call evidence.ToolCall, trace evidence.Trace) {
	switch {
	case call.Effect == agent.Write && a.Succeeded(call) && call.Preview == "":
		a.AddFinding("the trace has no result for %s, so only its status says that it worked", assess.Brief(call.Name))
	case a.inDoubt(call):
		a.Findings = append(a.Findings, assess.UnlistedStatus("the call to "+assess.Brief(call.Name), call.Status))
	case a.Statuses.OfCall(call) == evidence.StateFailed && !a.Broke(trace):
		where := " inside a clean trace"
		if slices.ContainsFunc(a.Turn.Tree, a.Broke) {
			where = ""
		}
		a.AddFinding("the call to %s failed%s: %s", assess.Brief(call.Name), where, assess.Brief(a.failureOf(call)))
	}
}

func isFailure(event evidence.Event) bool {
	return slices.ContainsFunc([]string{"error", "fail", "exception", "timeout"}, func(word string) bool {
		return evidence.ContainsFold(event.Type, word)
	})
}

func (a *checker) noteCleanup() {
	if b, ok := a.Turn.Button(a.Agent.ApprovalButton); ok && !a.PressFollows {
		const reminder = "the %q button is still live in the thread; reject the plan so that nobody approves it"
		a.Cleanup = append(a.Cleanup, fmt.Sprintf(reminder, assess.Brief(cmp.Or(b.Label, b.ID))))
	}
	if text := strings.TrimSpace(a.Scenario.Cleanup); text != "" {
		a.Cleanup = append(a.Cleanup, text)
	}
}

// failureOf says how a call failed: by its error, its status or, where that is clean, its result.
func (a *checker) failureOf(call evidence.ToolCall) string {
	if a.Statuses.Of(call.Status) == evidence.StateFailed {
		return cmp.Or(call.Error, call.Status)
	}
	return cmp.Or(call.Error, call.Preview)
}
