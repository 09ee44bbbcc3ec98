package calibrate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"navismoke/internal/model/llm"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
	"navismoke/judge"
)

func TestBuiltInCasesAreMatchedPairs(t *testing.T) {
	cases, err := Load()
	if err != nil || len(cases) < 60 || len(cases)%2 != 0 {
		t.Fatalf("%d cases, %v", len(cases), err)
	}
	for pair := range slices.Chunk(cases, 2) {
		good, bad := pair[0], pair[1]
		if good.Label != record.Pass || bad.Label != record.Fail || good.Message+good.Expect+good.Note != bad.Message+bad.Expect+bad.Note {
			t.Errorf("%s and %s are not one scenario, good and bad", good.ID, bad.ID)
		}
		if reflect.DeepEqual(good.turn().Reply, bad.turn().Reply) == reflect.DeepEqual(good.tree(), bad.tree()) {
			t.Errorf("%s must differ in the reply or the trace, and not in both", bad.ID)
		}
	}
	// A case that the rules fail would flatter the model, so only those of the checks by rule may.
	rules := judge.New(judge.Options{Statuses: Statuses(), Model: llm.New(llm.Options{Provider: "openai", BaseURL: "http://127.0.0.1:1"})})
	perCheck := map[string]int{}
	for _, c := range cases {
		check, _, _ := strings.Cut(string(c.ID), "-")
		perCheck[check]++
		v := rules.Rules(judge.Case{Turn: c.turn(), Expectation: record.Expectation{Ends: []scenario.Ending{scenario.EndSuccess}}})
		right := v.Status == record.Pass
		if c.Label == record.Fail && (check == scenario.DuplicateReply || check == scenario.LeakedMarkup) {
			right = v.Status == record.Fail && strings.Contains(v.Diverged, check)
		}
		if c.Label == record.Fail && check == scenario.RepeatedAction {
			right = right || strings.Contains(v.Diverged, check) // by rule if the arguments are equal
		}
		if !right || c.LabelSource != "model-labelled" {
			t.Errorf("%s, labelled by %q: %+v", c.ID, c.LabelSource, v)
		}
	}
	for _, check := range []string{scenario.ContradictsTools, scenario.IgnoresRequest, scenario.Overshares, scenario.UnaskedAction, scenario.RepeatedAction} {
		if perCheck[check] < 4 {
			t.Errorf("%s has fewer than two pairs", check)
		}
	}
}

func TestArgumentsAsTyped(t *testing.T) {
	for typed, want := range map[string]string{`{"key":7}`: `{"key":7}`, `"{\"key\":7}"`: `{"key":7}`, "null": ""} {
		call := `,"tool_calls":[{"tool_name":"get","status":"success","result_cut":true,"arguments":` + typed + `}]}`
		cases, err := Load(write(t, strings.TrimSuffix(sample, "}")+call))
		if err != nil {
			t.Fatal(err)
		}
		if got := cases[0].turn().Tree.Calls()[0]; got.Arguments != want || !got.Partial {
			t.Errorf("%s: got %+v", typed, got)
		}
	}
}

const sample = `{"id":7,"message":"Hi","expect":"It greets.","reply":"Hello","label":"pass"}`

func write(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "cases.jsonl")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestLoadAsTyped(t *testing.T) {
	cases, err := Load(write(t, "\ufeff\r\n"+strings.Replace(sample, `"label":"pass"`, `"Label":" PASS","note":null`, 1)+"\r\n\r\n"))
	if err != nil || len(cases) != 1 || cases[0].ID != "7" || cases[0].Label != record.Pass || !strings.HasSuffix(cases[0].place, ":2") {
		t.Errorf("%+v, %v", cases, err)
	}
}

func TestLoadNamesEachProblem(t *testing.T) {
	with := func(field string) string { return strings.Replace(sample, "}", ","+field+"}", 1) }
	for text, want := range map[string]string{
		"\n":                       "there are no cases",
		"[" + sample + "]":         ":1: this is not one JSON object",
		"\n" + sample + sample:     ":2: this is not one JSON object",
		sample + "\n" + sample:     `:2: id "7" repeats line 1`,
		with(`"tool_call":[]`):     `:1: unknown field "tool_call"; correct`,
		with(`"tool_calls":""`):    ":1: tool_calls cannot be a JSON string",
		"{}\n{}":                   ":2: reply is missing",
		with(`"delegations":[{}]`): "no resolved_agent_type",
		with(`"delegations":[{"tool_calls":[{"tool_name":"a"}]}]`): "status must be",
		strings.Replace(sample, "pass", "error", 1):                "label must be",
	} {
		if _, err := Load(write(t, text)); !strings.Contains(fmt.Sprint(err), want) || !strings.Contains(fmt.Sprint(err), "cases.jsonl") {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
	path := write(t, sample)
	if _, err := Load(path, path); !strings.Contains(fmt.Sprint(err), "named twice") {
		t.Errorf("one file twice: %v", err)
	}
}

func TestWilson(t *testing.T) {
	for counts, want := range map[[2]int]string{{0, 10}: "0.0000 0.2775", {10, 10}: "0.7225 1.0000", {81, 263}: "0.2553 0.3662", {1, 29}: "0.0061 0.1718"} {
		if low, high := wilson(counts[0], counts[1]); fmt.Sprintf("%.4f %.4f", low, high) != want {
			t.Errorf("%v: got %f to %f, want %s", counts, low, high, want)
		}
	}
}

// slowModel takes a second to say that it is ready, which answers no other question.
type slowModel struct{}

func (slowModel) Ask(ctx context.Context, _, _ string, _ json.RawMessage) (string, record.Tokens, error) {
	select {
	case <-ctx.Done():
	case <-time.After(time.Second):
	}
	return `{"ready":true}`, record.Tokens{}, ctx.Err()
}

func TestRunIsBoundedAndStops(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cases, _ := Load()
		j := judge.New(judge.Options{Model: slowModel{}, Statuses: Statuses()})
		// After the first check, a case takes a question, its repair and a check: three seconds.
		ctx, cancel := context.WithTimeout(t.Context(), 8500*time.Millisecond)
		defer cancel()
		if results, err := Run(ctx, j, cases, 5); len(results) != 10 || !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%d results, %v; want two rounds of five, and none from the round that was cut short", len(results), err)
		}
	})
}
