package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"navismoke/internal/config"
	"navismoke/internal/launch"
)

// initImporting runs init in dir, with a key of no known shape in the environment.
func initImporting(t *testing.T, dir, source string, args ...string) (int, string) {
	t.Helper()
	from := filepath.Join(t.TempDir(), "config.md")
	if err := os.WriteFile(from, []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	env := map[string]string{"OPENAI_API_KEY": "fake-shapeless"}
	code := execute(t.Context(), append([]string{"init", dir, "--from", from}, args...), func(name string) string { return env[name] }, &out, &out)
	return code, out.String()
}

func TestInitImportsOnce(t *testing.T) {
	dir := t.TempDir()
	code, output := initImporting(t, dir, "- **Test channel id**: `C1`\n- **Environment name for dev**: `fake-shapeless`\n")
	if code != 0 || !strings.Contains(output, "took   slack.test_channel: C1") || !strings.Contains(output, "left   line 2, Environment name for dev: holds a secret") {
		t.Errorf("exit %d:\n%s", code, output)
	}
	if code, output = initImporting(t, dir, "- **Test channel id**: `C2`\n"); code != 2 || !strings.Contains(output, "nothing was imported") {
		t.Errorf("second import, exit %d:\n%s", code, output)
	}
	if cfg, err := config.Load(filepath.Join(dir, "config.yaml")); err != nil || cfg.Slack.TestChannel != "C1" || cfg.Trace.Environment != "dev" {
		t.Errorf("%+v, %v", cfg, err)
	}
}

func TestInitWritesNothingFromABadSource(t *testing.T) {
	dir := t.TempDir()
	code, output := initImporting(t, dir, "# Notes\n")
	if files, _ := os.ReadDir(dir); code != 2 || len(files) != 0 {
		t.Errorf("exit %d, %d files:\n%s", code, len(files), output)
	}
}

func TestInitWritesLaunchFilesOnRequest(t *testing.T) {
	with, without := t.TempDir(), t.TempDir()
	initImporting(t, with, "- Max concurrency: 1", "--launch")
	initImporting(t, without, "- Max concurrency: 1")
	for name, want := range map[string]string{"launch-matrix.json": launch.Example, "launch-fixture.html": launch.Fixture} {
		if got, err := os.ReadFile(filepath.Join(with, name)); err != nil || string(got) != want {
			t.Errorf("%s: %d bytes, %v", name, len(got), err)
		}
		if _, err := os.Stat(filepath.Join(without, name)); err == nil {
			t.Errorf("%s was written without --launch", name)
		}
	}
}

func TestInitForAnyAgentNeedsNoDatabaseOrModel(t *testing.T) {
	dir := t.TempDir()
	settings := filepath.Join(dir, "config.yaml")
	var out strings.Builder
	for _, args := range [][]string{{"init", "--any-agent", dir}, {"validate", "--config", settings}} {
		if code := execute(t.Context(), args, func(string) string { return "" }, &out, &out); code != 0 {
			t.Fatalf("%v: exit %d:\n%s", args, code, &out)
		}
	}
	if text := out.String(); !strings.Contains(text, "Scenarios: 3.") || !strings.Contains(text, "doctor --live") || strings.Contains(text, "warning") {
		t.Errorf("got:\n%s", text)
	}
	cfg, err := config.Load(settings)
	if err != nil || !cfg.Agent.FinishesByReply() || cfg.Trace.Source != config.SourceNone || cfg.Judge.Provider != config.ProviderRules {
		t.Errorf("got %+v, %v", cfg, err)
	}
}
