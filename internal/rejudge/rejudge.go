// Package rejudge judges the stored evidence of a past run by today's scenarios.
package rejudge

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"navismoke/internal/config"
	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
	"navismoke/judge"
)

// Run replaces a finished run's verdicts with those that a plan of today's whole
// scenario file gives to its evidence. It sends nothing, runs no command and stores nothing.
func Run(ctx context.Context, run *record.Run, plan scenario.Plan, cfg config.Config, j *judge.Judge, mask func(string) string) error {
	steps := map[string]scenario.Step{}
	for _, step := range plan.Steps {
		steps[strings.ToLower(step.Scenario.ID)] = step
	}
	dropRetries(run, steps)
	var group errgroup.Group
	group.SetLimit(4)
	threads := map[evidence.TS]*thread{}
	for i := range run.Turns {
		turn := &run.Turns[i]
		today := steps[strings.ToLower(turn.Scenario.ID)]
		today.Scenario.Timeout = cmp.Or(today.Scenario.Timeout, cfg.Run.Timeout)
		turn.Scenario.KnownFailure = mask(today.Scenario.KnownFailure)
		if turn.Skip != "" && today.Skip == "" && today.Scenario.ID != "" {
			turn.Verdict = record.Errored("it was skipped in that run, so there is no evidence; run it")
		} else if turn.Evidence.Wait != "" {
			t := cmp.Or(threads[turn.Evidence.ThreadTS], &thread{values: map[string]map[string]string{}})
			threads[turn.Evidence.ThreadTS] = t
			earlier := t.earlier
			today.Scenario = t.next(j, turn, today.Scenario, mask)
			group.Go(func() error {
				turn.Verdict = verdict(ctx, j, turn, today, earlier, mask).Masked(mask)
				return nil
			})
		}
	}
	_ = group.Wait()
	run.Setup.Judge = cfg.Judge.Name()
	run.InFile, run.Changes, run.ReportError = plan.InFile, nil, ""
	run.Notes = append(run.Notes, fmt.Sprintf("This is the stored evidence of run %s, judged by today's scenarios. Nothing was sent.", run.ID))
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

// misfit says why a turn's evidence cannot be judged by today's step. It has no status if it can.
func misfit(turn *record.Turn, today scenario.Step, mask func(string) string) record.Verdict {
	switch s := today.Mask(mask).Scenario; {
	case s.ID == "":
		return record.Skipped(scenario.SkipInFile, "no longer in the scenario file")
	case today.Skip != "":
		return record.Skipped(today.Skip, today.SkipReason)
	case len(s.Needs) > 0:
		return record.Errored("it needs a value that today's patterns do not capture from the stored replies; run it again")
	case !s.SendsSame(turn.Scenario):
		return record.Errored("its message or its thread has changed, so the stored evidence is for another request; run it again")
	case s.Timeout < turn.Evidence.Timeout && s.Timeout < turn.Took():
		return record.Errored("it took longer than today's timeout allows; run it again")
	}
	return record.Verdict{}
}

func verdict(ctx context.Context, j *judge.Judge, turn *record.Turn, today scenario.Step, earlier []evidence.Turn, mask func(string) string) record.Verdict {
	turn.Expectation = record.Expectation{}
	if v := misfit(turn, today, mask); v.Status != "" {
		return v
	}
	var err error
	today.Scenario.Teardown = turn.Scenario.Teardown // what was left to clean up is a fact of that run
	turn.Scenario = today.Mask(mask).Scenario
	if turn.Expectation, err = j.Expect(ctx, turn.Scenario); err != nil {
		return record.Errored(err.Error())
	}
	return j.Verdict(ctx, judge.Case{Scenario: today.Scenario, Expectation: turn.Expectation, Turn: turn.Evidence, Earlier: earlier})
}
