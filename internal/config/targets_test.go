package config

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestATargetOverridesTheTopLevel(t *testing.T) {
	top, err := Load(write(t, `targets:
  Staging:
    scenarios: staging.yaml
    slack: {test_channel: C2}
    agent: {handle: Ada}
    vars: {project: STG, repo: <FILL>}
    commands: {wiki: [./wiki]}
slack: {test_channel: C1}
navi: {handle: Navi, quiet: 9s}
vars: {project: DEV, repo: dev/sandbox, team: ops}
commands: {jira: [./jira]}
`))
	if err != nil {
		t.Fatal(err)
	}
	got, err := top.ForTarget("STAGING")
	want := top
	want.Target, want.Targets, want.Trace.Environment, want.Agent.Handle = "staging", nil, "staging", "Ada"
	want.Scenarios, want.Slack.TestChannel, want.Slack.ReportChannel = filepath.Join(filepath.Dir(top.Path), "staging.yaml"), "C2", "C2"
	want.Vars, want.Commands = map[string]string{"project": "STG", "team": "ops"}, map[string][]string{"jira": {"./jira"}, "wiki": {"./wiki"}}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Error(err, diff)
	}
	if top.Vars["project"] != "DEV" || len(top.Commands) != 1 || len(top.AllTargets()) != 2 {
		t.Errorf("the top level has changed: %+v", top)
	}
	if _, err := top.ForTarget("prod"); err == nil || !strings.Contains(err.Error(), "staging") {
		t.Errorf("an unknown target gave %v", err)
	}
}

// staging loads a target with these keys, under a top level that sets much.
func staging(t *testing.T, keys string) (top, target Config) {
	t.Helper()
	top, err := Load(write(t, `slack: {test_channel: C1, report_channel: C9}
agent: {handle: Navi, user_id: U1, placeholders: ["Wait*"]}
trace: {link: "https://dev.test/{trace_id}", arguments_column: args, sender_email: a@dev.test}
targets:
  staging: `+keys))
	if err != nil {
		t.Fatal(err)
	}
	return top, top.Targets["staging"]
}

func TestATargetWithAnotherAgentDoesNotTakeTheTopLevelsID(t *testing.T) {
	for keys, want := range map[string]string{
		"":                                    "U1",
		"{agent: {quiet: 1s}}":                "U1",
		"{agent: {handle: '@navi'}}":          "U1",
		"{agent: {handle: Ada}}":              "",
		"{navi: {handle: Ada}}":               "",
		"{agent: {user_id: ''}}":              "",
		"{agent: {user_id: U2, handle: Ada}}": "U2",
	} {
		if top, target := staging(t, keys); target.Agent.UserID != want || top.Agent.UserID != "U1" {
			t.Errorf("%s: the target has %q, want %q; the top level has %q", keys, target.Agent.UserID, want, top.Agent.UserID)
		}
	}
}

func TestATargetCanClearWhatIsOptional(t *testing.T) {
	top, target := staging(t, `{slack: {test_channel: C2, report_channel: ""}, agent: {placeholders: []}, trace: {link: "", arguments_column: "", sender_email: ""}}`)
	if left := target.Trace.Link + target.Trace.ArgumentsColumn + target.Trace.SenderEmail; left != "" || target.Agent.Placeholders != nil || target.Slack.ReportChannel != "C2" {
		t.Errorf("the target has %+v", target)
	}
	if top.Trace.Link == "" || len(top.Agent.Placeholders) != 1 || top.Slack.ReportChannel != "C9" {
		t.Errorf("the top level has %+v", top)
	}
}

func TestATargetThatIsNotFilledInCannotRun(t *testing.T) {
	for keys, want := range map[string]string{
		"{slack: {test_channel: <FILL ME>}}": ":5: slack.test_channel of target staging is not filled in",
		"{slack: {test_channel: ''}}":        "slack.test_channel is not set",
		"{agent: {user_id: }}":               "agent.user_id of target staging",
		"{scenarios: }":                      "scenarios of target staging",
		"{slack: <FILL ME>}":                 "slack of target staging",
		"{vars: , agent: }":                  "<nil>",
		"{vars: {project: <FILL ME>}}":       "<nil>",
	} {
		top, target := staging(t, keys)
		if got := fmt.Sprint(target.Require()); !strings.Contains(got, want) || top.Require() != nil {
			t.Errorf("%s: got %q, want %q; the top level has %v", keys, got, want, top.Require())
		}
	}
}

func TestTheNumberOfTargetsHasALimit(t *testing.T) {
	text := "targets:\n"
	for i := range maxTargets {
		text += fmt.Sprintf("  t%d:\n", i)
	}
	if top, err := Load(write(t, text)); err != nil || len(top.AllTargets()) != maxTargets+1 {
		t.Errorf("got %d targets and %v", len(top.Targets), err)
	}
	if _, err := Load(write(t, text+"  more:\n")); err == nil || !strings.Contains(err.Error(), "more than 50 targets") {
		t.Errorf("got %v", err)
	}
}
