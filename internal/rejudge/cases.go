package rejudge

import (
	"cmp"
	"slices"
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
	// Misfit is the verdict if the evidence cannot be judged by today's scenario. Otherwise it has no status.
	Misfit record.Verdict
}

// Cases pairs each turn of a run that has evidence with today's scenario. It asks no model.
func Cases(run *record.Run, plan scenario.Plan, cfg config.Config, j *judge.Judge, mask func(string) string) map[*record.Turn]Case {
	type play struct {
		family       string
		attempt, try int
	}
	steps, cases, threads := stepsByID(plan), map[*record.Turn]Case{}, map[play]*thread{}
	for i, turn := range run.Turns {
		if turn.Evidence.Wait == "" {
			continue
		}
		today, key := steps[strings.ToLower(turn.Scenario.ID)], play{turn.Family, turn.Attempt, turn.Try}
		today.Scenario.Timeout = cmp.Or(today.Scenario.Timeout, cfg.Run.Timeout)
		if threads[key] == nil {
			threads[key] = &thread{runID: run.ID, values: map[string]map[string]string{}}
		}
		turn.Evidence.Reply = slices.Clone(turn.Evidence.Reply)
		for n, m := range turn.Evidence.Reply {
			turn.Evidence.Reply[n].Placeholder = evidence.Authors{Agent: cfg.Agent}.IsPlaceholder(m)
		}
		earlier := threads[key].earlier
		today.Scenario = threads[key].next(j, &turn, today.Scenario, mask)
		cases[&run.Turns[i]] = Case{
			Case:   judge.Case{Scenario: today.Scenario, Expectation: turn.Expectation, Turn: turn.Evidence, Earlier: earlier},
			Misfit: misfit(&turn, today.Mask(mask)),
		}
	}
	return cases
}

func stepsByID(plan scenario.Plan) map[string]scenario.Step {
	steps := map[string]scenario.Step{}
	for _, step := range plan.Steps {
		steps[strings.ToLower(step.Scenario.ID)] = step
	}
	return steps
}

func misfit(turn *record.Turn, today scenario.Step) record.Verdict {
	switch s := today.Scenario; {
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
