package spans

import (
	"cmp"
	"slices"

	"navismoke/internal/trace/spans/dialect"
)

// maxFailedSteps limits the failed steps that are listed for one agent.
const maxFailedSteps = 20

func hasFailed(s *span) bool { return s.Failure != "" }

func firstFailure(spans []*span) string {
	if at := slices.IndexFunc(spans, hasFailed); at >= 0 {
		return spans[at].Failure
	}
	return ""
}

func (n *node) failure() string { return firstFailure(n.spans) }

// agentError is the failure of an agent, unless it did only side work.
func (w *work) agentError(n *node) string {
	if n.spans != nil && w.side[n.spans[0]] {
		return ""
	}
	return n.failure()
}

// failure is that of the outermost span. An inner one may have been tried again, and counts only if no answer came.
func (r *round) failure() string {
	if r.anySpan(func(s *span) bool { return !hasFailed(s) && (s.Output.Recorded || s.Tokens > 0) }) {
		return r.spans[0].Failure
	}
	return firstFailure(r.spans)
}

// aboveRoot returns the spans that wrap the root agent, such as the handler of Slack's event.
func (w *work) aboveRoot() (above []*span) {
	if w.root.spans == nil {
		return slices.DeleteFunc(slices.Clone(w.children[nil]), func(s *span) bool { return s.Role == dialect.Tool })
	}
	for s := w.parent[w.root.spans[0]]; s != nil; s = w.parent[s] {
		above = append(above, s)
	}
	return above
}

// modelErrors returns, for each agent that has one, the error of a model call that failed and after which none succeeded.
func (w *work) modelErrors() map[*node]string {
	errs := map[*node]string{}
	for _, n := range w.nodes {
		if last := n.own.last(); last != nil && !w.side[last.spans[0]] {
			errs[n] = last.failure()
		}
	}
	var last *round
	for _, r := range w.rounds {
		if !w.side[r.spans[0]] && (last == nil || r.spans[0].end >= last.spans[0].end) {
			last = r
		}
	}
	if last != nil && errs[last.owner] == "" {
		errs[last.owner] = last.failure()
	}

	// A span that only looks like a model call cannot make good a real one, but only an earlier try of its own name.
	latest := map[string]bool{}
	for _, s := range slices.Backward(w.spans) {
		isLast := !w.side[s] && (last == nil || s.start >= last.spans[0].end)
		if s.MayBeModel && isLast && !latest[s.Label] && w.at[s].round == nil && w.at[s].call == nil {
			latest[s.Label] = true
			errs[w.owner(s)] = cmp.Or(errs[w.owner(s)], s.Failure)
		}
	}
	return errs
}

// failedSteps lists, for each agent, the failures that nothing else in the tree shows.
// Of those that pass an error up, it has the innermost.
func (w *work) failedSteps(modelErrors map[*node]string) map[*node][]string {
	steps := map[*node][]string{}
	above := w.aboveRoot()
	for _, s := range w.spans {
		n, at := w.owner(s), w.at[s]
		if !hasFailed(s) || len(steps[n]) >= maxFailedSteps || slices.ContainsFunc(w.children[s], hasFailed) {
			continue
		}
		inFailedCall := at.tool == s || at.call != nil && at.call.failure != ""
		isShown := inFailedCall || s.Failure == modelErrors[n] || s.Failure == n.failure() ||
			slices.Contains(n.spans, s) || slices.Contains(above, s)
		if !isShown || w.side[s] {
			steps[n] = append(steps[n], s.Label+": "+s.Failure)
		}
	}
	for _, r := range w.rounds {
		if w.side[r.spans[0]] && w.wasCut(r) && len(steps[r.owner]) < maxFailedSteps {
			steps[r.owner] = append(steps[r.owner], r.spans[0].Label+": a call after the agent's answer was cut off")
		}
	}
	return steps
}

// stoppedMidway reports whether the last thing in the trace is a tool call, or a model's request for one.
func (w *work) stoppedMidway() bool {
	var last *span
	for _, s := range w.spans {
		if (s.Role == dialect.Model || s.Role == dialect.Tool) && (last == nil || s.end >= last.end) {
			last = s
		}
	}
	return last != nil && (last.Role == dialect.Tool || last.awaitsTool())
}
