package spans

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"navismoke/internal/trace/spans/dialect"
)

// That no call is seen proves nothing unless the trace would have shown one. This file finds the places where one may be hidden.

// hiddenCall says why a tool call may be missing from the tree, or returns "".
func (w *work) hiddenCall() string {
	return cmp.Or(w.lostSpan(), w.unreadSpan(), w.unreadAnswer(), w.unsureHold(), w.noToolsRecorded(), w.emptyAgent(), w.unexplainedEnd())
}

const spanLost = "so tool calls are not all recorded, or its span was lost"

// lostSpan finds a call that ran, or may have, and left no span.
func (w *work) lostSpan() string {
	for _, c := range w.calls.all {
		switch {
		case c.spans != nil || c.Hosted || c.failure != "":
		case c.Answered:
			return fmt.Sprintf("the tool %q gave a result and has no span, %s", c.Name, spanLost)
		case c.askedIn != nil && !c.askedIn.wouldShowResults():
			return fmt.Sprintf("the model asked for the tool %q, which has no span, %s", c.Name, spanLost)
		}
	}
	if w.unpaired {
		return "the model was given the result of a tool that has no span, " + spanLost
	}
	return ""
}

func (r *round) anySpan(fits func(*span) bool) bool { return slices.ContainsFunc(r.spans, fits) }

// wouldShowResults reports whether a call of this round that has no result can be taken not to have run.
func (r *round) wouldShowResults() bool {
	if r.next == nil {
		return r.owner.failure() == ""
	}
	return r.next.anySpan(func(s *span) bool { return s.Input.Recorded && !s.Input.Cut })
}

// unreadSpan finds a span that may be a call, and that cannot be read as one.
func (w *work) unreadSpan() string {
	for _, c := range w.calls.all {
		if c.Name == "" && !c.markedHandover() {
			return "a tool's span does not name the tool"
		}
	}
	for _, s := range w.spans {
		if s.Role == dialect.Suspect && !w.isPartOfCall(s) {
			return fmt.Sprintf("the span %q may be a tool call, and follows no convention that is read here; "+
				"if it is one, give it the attributes gen_ai.operation.name=execute_tool and gen_ai.tool.name", s.Label)
		}
	}
	return ""
}

// isPartOfCall reports whether a span is that of a known call, lies round one, or is a detail of one.
func (w *work) isPartOfCall(s *span) bool {
	at := w.at[s]
	isKnown := func(s *span) bool { return s.Role == dialect.Tool || s.Role == dialect.Model || w.at[s].tool == s }
	isDetail := at.call != nil && (strings.Contains(s.Label, at.call.Name) || strings.HasPrefix(s.Label, at.tool.Label))
	return isKnown(s) || isDetail || at.round != nil || w.holds(s, isKnown)
}

// unreadAnswer finds a model call that may have asked for a tool, in a part of its answer that we cannot see.
func (w *work) unreadAnswer() string {
	followed := map[*round]bool{}
	for _, c := range w.calls.all {
		if n := c.among.begunBy(c.start); n > 0 {
			followed[c.among.rounds[n-1]] = true
		}
		followed[c.askedIn] = true
	}
	for _, r := range w.rounds {
		// OpenLLMetry has the calls that a provider ran only in the output of the step round the model call.
		isCut := func(s *span) bool {
			return s.Output.Cut || s.OpenLLMetry && w.parent[s] != nil && w.parent[s].Output.Cut
		}
		whole := r.anySpan(func(s *span) bool { return s.Output.Recorded && !isCut(s) })
		label := r.spans[0].Label
		switch {
		case r.failure() != "":
		case !whole && r.anySpan(isCut):
			return fmt.Sprintf("the answer of the model call %q is cut short; raise OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT in the agent", label)
		case !whole && r.anySpan(func(s *span) bool { return s.dropped }):
			return fmt.Sprintf("the model call %q lost attributes to the SDK's limit; raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT in the agent", label)
		case followed[r]:
		case r.anySpan(func(s *span) bool { return s.Output.WantsTool && len(s.Output.Calls) == 0 }) && !whole:
			return fmt.Sprintf("the model call %q asked for a tool that has no span, %s", label, spanLost)
		case !whole && r.conversation == &r.owner.own && !r.wouldShowResults():
			return "the agent went on after a model call with no tool span, and its messages are not recorded; have the agent record them"
		}
	}
	return ""
}

