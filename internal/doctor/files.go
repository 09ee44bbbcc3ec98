package doctor

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"time"

	"navismoke/internal/config"
	"navismoke/internal/record/history"
	"navismoke/internal/scenario"
	"navismoke/internal/text/lists"
	"navismoke/judge"
)

// maxListed bounds the names in one check, and the problems of one file.
const maxListed = 10

// SettingsFaults makes a failed check of each problem of a settings file.
func SettingsFaults(err error) []Check {
	return fileFaults("settings", err, "")
}

func checkSettings(cfg config.Config) []Check {
	if err := cfg.Require(); err != nil {
		return SettingsFaults(err)
	}
	if cfg.Target != "" {
		return []Check{pass("settings", "%s is valid. These checks are of its target %s", cfg.Path, cfg.Target)}
	}
	if names := slices.Sorted(maps.Keys(cfg.Targets)); names != nil {
		return []Check{pass("settings", "%s is valid. These checks are of its top level, and not of the targets %s", cfg.Path, some(names))}
	}
	return []Check{pass("settings", "%s is valid", cfg.Path)}
}

// checkScenarios also returns the plan of the whole file, which is empty if the file is refused.
func checkScenarios(ctx context.Context, cfg config.Config) ([]Check, scenario.Plan) {
	const name, remedy = "scenarios", "correct the file, or the scenarios setting that names it"
	file, err := scenario.Load(cfg.Scenarios)
	if err != nil {
		return fileFaults(name, err, remedy), scenario.Plan{}
	}
	plan, err := file.Plan(scenario.Selection{}, cfg.ForPlan(), time.Now())
	if err != nil {
		return fileFaults(name, err, remedy), scenario.Plan{}
	}
	checks := []Check{pass(name, "%s is valid and holds %d", cfg.Scenarios, plan.InFile)}
	checks = append(checks, problemChecks(name, Warn, file.WarningsWith(cfg.Vars))...)
	checks = append(checks, checkPlaceholders(plan)...)
	if cfg.Judge.Provider == config.ProviderRules {
		checks = append(checks, checkByRules(ctx, cfg, plan)...)
	}
	return append(checks, checkCommands(cfg, plan)...), plan
}

func checkPlaceholders(plan scenario.Plan) []Check {
	var ids, reasons []string
	skipped := map[string]bool{}
	for _, step := range plan.Steps {
		if step.Skip != scenario.SkipUnfilled {
			continue
		}
		ids, skipped[step.Scenario.ID] = append(ids, step.Scenario.ID), true
		if !skipped[step.Scenario.InThreadOf] && !slices.Contains(reasons, step.SkipReason) {
			reasons = append(reasons, step.SkipReason)
		}
	}
	if ids == nil {
		return nil
	}
	return []Check{warn("placeholders", some(ids)+" would be skipped: "+some(reasons), "fill them in, or testbot run exits 2 without --allow-skips")}
}

// checkByRules names the scenarios that a run would refuse, with each reason once.
func checkByRules(ctx context.Context, cfg config.Config, plan scenario.Plan) (checks []Check) {
	rules := judge.New(judge.Options{Agent: cfg.Agent, Untraced: cfg.Trace.Source == config.SourceNone})
	refused := map[string][]string{}
	for _, step := range plan.Steps {
		if _, err := rules.Expect(ctx, step.Scenario); err != nil && step.Skip == "" {
			refused[err.Error()] = append(refused[err.Error()], step.Scenario.ID)
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(refused)) {
		checks = append(checks, fail("scenarios under rules", some(refused[reason])+" would not be sent", reason))
	}
	return checks[:min(len(checks), maxListed)]
}

func checkState(cfg config.Config) []Check {
	const name, remedy = "state folder", "set state_dir to a folder that you can write"
	store, err := history.Open(cfg.StateDir, cfg.KeepRuns)
	if err == nil {
		err = errors.Join(writable(cfg.StateDir), store.Close())
	}
	if err != nil {
		return []Check{failure(name, err, remedy)}
	}
	return []Check{pass(name, "%s is writable, and its history is sound", cfg.StateDir)}
}

func writable(dir string) error {
	file, err := os.CreateTemp(dir, "doctor")
	if err != nil {
		return err
	}
	_, err = file.WriteString("probe")
	return errors.Join(err, file.Close(), os.Remove(file.Name()))
}

func some(names []string) string { return lists.Some(names, maxListed, ", ") }
