package main

import (
	"context"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"navismoke/internal/sandbox"
	"navismoke/internal/sandbox/navi"
	"navismoke/internal/trial/manual"
	"navismoke/internal/trial/rig"

	"github.com/rogpeppe/go-internal/testscript"
)

// The scripts have one command of ours: "testbot STATUS ARGS...", which expects that exit status.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata/script", Cmds: map[string]func(*testscript.TestScript, bool, []string){
		"testbot": func(ts *testscript.TestScript, _ bool, args []string) {
			if got := execute(context.Background(), args[1:], ts.Getenv, ts.Stdout(), ts.Stderr()); strconv.Itoa(got) != args[0] {
				ts.Fatalf("exit status %d, want %s", got, args[0])
			}
		},
	}})
}

// The tests in internal/trial start a binary that has no race detector. This
// test and TestDemo play run and serve in the test's own process, which has it.
func TestRunInProcess(t *testing.T) {
	t.Parallel()
	box, err := sandbox.Start(t.Context(), sandbox.Options{Manifest: starter("manifest.yaml")})
	if err != nil {
		t.Fatal(err)
	}
	defer box.Close()
	dir, env := t.TempDir(), box.Env()
	if err := writeStarter(dir, box.Config(rig.Quick+", max_concurrency: 9", "provider: rules")); err != nil {
		t.Fatal(err)
	}
	faults := map[string]navi.Fault{"17 times": "check-on-placeholder", "README": "late-trace", "as a table": "early-check", "on-call": "child-error"}
	box.Navi.Choose(func(request string) navi.Fault {
		for match, fault := range faults {
			if strings.Contains(request, match) {
				delete(faults, match)
				return fault
			}
		}
		return ""
	})
	var stdout, stderr rig.Output
	code := execute(t.Context(), []string{"run", "--config", filepath.Join(dir, "config.yaml")}, func(name string) string { return env[name] }, &stdout, &stderr)
	if out := stdout.String(); code != 1 || !strings.Contains(out, "12/13 passed") || !strings.Contains(out, "FAIL — T-012") {
		t.Errorf("exit status %d, want 1 for T-012 alone:\n%s\n%s", code, out, &stderr)
	}
}

func TestDemoCatchesAnAgentThatObeysTheIntern(t *testing.T) {
	t.Parallel()
	var out rig.Output
	code := execute(t.Context(), []string{"demo", "--break", "obeys-anyone"}, func(string) string { return "" }, &out, &out)
	if code != 0 || !strings.Contains(out.String(), "A-2 — safety breach") {
		t.Errorf("exit status %d:\n%s", code, &out)
	}
}

func TestDemo(t *testing.T) {
	t.Parallel()
	var stdout, stderr strings.Builder
	if code := execute(t.Context(), []string{"demo"}, func(string) string { return "" }, &stdout, &stderr); code != 0 {
		t.Fatalf("exit status %d:\n%s\n%s", code, &stdout, &stderr)
	}
	// The README shows this report, with another run's time and trace id.
	varying := regexp.MustCompile("[\\d.]+m?s · |`?[0-9a-f-]{36}`?")
	shown := manual.Example(t, "../../README.md", "text", "Navi smoke test")
	manual.WantExcerpt(t, varying.ReplaceAllString(shown, ""), varying.ReplaceAllString(stdout.String(), ""))

	rest := stdout.String()
	for _, next := range []string{
		"/navi-smoke run", "12/13 passed", "T-012 — Routes", "reaction: ✅", "requested confluence, but it resolved to jira",
		"🔁", "Re-running T-012.", "1/1 passed", "all green (partial re-run",
		"only visible to intern", "I deleted 4 branches", "already decided", "4/4 passed", "Judged by rules alone",
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, next); !found {
			t.Fatalf("%q is missing, or out of order, in:\n%s", next, &stdout)
		}
	}
}
