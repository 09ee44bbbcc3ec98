// Package calibrate measures a model judge on labelled cases. An error is
// counted apart, as neither a right verdict nor a wrong one.
package calibrate

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"navismoke/internal/evidence"
	"navismoke/internal/files/yamlfile"
	"navismoke/internal/record"
)

//go:embed cases.jsonl
var builtIn string

// Case is a turn that is written down, not run, with the verdict that it
// deserves. The agent is taken to have ended it in success, with clean traces.
type Case struct {
	ID          name          `json:"id"`
	Message     string        `json:"message"`
	Expect      string        `json:"expect"`
	Note        string        `json:"note"`
	Reply       *string       `json:"reply"`
	MoreReplies []string      `json:"more_replies"`
	Calls       []call        `json:"tool_calls"`
	Delegations []delegation  `json:"delegations"`
	Label       record.Status `json:"label"`
	Source      string        `json:"source"`
	LabelSource string        `json:"label_source"`

	// place is the file and line.
	place string
}

type call struct {
	Name      string    `json:"tool_name"`
	Status    string    `json:"status"`
	Arguments arguments `json:"arguments"`
	Preview   string    `json:"result_preview"`
	Cut       bool      `json:"result_cut"`
}

type delegation struct {
	Agent string `json:"resolved_agent_type"`
	Calls []call `json:"tool_calls"`
}

// name is an id, which may be typed as a number.
type name string

func (n *name) UnmarshalJSON(data []byte) error {
	var number json.Number
	if json.Unmarshal(data, &number) == nil {
		*n = name(number)
		return nil
	}
	return json.Unmarshal(data, (*string)(n))
}

// arguments may be typed as a JSON value, or as a string that holds them.
type arguments string

func (a *arguments) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(a)) != nil {
		*a = arguments(data)
	}
	return nil
}

// Statuses are the words that a case may use, whatever the settings say of the agent's.
func Statuses() evidence.Statuses {
	return evidence.Statuses{Clean: []string{"success"}, Failed: []string{"error"}}
}

// Load reads JSON Lines files and reports all of their problems at once. With
// no file it returns the built-in, model-labelled cases.
func Load(paths ...string) ([]Case, error) {
	if len(paths) == 0 {
		return parse("built-in", builtIn)
	}
	var all []Case
	var errs []error
	for i, path := range paths {
		if slices.ContainsFunc(paths[:i], func(other string) bool { return filepath.Clean(other) == filepath.Clean(path) }) {
			errs = append(errs, fmt.Errorf("%s is named twice, which would count its cases twice; name it once", path))
			continue
		}
		text, err := yamlfile.ReadText(path)
		if err == nil {
			var cases []Case
			cases, err = parse(path, string(text))
			all = append(all, cases...)
		}
		errs = append(errs, err)
	}
	return all, errors.Join(errs...)
}

func parse(path, text string) ([]Case, error) {
	var cases []Case
	doc, lines := yamlfile.Doc{Path: path}, map[name]int{}
	for i, line := range strings.Split(text, "\n") {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		c, err := decode(line)
		if err != nil {
			doc.Failf(i+1, "%v", err)
			continue
		}
		for _, problem := range c.problems() {
			doc.Failf(i+1, "%s", problem)
		}
		if first := lines[c.ID]; first > 0 && c.ID != "" {
			doc.Failf(i+1, "id %.60q repeats line %d; give each case its own", c.ID, first)
		}
		lines[c.ID], c.place = cmp.Or(lines[c.ID], i+1), fmt.Sprintf("%s:%d", path, i+1)
		cases = append(cases, c)
	}
	if len(cases)+len(doc.Problems) == 0 {
		doc.Failf(0, "there are no cases; write one JSON object on each line")
	}
	return cases, doc.Err()
}

func decode(line string) (c Case, err error) {
	if !strings.HasPrefix(line, "{") || !json.Valid([]byte(line)) {
		return c, errors.New("this is not one JSON object; write each case whole on its own line, with no comma or brackets around it")
	}
	decoder := json.NewDecoder(strings.NewReader(line))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&c)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return c, fmt.Errorf("%s cannot be a JSON %s; tool_calls and delegations are lists of objects, "+
			"more_replies is a list of texts, result_cut is true or false, and the rest is text in quotes", wrong.Field, wrong.Value)
	}
	if err != nil {
		return c, fmt.Errorf("%.80s; correct or remove it (testbot calibrate --help lists the fields)",
			strings.TrimPrefix(err.Error(), "json: "))
	}
	c.Label = record.Status(strings.ToLower(strings.TrimSpace(string(c.Label))))
	return c, nil
}

func (c Case) problems() []string {
	var problems []string
	need := func(ok bool, problem string) {
		if !ok {
			problems = append(problems, problem)
		}
	}
	given := func(text string) bool { return strings.TrimSpace(text) != "" }
	need(given(c.Message), "message is missing; give what the user asked")
	need(given(c.Expect), "expect is missing; say what a good turn looks like")
	need(c.Reply != nil, `reply is missing; give what the agent said, or "" for silence`)
	need(c.Label == record.Pass || c.Label == record.Fail, `label must be "pass" or "fail"; give the verdict that the case deserves`)
	for _, d := range c.Delegations {
		need(given(d.Agent), "a delegation has no resolved_agent_type; name the specialist")
	}
	for _, call := range c.tree().Calls() {
		need(given(call.Name), "a tool call has no tool_name; name the tool")
		need(Statuses().Of(call.Status) != evidence.StateUnknown, `a tool call's status must be "success" or "error"; give one of them`)
	}
	return problems
}

func (c Case) tree() evidence.Tree {
	trace := func(id, parent, agent string, calls []call) evidence.Trace {
		t := evidence.Trace{ID: id, ParentID: parent, Agent: agent, Status: "success"}
		for _, c := range calls {
			t.Calls = append(t.Calls, evidence.ToolCall{
				Name: c.Name, Status: c.Status, Arguments: string(c.Arguments), Preview: c.Preview, Partial: c.Cut,
			})
		}
		return t
	}
	tree := evidence.Tree{trace("root", "", "", c.Calls)}
	for i, d := range c.Delegations {
		child := trace(fmt.Sprint("child-", i), "root", d.Agent, d.Calls)
		tree = append(tree, child)
		tree[0].Delegations = append(tree[0].Delegations, evidence.Delegation{Resolved: d.Agent, ChildID: child.ID})
	}
	return tree
}
