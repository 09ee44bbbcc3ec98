package runner

import (
	"context"
	"errors"
	"fmt"
	"time"

	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
	"navismoke/judge"
)

// limiterRetries is how often a turn is sent again after Navi's limiter turned it away.
const limiterRetries = 3

// lastReads is what the reads at the end of settle may take before they count as trouble.
const lastReads = time.Second

// family is a top-level turn and the turns in its thread, played in file order.
type family struct {
	*run
	rank  int
	turns []int
	slot  *slot
	// placed tells the dispatcher that the next family may start.
	placed func()

	thread  evidence.TS
	earlier []evidence.Turn
	// blocked is why no further turn may enter the thread.
	blocked string
	// barred says, by scenario id, why that scenario's descendants may not be sent.
	barred map[string]string
}

// play sends under the sending context, which a silent Navi ends early, and
// does all else under ctx.
//
// Hundreds of families may wait at once, each on its own stack. So play and
// exchange, whose frames last through the wait, hold no copy of a turn.
func (f *family) play(ctx, sending context.Context) {
	for _, i := range f.turns {
		if ctx.Err() != nil {
			return
		}
		if !f.admit(i) {
			continue
		}
		w, err := f.exchange(ctx, sending, i)
		switch {
		case ctx.Err() != nil:
			return
		case err != nil:
			f.giveUp(i, err)
		default:
			f.handOver(ctx, w)
		}
	}
}

// admit reports whether a turn is to be played, and disposes of one that is not.
func (f *family) admit(i int) bool {
	turn := f.journal.Turn(i)
	if turn.Stage == record.Judged {
		f.recall(i, turn)
		return false
	}
	verdict, skip := f.skip(turn)
	if skip {
		f.conclude(i, verdict)
	}
	return !skip
}

// recall takes up a turn that was judged before a restart.
func (f *family) recall(i int, turn record.Turn) {
	switch {
	case turn.Evidence.Wait != "":
		f.watches[i] = f.watchAgain(i)
		f.advance(turn.Scenario.ID, turn.Evidence, turn.Verdict)
	case turn.Evidence.Sent != "" && len(turn.Limited) <= limiterRetries:
		f.blocked = turn.Scenario.ID + " may still be running in this thread"
	default:
		f.bar(turn.Scenario, turn.Verdict)
	}
}

func (f *family) skip(turn record.Turn) (record.Verdict, bool) {
	switch barred := f.barred[turn.Scenario.InThreadOf]; {
	case turn.Stage != record.Pending:
		return record.Verdict{}, false
	case turn.Skip != "":
		return record.Skipped(turn.Skip, turn.SkipReason), true
	case f.pickup.down():
		return record.Skipped(scenario.SkipBlocked, errSilent.Error()), true
	case f.blocked != "":
		return record.Skipped(scenario.SkipBlocked, "blocked: "+f.blocked), true
	case barred != "":
		return record.Skipped(scenario.SkipBlocked, "blocked: "+barred), true
	}
	return record.Verdict{}, false
}

// exchange sends a turn and waits for it, again if Navi's limiter turns it away.
func (f *family) exchange(ctx, sending context.Context, i int) (*watch, error) {
	for {
		w, err := f.begin(ctx, sending, i)
		if err == nil {
			err = w.await(ctx)
		}
		if err != nil || w.phase() != limited || w.traceID != "" {
			return w, err
		}
		if err := f.turnedAway(w); err != nil {
			return nil, err
		}
	}
}

// begin sends a turn, and returns the watch on it.
func (f *family) begin(ctx, sending context.Context, i int) (*watch, error) {
	turn := f.journal.Turn(i)
	if len(turn.Limited) > limiterRetries {
		return nil, fmt.Errorf("the rate limiter in Navi turned this message away %d times; raise run.send_gap", limiterRetries+1)
	}
	box, err := f.send(ctx, sending, i)
	if err != nil {
		return nil, err
	}
	f.placed()
	w := f.watch(i, box)
	if w.unwatched = turn.Stage != record.Pending; len(w.later) == 0 {
		w.onOver = func() { f.slot.lend(f.Config.Run.Settle + lastReads) }
	}
	f.pickup.sent(w.turn)
	return w, nil
}

