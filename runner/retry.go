package runner

import (
	"context"
	"fmt"
	"slices"

	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
)

// mayRetry reports whether the family's first scenario allows another try.
func (f *family) mayRetry() bool {
	root := f.journal.Turn(f.turns[0])
	return root.Try < root.Scenario.Retries && !root.Retried
}

// retry returns the family's next try, if it has failed and may be played again.
// A retry acts again, so there is none after a safety breach, when we could not tell what
// happened, or while a teardown could miss what the agent has yet to do.
func (f *family) retry(ctx, sending context.Context) *family {
	if !f.mayRetry() {
		return nil
	}
	f.judging.Wait()
	if !f.worthRetrying() {
		return nil
	}
	f.awaitLateSpans(ctx, f)
	f.lookAgain(ctx)
	if !f.worthRetrying() || sending.Err() != nil || f.lane.blocked != "" {
		return nil
	}
	hasTeardown := slices.ContainsFunc(f.turns, func(i int) bool { return f.journal.Turn(i).Scenario.Teardown != nil })
	if at := slices.IndexFunc(f.turns, f.mayStillAct); at >= 0 && hasTeardown {
		f.journal.Note(fmt.Sprintf("%s was not retried: %s may still be at work on %s, so a teardown could miss what it does.",
			f.journal.Turn(f.turns[0]).Scenario.ID, f.setup.AgentName(), f.journal.Turn(f.turns[at]).Scenario.ID))
		return nil
	}
	f.tearDown(ctx, true)

	f.mu.Lock()
	defer f.mu.Unlock()
	next := f.newFamily(f.place)
	next.lane, next.rank, next.queued, next.freeSlot = f.lane, f.rank, f.queued, f.freeSlot
	first := len(f.journal.Snapshot().Turns)
	for n := range f.turns {
		next.turns = append(next.turns, first+n)
	}
	f.journal.Record(record.Event{Kind: record.FamilyRetried, Turn: f.turns[0]})
	return next
}

func (f *family) worthRetrying() bool {
	var turns []record.Turn
	for _, i := range f.turns {
		turns = append(turns, f.journal.Turn(i))
	}
	return slices.ContainsFunc(turns, func(t record.Turn) bool { return t.Verdict.Status == record.Fail && !t.Known() }) &&
		!slices.ContainsFunc(turns, func(t record.Turn) bool { return t.Stage != record.Judged || t.Verdict.Inexcusable() })
}

// mayStillAct reports whether turn i was sent, and neither completed nor stopped for an approval that it expects.
func (f *family) mayStillAct(i int) bool {
	t := f.journal.Turn(i)
	stopped := t.Evidence.Wait == evidence.Paused && slices.Contains(t.Expectation.Ends, scenario.EndApproval)
	return t.Evidence.Sent != "" && !t.Evidence.Complete && !stopped
}
