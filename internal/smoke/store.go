package smoke

import (
	"fmt"
	"sync/atomic"

	"navismoke/internal/record"
	"navismoke/internal/scenario"
)

// execution is one run in the hands of this process.
type execution struct {
	*Suite
	// target is what the run tests.
	target  *Target
	journal *record.Journal
	// run belongs to the journal. Read it only while no turn is being played.
	run *record.Run

	// sent is the scenario file that came with the request, if one did.
	sent record.SentFile
	// unmasked has, by id and as they were written, the scenarios that the journal holds masked.
	unmasked map[string]scenario.Scenario

	// stopPlaying is called when a write to the history fails.
	stopPlaying  func(cause error)
	firstFailure atomic.Pointer[error]
}

func (s *Suite) newExecution(run *record.Run) *execution {
	x := &execution{Suite: s, target: s.TargetOf(run), run: run, sent: run.Request.File, stopPlaying: func(error) {}}
	x.journal = record.NewJournal(run, x.store, s.Mask)
	return x
}

func (x *execution) store(events ...record.Event) error {
	err := x.History.Append(x.run.ID, events...)
	if err != nil {
		x.firstFailure.CompareAndSwap(nil, new(fmt.Errorf("the history cannot be written, so check the disk of state_dir: %w", err)))
		x.stopPlaying(x.writeFailure())
	}
	return err
}

// writeFailure returns why a write to the history failed, if any of this run's did.
func (x *execution) writeFailure() error {
	if err := x.firstFailure.Load(); err != nil {
		return *err
	}
	return nil
}

// preventResume makes sure that a restart will not play an ended run further:
// it stores the run's end or, failing that, marks the run as ended.
func (x *execution) preventResume() error {
	if x.journal.Flush() == nil {
		return nil
	}
	return x.History.MarkEnded(x.run.ID)
}

// over reports whether the run has come to its last phase.
func (x *execution) over() bool {
	return x.run.Phase == record.Reported || x.run.Phase == record.Refused
}

// close must follow the last event of a run that is over.
func (x *execution) close() {
	if err := x.preventResume(); err != nil {
		x.Log.Error().Err(err).Str("run", x.run.ID).Msg("the end of the run is not recorded, so a restart may take it up again")
	}
}
