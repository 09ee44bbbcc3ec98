//go:build full

package layout

import (
	"os/exec"
	"strings"
	"testing"

	"navismoke/internal/trial/manual"
)

func TestFullTheWorkflowInTheDocsPassesActionlint(t *testing.T) {
	workflow := manual.Example(t, root+"/docs/ci.md", "yaml", "pull_request")
	lint := func(workflow string) ([]byte, error) {
		cmd := exec.CommandContext(t.Context(), "go", "run", "github.com/rhysd/actionlint/cmd/actionlint@v1.7.12", "-")
		cmd.Stdin = strings.NewReader(workflow)
		return cmd.CombinedOutput()
	}
	if out, err := lint(workflow); err != nil {
		t.Errorf("%v:\n%s", err, out)
	}
	if out, _ := lint(strings.Replace(workflow, "runs-on", "run-on", 1)); !strings.Contains(string(out), "run-on") {
		t.Errorf("a misspelt key went unseen:\n%s", out)
	}
}
