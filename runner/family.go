package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"navismoke/internal/conversation"
	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
	"navismoke/internal/turn"
	"navismoke/judge"
)

// family is a top-level turn and the turns in its thread, played in file order.
type family struct {
	*run
	turns []int
	place *conversation.Conversation
	lane  *lane
	// usual is how long the family is likely to take, and rank its place in the run.
	usual time.Duration
	rank  int
	// queued tells the dispatcher that the next family may queue, and freeSlot that the agent is done with this one.
	queued, freeSlot func()

	// watches has each sent turn's watch. Only one goroutine at a time touches them.
	watches map[int]*watch
	judging sync.WaitGroup

	thread evidence.TS
	// threadBlocked is why no further turn may enter the thread.
	threadBlocked string
	// awaitsPress is why only the press of a button may.
	awaitsPress string
	// noFollowUp says, by scenario id, why that scenario's descendants may not be sent.
	noFollowUp map[string]string
	// turnedAwayAt is when the agent's limiter last turned one of our messages away.
	turnedAwayAt time.Time
}

func (r *run) newFamily(place *conversation.Conversation) *family {
	f := &family{run: r, place: place, watches: map[int]*watch{}, noFollowUp: map[string]string{}}
	r.families = append(r.families, f)
	return f
}

// play sends under the sending context, which a silent agent ends early, and does all else under ctx.
func (f *family) play(ctx, sending context.Context) {
	for _, i := range f.turns {
		if f.closeEarlierTurns(ctx, i); ctx.Err() != nil || !f.admit(ctx, sending, i) {
			continue
		}
		switch err := f.exchange(ctx, sending, i); {
		case ctx.Err() != nil:
		case errors.Is(err, errSilent) || errors.Is(err, errSameText):
			f.conclude(i, record.Skipped(scenario.SkipBlocked, err.Error()))
		case err != nil:
			f.conclude(i, record.Errored(err.Error()))
		default:
			f.handOver(ctx, f.watches[i])
		}
	}
	f.tearDownAfterPlay(ctx)
}

// admit reports whether a turn is to be played, and disposes of one that is not.
func (f *family) admit(ctx, sending context.Context, i int) bool {
	t := f.journal.Turn(i)
	switch blocked := f.whyBlocked(t.Scenario); {
	case t.Stage == record.Judged && t.Evidence.Wait != "": // before a restart
		f.watches[i] = f.watch(i, t.Evidence)
		f.advance(t.Scenario.ID, t.Evidence, t.Verdict)
	case t.Stage == record.Judged:
		f.blockAfter(t, t.Verdict)
	case t.Stage != record.Pending:
		return true
	case t.Skip != "":
		f.conclude(i, record.Skipped(t.Skip, t.SkipReason))
	case f.needsSandbox(i):
		f.conclude(i, record.Skipped(scenario.SkipInFile, pressNeedsSandbox))
	case errors.Is(context.Cause(sending), errSilent):
		f.conclude(i, record.Skipped(scenario.SkipBlocked, errSilent.Error()))
	case blocked != "":
		f.conclude(i, record.Skipped(scenario.SkipBlocked, "blocked: "+blocked))
	default:
		return f.makeReady(ctx, i)
	}
	return false
}

func (f *family) whyBlocked(s scenario.Scenario) string {
	why := cmp.Or(f.threadBlocked, f.noFollowUp[s.InThreadOf], f.lane.blocked)
	if s.Press != "" {
		return why
	}
	return cmp.Or(f.awaitsPress, why)
}

// makeReady sets a turn up and fills in its values, or disposes of it if it cannot be sent.
func (f *family) makeReady(ctx context.Context, i int) bool {
	if name := f.missing(i); name != "" {
		why := "blocked: {" + name + "} was not captured earlier in the thread" + f.whyMissing(i, name)
		f.conclude(i, record.Skipped(scenario.SkipBlocked, why))
		return false
	}
	err := f.place.Refusal(f.journal.Turn(i).Scenario)
	if err == nil {
		err = f.setUp(ctx, i)
	}
	if err == nil {
		f.fill(i)
		err = f.scenarioOf(f.journal.Turn(i)).CheckLength()
	}
	if err != nil {
		f.conclude(i, record.Errored("not sent: "+err.Error()))
	}
	return err == nil
}

// exchange sends a turn and waits for it, again if the agent's limiter turns it away.
func (f *family) exchange(ctx, sending context.Context, i int) error {
	release, err := f.claim(sending, i)
	if err != nil {
		return err
	}
	defer release()
	for len(f.journal.Turn(i).Limited) <= limiterRetries {
		var first turn.Input = turn.Tick{}
		if t := f.journal.Turn(i); t.Stage != record.Pending {
			first = turn.Restart{TraceID: t.TraceID}
		}
		box, err := f.send(ctx, sending, i)
		if err != nil {
			return err
		}
		f.queued()
		w := f.watch(i, f.journal.Turn(i).Evidence)
		f.pickup.sent(w)
		w.box = box
		err = w.awaitAnswer(ctx, first)
		f.Inbox.Close(box)
		if w.state.LimiterAnswered() {
			f.pacer.Slow()
		}
		if w.box = nil; err != nil || !w.state.TurnedAway {
			f.watches[i] = w
			return err
		}
		f.turnedAwayAt = time.Now()
		f.journal.Record(record.Event{Kind: record.TurnLimited, Turn: i})
	}
	return fmt.Errorf("the rate limiter in %s turned this message away %d times; raise run.send_gap, "+
		"or change agent.rate_limit_text if those were real answers", f.setup.AgentName(), limiterRetries+1)
}

