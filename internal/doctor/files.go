package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"navismoke/internal/config"
	"navismoke/internal/record/history"
	"navismoke/internal/scenario"
	"navismoke/internal/text/lists"
	"navismoke/judge"
)

// maxListed bounds the names in one check, and the warnings of one file.
const maxListed = 10

// SettingsFaults makes a failed check of each problem of a settings file.
func SettingsFaults(err error) []Check {
	return explained("settings", Fail, err.Error(), "correct the file, or name another with --config")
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
		return explained(name, Fail, err.Error(), remedy), scenario.Plan{}
	}
	plan, err := file.Plan(scenario.Selection{}, cfg.ForPlan(), time.Now())
	if err != nil {
		return explained(name, Fail, err.Error(), remedy), scenario.Plan{}
	}
	checks := []Check{pass(name, "%s is valid and holds %d", cfg.Scenarios, plan.InFile)}
	for i, warning := range file.Warnings {
		if i == maxListed {
			checks = append(checks, warn(name, fmt.Sprintf("%d more warnings", len(file.Warnings)-i), "testbot validate lists them"))
			break
		}
		checks = append(checks, explained(name, Warn, fmt.Sprint(warning), remedy)...)
	}
	checks = append(checks, checkPlaceholders(plan)...)
	if cfg.Judge.Provider == config.ProviderRules {
		checks = append(checks, checkByRules(ctx, plan)...)
	}
	return append(checks, checkCommands(cfg, plan)...), plan
}

func checkPlaceholders(plan scenario.Plan) []Check {
	var ids, reasons []string
	skipped, said := map[string]bool{}, map[string]bool{}
	for _, step := range plan.Steps {
		if step.Skip != scenario.SkipUnfilled {
			continue
		}
		ids, skipped[step.Scenario.ID] = append(ids, step.Scenario.ID), true
		for reason := range strings.SplitSeq(step.SkipReason, "; ") {
			if !skipped[step.Scenario.InThreadOf] && !said[reason] {
				reasons, said[reason] = append(reasons, reason), true
			}
		}
	}
	if ids == nil {
		return nil
	}
	return []Check{warn("placeholders", some(ids)+" would be skipped: "+some(reasons), "fill them in, or testbot run exits 2 without --allow-skips")}
}

func checkByRules(ctx context.Context, plan scenario.Plan) []Check {
	rules := judge.New(judge.Options{})
	var ids []string
	var refusal error
	for _, step := range plan.Steps {
		if _, err := rules.Expect(ctx, step.Scenario); err != nil && step.Skip == "" {
			ids, refusal = append(ids, step.Scenario.ID), err
		}
	}
	if refusal == nil {
		return nil
	}
	return []Check{fail("scenarios under rules", some(ids)+" would not be sent", refusal.Error())}
}

func checkState(cfg config.Config) []Check {
	const name, remedy = "state folder", "set state_dir to a folder that you can write"
	store, err := history.Open(cfg.StateDir, cfg.KeepRuns)
	if err == nil {
		err = errors.Join(writable(cfg.StateDir), store.Close())
	}
	if err != nil {
		return explained(name, Fail, err.Error(), remedy)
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
