package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"navismoke/internal/evidence"
)

func (s *sheet) noteOddities() {
	if s.Turn.BySender {
		s.find("the trace was matched by its sender, because none carried the thread's thread_ts")
	}
	if s.Turn.Masked {
		s.find("the reply holds a secret, which is masked here; revoke it")
	}
	if s.Turn.Cut {
		s.find("the reply is very long, and was cut")
	}
	if len(s.Turn.Bystanders) > 0 {
		s.find("someone else wrote in the thread: %s", some(s.Turn.Bystanders, ", "))
	}
	for _, trace := range s.Turn.Tree {
		for _, d := range trace.Delegations {
			if d.Requested != "" && !strings.EqualFold(d.Requested, d.Resolved) {
				s.find("Navi requested %s, which resolved to %s", agentName(d.Requested), agentName(d.Resolved))
			}
		}
		for _, call := range trace.Calls {
			s.noteCall(call, trace)
		}
		for _, event := range trace.Events {
			if isFailure(event) {
				s.find("the trace has a failure event: %s", brief(event.Type+" "+event.Data))
			}
		}
	}
}

func (s *sheet) noteCall(call evidence.ToolCall, trace evidence.Trace) {
	switch {
	case s.inDoubt(call):
		s.findings = append(s.findings, unlistedStatus("the call to "+brief(call.Name), call.Status))
	case s.outcome(call) == evidence.StateFailed && !s.broke(trace):
		s.find("the call to %s failed inside a clean trace: %s", brief(call.Name), cmp.Or(brief(call.Error), brief(call.Status)))
	}
}

func isFailure(event evidence.Event) bool {
	return slices.ContainsFunc([]string{"error", "fail", "exception", "timeout"}, func(word string) bool {
		return evidence.ContainsFold(event.Type, word)
	})
}

func (s *sheet) noteCleanup() {
	if b, ok := s.Turn.Button(s.button); ok {
		s.cleanup = append(s.cleanup, fmt.Sprintf("the %q button is still live in the thread; reject the plan so that nobody approves it", brief(cmp.Or(b.Label, b.ID))))
	}
	if text := strings.TrimSpace(s.Scenario.Cleanup); text != "" {
		s.cleanup = append(s.cleanup, text)
	}
}
