package evidence

import (
	"testing"

	"navismoke/internal/agent"
)

func TestAHandoverNeedsItsDelegation(t *testing.T) {
	billing := []Delegation{{Resolved: "Billing Agent"}}
	for _, c := range []struct {
		tool        string
		delegations []Delegation
		want        agent.Effect
	}{
		{"transfer_to_billing_agent", billing, agent.Handover},
		{"transfer_to_agent", billing, agent.Handover},
		{"delegate_task", billing, agent.Handover},
		{"delegate_task", nil, agent.Unknown},
		{"transfer_to_savings", billing, agent.Write},
		{"transfer", billing, agent.Write},
	} {
		tree := Tree{{Calls: []ToolCall{{Name: c.tool}}, Delegations: c.delegations}}
		if got := tree.WithEffects(agent.Profile{})[0].Calls[0].Effect; got != c.want || tree[0].Calls[0].Effect != "" {
			t.Errorf("%s is %s, want %s in a copy", c.tool, got, c.want)
		}
	}
}

func TestAResultCanSayThatItsCallFailed(t *testing.T) {
	statuses := Statuses{Clean: []string{"ok"}}
	for _, c := range []struct {
		effect agent.Effect
		result string
		want   State
	}{
		{agent.Read, `{"content": [], "isError": true}`, StateFailed},
		{agent.Read, `{"is_error": true, "content": "cut sho`, StateFailed},
		{agent.Read, `{"isError": false}`, StateClean},
		{agent.Read, `{"ok": false}`, StateClean},
		{agent.Write, `{"ok": false}`, StateFailed},
		{agent.Write, ` {"id": 1, "success" : false}`, StateFailed},
		{agent.Write, `{"ok": true, "last": {"ok": false, "isError": true}}`, StateClean},
		{agent.Write, `ok: false`, StateClean},
	} {
		if got := statuses.OfCall(ToolCall{Status: "ok", Effect: c.effect, Preview: c.result}); got != c.want {
			t.Errorf("%s with %s: state %d, want %d", c.effect, c.result, got, c.want)
		}
	}
}
