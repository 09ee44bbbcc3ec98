package scenario

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestAListAddsToItsDefaultAndABudgetReplacesIt(t *testing.T) {
	settings := Settings{
		Vars:     map[string]string{"team": "ops"},
		Defaults: Defaults{MayWrite: []string{"*memory*"}, ForbidTools: []string{"{team}_*"}, MaxTime: time.Minute, MaxRounds: 9},
	}
	plan, err := load(t, sound+"  may_write: [label]\n  max_time: 5s", "").Plan(Selection{}, settings, time.Now())
	if err != nil {
		t.Fatal(err)
	}
	want := Scenario{
		ID: "A", Title: "t", Message: "m", Expect: "e", Line: 1, MayWrite: []string{"label", "*memory*"}, ForbidTools: []string{"ops_*"},
		MaxTime: 5 * time.Second, MaxRounds: 9, FromDefaults: []string{"forbid_tools", "max_rounds"},
	}
	if diff := cmp.Diff(want, plan.Steps[0].Scenario); diff != "" {
		t.Error(diff)
	}
}

func TestALineToPasteLoadsAsItWasWritten(t *testing.T) {
	want := Scenario{
		ID: "7", Title: "yes", Message: "a: b # c\n\x1b[31m\u2028\"é\" 😀 " + strings.Repeat("long ", 50), Line: 1,
		Writes:        []ToolCheck{{Name: "*a*"}, {Name: "b", Times: new(2), Args: map[string]string{"x.y": "1, 2", "on": "null"}, Result: "}"}},
		ReplyContains: []string{"null", "007", `a\d 'b'`}, Ends: []Ending{EndApproval}, NoAgents: true,
	}
	var lines []string
	for _, key := range []string{"id", "title", "message", "writes", "reply_contains", "ends", "agents"} {
		if lines = append(lines, want.YAML(key)); strings.ContainsAny(want.YAML(key), "\n\x1b\u2028") {
			t.Errorf("not one plain line: %q", want.YAML(key))
		}
	}
	if diff := cmp.Diff(want, load(t, "- "+strings.Join(lines, "\n  "), "").Scenarios[0]); diff != "" {
		t.Error(diff)
	}
}

func TestToolsAsEarlierReleasesStoredThem(t *testing.T) {
	want := Scenario{ID: "A", Tools: []ToolCheck{{Name: "a"}, {Name: "b", Times: new(1)}}}
	today, _ := json.Marshal(want)
	for _, stored := range []string{`{"id":"A","tools":["a","b"],"tool_details":[{},{"times":1}]}`, string(today)} {
		var got Scenario
		if err := json.Unmarshal([]byte(stored), &got); err != nil || !cmp.Equal(want, got) {
			t.Errorf("%s: got %+v, %v", stored, got, err)
		}
	}
}
