package main

import (
	"context"
	"errors"
	"fmt"

	"navismoke/internal/config"
	"navismoke/internal/record"
	"navismoke/internal/record/history"
	"navismoke/internal/rejudge"
	"navismoke/internal/report"
	"navismoke/internal/smoke"
	"navismoke/internal/smoke/gate"
)

type historyCmd struct{ server }

func (c historyCmd) Run(ctx context.Context, p *process) error {
	if c.Server != "" {
		return c.print(p, func(bot *gate.Client) ([]byte, error) { return bot.History(ctx, p.target) })
	}
	return p.readHistory(func(past history.Environment) error {
		text, err := gate.HistoryText(past)
		if err == nil {
			p.print(text)
		}
		return err
	})
}

// readHistory calls read with the history of the settings' environment. It writes nothing.
func (p *process) readHistory(read func(history.Environment) error) error {
	cfg, store, err := p.openHistory()
	if err != nil {
		return err
	}
	defer store.Close()
	err = read(store.In(cfg.Trace.Environment))
	if errors.Is(err, history.ErrNotFound) || errors.Is(err, history.ErrNoResult) {
		err = fmt.Errorf("%w; testbot history lists the runs and the scenarios", err)
	}
	return err
}

// openHistory opens the history to read it, and returns the settings that say which environment.
// Where only the sandbox has had runs, those are meant, with or without --sandbox.
func (p *process) openHistory() (config.Config, *history.Store, error) {
	cfg, err := p.loadConfig()
	if err != nil {
		return cfg, nil, err
	}
	store, err := history.OpenToRead(cfg.StateDir)
	if err != nil {
		return cfg, nil, err
	}
	hasRuns := func(environment string) bool {
		runs, err := store.In(environment).Recent(1)
		return err != nil || len(runs) > 0 // the caller's own read reports the error
	}
	if !hasRuns(cfg.Trace.Environment) && hasRuns(cfg.SandboxEnvironment()) {
		p.say("There is no run in %s, so this reads the runs in the sandbox.", cfg.Trace.Environment)
		p.sandboxed, p.settings = true, nil
		if cfg, err = p.loadConfig(); err != nil {
			return cfg, nil, errors.Join(err, store.Close())
		}
	}
	return cfg, store, nil
}

type explainCmd struct {
	ID string `arg:"" help:"A scenario's id."`
	In string `name:"run" placeholder:"RUN" help:"A run's id, or last. Default: the last run that tested the scenario."`
	server
}

func (c explainCmd) Run(ctx context.Context, p *process) error {
	if c.Server != "" {
		return c.print(p, func(bot *gate.Client) ([]byte, error) { return bot.Explain(ctx, p.target, c.ID, c.In) })
	}
	return p.readHistory(func(past history.Environment) error {
		run, err := past.WithResult(c.ID, c.In)
		if err == nil {
			p.print(report.Explain(run, c.ID))
		}
		return err
	})
}

// pastRun names a finished run, and the reports to make of it.
type pastRun struct {
	ID string `arg:"" name:"run" help:"A run's id, or last."`
	outputs
}

func (r pastRun) load(p *process) (run *record.Run, err error) {
	if err := r.prepare(); err != nil {
		return nil, err
	}
	err = p.readHistory(func(past history.Environment) (err error) {
		run, err = past.Load(r.ID)
		return err
	})
	if err == nil && run.Phase != record.Finished && run.Phase != record.Reported {
		return nil, fmt.Errorf("run %s is %s, so it has no report. %s", run.ID, run.Phase, run.Stopped)
	}
	return run, err
}

type reportCmd struct {
	pastRun
	server
}

func (reportCmd) Help() string {
	return "Exits 0 once the report is rendered, whatever the run's result."
}

func (c reportCmd) Run(ctx context.Context, p *process) error {
	if c.Server != "" {
		return c.reportThere(ctx, p)
	}
	run, err := c.load(p)
	if err != nil {
		return err
	}
	return c.emit(p, run)
}

type rejudgeCmd struct{ pastRun }

func (rejudgeCmd) Help() string {
	return "Exits as run does. It runs no command, and leaves the history as it is. " +
		"It goes by the settings of the run's own target, unless --target names another."
}

func (c rejudgeCmd) Run(ctx context.Context, p *process) error {
	run, err := c.load(p)
	if err != nil {
		return err
	}
	cfg, err := p.loadConfig()
	if err != nil {
		return err
	}
	cfg = p.settingsFor(run, cfg)
	j, err := p.newJudge(cfg)
	if err != nil {
		return err
	}
	plan, err := smoke.PlanAsOf(cfg, run.StartedAt)
	if err != nil {
		return err
	}
	if err := rejudge.Run(ctx, run, plan, cfg, j, p.masker.Mask); err != nil {
		return err
	}
	return conclude(run.Status(), c.emit(p, run))
}

// settingsFor returns the settings of a run's own target, since another's vars and scenarios would not fit it.
// Named are those of the command line, which apply if it has --target or the run's target is gone.
func (p *process) settingsFor(run *record.Run, named config.Config) config.Config {
	if p.target != "" {
		return named
	}
	targets := p.settings.AllTargets()
	if at := run.RanOn(targets); at >= 0 {
		return p.withStateDir(targets[at])
	}
	p.say("warning: run %s tested %q, which the settings do not have, so it is judged by their top level", run.ID, run.Setup.Environment)
	return named
}
