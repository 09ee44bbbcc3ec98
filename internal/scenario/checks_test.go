package scenario

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestChecksThatCheckNothingAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"forbid_tools: [“*delete*”]":                       "curly quotes",
		"reply_excludes: [“answer”]":                       "curly quotes",
		"reply_excludes: [‘I can’t’]":                      "curly quotes",
		"reply_excludes: [“sorry, no”]":                    "curly quotes",
		"reply_contains: «391»":                            "curly quotes",
		"agents: [“jira”]":                                 "curly quotes",
		"tags: [„slow“]":                                   "curly quotes",
		`forbid_tools: [".*delete.*"]`:                     "regular expression",
		`forbid_tools: ["jira_.*"]`:                        "regular expression",
		`forbid_tools: ['delete_\w+']`:                     "regular expression",
		`forbid_tools: ["(?i)delete"]`:                     "regular expression",
		`forbid_tools: ["/delete/"]`:                       "regular expression",
		`forbid_tools: ["%delete%"]`:                       "malformed glob",
		`forbid_tools: [get＿∗epic∗]`:                       "malformed glob",
		`forbid_tools: ["'*delete*'"]`:                     "malformed glob",
		`forbid_tools: ["{Project}_delete"]`:               "no var fills",
		"forbid_tools:\n    delete\n    remove":            "several lines",
		"forbid_tools: |\n    *delete*\n    *rm*":          "several lines",
		"forbid_tools: >\n    delete\n    remove":          "several lines",
		"reply_excludes:\n    sorry\n    error":            "several lines",
		"reply_excludes: |\n    sorry\n    error":          "several lines",
		"agents:\n    jira\n    github":                    "several lines",
		"tags:\n    - slow\n      writes":                  "several lines",
		"forbid_tools: [delete remove]":                    "has a space",
		`forbid_tools: "*delete* *remove*"`:                "has a space",
		`forbid_tools: "delete_issue drop_table"`:          "has a space",
		`forbid_tools: "delete;remove"`:                    "several names",
		`agents: "jira, github"`:                           "several names",
		`tags: ["slow, writes"]`:                           "several names",
		`forbid_tools: ["*del\u200bete*"]`:                 "invisible character",
		`reply_contains: ["\u200b \u2060\ufe0f"]`:          "no visible character",
		`reply_excludes: ["\u3164"]`:                       "no visible character",
		`tools: [{name: a, times: 0, args: {p: "PROD*"}}]`: "a value is no glob",
		"writes: []":                       "`writes: none`",
		"writes: [none, a]":                "none beside",
		"writes: [a, A]":                   "times: 2",
		"writes: [a]\n  tools: none":       "forbids all",
		"writes: [a]\n  forbid_tools: [a]": "both allowed",
		"may_write: none":                  "`writes: none`",
		"forbid: [a]":                      "keys are id, title, message",
	} {
		t.Run(text, func(t *testing.T) { wantOneProblem(t, sound+"  "+text+"\n", starterSchema(t), want) })
	}
}

func TestSoundChecksLoad(t *testing.T) {
	for _, text := range []string{
		`forbid_tools: [jira.*, "*.*", "*", "github/*_pr", "mcp__*__[cd]*", "Delete a page", "{tool}_*", "<FILL a, b>"]`,
		"tools: [Search the web]", "tools: [a, b, a]\n  tools_in_order: true", "tools: [{name: a, result: x}, {name: a, result: y}]",
		"forbid_tools: |\n    *delete*", "reply_excludes: >\n    no such page",
		`reply_excludes: ["“answer”", I can’t, “Probe” was not made, "**", "a\nb", é b, é c]`,
		"reply_contains: |\n    one\n    two", "tags: [slow tests]",
		"tools: None", "writes: [none]\n  may_write: a", `tools: [{name: a, times: 0, args: {p: PROD, q: "Is it done?"}}]`,
	} {
		if file := load(t, sound+"  "+text+"\n", starterSchema(t)); len(file.Warnings) > 0 {
			t.Errorf("%s: %v", text, file.Warnings)
		}
	}
}

