package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"navismoke/internal/command"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
)

const noSetupValue = "on standard output the setup must print a value of at most 64 KB that holds no secret"

// setUp runs a turn's setup command, unless that began before a restart, and says why the turn must not be sent.
func (f *family) setUp(ctx context.Context, i int) error {
	t := f.journal.Turn(i)
	template := f.scenarioOf(t).Setup
	if template == nil {
		return nil
	}
	if !t.SetupBegun {
		argv, err := f.argv(i, template)
		if err != nil {
			return fmt.Errorf("the setup %s", notRun(t.Scenario.Setup, err))
		}
		f.queued() // a slow setup holds up no other family
		f.runSetup(ctx, i, argv)
	}
	switch t = f.journal.Turn(i); {
	case t.SetUp == nil:
		return errors.New("the bot stopped during the setup, which is not run twice")
	case !t.SetUp.Succeeded():
		return fmt.Errorf("the setup %s", t.SetUp)
	case t.SetupValue == "" && slices.Contains(t.Scenario.Needs, scenario.SetupValue):
		return errors.New("{setup} has no value: " + noSetupValue)
	}
	return nil
}

// runSetup writes a setup to disk before it is run, like a send. A stop lets
// it finish, like a teardown, since nothing could undo half of one.
func (f *family) runSetup(ctx context.Context, i int, argv []string) {
	err := f.journal.Append(record.Event{Kind: record.SetupBegun, Turn: i})
	ran := notRun(argv, err)
	if err == nil {
		ran = f.Commands.Run(command.Cleanup(ctx), argv)
	}
	printed := map[string]string{}
	if ran.Succeeded() {
		printed[scenario.SetupValue] = strings.TrimSpace(ran.Stdout)
	}
	f.journal.Record(record.Event{Kind: record.SetupEnded, Turn: i, Command: &ran, Values: printed})
}
