//go:build full

package interop

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

const overHTTP = "--events-url http://127.0.0.1:0/slack/events"

// A variant is an example with some lines changed, and what must come of running it.
type variant struct {
	name  string
	edits []edit
	// args are the flags and scenario ids of testbot run.
	args string
	// red has each scenario that does not pass, with its status and then its failed layers.
	red results
	// says is in the report.
	says string
}

type results map[string]string

func (r results) exitCode() int {
	code := 0
	for _, result := range r {
		if strings.HasPrefix(result, "fail") {
			return 1
		}
		code = 2
	}
	return code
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
	out := f.output(t, v.red.exitCode(), fmt.Sprintf("exec testbot run --sandbox --json report.json %s -- %s", v.args, f.agent))
	var report struct {
		Results []struct {
			ID, Status string
			Layers     []string `json:"failed_layers"`
		}
	}
	check(t, json.Unmarshal([]byte(read(t, filepath.Join(f.dir, "report.json"))), &report))
	red := results{}
	for _, r := range report.Results {
		if r.Status != "pass" {
			red[r.ID] = strings.Join(append([]string{r.Status}, r.Layers...), " ")
		}
	}
	if diff := cmp.Diff(v.red, red, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("results (-want +got):\n%s\n%s", diff, out)
	}
	holds(t, out, v.says)
}
