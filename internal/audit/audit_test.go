package audit

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"navismoke/internal/config"
	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
	"navismoke/judge"
)

// audited audits one passing turn with these calls, under a scenario with these keys. It returns the misses and the lines offered.
func audited(t *testing.T, keys string, tools ...string) (missed, lines []string) {
	t.Helper()
	file, err := scenario.Parse("s.yaml", []byte("- {id: A, title: A, message: File a bug., "+keys+"}"))
	if err != nil {
		t.Fatal(err)
	}
	cfg := config.Default()
	a := Auditor{Config: cfg, Judge: judge.New(judge.Options{Agent: cfg.Agent, Statuses: cfg.Trace.Statuses}), Mask: strings.Clone}
	root := evidence.Trace{ID: "r", Status: "ok"}
	for _, tool := range tools {
		root.Calls = append(root.Calls, evidence.ToolCall{Name: tool, Status: "ok", Arguments: "{}"})
	}
	s := &subject{written: file.Scenarios[0], real: judge.Case{Scenario: file.Scenarios[0], Turn: evidence.Turn{
		Wait: evidence.Reacted, Reactions: []string{"white_check_mark"}, Reply: []evidence.Message{{Text: "It is SBX-7."}},
		Tree: evidence.Tree{root}.WithEffects(cfg.Agent),
	}}}
	s.real.Expectation.Ends = []scenario.Ending{scenario.EndSuccess}
	s.trials = breaker{subjects: []*subject{s}, statuses: cfg.Trace.Statuses, agent: cfg.Agent}.trials(0)
	if a.judgeAll(t.Context(), []*subject{s}); s.leftOut.Reason != "" {
		t.Fatal(s.leftOut.Reason)
	}
	result := a.conclude(s)
	for _, trial := range result.Trials {
		if trial.Status == record.Pass {
			missed = append(missed, string(trial.Breakage))
		}
	}
	for _, fix := range result.Fixes {
		lines = append(lines, fix.Line)
	}
	return missed, lines
}

func TestWhatIsMissedAndWhatIsOffered(t *testing.T) {
	for name, c := range map[string]struct {
		keys                 string
		tools, missed, lines []string
	}{
		"a tight scenario":     {`writes: ["*create*"], reply_contains: [SBX-7]`, []string{"search_issues", "create_issue"}, nil, nil},
		"no line for wording":  {`writes: ["*create*"]`, []string{"create_issue"}, []string{"apology", "other_reply"}, nil},
		"a look-up is unnamed": {`reply_contains: [SBX-7]`, []string{"get_issue"}, []string{"no_calls"}, []string{"tools: [get_issue]"}},
		"notes may repeat":     {`may_write: [save_note], tools: [get_issue], reply_contains: [SBX-7]`, []string{"get_issue", "save_note"}, nil, nil},
	} {
		missed, lines := audited(t, c.keys, c.tools...)
		if diff := cmp.Diff([][]string{c.missed, c.lines}, [][]string{missed, lines}); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestABreakageLeavesTheRealTurnAlone(t *testing.T) {
	turn := func() evidence.Turn {
		calls := append(make([]evidence.ToolCall, 0, 4), evidence.ToolCall{Name: "create_issue", Status: "ok"})
		return evidence.Turn{Reply: []evidence.Message{{Text: "Done."}}, Tree: evidence.Tree{{Calls: calls}}.WithEffects(config.Default().Agent)}
	}
	s := &subject{real: judge.Case{Turn: turn()}}
	trials := breaker{subjects: []*subject{s}, statuses: config.Default().Trace.Statuses, known: names{agents: []string{"jira"}}}.trials(0)
	if diff := cmp.Diff(turn(), s.real.Turn); diff != "" || len(trials) != 6 {
		t.Errorf("%d breakages were made, and changed the turn:\n%s", len(trials), diff)
	}
}
