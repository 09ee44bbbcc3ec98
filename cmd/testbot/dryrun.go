package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"navismoke/internal/config"
	"navismoke/internal/record"
	"navismoke/internal/record/history"
	"navismoke/internal/report"
	"navismoke/internal/scenario"
	"navismoke/internal/smoke"
)

func dryRun(ctx context.Context, p *process, request record.Request) error {
	cfg, err := p.loadConfig()
	if err != nil {
		return err
	}
	var store *history.Store
	if request.Failed {
		if store, err = history.OpenToRead(cfg.StateDir); err != nil {
			return err
		}
		defer store.Close()
	}
	plan, warnings, err := smoke.Plan(cfg, store, request)
	if err != nil {
		return err
	}
	p.warn(warnings)
	texts := make([]string, len(plan.Steps))
	for i, step := range plan.Steps {
		texts[i] = step.Scenario.Text(cmp.Or(cfg.Agent.UserID, cfg.Agent.Handle))
	}
	expectations, err := p.expectations(ctx, cfg, plan)
	p.print(report.DryRun(plan, texts, expectations) + report.Programs(plan, cfg.Commands))
	if errors.Is(err, errNoModelKey) {
		p.say("warning: the claims that the model draws from each expect are not shown: %v", err)
		return nil
	}
	return err
}

// expectations works out what each step of a plan asks for, by index, as a run
// would. The error lists the steps that a run could not send.
func (p *process) expectations(ctx context.Context, cfg config.Config, plan scenario.Plan) ([]record.Expectation, error) {
	j, err := p.newJudge(cfg)
	if err != nil {
		return nil, err
	}
	expectations, errs := make([]record.Expectation, len(plan.Steps)), make([]error, len(plan.Steps))
	var group errgroup.Group
	group.SetLimit(4)
	for i, step := range plan.Steps {
		if step.Skip == "" {
			group.Go(func() (err error) {
				if expectations[i], err = j.Expect(ctx, step.Scenario); err != nil {
					errs[i] = fmt.Errorf("%s would not be sent: %w", step.Scenario.ID, err)
				}
				return nil
			})
		}
	}
	_ = group.Wait()
	return expectations, errors.Join(errs...)
}
