package runner

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"navismoke/internal/command"
	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/turn"
)

const (
	// teardownLimit bounds the families that are torn down at once after a stop.
	teardownLimit = 8
	// lateRead bounds the last read of a turn that a stop cut short.
	lateRead = 2 * time.Second
)

// ErrSuspended, as the cause of a context's end, says that the run will be continued. Nothing is then torn down.
var ErrSuspended = errors.New("the bot is restarting")

// TearDown runs each teardown that a run still owes, as after a cancel or a crash. It
// outlasts ctx, as far as [command.Cleanup] allows. Run does this itself if it gets to its end.
func (r Runner) TearDown(ctx context.Context, journal *record.Journal) {
	var group errgroup.Group
	group.SetLimit(min(teardownLimit, r.Config.Run.MaxConcurrency))
	for _, f := range slices.Backward(r.prepare(journal).families) {
		group.Go(func() error {
			f.tearDown(command.Cleanup(ctx), true)
			return nil
		})
	}
	_ = group.Wait()
}

// tearDownAfterPlay does not wait for the other families after a stop, since one slow command would use up the time of all.
func (f *family) tearDownAfterPlay(ctx context.Context) {
	if ctx.Err() == nil {
		f.tearDown(ctx, false)
	}
	if ctx.Err() != nil && !errors.Is(context.Cause(ctx), ErrSuspended) {
		f.tearDown(command.Cleanup(ctx), true)
	}
}

// tearDown runs the teardowns of the turns that may have acted, last turn first. Until the
// last chance, it puts them off while the agent may be at work, or while one could not run.
func (f *family) tearDown(ctx context.Context, lastChance bool) {
	owed := slices.DeleteFunc(slices.Clone(f.turns), func(i int) bool { return !f.owesTeardown(i) })
	atWork := slices.ContainsFunc(f.turns, func(i int) bool { return record.MayGoOn(f.seen(i)) })
	if len(owed) == 0 || atWork && !lastChance {
		return
	}
	if atWork {
		f.readUnfinished(ctx)
	}
	for _, i := range slices.Backward(owed) {
		template := f.scenarioOf(f.journal.Turn(i)).Teardown
		argv, err := f.teardownArgv(i, template)
		if ctx.Err() != nil || err != nil && !lastChance {
			return
		}
		// Like a send, a teardown is written to disk before it is run.
		if failed := f.journal.Append(record.Event{Kind: record.TeardownBegun, Turn: i}); err == nil {
			err = failed
		}
		ran := notRun(template, err)
		if err == nil {
			ran = f.Commands.Run(command.Cleanup(ctx), argv)
		}
		f.journal.Record(record.Event{Kind: record.TeardownEnded, Turn: i, Command: &ran})
	}
}

func (f *family) owesTeardown(i int) bool {
	t := f.journal.Turn(i)
	return f.scenarioOf(t).Teardown != nil && t.MayHaveActed() && !t.TeardownBegun
}

// teardownArgv is argv for a command that may touch only what this family made.
func (f *family) teardownArgv(i int, template []string) ([]string, error) {
	argv, err := f.argv(i, template)
	captured := f.captured(i)
	for _, name := range slices.Sorted(maps.Keys(captured)) {
		uses := func(arg string) bool { return strings.Contains(arg, "{"+name+"}") }
		if err == nil && slices.ContainsFunc(template, uses) {
			err = f.checkOrigin(name, captured[name])
		}
	}
	return argv, err
}

// seen returns the latest evidence of turn i, which the journal has only once the turn is judged.
func (f *family) seen(i int) evidence.Turn {
	if w := f.watches[i]; w != nil {
		return w.state.Evidence
	}
	return f.journal.Turn(i).Evidence
}

// readUnfinished reads each unfinished turn once more, for the values and the writes that a teardown needs.
// If a read fails, the teardown says what it lacks.
func (f *family) readUnfinished(ctx context.Context) {
	for _, i := range f.turns {
		seen := f.seen(i)
		if ctx.Err() != nil || !record.MayGoOn(seen) || seen.TS == "" {
			continue
		}
		reading, cancel := context.WithTimeout(ctx, lateRead)
		w := f.watch(i, seen)
		w.state.TraceID = f.journal.Turn(i).TraceID
		if read, _ := w.readChat(reading, &w.state).(turn.ChatRead); read.Err == nil {
			seen.Reply = read.Part.Reply
			f.capture(i, seen)
		}
		// A turn that was judged has had its last look. One that was not is this copy's to change.
		if seen.Wait == "" && f.traced() {
			if read, _ := w.readTrace(reading, &w.state).(turn.TraceRead); w.state.TraceID != "" || len(read.Roots) == 1 {
				w.state.Evidence.Tree, f.watches[i] = read.Tree, w
			}
		}
		cancel()
	}
}
