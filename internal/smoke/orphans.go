package smoke

import (
	"context"
	"errors"
	"time"

	"navismoke/internal/record"
)

// maxPause is how long a run may have been idle and still be taken up. After
// that, what is deployed may no longer be what it was testing.
const maxPause = time.Hour

var (
	errTooOld   = errors.New("interrupted, and too old to resume")
	errOrphaned = errors.New("interrupted: its process was killed")
)

// interrupt ends a run that nothing will continue.
func (s *Suite) interrupt(ctx context.Context, journal *record.Journal, run *record.Run, why error) {
	switch run.Phase {
	case record.Queued:
		journal.Record(record.Event{Kind: record.RunRefused, Text: why.Error()})
	case record.Running:
		s.finish(journal, why)
		(&progress{suite: s, journal: journal}).show(ctx, "")
	}
}

// closeOrphans reports the runs of killed run commands. The caller holds the
// lock, so any other run that has started has lost its process.
func (s *Suite) closeOrphans(ctx context.Context, own string) {
	runs, err := s.History.Unfinished(false)
	if err != nil {
		s.Log.Warn().Err(err).Msg("interrupted runs not looked for")
	}
	for _, run := range runs {
		if run.ID == own || run.Phase == record.Queued && time.Since(run.UpdatedAt) < maxPause {
			continue
		}
		journal := s.journal(run)
		if s.interrupt(ctx, journal, run, errOrphaned); run.Phase == record.Finished {
			s.deliver(ctx, journal, run, true, func() bool { return false })
		}
	}
}
