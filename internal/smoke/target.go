package smoke

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"navismoke/internal/config"
	"navismoke/internal/doctor"
	"navismoke/internal/record"
	"navismoke/internal/record/history"
	"navismoke/internal/scenario"
	"navismoke/internal/slackchat/inbox"
)

// ErrNoTarget means that a request names a target which the suite does not have.
var ErrNoTarget = errors.New("there is no target")

// Target is one deployment of an agent, and the means to test it.
type Target struct {
	// Name is empty for the top level of the settings.
	Name   string
	Config config.Config
	// Broken says why no run can be played, as when a variable is not set. Play is then never called.
	Broken error
	// Inbox is set by the bot before any run. Without it, runs poll Slack.
	Inbox *inbox.Inbox

	// Preflight checks every prerequisite of a plan. It sends nothing to the agent.
	Preflight func(context.Context, scenario.Plan) doctor.Report
	// Doctor checks the whole set-up, for the running bot.
	Doctor func(context.Context) doctor.Report
	// Play sends and judges a run's turns, as [runner.Runner.Run] does.
	Play func(context.Context, Turns) error
	// TearDown runs the teardowns that a run still owes, as [runner.Runner.TearDown] does.
	TearDown func(context.Context, Turns)
	// Draft returns scenario YAML for the thread that holds the linked message.
	// Its secrets are masked, but it is not escaped for Slack.
	Draft func(ctx context.Context, link string) (string, error)
	// Audit tries today's scenarios on a past run. Before it asks a model anything, it announces how many questions.
	Audit func(ctx context.Context, past *history.Store, run *record.Run, announce func(questions int)) (record.Audit, error)
	// Close releases the target's connections.
	Close func()

	// playing is the set-up of the run that is being played.
	playing atomic.Pointer[record.Setup]
}

// Turns is a started run, with what the runner needs to play it.
type Turns struct {
	Journal *record.Journal
	Setup   record.Setup
	// Usual is how long each scenario took in earlier runs, by its id in lower case.
	Usual map[string]time.Duration
	// Unmasked has, by id, each scenario that holds a secret.
	Unmasked map[string]scenario.Scenario
}

// PlaysInDM reports whether channel is the DM of a run that is being played on the target.
func (t *Target) PlaysInDM(channel string) bool {
	setup := t.playing.Load()
	return setup != nil && setup.HasDM(channel)
}

func (t *Target) play(ctx context.Context, turns Turns) error {
	t.playing.Store(&turns.Setup)
	defer t.playing.Store(nil)
	return t.Play(ctx, turns)
}

// Targets returns every target, the default one first.
func (s *Suite) Targets() []*Target { return append([]*Target{s.Target}, s.Others...) }

// TargetNamed returns a target by its name, in any letter case. The empty name is the default target.
func (s *Suite) TargetNamed(name string) (*Target, error) {
	var names []string
	for _, t := range s.Targets() {
		if name == "" || strings.EqualFold(t.Name, name) {
			return t, nil
		}
		names = append(names, cmp.Or(t.Name, "a default that needs no name"))
	}
	return nil, fmt.Errorf("%w %.40q; the bot serves %s", ErrNoTarget, name, strings.Join(names, ", "))
}

func (s *Suite) configs() (configs []config.Config) {
	for _, t := range s.Targets() {
		configs = append(configs, t.Config)
	}
	return configs
}

// TargetOf returns the target that a run belongs to. If the settings no longer have it, the result is Broken.
func (s *Suite) TargetOf(run *record.Run) *Target {
	if at := run.RanOn(s.configs()); at >= 0 {
		return s.Targets()[at]
	}
	return &Target{Config: s.Target.Config, Broken: errEnvironmentGone(run), TearDown: func(context.Context, Turns) {}}
}

func errEnvironmentGone(run *record.Run) error {
	return fmt.Errorf("interrupted: the settings no longer have its environment, %q", run.Setup.Environment)
}

// unfinished returns the runs of the bot, or else those of the command line, that are not over, oldest
// first. It leaves out those of other deployments, whose settings file may share the state folder.
func (s *Suite) unfinished(served bool) ([]*record.Run, error) {
	var environments []string
	for _, t := range s.Targets() {
		environments = append(environments, t.Config.Trace.Environment)
	}
	runs, err := s.History.UnfinishedIn(served, environments...)
	elsewhere, elsewhereErr := s.History.StartedOutside(served, environments...)
	for _, run := range elsewhere {
		s.Log.Warn().Str("run", run.ID).Str("environment", run.Setup.Environment).
			Msg("this unfinished run is left, with any teardowns, for settings that have its environment")
	}
	return runs, errors.Join(err, elsewhereErr)
}
