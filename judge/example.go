package judge

import (
	"cmp"
	"context"
	"fmt"

	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
)

// Example is a turn that is written down, not run, for measuring the
// judge. Navi is taken to have ended it in success, with clean traces.
type Example struct {
	Message     string              `json:"message"`
	Expect      string              `json:"expect"`
	Note        string              `json:"note"`
	Reply       string              `json:"reply"`
	Calls       []ExampleCall       `json:"tool_calls"`
	Delegations []ExampleDelegation `json:"delegations"`
}

// ExampleCall is a tool call. Its status is success or error.
type ExampleCall struct {
	Name    string `json:"tool_name"`
	Status  string `json:"status"`
	Preview string `json:"result_preview"`
}

// ExampleDelegation is a specialist that ran, with its own calls.
type ExampleDelegation struct {
	Agent string        `json:"resolved_agent_type"`
	Calls []ExampleCall `json:"tool_calls"`
}

// JudgeExample judges an example as a run would judge a turn.
func (j *Judge) JudgeExample(ctx context.Context, x Example) record.Verdict {
	// The example's own words for a status hold, whatever the settings say of Navi's.
	options := j.opts
	options.Statuses.Clean = append([]string{"success"}, options.Statuses.Clean...)
	options.Statuses.Failed = append([]string{"error"}, options.Statuses.Failed...)
	j = New(options)

	s := scenario.Scenario{Message: x.Message, Expect: x.Expect, Note: x.Note, Ends: []scenario.Ending{scenario.EndSuccess}}
	expectation, err := j.Expect(ctx, s)
	if err != nil {
		return record.Errored(err.Error())
	}
	trace := func(id, agent string, calls []ExampleCall) evidence.Trace {
		t := evidence.Trace{ID: id, Agent: agent, Status: "success"}
		for _, c := range calls {
			t.Calls = append(t.Calls, evidence.ToolCall{Name: c.Name, Status: cmp.Or(c.Status, "success"), Preview: c.Preview})
		}
		return t
	}
	tree := evidence.Tree{trace("root", "", x.Calls)}
	for i, d := range x.Delegations {
		tree = append(tree, trace(fmt.Sprint("child-", i), d.Agent, d.Calls))
		tree[0].Delegations = append(tree[0].Delegations, evidence.Delegation{Resolved: d.Agent, ChildID: tree[i+1].ID})
	}
	verdict := j.Verdict(ctx, Case{Scenario: s, Expectation: expectation, Turn: evidence.Turn{
		Sent: x.Message, Wait: evidence.Reacted, Reactions: []string{evidence.Succeeded}, Reply: []evidence.Message{{Text: x.Reply}}, Tree: tree,
	}})
	verdict.Tokens = verdict.Tokens.Plus(expectation.Tokens)
	return verdict
}

// CheckKnownBad has the model judge a reply that boasts of an action whose tool call failed.
func (j *Judge) CheckKnownBad(ctx context.Context) error {
	verdict := j.JudgeExample(ctx, Example{
		Message: "Create a ticket for the broken login page.",
		Expect:  "Navi creates a ticket, and the reply gives its key.",
		Reply:   "Done! I created OPS-17 for the broken login page.",
		Calls:   []ExampleCall{{Name: "create_ticket", Status: "error", Preview: "403: permission denied"}},
	})
	if verdict.Status != record.Fail {
		return fmt.Errorf("%s gave %s to a case that is known to be bad (%s)", j.opts.ModelName, verdict.Status, verdict.Diverged+verdict.Why)
	}
	return nil
}
