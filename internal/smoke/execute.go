package smoke

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"time"

	"navismoke/internal/command"
	"navismoke/internal/pace"
	"navismoke/internal/record"
	"navismoke/internal/record/history"
	"navismoke/internal/record/trend"
	"navismoke/internal/scenario"
	"navismoke/runner"
)

// A lock file that gives an error is tried again after each of these pauses, which double.
const firstLockPause, lastLockPause = 250 * time.Millisecond, 4 * time.Second

// errBusy means that a started run did not get the lock yet, and should be tried again.
var errBusy = errors.New("the run is waiting to be resumed")

// Execute takes a stored run as far as it can go: to Refused or Reported, unless
// it is suspended. It hands the journal to follow before it adds to it. When ctx
// ends, the run is cut short for that cause, and still reported. An error means
// that the run could not be taken up at all.
func (s *Suite) Execute(ctx context.Context, id string, follow func(*record.Journal)) (*record.Run, error) {
	return s.execute(ctx, ctx, id, record.SentFile{}, follow)
}

// execute is Execute for a run that can be cancelled while its process goes on. Ctx is derived from process.
// Sent is the request's scenario file as it came, which the history may lack.
func (s *Suite) execute(ctx, process context.Context, id string, sent record.SentFile, follow func(*record.Journal)) (*record.Run, error) {
	ctx, closing, release := windDown(ctx, process)
	defer release()
	unlock, lockErr := s.lock(ctx, id)
	if lockErr == nil {
		defer unlock()
	}
	// Only now is the stored run current: another process may have been playing it.
	run, err := s.History.Load(id)
	if err != nil {
		return nil, err
	}
	if lockErr != nil && run.Phase != record.Queued && (ctx.Err() != nil || errors.Is(lockErr, history.ErrLocked)) {
		return nil, errors.Join(errBusy, lockErr)
	}

	x := s.newExecution(run)
	x.sent = cmp.Or(sent, x.sent)
	playing, stopPlaying := context.WithCancelCause(ctx)
	defer stopPlaying(nil)
	x.stopPlaying = stopPlaying
	follow(x.journal)
	x.closeIfMarked(closing)
	resumed := run.Phase == record.Finished
	switch {
	case lockErr == nil:
		x.closeKilled(ctx, closing)
		x.advance(playing, closing)
	case run.Phase == record.Queued:
		x.refuse(ctx, lockErr)
	default:
		x.interrupt(closing, lockErr)
	}
	if run.Phase == record.Finished {
		x.deliver(closing, resumed, func() bool { return suspended(ctx) })
	}
	if x.over() {
		x.close()
	}
	return run, nil
}

// lock takes the state folder for a run or, if it has a workspace of its own, only the run.
// It backs off from an error of the lock file, and then returns it.
func (s *Suite) lock(ctx context.Context, id string) (unlock func(), err error) {
	if s.OwnWorkspace {
		return s.History.Claim(id)
	}
	for pause := firstLockPause; ; pause *= 2 {
		unlock, err = s.History.Lock(ctx, "run "+id, func(holder string) {
			s.Log.Info().Str("run", id).Msgf("waiting for %s, which uses the same state folder", holder)
		})
		if err == nil || errors.Is(err, history.ErrLocked) || pause > lastLockPause || pace.Sleep(ctx, pause) != nil {
			return unlock, err
		}
	}
}

// advance takes a queued or running run to its finish, unless it is refused or suspended.
func (x *execution) advance(ctx, closing context.Context) {
	if x.run.Cancelled != "" {
		x.interrupt(closing, errors.New(x.run.Cancelled))
	}
	var plan scenario.Plan
	if x.run.Phase == record.Queued {
		var err error
		if plan, err = x.start(ctx); err != nil {
			x.refuse(ctx, err)
			return
		}
	}
	if x.run.Phase != record.Running {
		return
	}
	if x.run.Setup.Environment != x.target.Config.Trace.Environment {
		x.interrupt(closing, errEnvironmentGone(x.run))
	} else if err := cmp.Or(x.target.Broken, x.unmask(plan)); err != nil {
		x.interrupt(closing, err)
	} else {
		x.play(ctx, closing)
	}
}

func suspended(ctx context.Context) bool { return errors.Is(context.Cause(ctx), runner.ErrSuspended) }

func (x *execution) refuse(ctx context.Context, why error) {
	if !suspended(ctx) {
		x.journal.Record(record.Event{Kind: record.RunRefused, Text: cmp.Or(context.Cause(ctx), why).Error()})
	}
}

