package runner

import (
	"context"
	"reflect"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"navismoke/internal/evidence"
	"navismoke/internal/record"
)

// reviewLimit bounds the families reviewed at once. Their trace reads go together.
const reviewLimit = 16

// review looks at every turn once more before the report, since rows arrive
// late, and judges again what changed.
func (r *run) review(ctx context.Context, families []*family) {
	r.sweep(ctx, families)
	// One grace serves all failed reads, so that an outage is sat through once.
	outageEnd := time.Now().Add(r.Config.Run.Grace)
	r.eachWatch(ctx, families, func(w *watch, earlier []evidence.Turn) {
		if w.lookAgain(ctx, outageEnd) {
			r.rejudge(ctx, w, earlier)
		}
	})
	if matched := r.matchBySender(ctx); matched != nil {
		r.eachWatch(ctx, families, func(w *watch, earlier []evidence.Turn) {
			if w == matched {
				r.rejudge(ctx, w, earlier)
			}
		})
	}
}

func (r *run) eachWatch(ctx context.Context, families []*family, visit func(w *watch, earlier []evidence.Turn)) {
	var group errgroup.Group
	group.SetLimit(reviewLimit)
	for _, f := range families {
		group.Go(func() error {
			var earlier []evidence.Turn
			for _, i := range f.turns {
				if w := r.watches[i]; w != nil && ctx.Err() == nil {
					visit(w, earlier)
					earlier = append(earlier, w.turn)
				}
			}
			return nil
		})
	}
	_ = group.Wait()
}

// watchAgain rebuilds the watch of a turn that was judged before a restart.
// Events have been missed since, so the review reads its thread.
func (f *family) watchAgain(i int) *watch {
	w := f.watch(i, f.open(f.journal.Turn(i).Evidence))
	w.urgent, w.trace.readAt = true, time.Now()
	f.Inbox.close(w.box)
	return w
}

// lookAgain refreshes a judged turn's evidence, and reports whether it changed.
func (w *watch) lookAgain(ctx context.Context, outageEnd time.Time) bool {
	before := w.turn
	w.deadline = outageEnd
	// A timeout that was declared while Slack could not be read says nothing of when the turn ended.
	if before.Wait == evidence.TimedOut && before.ChatError != "" {
		w.turn.Wait = ""
		if w.readChat(ctx); w.phase() == reacted || w.phase() == paused {
			return w.await(ctx) == nil
		}
		w.turn.Wait = evidence.TimedOut
		w.readTrace(ctx)
		return !alike(before, w.turn)
	}
	if w.needsRead() {
		w.readChat(ctx)
	}
	w.readTrace(ctx)
	if alike(before, w.turn) {
		return false
	}
	if w.turn.ChatError == "" && w.turn.TraceError == "" {
		w.deadline = time.Now().Add(w.turn.Grace)
	}
	if before.Wait == evidence.Reacted && !w.outOfTime() || before.Wait == evidence.Paused {
		return w.await(ctx) == nil && !alike(before, w.turn)
	}
	return true
}

// needsRead takes in the news of a judged turn, and reports whether its thread is to be read again.
func (w *watch) needsRead() bool {
	w.heed()
	return w.urgent || !w.stirredAt.IsZero() || w.turn.Wait == evidence.Paused || w.turn.ChatError != ""
}

// outOfTime reports whether the turn failed with evidence still missing at its deadline.
func (w *watch) outOfTime() bool {
	turn := w.journal.Turn(w.index)
	return turn.Verdict.Status == record.Fail && !turn.Evidence.Complete && turn.Evidence.Wait != evidence.Paused
}

// alike reports whether two reads differ in nothing that a verdict rests on. The
// model is not asked the same question again, since it might then change its mind.
func alike(a, b evidence.Turn) bool {
	for _, turn := range []*evidence.Turn{&a, &b} {
		turn.Tree = slices.Clone(turn.Tree)
		for i := range turn.Tree {
			trace := &turn.Tree[i]
			trace.Nodes, trace.Events, trace.Duration, trace.Rounds = nil, nil, 0, 0
		}
	}
	return reflect.DeepEqual(a, b)
}

// failedInSlack reports a failure that no trace can answer for.
func failedInSlack(verdict record.Verdict) bool {
	layers := verdict.Layers()
	return slices.Contains(layers, record.LayerReaction) || slices.Contains(layers, record.LayerReply)
}

// mendedByLateRows reports whether a turn failed only for want of rows that have come since.
func (w *watch) mendedByLateRows(old record.Turn) bool {
	was, is := old.Evidence.Tree, w.turn.Tree
	unclean := func(trace evidence.Trace) bool {
		return trace.Error != "" || w.Config.Trace.Statuses.Of(trace.Status) == evidence.StateFailed
	}
	return !w.outOfTime() && !old.Verdict.Safety && !failedInSlack(old.Verdict) &&
		!slices.ContainsFunc(was, unclean) && len(is)+len(is.Calls()) > len(was)+len(was.Calls())
}

// rejudge replaces a verdict. A failure gives way only to rows that came late:
// not to a read that failed, to evidence that missed its deadline, or to Navi
// taking back what it had done.
func (r *run) rejudge(ctx context.Context, w *watch, earlier []evidence.Turn) {
	old := r.journal.Turn(w.index)
	verdict, ok := r.verdict(ctx, r.caseOf(w.index, earlier))
	takenBack := failedInSlack(old.Verdict) && !failedInSlack(verdict) && !verdict.Safety
	switch {
	case !ok || ctx.Err() != nil:
		return
	case old.Verdict.Status != record.Fail || !takenBack && (verdict.Status == record.Fail || w.turn.BySender):
	case verdict.Status == record.Error:
		return
	case !w.mendedByLateRows(old):
		const stands = "the evidence changed later, but the failure stands"
		if !slices.Contains(old.Verdict.Findings, stands) {
			old.Verdict.Findings = append(slices.Clone(old.Verdict.Findings), stands)
		}
		r.recordVerdict(w.index, old.Evidence, old.EndedAt, old.Verdict)
		return
	}
	if verdict.Status != old.Verdict.Status && !w.turn.BySender {
		verdict.Findings = append(verdict.Findings, "the evidence changed after the turn had settled, so it was judged again")
	}
	r.recordVerdict(w.index, w.turn, w.endedAt, verdict)
}
