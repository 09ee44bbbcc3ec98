package scenario

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"navismoke/internal/text/match"

	"github.com/google/go-cmp/cmp"
)

func day() time.Time { return time.Date(2031, 3, 4, 23, 30, 0, 0, time.FixedZone("west", -8*3600)) }

func TestPlanSelectsAndSkips(t *testing.T) {
	file := File{Scenarios: []Scenario{
		{ID: "A"}, {ID: "B", InThreadOf: "A"}, {ID: "C", InThreadOf: "B"}, {ID: "D", InThreadOf: "A", Skip: "later"},
		{ID: "E", InThreadOf: "D"}, {ID: "F", Note: "{unset}"}, {ID: "G", InThreadOf: "F"},
		{ID: "H", Note: "<FILL>"}, {ID: "I", ForbidTools: []string{"<FILL tool>"}},
	}}
	for ids, want := range map[string]string{
		"":      "A/A B/A C/A D/A:file E/A:file F/F:unfilled G/F:unfilled H/H I/I:unfilled",
		"h c C": "+A/A +B/A C/A H/H",
		"g":     "+F/F:unfilled G/F:unfilled",
	} {
		plan, err := file.Plan(Selection{IDs: strings.Fields(ids)}, Settings{}, day())
		var steps []string
		for _, s := range plan.Steps {
			step := strings.TrimSuffix(fmt.Sprintf("%s/%s:%s", s.Scenario.ID, s.Family, s.Skip), ":")
			if s.Added {
				step = "+" + step
			}
			steps = append(steps, step)
		}
		if got := strings.Join(steps, " "); err != nil || got != want || plan.InFile != 9 {
			t.Errorf("ids %q: got %s, %v; want %s", ids, got, err, want)
		}
	}
}

func TestPlanFills(t *testing.T) {
	const text, filled = `{today} {v} {{v}} {V} {"a": 1}`, `2031-03-04 {today}[*] {v} {V} {"a": 1}`
	build := func(text, glob string) Scenario {
		return Scenario{
			ID: "A", Message: text, Expect: text, Note: text, ReplyContains: []string{text}, ReplyExcludes: []string{text},
			Tools: []ToolCheck{{Name: glob}}, ForbidTools: []string{glob},
		}
	}
	file := File{Scenarios: []Scenario{build(text, "{v}*")}}
	plan, err := file.Plan(Selection{}, Settings{Vars: map[string]string{"v": "{today}[*]"}}, day())
	if err != nil {
		t.Fatal(err)
	}
	got := plan.Steps[0].Scenario
	if diff := cmp.Diff(build(filled, `{today}\[\*\]*`), got) + cmp.Diff(build(text, "{v}*"), file.Scenarios[0]); diff != "" {
		t.Error(diff)
	}
	if !match.Tool(got.Tools[0].Name, "{today}[*]x") || match.Tool(got.Tools[0].Name, "{today}*x") {
		t.Errorf("the var is not literal in %q", got.Tools[0].Name)
	}
}

func TestPlanRefuses(t *testing.T) {
	file := File{Scenarios: []Scenario{{ID: "T-001"}, {ID: "T-012", Message: "{long}"}, {ID: "G", Tools: []ToolCheck{{Name: "[{dash}]"}}}}}
	vars := map[string]string{"long": strings.Repeat("é", 2000), "dash": "-"}
	for id, want := range map[string]string{"t-12": "did you mean T-012?", "T-012": "too long", "G": "malformed"} {
		plan, err := file.Plan(Selection{IDs: []string{"T-001", id}}, Settings{Vars: vars}, day())
		if err == nil || !strings.Contains(err.Error(), want) || len(plan.Steps) > 0 {
			t.Errorf("%s: got %v, %v", id, plan, err)
		}
	}
}
