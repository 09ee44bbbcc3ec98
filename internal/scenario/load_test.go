package scenario

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

const (
	head  = "- id: A\n  title: t\n  expect: e\n"
	sound = head + "  message: m\n"
)

// write saves a scenario file, and a schema beside it unless that is "".
func write(t testing.TB, text, schema string) string {
	t.Helper()
	dir := t.TempDir()
	err := os.WriteFile(filepath.Join(dir, "s.yaml"), []byte(text), 0o600)
	if schema != "" {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, schemaName), []byte(schema), 0o600))
	}
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(dir, "s.yaml")
}

func starterSchema(t testing.TB) string {
	t.Helper()
	data, err := os.ReadFile("../../" + schemaName)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func load(t *testing.T, text, schema string) *File {
	t.Helper()
	file, err := Load(write(t, text, schema))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func wantOneProblem(t *testing.T, text, schema, want string) {
	t.Helper()
	_, err := Load(write(t, text, schema))
	if problems, _ := errors.AsType[Problems](err); len(problems) != 1 || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v\nwant one problem with %q", err, want)
	}
}

func many(n int, extra string) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, "- {id: T-%d, title: t, message: Say hello, expect: A greeting, agents: [jira]%s}\n", i, extra)
	}
	return b.String()
}

func TestLoadReadsFilesAsPeopleTypeThem(t *testing.T) {
	const text = `- &base
  id: A
  title: 1.10
  message: <@U1> hi
  expect: yes
  agents: [None]
  skip: false
- <<: *base
  id: 7
  in_thread_of: a
  agents: Jira
  ends: [Approval, error]
  reply_contains: 007
  reply_excludes: [x]
  tools: ["a*"]
  forbid_tools: b
  timeout: 1.5
  tags: [c]
  note:
  cleanup: d
  skip: true
---
`
	want := []Scenario{
		{ID: "A", Title: "1.10", Message: "<@U1> hi", Expect: "yes", NoAgents: true, Line: 1},
		{
			ID: "7", Title: "1.10", Message: "<@U1> hi", Expect: "yes", InThreadOf: "A", Agents: []string{"jira"},
			Ends: []Ending{EndApproval, EndError}, ReplyContains: []string{"007"}, ReplyExcludes: []string{"x"},
			Tools: []ToolCheck{{Name: "a*"}}, ForbidTools: []string{"b"}, Timeout: 1500 * time.Millisecond, Tags: []string{"c"},
			Cleanup: "d", Skip: "no reason given", Line: 8,
		},
	}
	for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")} {
		file := load(t, saved, "\ufeff"+starterSchema(t))
		if diff := cmp.Diff(want, file.Scenarios); diff != "" || len(file.Warnings) > 0 {
			t.Error(diff, file.Warnings)
		}
	}
}

func TestLoadRefuses(t *testing.T) {
	bomb := "- &a0 [x, x]\n"
	for i := range 40 {
		bomb += fmt.Sprintf("- &a%d [*a%d, *a%d]\n", i+1, i, i)
	}
	other := strings.Replace(sound, "A", "B", 1)
	for name, c := range map[string]struct{ text, want string }{
		"empty file":      {"# nothing\n", ":1: the file holds no scenarios"},
		"not a list":      {"scenarios: []", "bare list"},
		"not a mapping":   {"- hello", "not a scenario"},
		"missing key":     {head, ":1: this scenario has no message"},
		"misspelt key":    {head + "  mesage: m", `:4: unknown key "mesage" (did you mean message?)`},
		"repeated key":    {sound + "  title: u", `:5: key "title" repeats line 2`},
		"repeated id":     {sound + strings.Replace(sound, "A", "a", 1), `:5: id "a" repeats line 1`},
		"bad id":          {strings.Replace(sound, "A", "A 1", 1), "is not an id"},
		"forward parent":  {sound + "  in_thread_of: B\n" + other, "comes later"},
		"own parent":      {sound + "  in_thread_of: A", "itself"},
		"unknown parent":  {other + sound + "  in_thread_of: BB", "did you mean B?"},
		"null agents":     {sound + "  agents:", "agents is empty"},
		"no agents":       {sound + "  agents: []", "agents is empty"},
		"none and names":  {sound + "  agents: [none, jira]", "none beside"},
		"unknown agent":   {sound + "  agents: [jria]", `"jria" (did you mean jira?)`},
		"unknown ending":  {sound + "  ends: canceled", "did you mean cancelled?"},
		"empty check":     {sound + "  tools: []", "checks nothing"},
		"null check":      {sound + "  forbid_tools:", "empty value"},
		"blank entry":     {sound + "  reply_contains: [a, ' ']", "empty value"},
		"split number":    {sound + "  reply_contains: [1,000]", "splits a number"},
		"bare commas":     {sound + "  reply_excludes: a, b", "holds a comma"},
		"open glob":       {sound + "  forbid_tools: ['a*[b']", "malformed glob"},
		"shell glob":      {sound + "  forbid_tools: ['{a,b}*']", "malformed glob"},
		"zero timeout":    {sound + "  timeout: 0", "must be a duration"},
		"brace message":   {head + "  message: {today}", "quote it"},
		"brace and text":  {head + "  message: {today} is it?", "quote text"},
		"tag message":     {head + "  message: !deploy now", "reads as a tag"},
		"comment message": {head + "  message: #12 is it?", "starts with #"},
		"long message":    {head + "  message: a" + strings.Repeat("&", 800), "too long"},
		"second document": {sound + "---\n" + other, ":5: a second YAML document"},
		"Latin-1":         {head + "  message: caf\xe9 noir", "UTF-8"},
		"fenced":          {"```yaml\n" + sound + "```", "remove the ``` lines"},
		"no-break space":  {head + "  message:\u00a0m\n  note: n", ":4: invalid YAML"},
		"alias bomb":      {bomb, "over 20 MB"},
		"alias cycle":     {"- &a [*a]", "its own anchor"},
		"deep":            {strings.Repeat("[", 40) + strings.Repeat("]", 40), "32 levels"},
		"large":           {strings.Repeat("#", 5<<20+1), "5 MB"},
		"many":            {strings.Repeat("- a\n", maxScenarios+1), "10,000 scenarios"},
	} {
		t.Run(name, func(t *testing.T) { wantOneProblem(t, c.text, starterSchema(t), c.want) })
	}
}

