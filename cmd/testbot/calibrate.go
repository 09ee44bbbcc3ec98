package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"navismoke/internal/agent"
	"navismoke/internal/config"
	"navismoke/internal/model/calibrate"
	"navismoke/internal/record"
)

type calibrateCmd struct {
	Files       []string `arg:"" optional:"" name:"file" help:"Labelled cases, as JSON Lines. Default: the built-in, model-labelled set."`
	Concurrency int      `default:"4" placeholder:"N" help:"How many cases to judge at once, 1 to 64 (${default})."`
}

func (calibrateCmd) Help() string {
	return `Each line is a JSON object with message, expect, reply and label (pass or fail). It may have id, note, source, label_source, more_replies, ` +
		`tool_calls (each with tool_name, status, arguments, result_preview and result_cut) and delegations (each with resolved_agent_type and tool_calls).

Exits 0 once the judge is measured, however badly it did, and 2 if it could not be.`
}

func (c calibrateCmd) Run(ctx context.Context, p *process) error {
	if c.Concurrency < 1 || c.Concurrency > 64 {
		return errors.New("--concurrency must be from 1 to 64")
	}
	cases, casesErr := calibrate.Load(c.Files...)
	cfg, err := p.optionalConfig()
	if err := errors.Join(casesErr, err); err != nil {
		return err
	}
	// The cases bring their own traces and reactions, whatever the settings say of the agent under test.
	cfg.Trace, cfg.Agent.Finishes = config.Default().Trace, agent.ByReaction
	cfg.Trace.Statuses = calibrate.Statuses()
	if len(c.Files) == 0 {
		// The built-in cases use this name, and their labels assume every standing check.
		cfg.Agent.Handle, cfg.Judge.Allow = agent.DefaultName, nil
	}
	j, err := p.newModelJudge(cfg)
	if err != nil {
		return err
	}
	what := "cases"
	if len(c.Files) == 0 {
		what = "built-in, model-labelled cases"
	}
	p.say("Judging %d %s with %s (judge.votes: %d).", len(cases), what, cfg.Judge.Model, cfg.Judge.Votes)
	results, err := calibrate.Run(ctx, j, cases, c.Concurrency)
	if len(results) > 0 {
		if err != nil {
			p.print(fmt.Sprintf("Incomplete: these figures cover %d of %d cases.", len(results), len(cases)))
		}
		p.print(calibrate.Report(results))
	}
	if err == nil && !slices.ContainsFunc(results, func(r calibrate.Result) bool { return r.Verdict.Status != record.Error }) {
		return errors.New("no case got a verdict; try another judge.model, or a longer judge.timeout")
	}
	return err
}