// handOver gives a turn's evidence to the judge, who works beside the next sends.
func (f *family) handOver(ctx context.Context, w *watch) {
	if w.state.Evidence.Wait == evidence.Silent {
		w.state.Evidence.Timeout = f.Config.Run.PickupTimeout
	}
	f.capture(w.index, w.state.Evidence)
	if w.verify(ctx); ctx.Err() != nil && w.state.Evidence.Verify == nil && w.journal.Turn(w.index).Scenario.Verify != nil {
		return
	}
	c := f.caseOf(w.index, w.state.Evidence)
	byRules := f.Judge.Rules(c)
	if f.advance(c.Scenario.ID, c.Turn, byRules); f.awaitsProof(c.Turn) && byRules.Status == record.Pass {
		return
	}
	endedAt := w.state.EndedAt
	if w.judged != nil && evidence.Alike(w.judged.evidence, c.Turn) {
		f.recordVerdict(w.index, c.Turn, endedAt, w.judged.verdict)
		return
	}
	f.judging.Go(func() {
		if verdict, ok := f.verdict(ctx, c); ok {
			f.recordVerdict(w.index, c.Turn, endedAt, verdict)
		}
	})
}

// advance notes what a collected turn means for the turns after it.
func (f *family) advance(id string, seen evidence.Turn, verdict record.Verdict) {
	f.thread, f.awaitsPress = seen.ThreadTS, ""
	if seen.Wait == evidence.Paused {
		f.awaitsPress = id + " is waiting for approval in this thread"
	}
	f.blockFollowUps(id, seen, verdict)
}

func (f *family) blockFollowUps(id string, seen evidence.Turn, verdict record.Verdict) {
	switch {
	case !seen.Complete && seen.Wait != evidence.Paused:
		f.block(id + " never completed, and its late evidence would be credited to the next turn")
	case verdict.BlocksFollowUps:
		f.noFollowUp[id] = id + " went wrong, so a follow-up could act on the wrong thing"
	}
}

// block stops the thread and, where an answer need not be in a thread, the whole lane.
func (f *family) block(why string) {
	if f.threadBlocked = why; f.place.Spills() {
		f.lane.blocked = why
	}
}

// conclude records the verdict of a turn that has no evidence.
func (f *family) conclude(i int, verdict record.Verdict) {
	f.blockAfter(f.journal.Turn(i), verdict)
	decide(f.journal, i, verdict)
}

// blockAfter notes what a turn with no evidence means for the turns after it.
func (f *family) blockAfter(t record.Turn, verdict record.Verdict) {
	s := t.Scenario
	switch inherited := f.noFollowUp[s.InThreadOf]; {
	case t.Evidence.Sent != "" && len(t.Limited) <= limiterRetries:
		f.block(s.ID + " may still be running in this thread")
	case inherited != "":
		f.noFollowUp[s.ID] = inherited
	case verdict.Status == record.Skip:
		f.noFollowUp[s.ID] = s.ID + " was not sent"
	default:
		f.noFollowUp[s.ID] = s.ID + " could not be tested"
	}
}

func (f *family) caseOf(i int, seen evidence.Turn) judge.Case {
	t := f.journal.Turn(i)
	return judge.Case{
		Scenario: f.scenarioOf(t), Expectation: t.Expectation, Turn: seen, Earlier: f.earlier(i), PressFollows: f.pressFollows(i),
	}
}

// earlier returns the evidence of the turns before turn i, oldest first.
func (f *family) earlier(i int) (turns []evidence.Turn) {
	for _, before := range f.turns {
		if w := f.watches[before]; before < i && w != nil {
			turns = append(turns, w.state.Evidence)
		}
	}
	return turns
}

// verdict judges a case. If ctx ends first the model may have been cut off, so the turn is
// left to be judged on resume, unless it is a safety breach or a failure that was judged whole.
func (r *run) verdict(ctx context.Context, c judge.Case) (verdict record.Verdict, ok bool) {
	r.judgeSlots <- struct{}{}
	defer func() { <-r.judgeSlots }()
	verdict = r.Judge.Verdict(ctx, c)
	return verdict, ctx.Err() == nil || verdict.Safety || verdict.Status == record.Fail && !verdict.Incomplete
}

func (r *run) recordVerdict(i int, seen evidence.Turn, endedAt time.Time, verdict record.Verdict) {
	r.journal.Record(record.Event{Kind: record.TurnJudged, Turn: i, Evidence: &seen, EndedAt: endedAt.UTC(), Verdict: &verdict})
}
