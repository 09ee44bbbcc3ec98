package navismoke

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"navismoke/internal/config"
	"navismoke/internal/scenario"
	"navismoke/internal/trial/manual"
)

func starterDir(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, Starter); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestStarterLoadsAndPlansBeforeItIsFilledIn(t *testing.T) {
	c, err := config.Load(filepath.Join(starterDir(t), "config.example.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	if err := c.Require(); err == nil || !strings.Contains(err.Error(), "slack.test_channel is not set") {
		t.Errorf("Require() = %v", err)
	}
	file, err := scenario.Load(c.Scenarios)
	if err != nil || len(file.Warnings) > 0 {
		t.Fatalf("Load() = %v, %v", file, err)
	}
	for wantSkips, vars := range map[bool]map[string]string{true: c.Vars, false: {"jira_project": "SBX", "sandbox_repo": "a/b"}} {
		plan, err := file.Plan(scenario.Selection{}, scenario.Settings{Vars: vars}, time.Now())
		skips := false
		for _, step := range plan.Steps {
			skips = skips || step.Skip != ""
		}
		if err != nil || len(plan.Steps) != 13 || skips != wantSkips {
			t.Errorf("vars %v: %d steps, skips %v, error %v", vars, len(plan.Steps), skips, err)
		}
	}
}

// examples writes each YAML block of a page beside the starter schema.
func examples(t *testing.T, page string) []string {
	t.Helper()
	var paths []string
	for _, block := range manual.Examples(t, page, "yaml") {
		path := filepath.Join(starterDir(t), "example.yaml")
		if err := os.WriteFile(path, []byte(block), 0o600); err != nil {
			t.Fatal(err)
		}
		paths = append(paths, path)
	}
	return paths
}

func TestScenarioExamplesLoad(t *testing.T) {
	for _, path := range slices.Concat(examples(t, "README.md"), examples(t, "docs/scenarios.md"), examples(t, "docs/red-runs.md")) {
		if text, _ := os.ReadFile(path); strings.HasPrefix(string(text), "commands:") {
			if _, err := config.Load(path); err != nil {
				t.Error(err)
			}
		} else if file, err := scenario.Load(path); err != nil || len(file.Warnings) > 0 {
			t.Errorf("Load() = %v, %v", file, err)
		}
	}
}

func TestSettingsExamplesLoadAndTheFirstIsTheDefaults(t *testing.T) {
	for i, path := range examples(t, "docs/settings.md") {
		got, err := config.Load(path)
		if err != nil {
			t.Fatal(err)
		}
		want, dir := config.Default(), filepath.Dir(path)
		want.Path, want.Scenarios, want.StateDir = path, filepath.Join(dir, want.Scenarios), filepath.Join(dir, want.StateDir)
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); i == 0 && diff != "" {
			t.Errorf("documented defaults (-code +page):\n%s", diff)
		}
	}
}

func TestTheTargetsExampleLoads(t *testing.T) {
	cfg, err := config.Load(examples(t, "docs/targets.md")[0])
	if err != nil {
		t.Fatal(err)
	}
	staging, err := cfg.ForTarget("staging")
	if err != nil || staging.Trace.Environment != "staging" || staging.Vars["jira_project"] == cfg.Vars["jira_project"] {
		t.Errorf("ForTarget() = %+v, %v", staging, err)
	}
}