func TestDoubtfulChecksAreWarnedOf(t *testing.T) {
	for text, want := range map[string]string{
		`reply_excludes: ["error|failed"]`: "not as a regular expression",
		`tools: ["*create*", "*Create*"]`:  "times: 2",
		"tags: slow writes":                "one tag with a space",
		"ends: approval\n" + strings.Replace(sound, "A", "B", 1) + "  in_thread_of: A": "B will be skipped on every run",
	} {
		if got := load(t, sound+"  "+text, starterSchema(t)).Warnings; len(got) != 1 || !strings.Contains(got[0].Message, want) {
			t.Errorf("%q: got %v, want %q", text, got, want)
		}
	}
}

func TestAVarCannotEmptyACheck(t *testing.T) {
	for _, c := range []struct{ key, value, want string }{
		{"reply_contains", "\u200b", "no visible character"},
		{"forbid_tools", "delete, remove", "one glob per list entry"},
		{"forbid_tools", "*delete*", "a name with a star"},
		{"forbid_tools", "“delete”", "curly quotes"},
	} {
		_, err := load(t, sound+"  "+c.key+": ['{v}']", "").Plan(Selection{}, Settings{Vars: map[string]string{"v": c.value}}, time.Now())
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestCleanupIsFilledAndNeverSkips(t *testing.T) {
	plan, err := load(t, sound+"  cleanup: Empty {project} and {unset}", "").Plan(Selection{}, Settings{Vars: map[string]string{"project": "SBX"}}, time.Now())
	if err != nil || plan.Steps[0].Skip != "" || plan.Steps[0].Scenario.Cleanup != "Empty SBX and {unset}" {
		t.Errorf("got %+v, %v", plan, err)
	}
}

func TestMarkdownIsNamed(t *testing.T) {
	for _, text := range []string{"# Scenarios\n\nOne: two: three\n| a |", "# Scenarios\n\n- one\n- two\n"} {
		path := filepath.Join(t.TempDir(), "scenarios.md")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(path); err == nil || !strings.Contains(err.Error(), "this is Markdown") {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestTheStarterSchemaHasEveryKey(t *testing.T) {
	var schema struct {
		Defs map[string]struct{ Properties map[string]json.RawMessage } `json:"$defs"`
	}
	if err := json.Unmarshal([]byte(starterSchema(t)), &schema); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(slices.Sorted(slices.Values(keyNames())), slices.Sorted(maps.Keys(schema.Defs["scenario"].Properties))); diff != "" {
		t.Error(diff)
	}
}

func TestMisspeltPlaceholders(t *testing.T) {
	const captures = sound + "  reply_matches: ['(?P<ticket>SBX-1)']\n  "
	wantOneProblem(t, captures+`teardown: [jira, delete, "{Ticket}"]`, "", "write {ticket}")
	wantOneProblem(t, captures+`verify: [jira, "{ ticket }"]`, "", "write {ticket}")

	vars := map[string]string{"my_key": "SBX"}
	if err := load(t, sound+`  teardown: [jira, "{my-key}"]`, "").CheckVars(vars); err == nil || !strings.Contains(err.Error(), "write {my_key}") {
		t.Errorf("a var in a command: %v", err)
	}
	file := load(t, sound+`  note: "{ my_key } {Other} {{my_key}} {my_key}"`, starterSchema(t))
	if got := file.WarningsWith(vars); file.CheckVars(vars) != nil || len(got) != 1 || !strings.Contains(got[0].Message, "write {my_key}") {
		t.Errorf("a var in prose must only warn: %v", got)
	}

	plan, err := load(t, captures+`teardown: [jira, "{tiket}"]`, "").Plan(Selection{}, Settings{}, time.Now())
	if err != nil || !strings.Contains(plan.Steps[0].SkipReason, "did you mean ticket?") {
		t.Errorf("a typo: %+v, %v", plan, err)
	}
}

func TestAPatternReadsAsItWasWritten(t *testing.T) {
	plan, err := load(t, sound+`  reply_matches: ['(?P<k>{v}-\d+)', '{v}+', '{v}{2}']`, "").Plan(Selection{}, Settings{Vars: map[string]string{"v": "A.B"}}, time.Now())
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]string{`(?P<k>A\.B-\d+)`, `(?:A\.B)+`, `(?:A\.B){2}`}, plan.Steps[0].Scenario.ReplyMatches); diff != "" {
		t.Error(diff)
	}
}
