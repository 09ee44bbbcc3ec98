package smoke

import (
	"context"
	"errors"
	"strings"
	"time"

	"navismoke/internal/record"
	"navismoke/internal/record/history"
	"navismoke/internal/report"
)

// maxPause is how long a run may have been idle and still be taken up. After
// that, what is deployed may no longer be what it was testing.
const maxPause = time.Hour

var (
	errTooOld       = errors.New("interrupted, and too old to resume")
	errKilled       = errors.New("interrupted: its process was killed")
	errEndNotStored = errors.New("it ended while the history could not be written, so its last results are lost")
)

// interrupt ends a run that nothing will continue.
func (x *execution) interrupt(ctx context.Context, why error) {
	switch x.run.Phase {
	case record.Queued:
		x.journal.Record(record.Event{Kind: record.RunRefused, Text: why.Error()})
	case record.Running:
		x.finish(ctx, why)
		(&progress{execution: x}).show(ctx, "")
	}
}

// closeIfMarked ends a run that is marked as ended. It leaves the run Finished, and so to be
// reported, only if Slack shows that the report from before was lost.
func (x *execution) closeIfMarked(ctx context.Context) {
	if !x.History.MarkedEnded(x.run.ID) {
		return
	}
	switch x.run.Phase {
	case record.Queued:
		x.journal.Record(record.Event{Kind: record.RunRefused, Text: errEndNotStored.Error()})
	case record.Running:
		x.finish(ctx, errEndNotStored)
		fallthrough
	case record.Finished:
		if post, err := x.findAnyReport(ctx); err != nil {
			x.journal.Record(record.Event{Kind: record.RunReported, Text: "look for the report from before the restart: " + err.Error()})
		} else if post.TS != "" {
			x.journal.Record(record.Event{Kind: record.RunReported, Post: post})
		}
	}
}

// findAnyReport returns the first report since the run began, if there is one.
// It goes by the heading, since the results that were in the text are lost.
func (x *execution) findAnyReport(ctx context.Context) (record.Post, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	to := x.target.reportDestination(x.run)
	messages, err := x.Bot.History(ctx, to.channel, to.after)
	for _, m := range messages {
		byOtherApp := m.BotID != "" && m.User != x.run.Setup.TesterID && !x.run.Setup.ByAgent(m)
		if byOtherApp && strings.HasPrefix(m.Source, report.Heading(x.run)) {
			return record.Post{Channel: to.channel, TS: m.TS}, nil
		}
	}
	return record.Post{}, err
}

// closeKilled reports the runs of killed run commands, until ctx ends. A live one holds the lock,
// as the caller does, or else has a workspace of its own and has claimed its run.
func (x *execution) closeKilled(ctx, closing context.Context) {
	runs, err := x.unfinished(false)
	for _, run := range runs {
		waiting := run.Phase == record.Queued && time.Since(run.UpdatedAt) < maxPause
		mayHoldLock := x.OwnWorkspace && !run.Setup.OwnWorkspace
		if run.ID != x.run.ID && !waiting && !mayHoldLock && ctx.Err() == nil {
			err = errors.Join(err, x.closeUnlessClaimed(closing, run.ID))
		}
	}
	if err != nil {
		x.Log.Warn().Err(err).Msg("interrupted runs not looked for")
	}
}

func (s *Suite) closeUnlessClaimed(ctx context.Context, id string) error {
	release, err := s.History.Claim(id)
	if errors.Is(err, history.ErrClaimed) {
		return nil
	} else if err != nil {
		return err
	}
	defer release()
	run, err := s.History.Load(id) // its process may have ended it since it was listed
	if err != nil {
		return err
	}
	killed := s.newExecution(run)
	killed.closeIfMarked(ctx)
	if killed.interrupt(ctx, errKilled); run.Phase == record.Finished {
		killed.deliver(ctx, true, func() bool { return false })
	}
	killed.close()
	s.Log.Warn().Str("run", id).Msgf("closed a run whose process was killed, with any teardowns; testbot report %s lists what is left", id)
	return nil
}
