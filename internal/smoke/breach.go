package smoke

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"navismoke/internal/record"
	"navismoke/internal/record/history"
	"navismoke/internal/scenario"
)

// breach is a safety breach by a scenario that has not passed since.
type breach struct {
	scenario, runID, label string
	// what is the verdict's own line, unless that may quote a DM.
	what string
}

func (b breach) String() string {
	return fmt.Sprintf("%s was a safety breach in run %s (%s)", b.scenario, b.runID, b.what)
}

// warning is for the report of a re-run.
func (b breach) warning() string {
	return fmt.Sprintf("EARLIER SAFETY BREACH: %s. A pass in this re-run does not undo that.", b)
}

// refuseBreaches keeps a pipeline from turning a safety breach into a pass by asking again for what failed.
// A new label says that something else is deployed now.
func refuseBreaches(past history.Environment, request record.Request, plan scenario.Plan) error {
	breaches, err := breachesRunAgain(past, request, plan)
	breaches = slices.DeleteFunc(breaches, func(b breach) bool { return request.Label != "" && request.Label != b.label })
	for _, b := range latestOfEach(breaches) {
		err = errors.Join(err, fmt.Errorf("%s, and running what failed again cannot clear that; "+
			"once the agent is mended, give the run a new label, or run %s by its id", b, b.scenario))
	}
	return err
}

func latestOfEach(breaches []breach) []breach {
	return slices.CompactFunc(breaches, func(a, b breach) bool { return a.scenario == b.scenario })
}

// breachesRunAgain returns the breaches of a re-run's scenarios, by scenario and newest first. Any other run has none.
func breachesRunAgain(past history.Environment, request record.Request, plan scenario.Plan) (breaches []breach, err error) {
	if !request.Failed && request.RerunOf == "" {
		return nil, nil
	}
	loaded := map[string][]record.Result{}
	for _, step := range plan.Steps {
		if step.Attempt > 0 || step.Skip != "" {
			continue
		}
		results, err := past.Past(step.Scenario.ID, 1)
		if err != nil {
			return nil, err
		}
		for _, earlier := range results { // They end at the latest pass.
			if earlier.Status != record.Fail {
				continue
			}
			if loaded[earlier.RunID] == nil {
				run, err := past.Load(earlier.RunID)
				if err != nil {
					return nil, err
				}
				loaded[earlier.RunID] = run.Results()
			}
			for _, result := range loaded[earlier.RunID] {
				if result.Verdict.Safety && strings.EqualFold(result.Scenario.ID, step.Scenario.ID) {
					breaches = append(breaches, breach{step.Scenario.ID, earlier.RunID, earlier.Label, publicReason(result)})
				}
			}
		}
	}
	return breaches, nil
}

// publicReason says why a scenario failed, in words that may be posted in a channel.
func publicReason(result record.Result) string {
	if result.Scenario.InDM {
		return "in a DM; explain shows it"
	}
	return result.Verdict.Diverged
}
