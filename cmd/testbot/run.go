package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"navismoke/internal/history"
	"navismoke/internal/record"
	"navismoke/internal/report"
	"navismoke/internal/scenario"
	"navismoke/internal/smoke"
)

type runCmd struct {
	IDs        []string `arg:"" optional:"" name:"id" help:"Scenarios to run, with their thread ancestors. Default: all."`
	DryRun     bool     `help:"Show the families, the skips and the exact text, and send nothing."`
	AllowSkips bool     `help:"Exit 0 even if scenarios are skipped for unfilled placeholders."`
	outputs
}

func (runCmd) Help() string {
	return `Posts the Slack report too. Opens no socket, so it can run beside the bot.

Exit status: 0 something ran and all of it passed; 1 a scenario failed; 2 nothing failed, but the result is not known.`
}

func (c runCmd) Run(ctx context.Context, p *process) error {
	request := record.Request{
		IDs:        strings.Fields(strings.ReplaceAll(strings.Join(c.IDs, " "), ",", " ")),
		AllowSkips: c.AllowSkips,
	}
	if len(c.IDs) > 0 && len(request.IDs) == 0 {
		return errors.New("the list of scenario ids is empty; leave it out to run every scenario")
	}
	if c.DryRun {
		return dryRun(ctx, p, request)
	}
	if err := c.check(); err != nil {
		return err
	}
	run, err := runHere(ctx, p, request)
	if err != nil {
		return err
	}
	if run.Phase == record.Refused {
		return fmt.Errorf("%s\nNothing was sent.", run.Stopped) //nolint:staticcheck // a message for a person
	}
	p.print(report.Terminal(run))
	err = c.write(run)
	if code := run.Status().ExitCode(); code != 0 {
		return exit{code: code, err: err}
	}
	return err
}

func runHere(ctx context.Context, p *process, request record.Request) (*record.Run, error) {
	suite, err := p.openSuite(false, p.logger())
	if err != nil {
		return nil, err
	}
	defer suite.Close()
	run, _, err := suite.History.Create(request, history.Origin{})
	if err != nil {
		return nil, err
	}
	live := &liveProgress{process: p}
	defer live.stop()
	return suite.Execute(ctx, run.ID, live.follow)
}

func dryRun(ctx context.Context, p *process, request record.Request) error {
	cfg, err := p.loadConfig()
	if err != nil {
		return err
	}
	plan, warnings, err := smoke.Plan(cfg, request)
	if err != nil {
		return err
	}
	p.warn(warnings)
	texts := make([]string, len(plan.Steps))
	for i, step := range plan.Steps {
		texts[i] = step.Scenario.Text(cmp.Or(cfg.Navi.UserID, cfg.Navi.Handle))
	}
	expectations, err := smoke.Expectations(ctx, cfg, p.secrets, plan)
	p.print(report.DryRun(plan, texts, expectations))
	if errors.Is(err, smoke.ErrNoModelKey) {
		p.say("warning: claims are not shown: %v", err)
		return nil
	}
	return err
}

func (p *process) warn(warnings []scenario.Problem) {
	for _, warning := range warnings {
		p.say("warning: %v", warning)
	}
}
