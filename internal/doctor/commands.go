package doctor

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"navismoke/internal/command"
	"navismoke/internal/config"
	"navismoke/internal/scenario"
)

// MissingPrograms names, one a line, each command that a plan would run and
// that the settings lack or that cannot be found. It runs none of them.
func MissingPrograms(cfg config.Config, plan scenario.Plan) error {
	return Report{Checks: checkCommands(cfg, plan)}.Err()
}

func checkCommands(cfg config.Config, plan scenario.Plan) (checks []Check) {
	users := map[string][]string{}
	for _, step := range plan.Steps {
		for _, argv := range [][]string{step.Scenario.Setup, step.Scenario.Verify, step.Scenario.Teardown} {
			if len(argv) > 0 && step.Skip == "" {
				users[argv[0]] = slices.Compact(append(users[argv[0]], step.Scenario.ID))
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(users)) {
		checks = append(checks, checkCommand(cfg, name, some(users[name])))
	}
	return checks
}

func checkCommand(cfg config.Config, name, users string) Check {
	title := fmt.Sprintf("command %.60s", name)
	argv, named := cfg.Commands[name]
	if !named {
		remedy := "add it under commands in " + cfg.Path + ", with its program and arguments"
		if len(cfg.Commands) > 0 {
			remedy += ", or use one of " + some(slices.Sorted(maps.Keys(cfg.Commands)))
		}
		return fail(title, users+" would run it, but the settings do not name it", remedy)
	}
	if err := (command.Command{Argv: argv, Dir: filepath.Dir(cfg.Path)}).Find(); err != nil {
		return fail(title, fmt.Sprintf("%s would run it, but %v", users, err),
			"install the program and make it executable, or correct commands."+name+", where a path starts at the settings file's folder")
	}
	return pass(title, "%s is there, for %s", argv[0], users)
}