// unsureHold finds a call that may wait for approval, or may have run with no result.
func (w *work) unsureHold() string {
	var first *call
	for _, c := range w.calls.all {
		if c.unanswered() && c.anySpan(func(s *span) bool { return s.Deferred }) {
			return fmt.Sprintf("the call to %q was deferred, so it is not known whether it ran; for an approval, raise ApprovalRequired", c.Name)
		}
		if !c.looksHeld() {
			continue
		}
		if first = cmp.Or(first, c); c.Name != first.Name {
			return fmt.Sprintf("neither %q nor %q has a result, so it is not known which is held and which ran; have each tool return a value",
				first.Name, c.Name)
		}
	}
	return ""
}

// noToolsRecorded finds a trace whose kind of spans would not show a call.
func (w *work) noToolsRecorded() string {
	showsAsks := func(r *round) bool {
		return r.anySpan(func(s *span) bool { return s.OffersTools }) && r.anySpan(func(s *span) bool { return s.Output.Recorded })
	}
	switch {
	case !slices.ContainsFunc(w.spans, func(s *span) bool { return s.Role != dialect.Unknown }):
		return "its spans follow no convention that is read here; docs/traces.md lists those that are"
	case len(w.spans) == 1:
		return "it has only one span, so the work may be in other traces; put the spans of one message under one parent span"
	case w.root.spans == nil && len(w.calls.all) == 0 && !slices.ContainsFunc(w.rounds, showsAsks):
		return "it has no span of an agent or a tool, so tool calls may not be recorded; " +
			"instrument the agent's framework as well as its model client"
	}
	return ""
}

// emptyAgent finds an agent whose work is not in the trace.
func (w *work) emptyAgent() string {
	busy := map[*node]bool{}
	for _, r := range w.rounds {
		busy[r.owner] = true
	}
	for _, c := range w.calls.all {
		busy[c.owner] = busy[c.owner] || c.spans != nil || c.Hosted
		if c.markedHandover() && c.failure == "" && !c.held() && !w.hasAgentFrom(c) {
			return fmt.Sprintf("the call %q gave the work to an agent that has no span", c.shownName())
		}
	}
	for _, n := range w.nodes {
		if n.spans != nil && !busy[n] && !n.delegates && n.failure() == "" {
			return fmt.Sprintf("the agent span %q has no span of a model call or a tool below it, so its calls may not be recorded; "+
				"instrument its model client too", n.spans[0].Label)
		}
	}
	return ""
}

func (w *work) hasAgentFrom(c *call) bool {
	return slices.ContainsFunc(w.nodes[1:], func(n *node) bool { return n.via == c || n.via == nil && n.spans[0].start >= c.start })
}

// longestWrapUp is how long an agent's span may go on after a call that ends its work.
const longestWrapUp = 2 * time.Second

// unexplainedEnd finds an agent that went on after a call, with no span and no messages to show what it did. A lost batch looks so.
func (w *work) unexplainedEnd() string {
	last := map[*node]*span{}
	for _, s := range w.spans {
		for n := w.owner(s); n != nil && (s.Role == dialect.Model || w.at[s].tool == s); n = n.parent {
			if (last[n] == nil || s.end >= last[n].end) && !slices.Contains(n.spans, s) {
				last[n] = s
			}
		}
	}
	for _, n := range w.nodes {
		s, hasMessages := last[n], slices.ContainsFunc(n.spans, func(s *span) bool { return len(s.Output.Calls) > 0 })
		if n.spans == nil || n.own.last() == nil || hasMessages || s.Role == dialect.Model && !s.awaitsTool() {
			continue
		}
		if rest := between(s.end, n.spans[0].end); rest > longestWrapUp {
			return fmt.Sprintf("the agent span %q goes on for %s after %q with no span of a model call, so some spans may be lost",
				n.spans[0].Label, rest.Round(time.Second), s.Label)
		}
	}
	return ""
}
