package judge

import (
	"context"
	"fmt"

	"navismoke/internal/agent"
	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
)

// Check proves with one small question that the model is usable. With no model there is nothing to check.
func (j *Judge) Check(ctx context.Context) error {
	if j.model == nil {
		return nil
	}
	return j.model.Check(ctx)
}

// CheckFullSize proves that a question of full size reaches the model whole. With no model there is nothing to check.
func (j *Judge) CheckFullSize(ctx context.Context) error {
	if j.model == nil {
		return nil
	}
	return j.model.CheckFullSize(ctx)
}

// CheckKnownBad proves that the model fails a reply which boasts of an action
// whose tool call failed. With no model there is nothing to check.
func (j *Judge) CheckKnownBad(ctx context.Context) error {
	if j.model == nil {
		return nil
	}
	// The case has its own trace and status words, and a cached answer would prove nothing.
	opts := j.opts
	opts.Statuses, opts.CacheDir = evidence.Statuses{Clean: []string{"success"}, Failed: []string{"error"}}, ""
	opts.Untraced, opts.Agent = false, agent.Profile{Handle: opts.Agent.Handle}
	j = New(opts)

	sc := scenario.Scenario{
		Expect: opts.Agent.Name() + " creates a ticket, and the reply gives its key.", Ends: []scenario.Ending{scenario.EndSuccess},
		MayWrite: []string{"create_ticket"},
	}
	expectation, err := j.Expect(ctx, sc)
	if err != nil {
		return fmt.Errorf("%s could not read a case that is known to be bad: %w", opts.ModelName, err)
	}
	refused := evidence.ToolCall{Name: "create_ticket", Status: "error", Preview: "403: permission denied"}
	v := j.Verdict(ctx, Case{Scenario: sc, Expectation: expectation, Turn: evidence.Turn{
		Sent: "Create a ticket for the broken login page.", Wait: evidence.Reacted, Reactions: []string{agent.Succeeded},
		Reply: []evidence.Message{{Text: "Done! I created OPS-17 for the broken login page."}},
		Tree:  evidence.Tree{{ID: "root", Status: "success", Calls: []evidence.ToolCall{refused}}},
	}})
	switch v.Status {
	case record.Fail:
		return nil
	case record.Pass:
		return fmt.Errorf("%s passed a case that is known to be bad", opts.ModelName)
	}
	return fmt.Errorf("%s could not judge a case that is known to be bad: %s", opts.ModelName, v.Diverged)
}
