package record

import (
	"slices"
	"sync"
	"time"
)

// flushAfter is the longest that a turn's event waits to be stored.
const flushAfter = 50 * time.Millisecond

// Journal is a run in progress: it stores each event and folds it into the
// Run. It is safe for concurrent use.
//
// What is learnt of a turn may wait a moment, to share a write. Nothing that
// acts waits, and it takes all earlier events with it, so to lose those that
// wait is the same as to have died a moment sooner. Nor does a write that fails
// leave a gap, in which a later verdict could be lost: it goes ahead of the next.
type Journal struct {
	store func(...Event) error
	mask  func(string) string

	storing  sync.Mutex // held during a write, and guards unstored
	unstored [][]Event

	mu      sync.Mutex // guards the rest
	run     *Run
	waiting []Event
	timer   *time.Timer
}

// NewJournal continues run, which it then owns, and hands its events to store,
// which keeps all of a call or none. Mask removes secrets from an event before
// it is stored or folded, and so from every report.
func NewJournal(run *Run, store func(...Event) error, mask func(string) string) *Journal {
	return &Journal{run: run, store: store, mask: mask}
}

// Append stamps, stores and folds an event. The event is folded even if it
// cannot be stored, so that a full disk does not also cost the report.
func (j *Journal) Append(e Event) error { return j.write(j.stamp(e)) }

// Record is Append for an event that the run can go on without. Flush reports a
// failure to store it. A turn's event is stored within 50 ms, or by Flush.
func (j *Journal) Record(e Event) {
	if e = j.stamp(e); !e.Kind.OfTurn() {
		_ = j.write(e)
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.run.Apply(e)
	if j.waiting = append(j.waiting, e); len(j.waiting) == 1 {
		j.timer = time.AfterFunc(flushAfter, func() { _ = j.Flush() })
	}
}

// Flush stores every event so far, or says why it cannot.
func (j *Journal) Flush() error { return j.write() }

func (j *Journal) stamp(e Event) Event {
	e.At, e.Text, e.Intent.Text = time.Now().UTC(), j.mask(e.Text), j.mask(e.Intent.Text)
	e.Plan.Steps = slices.Clone(e.Plan.Steps)
	for i, step := range e.Plan.Steps {
		e.Plan.Steps[i] = step.Mask(j.mask)
	}
	if e.Evidence != nil {
		e.Evidence = new(e.Evidence.Redact(j.mask))
	}
	if e.Verdict != nil {
		e.Verdict = new(e.Verdict.Masked(j.mask))
	}
	if e.Kind == RunFinished {
		e.Folded = j.Snapshot()
		e.Folded.Apply(e)
	}
	return e
}

// write stores the events that wait and then the fresh ones, which it also folds.
func (j *Journal) write(fresh ...Event) (err error) {
	j.storing.Lock()
	defer j.storing.Unlock()
	if events := append(j.takeWaiting(), fresh...); len(events) > 0 {
		j.unstored = append(j.unstored, events)
	}
	for len(j.unstored) > 0 && err == nil {
		if err = j.store(j.unstored[0]...); err == nil {
			j.unstored = slices.Delete(j.unstored, 0, 1)
		}
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, e := range fresh {
		j.run.Apply(e)
	}
	return err
}

func (j *Journal) takeWaiting() (events []Event) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if events, j.waiting = j.waiting, nil; events != nil {
		j.timer.Stop()
	}
	return events
}

// Note adds a note to the run, unless it has that note already.
func (j *Journal) Note(text string) { j.Record(Event{Kind: RunNoted, Text: text}) }

// View calls read with the run as it stands. Read must not keep or change it.
func (j *Journal) View(read func(*Run)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	read(j.run)
}

// Snapshot returns a copy of the run as it stands, for slow work that should not hold the run up.
func (j *Journal) Snapshot() *Run {
	j.mu.Lock()
	defer j.mu.Unlock()
	run := *j.run
	run.Turns, run.Notes = slices.Clone(run.Turns), slices.Clone(run.Notes)
	return &run
}

// Turn returns a copy of one turn as it stands.
func (j *Journal) Turn(i int) Turn {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.run.Turns[i]
}
