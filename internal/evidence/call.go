package evidence

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"navismoke/internal/agent"
)

// ToolCall is one call of a tool.
type ToolCall struct {
	Round  int    `json:"round,omitempty"`
	Name   string `json:"name"`
	Status string `json:"status,omitempty"`
	Error  string `json:"error,omitempty"`
	// Arguments are as the source has them, usually JSON. They are empty if it has none.
	Arguments string `json:"arguments,omitempty"`
	// Preview is the result, or its start if Partial is set. What a partial result lacks proves nothing.
	Preview string `json:"preview,omitempty"`
	Partial bool   `json:"partial,omitempty"`
	// Offset is how long after the start of the root trace the call began.
	Offset time.Duration `json:"offset,omitempty"`

	// ReadOnly is set if the trace marks the tool as one that cannot change anything.
	ReadOnly bool `json:"read_only,omitempty"`
	// Handover is set if the trace shows that the call only gave the work to a specialist.
	Handover bool `json:"handover,omitempty"`
	// Held is set if the call waits for approval, and so has not run.
	Held bool `json:"held,omitempty"`
	// Effect is worked out by [Tree.WithEffects], not by the source.
	Effect agent.Effect `json:"effect,omitempty"`
}

// WithEffects returns a copy of the tree in which each call has its Effect.
func (t Tree) WithEffects(p agent.Profile) Tree {
	t = slices.Clone(t)
	for i, trace := range t {
		t[i].Calls = slices.Clone(trace.Calls)
		for j, call := range trace.Calls {
			var marked agent.Effect
			switch {
			case call.Handover || trace.delegatesBy(call.Name):
				marked = agent.Handover
			case call.ReadOnly:
				marked = agent.Read
			}
			t[i].Calls[j].Effect = p.EffectOf(call.Name, marked)
		}
	}
	return t
}

// delegatesBy reports whether a tool is the one by which this trace delegated. The name alone
// is not enough, since transfer_to_savings moves money: the trace must hold the delegation.
func (t Trace) delegatesBy(tool string) bool {
	words := slices.DeleteFunc(agent.Words(tool), func(word string) bool {
		return slices.Contains([]string{"to", "agent", "subagent", "sub", "specialist", "task"}, word)
	})
	if len(words) == 0 || !slices.Contains([]string{"delegate", "dispatch", "handoff", "handover", "transfer"}, words[0]) {
		return false
	}
	return slices.ContainsFunc(t.Delegations, func(d Delegation) bool {
		if len(words) == 1 {
			return words[0] != "transfer" || slices.Contains(agent.Words(tool), "agent")
		}
		specialist := slices.DeleteFunc(agent.Words(d.Resolved), func(word string) bool { return word == "agent" })
		return slices.Equal(words[1:], specialist)
	})
}

// OfCall says how a call went. An error message, or a result that says that it failed, outweighs its status.
func (s Statuses) OfCall(call ToolCall) State {
	switch {
	case call.Held:
		return StateHeld
	case strings.TrimSpace(call.Error) != "" || call.resultSaysFailed():
		return StateFailed
	}
	return s.Of(call.Status)
}

// resultSaysFailed reports whether the call's result, or the text that MCP wraps in it, says so.
func (c ToolCall) resultSaysFailed() bool {
	fields := topFields(c.Preview)
	var content []struct{ Text string }
	wrapsOneText := json.Unmarshal([]byte(fields["content"]), &content) == nil && len(content) == 1
	return c.saysFailed(c.Preview, fields) || wrapsOneText && c.saysFailed(content[0].Text, topFields(content[0].Text))
}

var httpError = regexp.MustCompile(`^"?[45]\d\d"?$`)

func (c ToolCall) saysFailed(result string, fields map[string]string) bool {
	switch {
	case fields["isError"] == "true", fields["is_error"] == "true":
		return true
	case !c.Effect.MayWrite():
		return false // A look-up may well find that something is not ok.
	case fields["ok"] == "false", fields["success"] == "false":
		return true
	case fields["ok"] == "true", fields["success"] == "true":
		return false
	case fields["status"] == `"error"`, httpError.MatchString(cmp.Or(fields["status_code"], fields["statusCode"], fields["status"])):
		return true
	default:
		isSet := func(key string) bool {
			return !slices.Contains([]string{"", `""`, "null", "false", "0", "{}", "[]"}, fields[key])
		}
		return isSet("error") || isSet("errors") || strings.HasPrefix(strings.TrimPrefix(result, `"`), "Error:")
	}
}

// topFields returns the JSON of each field at the top of an object, as far as the text goes if it is cut short.
func topFields(text string) map[string]string {
	fields, object := map[string]string{}, json.NewDecoder(strings.NewReader(text))
	if open, _ := object.Token(); open != json.Delim('{') {
		return nil
	}
	for object.More() {
		key, _ := object.Token()
		var value json.RawMessage
		if object.Decode(&value) != nil {
			break
		}
		fields[fmt.Sprint(key)] = string(value)
	}
	return fields
}

// Succeeded returns the names of the calls that succeeded and have one of the effects, once for each call.
func (s Statuses) Succeeded(calls []ToolCall, effects ...agent.Effect) (names []string) {
	for _, call := range calls {
		if s.OfCall(call) == StateClean && slices.Contains(effects, call.Effect) {
			names = append(names, call.Name)
		}
	}
	return names
}
