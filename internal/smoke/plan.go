package smoke

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"navismoke/internal/config"
	"navismoke/internal/doctor"
	"navismoke/internal/record"
	"navismoke/internal/record/history"
	"navismoke/internal/scenario"
)

// The limits of a request.
const (
	maxRepeat = 100
	maxTurns  = 10_000
	maxLabel  = 200
)

// Plan is the function [Plan] on the request's target.
func (s *Suite) Plan(request record.Request) (scenario.Plan, []scenario.Problem, error) {
	target, err := s.TargetNamed(request.Target)
	if err != nil {
		return scenario.Plan{}, nil, err
	}
	return s.planOn(target, request)
}

func (s *Suite) planOn(target *Target, request record.Request) (scenario.Plan, []scenario.Problem, error) {
	if target.Broken != nil {
		return scenario.Plan{}, nil, target.Broken
	}
	return Plan(target.Config, s.History, request)
}

// Plan reads the scenario file afresh and selects what the request asks for.
// The store is used only to select what failed.
func Plan(cfg config.Config, store *history.Store, request record.Request) (scenario.Plan, []scenario.Problem, error) {
	if request.Repeat < 0 || request.Repeat > maxRepeat {
		return scenario.Plan{}, nil, fmt.Errorf("repeat must be from 1 to %d", maxRepeat)
	}
	if len(request.Label) > maxLabel {
		return scenario.Plan{}, nil, fmt.Errorf("the label is over the limit of %d bytes; shorten it", maxLabel)
	}
	file, err := loadScenarios(cfg, request.File)
	if err != nil {
		return scenario.Plan{}, nil, err
	}
	plan, err := file.Plan(scenario.Selection{IDs: request.IDs, Tags: request.Tags, SkipTags: request.SkipTags}, cfg.ForPlan(), time.Now())
	if err == nil && request.Failed {
		plan, err = onlyFailed(file, plan, cfg, store)
	}
	if err == nil && request.Failed {
		err = refuseBreaches(store.In(cfg.Trace.Environment), request, plan)
	}
	if err == nil {
		err = doctor.MissingPrograms(cfg, plan)
	}
	if err != nil {
		return scenario.Plan{}, nil, err
	}
	if len(plan.Steps)*request.Repeat > maxTurns {
		return scenario.Plan{}, nil, fmt.Errorf("that is over the limit of %d turns in a run; repeat fewer scenarios", maxTurns)
	}
	return plan.Repeated(request.Repeat), file.WarningsWith(cfg.Vars), nil
}

// loadScenarios returns the file that was sent with a request, or else that of the settings.
func loadScenarios(cfg config.Config, sent record.SentFile) (*scenario.File, error) {
	if sent.Digest == "" {
		return scenario.Load(cfg.Scenarios)
	}
	if sent.Text == "" {
		return nil, errors.New("the pipeline's scenario file holds a secret, so it was not kept; have the pipeline send it again")
	}
	file, err := scenario.Parse("scenario_file", []byte(sent.Text))
	if err != nil {
		return nil, err
	}
	for _, s := range file.Scenarios {
		if len(s.Files) > 0 { // They would be read from the bot's disk.
			return nil, fmt.Errorf("%s has files, which are not sent with a scenario file; keep it in the bot's own file", s.ID)
		}
	}
	return file, nil
}

// onlyFailed narrows a plan to the scenarios whose latest result is unresolved.
func onlyFailed(file *scenario.File, plan scenario.Plan, cfg config.Config, store *history.Store) (scenario.Plan, error) {
	unresolved, err := store.In(cfg.Trace.Environment).Unresolved()
	if err != nil {
		return plan, err
	}
	asked := map[string]bool{}
	for _, step := range plan.Steps {
		asked[strings.ToLower(step.Scenario.ID)] = !step.Added
	}
	ids := slices.DeleteFunc(unresolved, func(id string) bool { return !asked[strings.ToLower(id)] })
	if len(ids) == 0 {
		return plan, errors.New("the selection matches nothing: " +
			"no scenario in it failed, errored or was blocked when it last ran, known failures apart")
	}
	return file.Plan(scenario.Selection{IDs: ids}, cfg.ForPlan(), time.Now())
}

// PlanAsOf plans all of today's file with the date of an earlier run.
func PlanAsOf(cfg config.Config, started time.Time) (scenario.Plan, error) {
	return planAsOf(cfg, record.SentFile{}, started)
}

func planAsOf(cfg config.Config, sent record.SentFile, started time.Time) (scenario.Plan, error) {
	file, err := loadScenarios(cfg, sent)
	if err != nil {
		return scenario.Plan{}, err
	}
	return file.Plan(scenario.Selection{}, cfg.ForPlan(), started.Local())
}