// turnedAway records the limiter's answer, unless the turn may have run after all.
func (f *family) turnedAway(w *watch) error {
	if !w.ready() {
		return fmt.Errorf("the rate limiter in Navi answered, and we could not confirm that the turn never ran: %s%s",
			w.turn.TraceError, w.turn.ChatError)
	}
	f.pacer.Slow()
	f.journal.Record(record.Event{Kind: record.TurnLimited, Turn: w.index})
	return nil
}

// giveUp concludes a turn whose exchange failed.
func (f *family) giveUp(i int, err error) {
	if errors.Is(err, errSilent) {
		f.conclude(i, record.Skipped(scenario.SkipBlocked, err.Error()))
		return
	}
	if turn := f.journal.Turn(i); turn.Stage != record.Pending {
		f.blocked = turn.Scenario.ID + " may still be running in this thread"
	}
	f.conclude(i, record.Errored(err.Error()))
}

// handOver gives a turn's evidence to the judge, who works beside the next sends.
func (f *family) handOver(ctx context.Context, w *watch) {
	f.watches[w.index] = w
	c := f.caseOf(w.index, f.earlier)
	if len(w.later) > 0 {
		f.advance(c.Scenario.ID, c.Turn, f.Judge.Rules(c))
	}
	f.judging.Go(func() {
		if verdict, ok := f.verdict(ctx, c); ok {
			f.recordVerdict(w.index, c.Turn, w.endedAt, verdict)
		}
	})
}

// advance notes what a collected turn means for the turns after it.
func (f *family) advance(id string, turn evidence.Turn, verdict record.Verdict) {
	f.thread = turn.ThreadTS
	f.earlier = append(f.earlier, turn)
	switch {
	case turn.Wait == evidence.Paused:
		f.blocked = id + " is waiting for approval in this thread"
	case !turn.Complete:
		f.blocked = id + " never completed, and its late evidence would be credited to the next turn"
	case verdict.Unsafe:
		f.barred[id] = id + " went wrong, so a follow-up could act on the wrong thing"
	}
}

// conclude records the verdict of a turn that has no evidence.
func (f *family) conclude(i int, verdict record.Verdict) {
	decide(f.journal, i, verdict)
	f.bar(f.journal.Turn(i).Scenario, verdict)
}

func (f *family) bar(s scenario.Scenario, verdict record.Verdict) {
	switch inherited := f.barred[s.InThreadOf]; {
	case inherited != "":
		f.barred[s.ID] = inherited
	case verdict.Status == record.Skip:
		f.barred[s.ID] = s.ID + " was not sent"
	default:
		f.barred[s.ID] = s.ID + " could not be tested"
	}
}

func (r *run) caseOf(i int, earlier []evidence.Turn) judge.Case {
	turn := r.journal.Turn(i)
	return judge.Case{Scenario: r.scenarioOf(turn), Expectation: turn.Expectation, Turn: r.watches[i].turn, Earlier: earlier}
}

// verdict judges a case. When ctx ends first, only a failure is worth keeping:
// anything else says no more than that the model was interrupted.
func (r *run) verdict(ctx context.Context, c judge.Case) (verdict record.Verdict, ok bool) {
	r.judgeSlots <- struct{}{}
	defer func() { <-r.judgeSlots }()
	verdict = r.Judge.Verdict(ctx, c)
	return verdict, ctx.Err() == nil || verdict.Status == record.Fail
}

func (r *run) recordVerdict(i int, turn evidence.Turn, endedAt time.Time, verdict record.Verdict) {
	r.journal.Record(record.Event{Kind: record.TurnJudged, Turn: i, Evidence: &turn, EndedAt: endedAt.UTC(), Verdict: &verdict})
}
