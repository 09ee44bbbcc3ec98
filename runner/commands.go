package runner

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"navismoke/internal/command"
	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
)

// verify runs a turn's verify command, once, before the next turn can change what it looks at.
func (w *watch) verify(ctx context.Context) {
	t := w.journal.Turn(w.index)
	if template := w.scenarioOf(t).Verify; template != nil && t.Verified == nil && w.state.Evidence.Wait.Ended() {
		argv, err := w.argv(w.index, template)
		ran := notRun(template, err)
		ran.LacksValue = true
		if err == nil {
			ran = w.Commands.Run(ctx, argv)
		}
		if ctx.Err() != nil {
			return
		}
		w.journal.Record(record.Event{Kind: record.TurnVerified, Turn: w.index, Command: &ran})
	}
	w.state.Evidence.Verify = w.journal.Turn(w.index).Verified
}

// argv fills the family's values into a command of turn i, or says why that must not run.
func (f *family) argv(i int, template []string) ([]string, error) {
	argv, err := scenario.Argv(template, f.values(i))
	if missing, ok := errors.AsType[scenario.NotCapturedError](err); ok {
		return nil, fmt.Errorf("%w%s", err, f.whyMissing(i, missing.Name))
	}
	if err == nil && !f.sameProgram(argv[0]) {
		return nil, fmt.Errorf("commands.%s is not known to be what it was when the run began", argv[0])
	}
	return argv, err
}

// sameProgram is false if the run was taken up under other settings, whose program may reach another site.
func (f *family) sameProgram(name string) bool {
	var atStart string
	f.journal.View(func(run *record.Run) { atStart = run.Programs[name] })
	return atStart == command.Digests(f.Config.Commands, filepath.Dir(f.Config.Path))[name]
}

func notRun(template []string, why error) evidence.Command {
	return evidence.Command{Argv: template, Error: fmt.Sprint("was not run: ", why)}
}
