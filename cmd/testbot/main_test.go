package main

import (
	"context"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"navismoke/internal/trial/manual"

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

func TestDemo(t *testing.T) {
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
		"🔁", "Re-running T-012.", "1/1 passed", "all green (partial re-run", "Judged by rules alone",
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, next); !found {
			t.Fatalf("%q is missing, or out of order, in:\n%s", next, &stdout)
		}
	}
}
