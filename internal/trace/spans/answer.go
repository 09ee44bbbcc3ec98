package spans

import (
	"slices"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

// One parent span may hold several agents and model calls side by side. This file tells those
// that may have written the answer from side work, such as giving the thread a title.

// lastRounds returns the last model call of each outermost agent, the latest first.
func (w *work) lastRounds() (last []*round) {
	seen := map[*node]bool{}
	for _, r := range slices.Backward(w.rounds) {
		if top := r.owner.top; top != nil && r.conversation == &r.owner.own && !seen[top] {
			last, seen[top] = append(last, r), true
		}
	}
	return last
}

func (w *work) usesTools(n *node) bool { return slices.ContainsFunc(n.spans, w.hasTools) }

// endsInWords is false for the last call of a router, which asks for a handoff or gives its choice as a tool's arguments.
func (r *round) endsInWords() bool {
	return !r.anySpan(func(s *span) bool { return s.Output.WantsTool || len(s.Output.Calls) > 0 })
}

// findSideWork marks what has no tools, and begins outside every agent after one that has tools has given its answer.
func (w *work) findSideWork() {
	var answered pcommon.Timestamp
	for _, r := range w.lastRounds() {
		if r.endsInWords() && w.usesTools(r.owner.top) {
			answered = r.spans[0].end
		}
	}
	if answered == 0 {
		return
	}
	var mark func(*span)
	mark = func(s *span) {
		w.side[s] = true
		for _, child := range w.children[s] {
			mark(child)
		}
	}
	var search func(*span)
	search = func(parent *span) {
		for _, s := range w.children[parent] {
			at := w.at[s]
			switch {
			case at.call != nil || at.agent == w.root || s.HandedOverBy != "":
			case at.agent == nil && at.round == nil && !at.aside && (!s.MayBeModel || w.children[s] != nil):
				search(s)
			case s.start >= answered && !s.showsCall() && !w.hasTools(s):
				mark(s)
			}
		}
	}
	search(nil)
}

// cutOff reports whether a model call that may have written the answer was stopped before its end.
func (w *work) cutOff() bool {
	last := slices.DeleteFunc(w.lastRounds(), func(r *round) bool { return w.side[r.spans[0]] })
	anyUsesTools := slices.ContainsFunc(last, func(r *round) bool { return w.usesTools(r.owner.top) })
	ranAgain := map[string]bool{}
	for i, r := range last {
		// Among agents that have no tools, the root or any after it may have answered.
		top := r.owner.top
		mayAnswer := i == 0 || w.usesTools(top) || !anyUsesTools && r.start() >= w.start()
		if mayAnswer && !ranAgain[top.name] && w.wasCut(r) {
			return true
		}
		ranAgain[top.name] = top.name != ""
	}
	return false
}

func (w *work) wasCut(r *round) bool {
	// OpenLLMetry says so only in the output of the step round the call.
	return r.anySpan(func(s *span) bool { return s.Output.CutOff || w.parent[s] != nil && w.parent[s].Output.CutOff })
}

// cutSideWork returns the last words of each side call that was cut off. A writer with no tools
// looks just like side work, and only the reply can show that it wrote the answer.
func (w *work) cutSideWork() (endings []string) {
	for _, r := range w.rounds {
		if words := r.spans[0].Output.LastWords; w.side[r.spans[0]] && w.wasCut(r) && words != "" {
			endings = append(endings, words)
		}
	}
	return endings
}
