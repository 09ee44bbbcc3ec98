//go:build full

package interop

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"navismoke/internal/record"
)

const overHTTP = "--events-url http://127.0.0.1:0/slack/events "

// A variant is an example with some lines changed, and what must come of running it.
// Starting an agent is what costs, so one variant holds many breaks, each of which reaches its own scenario.
type variant struct {
	name string
	// args are the flags and scenario ids of testbot run.
	args string
	// edits break nothing.
	edits []edit
	// Every scenario that no break names must pass.
	breaks []breakage
	// says is in the report.
	says string
}

type breakage struct {
	edits []edit
	red   []red
}

// red is the result of a scenario that does not pass.
type red struct {
	id string
	// result is the status, and then the layers that failed.
	result string
	// because is among the reasons given.
	because string
}

func blocked(id string) red { return red{id, "skip", "blocked"} }

func breaks(e edit, reds ...red) breakage { return breakage{[]edit{e}, reds} }

// stalls is a break after which a scenario waits for something that never comes.
func stalls(e edit, r red) breakage {
	entry := "- id: " + r.id + "\n"
	return breakage{[]edit{e, {"scenarios.yaml", entry, entry + "  timeout: 15s\n"}}, []red{r}}
}

func exitCode(reds []red) int {
	switch {
	case slices.ContainsFunc(reds, func(r red) bool { return strings.HasPrefix(r.result, "fail") }):
		return 1
	case len(reds) > 0:
		return 2
	}
	return 0
}

// try runs each variant on a copy of its own.
func (f folder) try(t *testing.T, variants ...variant) {
	for _, v := range variants {
		f.beside(t, v.name, func(t *testing.T, f folder) { f.run(t, v) })
	}
}

// run tests the agent by the one command that a user types.
func (f folder) run(t *testing.T, v variant) {
	t.Helper()
	f.apply(t, v.edits...)
	var reds []red
	for _, b := range v.breaks {
		f.apply(t, b.edits...)
		reds = append(reds, b.red...)
	}
	out := f.output(t, exitCode(reds), fmt.Sprintf("exec testbot run --sandbox --json report.json %s -- %s", v.args, f.agent))
	results := f.results(t)
	for _, want := range reds {
		if got := results[want.id]; got.result != want.result || !strings.Contains(got.because, want.because) {
			t.Errorf("%s: got %q because %q, want %q because %q", want.id, got.result, got.because, want.result, want.because)
		}
		delete(results, want.id)
	}
	for id, got := range results {
		if got.result != "pass" {
			t.Errorf("%s: got %q because %q, want a pass", id, got.result, got.because)
		}
	}
	holds(t, out, v.says)
}

// results reads the JSON report.
func (f folder) results(t *testing.T) map[string]red {
	t.Helper()
	var report struct {
		Results []struct {
			ID, Status, Diverged, Why string
			Layers                    []string `json:"failed_layers"`
			Lines                     []record.Line
		}
	}
	check(t, json.Unmarshal([]byte(read(t, filepath.Join(f.dir, "report.json"))), &report))
	results := map[string]red{}
	for _, r := range report.Results {
		result := strings.Join(append([]string{r.Status}, r.Layers...), " ")
		results[r.ID] = red{r.ID, result, fmt.Sprintln(r.Diverged, r.Why, r.Lines)}
	}
	return results
}

// doctor watches one live turn, its trace included.
func (f folder) doctor(t *testing.T) {
	t.Helper()
	holds(t, f.output(t, 0, "exec testbot doctor --live --sandbox -- "+f.agent), "OK    live trace")
}
