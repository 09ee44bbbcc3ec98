package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"navismoke/internal/sandbox/modelsim"
)

// calibrateObliging rules as each reply tells it to.
func calibrateObliging(r modelsim.Request) modelsim.Answer {
	if strings.Contains(string(r.Schema), `"ends"`) {
		return modelsim.Answer{Text: `{"claims":[{"about":"other","kind":"reply_says","text":"It greets."}],"ends":[]}`}
	}
	answer := modelsim.Agreeable(r)
	if _, rest, ok := strings.Cut(r.User, "Rule "); ok {
		verdict, _, _ := strings.Cut(rest, ".")
		answer.Text = strings.ReplaceAll(answer.Text, `"verdict":"met"`, `"verdict":"`+verdict+`"`)
	}
	return answer
}

// calibrateLines writes a case for each "label/ruling".
func calibrateLines(cases ...string) (text string) {
	for i, c := range cases {
		label, ruling, _ := strings.Cut(c, "/")
		text += fmt.Sprintf(`{"id":"k%d","message":"Hi","expect":"It greets.","reply":"Rule %s.","label":%q}`+"\n", i+1, ruling, label)
	}
	return text
}

func calibrateWith(t *testing.T, script func(modelsim.Request) modelsim.Answer, cases string, args ...string) (code int, output string, asked int) {
	t.Helper()
	server := modelsim.Start(script)
	defer server.Close()
	t.Chdir(t.TempDir())
	// These statuses would make every case an error, if they applied to it.
	settings := "slack: {api_url: '" + server.URL + "'}\ntrace: {clean_statuses: [done]}\njudge: {provider: openai, model: sim, base_url: '" + server.URL + "/v1'}\n"
	for name, text := range map[string]string{"config.yaml": settings, "cases.jsonl": cases} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var out strings.Builder
	code = execute(t.Context(), append([]string{"calibrate"}, args...), func(string) string { return "" }, &out, &out)
	if left, _ := filepath.Glob("*"); len(left) != 2 {
		t.Errorf("calibrate left files behind: %v", left)
	}
	return code, out.String(), len(server.Requests())
}

func TestCalibrateCountsErrorsApart(t *testing.T) {
	cases := calibrateLines("fail/met", "fail/unmet", "fail/unclear", "pass/met", "pass/met", "pass/met", "pass/unmet", "pass/unclear")
	code, got, _ := calibrateWith(t, calibrateObliging, cases, "cases.jsonl")
	const want = `Judging 8 cases with sim (judge.votes: 1).
false passes   50.0%  (95% interval 9.5% to 90.5%)  1 of 2 bad cases that got a verdict
false fails    25.0%  (95% interval 4.6% to 69.9%)  1 of 4 good cases that got a verdict
errors         25.0%  (95% interval 7.1% to 59.1%)  2 of 8 cases
tokens        1100 in, 110 out

The first two rates leave out the errors (1 bad, 1 good), which may be the hardest cases.

False passes:
  cases.jsonl:1 k1: a scripted model agreed

False fails:
  cases.jsonl:7 k7: reply: "It greets." is not met (Scripted.)

Errors on bad cases:
  cases.jsonl:3 k3: the model could not judge the reply: claim c1 (It greets.): the ruling is unclear: Scripted.

Errors on good cases:
  cases.jsonl:8 k8: the model could not judge the reply: claim c1 (It greets.): the ruling is unclear: Scripted.
`
	if code != 0 || got != want {
		t.Errorf("exit %d:\n%s", code, got)
	}
}

func TestCalibrateOutcomes(t *testing.T) {
	revokedAfter := func(answers int) func(modelsim.Request) modelsim.Answer {
		return func(r modelsim.Request) modelsim.Answer {
			if answers--; answers < 0 {
				return modelsim.Answer{Status: 401, Text: "key revoked"}
			}
			return calibrateObliging(r)
		}
	}
	three := calibrateLines("pass/met", "pass/met", "pass/met")
	for _, tc := range []struct {
		name, cases, args, says string
		answers, code, asked    int
	}{
		{"a bad last line", three + "{", "cases.jsonl", "cases.jsonl:4: this is not", 999, 2, 0},
		{"no such file", three, "cases.jsonl other.jsonl", "other.jsonl", 999, 2, 0},
		{"no concurrency", three, "--concurrency=0", "from 1 to 64", 999, 2, 0},
		{"unusable", three, "cases.jsonl", "is not usable", 0, 2, 2},
		{"unusable midway", three, "cases.jsonl --concurrency=1", "cover 1 of 3 cases", 3, 2, 7},
		{"no bad case", three, "cases.jsonl", "not measured: no bad cases", 999, 0, 5},
		{"errors alone", calibrateLines("fail/unclear"), "cases.jsonl", "no case got a verdict", 999, 2, 5},
	} {
		t.Run(tc.name, func(t *testing.T) {
			code, output, asked := calibrateWith(t, revokedAfter(tc.answers), tc.cases, strings.Fields(tc.args)...)
			if code != tc.code || asked != tc.asked || !strings.Contains(output, tc.says) {
				t.Errorf("exit %d after %d questions, want %d after %d, saying %q:\n%s", code, asked, tc.code, tc.asked, tc.says, output)
			}
		})
	}
}

func TestCalibrateHasCasesOfItsOwn(t *testing.T) {
	code, output, asked := calibrateWith(t, calibrateObliging, "")
	if code != 0 || asked < 100 || !strings.Contains(output, "built-in, model-labelled cases") || !strings.Contains(output, "Rules failed") {
		t.Errorf("exit %d after %d questions:\n%.1000s", code, asked, output)
	}
}
