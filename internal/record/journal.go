package record

import (
	"cmp"
	"slices"
	"sync"
	"time"
)

// Journal is a run in progress: it stores each event and folds it into the
// Run. It is safe for concurrent use.
type Journal struct {
	store func(Event) error
	mask  func(string) string

	mu  sync.Mutex // guards the rest
	run *Run
	err error
}

// NewJournal continues run, which it then owns, and hands each event to store.
// Mask removes secrets from an event before it is stored or folded, and so from
// every report.
func NewJournal(run *Run, store func(Event) error, mask func(string) string) *Journal {
	return &Journal{run: run, store: store, mask: mask}
}

// Append stamps, stores and folds an event. The event is folded even if it
// cannot be stored, so that a full disk does not also cost the report.
func (j *Journal) Append(e Event) error {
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
	err := j.store(e)
	j.mu.Lock()
	defer j.mu.Unlock()
	j.run.Apply(e)
	j.err = cmp.Or(j.err, err)
	return err
}

// Record is Append for an event that the run can go on without. Err reports a
// failure to store it.
func (j *Journal) Record(e Event) { _ = j.Append(e) }

// Note adds a note to the run, unless it has that note already.
func (j *Journal) Note(text string) { j.Record(Event{Kind: RunNoted, Text: text}) }

// Err returns the first failure to store an event.
func (j *Journal) Err() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.err
}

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