func TestLoadWarnsOfLostText(t *testing.T) {
	for text, want := range map[string]string{
		head + "  message: See PR #12\n":             `:4: message stops at " #"`,
		head + "  message: See PR # 12\r\n":          `:4: message stops at " #"`,
		head + "  message: See\n    PR #12\n":        `:4: message stops at " #"`,
		head + "  message:\n    See PR #12\n":        `:4: message stops at " #"`,
		sound + "  cleanup: Close PR #12":            `:5: cleanup stops at " #"`,
		sound + "  reply_contains:\n    - PR #12\n":  `:6: reply_contains stops at " #"`,
		sound + "  reply_contains: [PR #12\n    ]\n": `:5: reply_contains stops at " #"`,
		head + "  message: &more text":               "starts with &",
	} {
		if got := load(t, text, starterSchema(t)).Warnings; len(got) != 1 || !strings.Contains(got[0].String(), want) {
			t.Errorf("%q: got %v, want %q", text, got, want)
		}
	}
}

func TestUsersSchema(t *testing.T) {
	const older = `{"$schema": "http://json-schema.org/draft-07/schema#", "items": {"$ref": "#/definitions/s"}, "definitions": {
		"a": {"anyOf": [{"enum": ["wiki"]}, {"const": "mail"}]},
		"s": {"additionalProperties": false, "properties": {"id": {"pattern": "^[A-Z]"}, "title": {}, "message": {}, "expect": {},
			"agents": {"oneOf": [{"type": "array", "items": {"$ref": "#/definitions/a"}}, {"const": "none"}]}}}}}`
	load(t, sound+"  agents: [wiki, mail]", older)
	load(t, sound+"  tags: [x]", older)
	load(t, sound, `{"items": {"required": ["note"]}}`)
	for name, c := range map[string]struct{ text, schema, want string }{
		"its agents":  {sound + "  agents: [mial]", older, "did you mean mail?"},
		"its pattern": {strings.Replace(sound, "A", "a", 1), older, schemaName + " refuses id"},
		"its length":  {sound, `{"minItems": 2}`, "refuses the list"},
		"broken JSON": {sound, "{\n,}", schemaName + ":2: the schema is unusable"},
		"remote ref":  {sound, `{"$ref": "http://127.0.0.1:1/s.json"}`, "never fetched"},
		"file ref":    {sound, `{"$ref": "file://` + write(t, "{}", "") + `"}`, "never fetched"},
	} {
		t.Run(name, func(t *testing.T) { wantOneProblem(t, c.text, c.schema, c.want) })
	}
}

func TestEveryProblemIsKeptAndFiftyArePrinted(t *testing.T) {
	_, err := Load(write(t, many(300, ", in_thread_of: X-1"), ""))
	if problems, _ := errors.AsType[Problems](err); len(problems) != 300 || !strings.HasSuffix(err.Error(), "\nand 250 more") {
		t.Errorf("got %d problems: %v", len(problems), err)
	}
}

func TestUnreadableIsNotInvalid(t *testing.T) {
	_, err := Load(t.TempDir())
	if _, invalid := errors.AsType[Problems](err); err == nil || invalid {
		t.Errorf("got %#v", err)
	}
}

func BenchmarkLoad(b *testing.B) {
	for _, c := range []struct {
		n     int
		extra string
	}{{20, ""}, {1000, ""}, {10_000, ""}, {10_000, ", in_thread_of: X-1234"}} {
		b.Run(fmt.Sprintf("n=%d/valid=%t", c.n, c.extra == ""), func(b *testing.B) {
			path := write(b, many(c.n, c.extra), starterSchema(b))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := Load(path); (err == nil) != (c.extra == "") {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestAReleasedSchemaRefusesNothingNew(t *testing.T) {
	released, err := os.ReadFile("../trial/e2e/testdata/v1/scenarios.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	load(t, "- {id: A, title: t, message: m, tools: none, writes: none, reply_contains_any: [a], allow: [cut_off], via: dm}\n"+
		"- {id: B, title: t, message: m, tools: [{name: a, times: 2}], writes: [b], may_write: [c]}", string(released))
}
