// Package rejudge judges the stored evidence of a past run by today's scenarios.
package rejudge

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"navismoke/internal/config"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
	"navismoke/judge"
)

// Run replaces a finished run's verdicts with those that a plan of today's whole
// scenario file gives to its evidence. It sends nothing, runs no command and stores nothing.
func Run(ctx context.Context, run *record.Run, plan scenario.Plan, cfg config.Config, j *judge.Judge, mask func(string) string) error {
	steps := stepsByID(plan)
	dropRetries(run, steps)
	cases := Cases(run, plan, cfg, j, mask)
	var group errgroup.Group
	group.SetLimit(4)
	for i := range run.Turns {
		turn := &run.Turns[i]
		today := steps[strings.ToLower(turn.Scenario.ID)]
		turn.Scenario.KnownFailure = mask(today.Scenario.KnownFailure)
		if turn.Skip != "" && today.Skip == "" && today.Scenario.ID != "" {
			turn.Verdict = record.Errored("it was skipped in that run, so there is no evidence; run it")
		} else if c, ok := cases[turn]; ok {
			group.Go(func() error {
				turn.Verdict = verdict(ctx, j, turn, c, mask).Masked(mask)
				return nil
			})
		}
	}
	_ = group.Wait()
	run.Setup.Judge = cfg.Judge.Name()
	run.InFile, run.Changes, run.ReportError = plan.InFile, nil, ""
	run.Notes = append(run.Notes,
		fmt.Sprintf("This is the stored evidence of run %s, judged by today's scenarios. Nothing was sent.", run.ID))
	return context.Cause(ctx)
}

// dropRetries removes the tries that today's scenarios would not allow.
func dropRetries(run *record.Run, steps map[string]scenario.Step) {
	allowed := func(t record.Turn) int { return steps[strings.ToLower(t.Family)].Scenario.Retries }
	run.Turns = slices.DeleteFunc(run.Turns, func(t record.Turn) bool { return t.Try > allowed(t) })
	for i, t := range run.Turns {
		run.Turns[i].Retried = t.Retried && t.Try < allowed(t)
	}
}

func verdict(ctx context.Context, j *judge.Judge, turn *record.Turn, c Case, mask func(string) string) record.Verdict {
	turn.Expectation, turn.Evidence = record.Expectation{}, c.Turn
	if c.Misfit.Status != "" {
		return c.Misfit
	}
	c.Scenario.Teardown = turn.Scenario.Teardown // what was left to clean up is a fact of that run
	turn.Scenario = scenario.Step{Scenario: c.Scenario}.Mask(mask).Scenario
	var err error
	if turn.Expectation, err = j.Expect(ctx, turn.Scenario); err != nil {
		return record.Errored(err.Error())
	}
	c.Expectation = turn.Expectation
	return j.Verdict(ctx, c.Case)
}
