package rejudge

import (
	"cmp"
	"strings"

	"navismoke/internal/config"
	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
	"navismoke/judge"
)

// Case is a stored turn with today's scenario, and the expectation that it had in its run.
type Case struct {
	judge.Case
	// Misfit says why the evidence cannot be judged by today's scenario, if it cannot.
	Misfit string
}

// Cases pairs each turn of a run that has evidence with today's scenario, as [Run] does. It asks no model.
func Cases(run *record.Run, plan scenario.Plan, cfg config.Config, j *judge.Judge, mask func(string) string) map[*record.Turn]Case {
	steps := map[string]scenario.Step{}
	for _, step := range plan.Steps {
		steps[strings.ToLower(step.Scenario.ID)] = step
	}
	cases, threads := map[*record.Turn]Case{}, map[evidence.TS]*thread{}
	for i, turn := range run.Turns {
		if turn.Evidence.Wait == "" {
			continue
		}
		today := steps[strings.ToLower(turn.Scenario.ID)]
		today.Scenario.Timeout = cmp.Or(today.Scenario.Timeout, cfg.Run.Timeout)
		t := cmp.Or(threads[turn.Evidence.ThreadTS], &thread{runID: run.ID, values: map[string]map[string]string{}})
		threads[turn.Evidence.ThreadTS] = t
		earlier := t.earlier
		today.Scenario = t.next(j, &turn, today.Scenario, mask)
		cases[&run.Turns[i]] = Case{
			Case:   judge.Case{Scenario: today.Scenario, Expectation: turn.Expectation, Turn: turn.Evidence, Earlier: earlier},
			Misfit: misfit(&turn, today, mask).Diverged,
		}
	}
	return cases
}
