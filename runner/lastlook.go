package runner

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"navismoke/internal/evidence"
	"navismoke/internal/pace"
	"navismoke/internal/record"
	"navismoke/internal/turn"
)

// lastLookLimit bounds the families that are read at once.
const lastLookLimit = 16

// lastLook reads every turn once more before the report, since rows arrive late
// and events get lost, and judges again what changed.
func (r *run) lastLook(ctx context.Context) {
	// The turn that ended last gets a moment too, for an edit or a second reaction that follows at once.
	var lastEnd time.Time
	for _, t := range r.journal.Snapshot().Turns {
		lastEnd = pace.Latest(lastEnd, t.EndedAt)
	}
	moment := min(2*r.Config.Run.Settle, r.Config.Run.Grace)
	_ = pace.Sleep(ctx, min(moment, time.Until(lastEnd.Add(moment))))
	r.awaitLateSpans(ctx, r.families...)
	r.readChannel(ctx)
	r.readBesideSilences(ctx)

	var group errgroup.Group
	group.SetLimit(lastLookLimit)
	for _, f := range r.families {
		group.Go(func() error {
			f.lookAgain(ctx)
			return nil
		})
	}
	_ = group.Wait()
}

func (f *family) lookAgain(ctx context.Context) {
	// A message that the limiter turned away has a grace in which to run after all.
	_ = pace.Sleep(ctx, time.Until(f.turnedAwayAt.Add(f.Config.Run.Grace)))
	since, shared := time.Now(), &sharedRead{}
	for _, i := range f.turns {
		w, ranAfterAll := f.watches[i], f.stillTurnedAway(ctx, i)
		if ctx.Err() != nil {
			return
		}
		if w == nil {
			if ranAfterAll != nil {
				decide(f.journal, i, record.Errored(ranAfterAll.Error()))
			}
			continue
		}
		before := w.state.Evidence
		if !f.closedByPress(i) && w.readAgain(ctx, shared, since) != nil {
			return
		}
		if ranAfterAll != nil {
			w.doubt(ranAfterAll.Error())
		}
		w.markChannelPosts()
		w.doubtSilence()
		if f.journal.Turn(i).Stage != record.Judged || !evidence.Alike(before, w.state.Evidence) {
			w.judgeAgain(ctx)
		}
	}
}

// readAgain reads a turn that is done. Since is when the family's last look began.
func (w *watch) readAgain(ctx context.Context, shared *sharedRead, since time.Time) error {
	look := turn.LastLook{OutageSince: *w.outageSince.Load(), KeepTrace: w.judgedBeforeRestart && w.listener() != nil}
	shared.offerTo(w)
	if err := w.await(ctx, look); err != nil {
		return err
	}
	if !w.state.ReadFailed() {
		w.outageSince.Store(new(time.Time))
	} else if look.OutageSince.IsZero() {
		w.outageSince.Store(&since)
	}
	return nil
}

// sharedRead is a family's latest read of its thread, so that one serves all its turns.
type sharedRead struct {
	began  time.Time
	thread []evidence.Message
}

// offerTo has a watch use the shared read in place of its first.
func (s *sharedRead) offerTo(w *watch) {
	read, used := w.readThread, false
	w.readThread = func(ctx context.Context) (time.Time, []evidence.Message, error) {
		if !used && s.thread != nil {
			used = true
			return s.began, s.thread, nil
		}
		began, thread, err := read(ctx)
		if used = true; err == nil {
			s.began, s.thread = began, thread
		}
		return began, thread, err
	}
}

// judgeAgain replaces the verdict of a turn whose evidence has changed, if the new one may replace it.
func (w *watch) judgeAgain(ctx context.Context) {
	old, c := w.journal.Turn(w.index), w.caseOf(w.index, w.state.Evidence)
	// With a read that failed, the model could add nothing to the error.
	verdict, ok := w.Judge.Rules(c), true
	if !w.state.ReadFailed() {
		verdict, ok = w.verdict(ctx, c)
	}
	if !ok || ctx.Err() != nil {
		return
	}
	if old.Verdict.Status == record.Fail && !w.replacesFailure(old, verdict) {
		stands := "the evidence changed later, but the failure stands"
		if c.Turn.ByReply {
			stands += "; if the first text only showed progress, list it in agent.placeholders"
		}
		if verdict.Status != record.Error && !slices.Contains(old.Verdict.Findings, stands) {
			old.Verdict.Findings = append(slices.Clone(old.Verdict.Findings), stands)
			decide(w.journal, w.index, old.Verdict)
		}
		return
	}
	saysWhyItself := c.Turn.BySender || w.state.ReadFailed() || len(c.Turn.Doubts) > 0
	if old.Stage == record.Judged && verdict.Status != old.Verdict.Status && !saysWhyItself {
		verdict.Findings = append(verdict.Findings, "the evidence changed after the turn had settled, so it was judged again")
	}
	w.recordVerdict(w.index, c.Turn, w.state.EndedAt, verdict)
}

// replacesFailure reports whether a new verdict may stand in place of a failure.
// A failure can become a pass only if a trace row came late, or the answer grew in time.
// A timeout stays a failure, and so does what the agent did and then took back.
func (w *watch) replacesFailure(old record.Turn, verdict record.Verdict) bool {
	was, is := old.Evidence.Tree, w.state.Evidence.Tree
	failed := func(trace evidence.Trace) bool {
		return trace.Error != "" || w.Config.Trace.Statuses.Of(trace.Status) == evidence.StateFailed
	}
	switch {
	case verdict.Safety:
		return true
	case old.Verdict.Safety || slices.ContainsFunc(was, failed) && verdict.Status != record.Fail:
		return false
	case w.state.Grew && verdict.Status != record.Error:
		return true
	case failedInSlack(old.Verdict) && !failedInSlack(verdict):
		return false
	case verdict.Status == record.Fail || w.state.Evidence.BySender:
		return true
	}
	inTime := old.Evidence.Complete || old.Evidence.Wait == evidence.Paused
	return verdict.Status == record.Pass && inTime && len(is)+len(is.Calls()) > len(was)+len(was.Calls())
}

// failedInSlack reports a failure that a late trace cannot change.
func failedInSlack(verdict record.Verdict) bool {
	layers := verdict.Layers()
	return slices.Contains(layers, record.LayerReaction) || slices.Contains(layers, record.LayerReply)
}