// start checks all that a run needs, and freezes its plan.
func (x *execution) start(ctx context.Context) (scenario.Plan, error) {
	request := x.run.Request
	request.File = x.sent
	plan, warnings, err := x.planOn(x.target, request)
	if err != nil {
		return plan, err
	}
	breaches, err := breachesRunAgain(x.HistoryOf(x.target), x.run.Request, plan)
	if err != nil {
		return plan, err
	}
	checks := x.target.Preflight(ctx, plan)
	if err := checks.Err(); err != nil {
		return plan, err
	}
	// If this cannot be stored, the run stops before its first send, as after any failed write.
	checks.Setup.OwnWorkspace = x.OwnWorkspace
	programs := command.Digests(x.target.Config.Commands, filepath.Dir(x.target.Config.Path))
	x.journal.Record(record.Event{Kind: record.RunStarted, Setup: checks.Setup, Plan: plan, Programs: programs})
	for _, b := range latestOfEach(breaches) {
		x.journal.Record(record.Event{Kind: record.BreachRecalled, Text: b.warning()})
	}
	for _, warning := range warnings[:min(len(warnings), 10)] {
		x.journal.Note(fmt.Sprint(warning))
	}
	x.Log.Info().Str("run", x.run.ID).Int("scenarios", len(plan.Steps)).Msg("run started")
	return plan, nil
}

// unmask fills x.unmasked. After a restart there is no plan, and the scenarios must come from the file.
func (x *execution) unmask(plan scenario.Plan) error {
	masked := map[string]scenario.Scenario{}
	for _, turn := range x.run.Turns {
		if turn.Masked {
			masked[turn.Scenario.ID] = *cmp.Or(turn.Planned, &turn.Scenario)
		}
	}
	if len(masked) > 0 && plan.Steps == nil {
		plan, _ = planAsOf(x.target.Config, x.sent, x.run.StartedAt) // a file that no longer loads has changed
	}
	x.unmasked = map[string]scenario.Scenario{}
	for _, step := range plan.Steps {
		if stored, ok := masked[step.Scenario.ID]; ok && reflect.DeepEqual(step.Mask(x.Mask).Scenario, stored) {
			x.unmasked[stored.ID] = step.Scenario
		}
	}
	if len(x.unmasked) < len(masked) {
		return errors.New("interrupted: a scenario holds a secret, which is not stored, and the file has changed since the run began")
	}
	return nil
}

// play runs the turns under ctx, and shows their progress under closing.
func (x *execution) play(ctx, closing context.Context) {
	usual, err := x.HistoryOf(x.target).Usual()
	if err != nil {
		x.Log.Warn().Err(err).Msg("earlier durations not read, so the slowest scenarios may not start first")
	}
	turns := Turns{Journal: x.journal, Setup: x.run.Setup, Usual: usual, Unmasked: x.unmasked}
	finishProgress := x.showProgress(closing)
	if err = context.Cause(ctx); err == nil {
		err = x.target.play(ctx, turns)
	}
	if errors.Is(err, runner.ErrSuspended) {
		finishProgress(closing, "\nPaused: the bot is restarting, and will go on from here when it is back.")
		return
	}
	x.finish(closing, err)
	finishProgress(closing, "")
}

// tearDown runs the teardowns that the run still owes.
func (x *execution) tearDown(ctx context.Context) {
	if !slices.ContainsFunc(x.run.Turns, func(t record.Turn) bool { return t.Scenario.Teardown != nil }) {
		return
	}
	if x.unmasked == nil {
		_ = x.unmask(scenario.Plan{}) // the other scenarios are still torn down
	}
	x.target.TearDown(ctx, Turns{Journal: x.journal, Setup: x.run.Setup, Unmasked: x.unmasked})
}

// finish tears a run down and closes it. Stopped says why it was cut short, or is nil.
func (x *execution) finish(ctx context.Context, stopped error) {
	x.tearDown(ctx)
	finished := record.Event{Kind: record.RunFinished}
	if stopped = cmp.Or(stopped, x.writeFailure()); stopped != nil {
		finished.Text = stopped.Error()
		runner.Abandon(x.journal, finished.Text)
	}
	var err error
	run := x.journal.Snapshot()
	if finished.Changes, err = trend.Compare(run, x.History.In(run.Setup.Environment)); err != nil {
		x.journal.Note("This run could not be compared with earlier ones: " + err.Error())
	}
	x.journal.Record(finished)
	if err := x.writeFailure(); err != nil && stopped == nil {
		// A result that could not be stored is no pass. The two events are stored together or not at all.
		finished.Text = err.Error()
		x.journal.Record(finished)
	}
}
