package runner

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"navismoke/internal/evidence"
	"navismoke/internal/pace"
	"navismoke/internal/trace"
	"navismoke/internal/turn"
)

func (w *watch) readTrace(ctx context.Context, s *turn.State) turn.Input {
	read := turn.TraceRead{Began: time.Now()}
	roots, err := w.roots(ctx, s.Evidence)
	unmatched := errors.Is(err, trace.ErrNoMatch)
	switch {
	case err != nil && !unmatched:
	case w.scenario.Press != "" || w.scenario.WaitFor != "":
		read.DropClaim = true
		read.Tree, read.Err = w.joinedTree(ctx, roots)
	case len(roots) > 0 && (s.TraceID == "" || w.listener() != nil && !slices.Contains(roots, s.TraceID)):
		// A guardrail's trace may have come first, and stood in for the agent's own until now.
		read.Roots, read.DropClaim = roots, true
		read.Tree, read.Err = w.Source.Tree(ctx, roots[0])
	case s.TraceID != "" && err == nil:
		read.Roots = roots
		read.Tree, read.Err = w.Source.Tree(ctx, s.TraceID)
	}
	if needsNoMatch := read.Tree != nil || w.scenario.TraceOptional(); !unmatched || !needsNoMatch {
		read.Err = cmp.Or(read.Err, err)
	}
	read.Tree = read.Tree.WithEffects(w.Config.Agent)
	return read
}

// roots returns the traces that began with this turn.
func (w *watch) roots(ctx context.Context, seen evidence.Turn) ([]string, error) {
	roots, err := w.Source.Roots(ctx, w.currentRef(w.index, seen))
	if w.listener() == nil {
		roots = w.ownRoots(roots)
	}
	return roots, err
}

// joinedTree is the tree of a turn that may rightly have several traces. A job that reports
// back later may have its own, and after a press the agent may go on with an earlier turn's.
func (w *watch) joinedTree(ctx context.Context, roots []string) (evidence.Tree, error) {
	var earlier []evidence.Turn
	if w.scenario.Press != "" {
		older, err := w.olderRoots(ctx)
		if err != nil {
			return nil, err
		}
		roots, earlier = slices.Concat(roots, older), w.earlier(w.index)
	}
	var trees []evidence.Tree
	for _, id := range roots {
		tree, err := w.Source.Tree(ctx, id)
		if err != nil {
			return nil, err
		}
		trees = append(trees, tree.Since(earlier))
	}
	return evidence.Join(trees...), nil
}

// olderRoots returns the traces of the family's earlier turns.
func (w *watch) olderRoots(ctx context.Context) (all []string, err error) {
	if w.listener() == nil {
		return w.journal.Turn(w.index).Intent.Traces, nil
	}
	for _, i := range w.turns[:slices.Index(w.turns, w.index)] {
		if t := w.journal.Turn(i); t.Evidence.TS != "" {
			roots, err := w.Source.Roots(ctx, w.currentRef(i, t.Evidence))
			if err != nil && !errors.Is(err, trace.ErrNoMatch) {
				return nil, err
			}
			all = append(all, roots...)
		}
	}
	return all, nil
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

// traceArrival returns a channel that is closed once the turn's trace has come, or nil if Slack's events say more.
func (w *watch) traceArrival(ctx context.Context, wg *sync.WaitGroup) <-chan struct{} {
	const pause = 50 * time.Millisecond
	listener := w.listener()
	if listener == nil || !w.polls || w.box == nil {
		return nil
	}
	ref, arrival := w.currentRef(w.index, w.state.Evidence), make(chan struct{})
	wg.Go(func() {
		for pace.Sleep(ctx, pause) == nil {
			if listener.HasTrace(ref) {
				close(arrival)
				return
			}
		}
	})
	return arrival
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
			if w.state.Evidence.Wait == evidence.Quiet {
				lastChange = pace.Latest(lastChange, w.state.EndedAt)
			}
		}
	}
	_ = pace.Sleep(ctx, time.Until(lastChange.Add(r.traceDelay())))
}
