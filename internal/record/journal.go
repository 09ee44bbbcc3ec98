package record

import (
	"slices"
	"sync"
	"time"
)

// Journal is a run in progress: it stores each event and folds it into the
// Run. It is safe for concurrent use.
//
// An event that cannot be stored is still folded, so that a full disk does not
// also cost the report. It is kept, and stored together with the next write that
// works. What is stored is therefore always the run as it was at some moment.
type Journal struct {
	store func(...Event) error
	mask  func(string) string

	storing  sync.Mutex // held during a write, and guards unstored
	unstored []Event

	mu  sync.Mutex // guards run
	run *Run
}

// NewJournal continues run, which it then owns, and hands its events to store,
// which keeps all of a call or none. Mask removes secrets from an event before
// it is stored or folded, and so from every report.
func NewJournal(run *Run, store func(...Event) error, mask func(string) string) *Journal {
	return &Journal{run: run, store: store, mask: mask}
}

// Append stamps, stores and folds an event. An error means that it is only folded.
func (j *Journal) Append(e Event) error {
	j.storing.Lock()
	defer j.storing.Unlock()
	e = j.stamp(e)
	defer j.fold(e)
	j.unstored = append(j.unstored, e)
	return j.write()
}

// Record is Append for an event that the run can go on without. After a failed
// write it only keeps the event, for the next Append or Flush to store.
func (j *Journal) Record(e Event) {
	j.storing.Lock()
	defer j.storing.Unlock()
	e = j.stamp(e)
	defer j.fold(e)
	if j.unstored = append(j.unstored, e); len(j.unstored) == 1 {
		_ = j.write()
	}
}

// Flush stores every event so far, or says why it cannot.
func (j *Journal) Flush() error {
	j.storing.Lock()
	defer j.storing.Unlock()
	return j.write()
}

func (j *Journal) stamp(e Event) Event {
	e = e.masked(j.mask)
	e.At = time.Now().UTC()
	if e.Kind == RunFinished {
		e.Folded = j.Snapshot()
		e.Folded.Apply(e)
	}
	return e
}

func (j *Journal) write() error {
	if len(j.unstored) == 0 {
		return nil
	}
	err := j.store(j.unstored...)
	if err == nil {
		j.unstored = nil
	}
	return err
}

func (j *Journal) fold(e Event) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.run.Apply(e)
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
