package runner

import (
	"cmp"
	"context"
	"slices"
	"time"

	"navismoke/internal/pace"
	"navismoke/internal/trace"
	"navismoke/internal/turn"
)

func (w *watch) readTrace(ctx context.Context, s *turn.State) turn.Input {
	read := turn.TraceRead{Began: time.Now()}
	read.Roots, read.Err = w.Source.Roots(ctx, ref(w.index, len(w.journal.Turn(w.index).Limited), s.Evidence))
	claimed := s.TraceID
	if w.listener() == nil {
		read.Roots = w.ownRoots(read.Roots)
	} else if len(read.Roots) > 0 && !slices.Contains(read.Roots, claimed) {
		// A guardrail's trace may come first, and stand in for the agent's own until that comes.
		claimed, read.DropClaim = "", true
	}
	if id := cmp.Or(append([]string{claimed}, read.Roots...)...); read.Err == nil && id != "" {
		read.Tree, read.Err = w.Source.Tree(ctx, id)
		read.Tree = read.Tree.WithEffects(w.Config.Agent)
	}
	return read
}

// ownRoots keeps the traces that came after this turn's send and before the family's next.
func (w *watch) ownRoots(roots []string) []string {
	before := w.journal.Turn(w.index).Intent.Traces
	roots = slices.DeleteFunc(slices.Clone(roots), func(id string) bool { return slices.Contains(before, id) })
	for _, i := range w.turns[slices.Index(w.turns, w.index)+1:] {
		if next := w.journal.Turn(i); next.Evidence.Sent != "" {
			return slices.DeleteFunc(roots, func(id string) bool { return !slices.Contains(next.Intent.Traces, id) })
		}
	}
	return roots
}

// traceDelay is how long after its end a span may still show up at the source.
func (r Runner) traceDelay() time.Duration {
	if source, ok := r.Source.(trace.Delayed); ok && r.traced() {
		return source.Delay()
	}
	return 0
}

// awaitLateSpans waits until all that the agent did up to the families' last change must have reached the source.
func (r *run) awaitLateSpans(ctx context.Context, families ...*family) {
	var lastChange time.Time
	for _, f := range families {
		for _, w := range f.watches {
			lastChange = pace.Latest(lastChange, w.state.ChangedAt())
		}
	}
	_ = pace.Sleep(ctx, time.Until(lastChange.Add(r.traceDelay())))
}
