package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/rs/zerolog"

	"navismoke/internal/command"
	"navismoke/internal/config"
	"navismoke/internal/doctor"
	"navismoke/internal/draft"
	"navismoke/internal/record"
	"navismoke/internal/record/history"
	"navismoke/internal/scenario"
	"navismoke/internal/slackchat"
	"navismoke/internal/smoke"
	"navismoke/runner"
)

// openSuite makes the clients, listens for spans and opens the history, or names
// every setting and secret that is missing. It calls no one. Socket is set for the
// bot, which has all targets unless --target names one, and needs one that is sound.
func (p *process) openSuite(socket bool, log zerolog.Logger) (*smoke.Suite, error) {
	cfg, err := p.loadConfig()
	if err != nil {
		return nil, err
	}
	configs := []config.Config{cfg}
	if socket {
		configs = cfg.AllTargets()
	}
	w := wiring{process: p, bot: slackchat.New(cfg.Slack.APIURL, p.secrets.BotToken), spans: p.newReceivers(), socket: socket}
	var targets []*smoke.Target
	for _, cfg := range configs {
		targets = append(targets, w.openTarget(p.withStateDir(cfg)))
	}
	suite := &smoke.Suite{Target: targets[0], Others: targets[1:], Secrets: p.secrets, Log: log, Bot: w.bot, Mask: p.masker.Mask}
	if err = allBroken(targets); err == nil {
		suite.History, err = history.Open(cfg.StateDir, cfg.KeepRuns)
	}
	if err != nil {
		for _, target := range targets {
			target.Close()
		}
		return nil, err
	}
	return suite, nil
}

// allBroken returns the targets' faults, unless one target has none.
func allBroken(targets []*smoke.Target) (faults error) {
	if slices.ContainsFunc(targets, func(t *smoke.Target) bool { return t.Broken == nil }) {
		return nil
	}
	faults = targets[0].Broken
	for _, t := range targets[1:] {
		if t.Broken.Error() != targets[0].Broken.Error() {
			faults = errors.Join(faults, fmt.Errorf("target %s: %w", t.Name, t.Broken))
		}
	}
	return faults
}

// wiring is what the targets of a suite share.
type wiring struct {
	*process
	bot    *slackchat.Client
	spans  *receivers
	socket bool
}

// openTarget builds the test user's client, the trace source, the judge and the
// runner that the settings describe. A fault leaves the target Broken.
func (w wiring) openTarget(cfg config.Config) *smoke.Target {
	secrets := w.secretsOf(cfg)
	people := newPeople(cfg, secrets)
	source := w.newSource(cfg)
	missing := errors.Join(cfg.Require(), doctor.Missing(cfg, secrets, source.checks, w.socket))
	target := &smoke.Target{Name: cfg.Target, Config: cfg}
	checked := doctor.Target{Config: cfg, Secrets: secrets, Bot: w.bot, Tester: people[""], Traces: source.checks, Socket: w.socket}
	engine := runner.Runner{Config: cfg, Commands: w.commands(cfg)}

	j, err := w.newJudge(cfg)
	if engine.Judge = j; err == nil && cfg.Judge.Provider != config.ProviderRules {
		checked.Model = j
	}
	if target.Broken = cmp.Or(missing, err); target.Broken == nil {
		engine.Source, target.Broken = source.open(w.spans)
	}
	// In a container, the state folder may be all that can be written.
	drafter := draft.Drafter{Config: cfg, Bot: w.bot, Traces: source.archive, Mask: w.masker.Mask, TempDir: cfg.StateDir}

	runnerOf := func(turns smoke.Turns) runner.Runner {
		r := engine
		r.Chats = people.chats(w.bot, cfg.Slack.APIURL, turns.Setup.Channel)
		r.Inbox, r.Usual, r.Unmasked = target.Inbox, turns.Usual, turns.Unmasked
		return r
	}
	target.Play = func(ctx context.Context, turns smoke.Turns) error { return runnerOf(turns).Run(ctx, turns.Journal) }
	target.TearDown = func(ctx context.Context, turns smoke.Turns) { runnerOf(turns).TearDown(ctx, turns.Journal) }
	target.Preflight = func(ctx context.Context, plan scenario.Plan) doctor.Report {
		withPlan := checked
		withPlan.Plan = plan
		return doctor.Preflight(ctx, withPlan)
	}
	target.Doctor = func(ctx context.Context) doctor.Report { return w.examineBot(ctx, cfg, w.spans) }
	target.Draft = drafter.Draft
	target.Audit = func(ctx context.Context, past *history.Store, run *record.Run, announce func(int)) (record.Audit, error) {
		return w.audit(ctx, cfg, past, run, announce)
	}
	target.Close = func() {
		w.spans.close()
		people.close()
		source.close()
	}
	return target
}

// commands returns the programs that a target's scenarios may run.
func (p *process) commands(cfg config.Config) command.Set {
	return command.Set{Programs: cfg.Commands, Dir: filepath.Dir(cfg.Path), Env: p.environmentWithoutSecrets(), Timeout: cfg.Run.CommandTimeout}
}
