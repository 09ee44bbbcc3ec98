package spans

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"navismoke/internal/evidence"
)

// treeOf returns what spans become once they have held still.
func treeOf(t *testing.T, spans ...fake) (tree evidence.Tree) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, Options{})
		ref := r.send(ourText, "", ourTS)
		r.export(1, spans...)
		r.export(1, spans...)            // A retry.
		_, _ = r.Roots(t.Context(), ref) // The turn is over.
		time.Sleep(DefaultDelay)
		r.wantRoots(ref, 1)
		tree = r.tree(1)
	})
	return tree
}

// writer writes spans in one convention.
type writer struct {
	agent func(name, request string) attrs
	model func(request string) attrs
	tool  func(name string) attrs
	step  func(agent string) attrs
	scope string
}

func openInference(kind string, more attrs) attrs {
	more["openinference.span.kind"] = kind
	return more
}

func writers() map[string]writer {
	model := func(request string) attrs {
		return openInference("LLM", attrs{"llm.token_count.prompt": 10, "llm.token_count.completion": 1,
			"llm.input_messages.0.message.role": "user", "llm.input_messages.0.message.content": request})
	}
	tool := func(name string) attrs {
		return openInference("TOOL", attrs{"tool.name": name, "input.value": `{"n":7}`, "output.value": "ok"})
	}
	metadata := func(name string) string { return `{"lc_agent_name":"` + name + `"}` }
	return map[string]writer{
		"GenAI": {
			agent: func(name, request string) attrs {
				return agentSpan(0, 0, name, request).with("gen_ai.usage.input_tokens", 500).attrs
			},
			model: func(request string) attrs { return modelSpan(0, 0, request).attrs },
			tool:  func(name string) attrs { return toolSpan(0, 0, name).attrs },
			step:  func(string) attrs { return attrs{"gen_ai.operation.name": "agent_step"} },
		},
		"AI SDK": {
			agent: func(name, request string) attrs {
				return attrs{"ai.operationId": "ai.streamText", "ai.telemetry.functionId": name, "ai.usage.inputTokens": 500, "ai.prompt": `{"prompt":"` + request + `"}`}
			},
			model: func(string) attrs {
				return attrs{"ai.operationId": "ai.streamText.doStream", "ai.usage.inputTokens": 10, "ai.usage.outputTokens": 1, "gen_ai.usage.input_tokens": 10}
			},
			tool: func(name string) attrs {
				return attrs{"ai.operationId": "ai.toolCall", "ai.toolCall.name": name, "ai.toolCall.args": `{"n":7}`, "ai.toolCall.result": "ok"}
			},
			step: func(string) attrs { return nil },
		},
		"OpenAI Agents": {
			agent: func(name, _ string) attrs { return openInference("AGENT", attrs{"graph.node.id": name}) },
			model: model, tool: tool,
			step: func(string) attrs { return openInference("CHAIN", attrs{}) },
		},
		"LangChain": {
			agent: func(name, request string) attrs {
				return openInference("CHAIN", attrs{"metadata": metadata(name), "input.value": `{"messages":[["user","` + request + `"]]}`})
			},
			model: model, tool: tool,
			step:  func(name string) attrs { return openInference("AGENT", attrs{"metadata": metadata(name)}) },
			scope: "openinference.instrumentation.langchain",
		},
	}
}

func TestEveryConventionGivesTheSameTree(t *testing.T) {
	root, child := traceID(1).String(), spanID(8).String()
	want := evidence.Tree{
		{
			ID: root, Agent: "desk", Status: "ok", Rounds: 2, Tokens: 22, Duration: ms(900),
			Calls: []evidence.ToolCall{
				{Round: 1, Name: "reroute", Status: "bad", Error: "403", Arguments: `{"n":7}`, Preview: "ok", Offset: ms(100)},
				{Round: 2, Name: "ask_depot", Status: "ok", Arguments: `{"n":7}`, Preview: "ok", Offset: ms(300), Handover: true},
			},
			Delegations: []evidence.Delegation{{Requested: "depot", Resolved: "depot", ChildID: child, Task: `{"n":7}`}},
		},
		{
			ID: child, ParentID: root, Agent: "depot", Status: "ok", Rounds: 1, Tokens: 11, Duration: ms(300),
			Calls: []evidence.ToolCall{{Round: 1, Name: "scan", Status: "ok", Arguments: `{"n":7}`, Preview: "ok", Offset: ms(500)}},
		},
	}
	for name, d := range writers() {
		t.Run(name, func(t *testing.T) {
			spans := []fake{
				{id: 10, parent: 8, from: 550, to: 600, attrs: d.tool("scan")},
				{id: 9, parent: 8, from: 400, to: 500, attrs: d.model("find it")},
				{id: 8, parent: 7, from: 400, to: 700, attrs: d.agent("depot", "find it")},
				{id: 7, parent: 2, from: 350, to: 800, attrs: d.tool("ask_depot")},
				{id: 6, parent: 2, from: 250, to: 300, attrs: d.model(ourText)},
				{id: 5, parent: 3, from: 150, to: 200, attrs: d.tool("reroute"), failure: "403"},
				{id: 4, parent: 3, from: 50, to: 100, attrs: d.model(ourText)},
				{id: 3, parent: 2, from: 50, to: 200, attrs: d.step("desk")},
				{id: 2, parent: 1, from: 50, to: 950, attrs: d.agent("desk", ourText)},
				wrapper(1, 0).at(0, 5),
			}
			for i := range spans {
				spans[i].scope = d.scope
			}
			if diff := cmp.Diff(want, treeOf(t, spans...)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestAHandoffIsADelegation(t *testing.T) {
	agent := func(id uint64, name, from string) fake {
		return fake{id: id, parent: 1, from: int(id), to: int(id), attrs: openInference("AGENT", attrs{"graph.node.id": name, "graph.node.parent_id": from})}
	}
	tree := treeOf(t, agent(4, "legal", "billing"), agent(3, "billing", "desk"), agent(2, "desk", ""),
		fake{id: 1, to: 9, name: "workflow", attrs: openInference("AGENT", attrs{"input.value": ourText})})
	if len(tree) != 3 || tree[0].Agent != "desk" || strings.Join(tree.Agents(), " ") != "billing legal" || tree[2].ParentID != tree[1].ID {
		t.Errorf("tree = %+v", tree)
	}
}

func TestEveryToolCallShowsWhateverItHangsUnder(t *testing.T) {
	bare := fake{id: 7, parent: 1, from: 7, attrs: attrs{"gen_ai.tool.name": "e"}}
	tree := treeOf(t, wrapper(1, 0), agentSpan(2, 1, "desk", ourText), modelSpan(3, 2),
		toolSpan(4, 1, "a").at(1, 1), toolSpan(5, 3, "b").at(2, 2), toolSpan(6, 5, "c").at(3, 3), toolSpan(9, 99, "d").at(4, 4), bare,
		toolSpan(20, 21, "f").at(8, 8), toolSpan(21, 20, "g").at(9, 9))
	names := ""
	for _, call := range tree.Calls() {
		names += call.Name
	}
	if names != "abcdefg" || tree.Root().Gap == "" {
		t.Errorf("calls = %q, gap = %q", names, tree.Root().Gap)
	}
}

func TestAnUnnamedSubAgentTakesItsToolsName(t *testing.T) {
	tree := treeOf(t, append(answering(ourText), toolSpan(3, 1, "ask"), agentSpan(4, 3, ""))...)
	if got := strings.Join(tree.Agents(), " "); got != "ask" {
		t.Errorf("agents = %q", got)
	}
}

func TestANameIsTakenFromTheLabelIfNoAttributeHasIt(t *testing.T) {
	labelled := func(id uint64, operation, label string) fake {
		return fake{id: id, parent: 1, name: label, attrs: attrs{"gen_ai.operation.name": operation, "gen_ai.request.model": "gpt"}}
	}
	tree := treeOf(t, append(answering(ourText), labelled(3, "invoke_agent", "invoke_agent jira"), labelled(4, "invoke_agent", "invoke_agent gpt"),
		labelled(5, "execute_tool", "execute_tool delete_issue"),
		fake{id: 6, parent: 1, from: 6, attrs: attrs{"traceloop.span.kind": "tool", "traceloop.entity.name": "purge"}})...)
	if got := []string{tree[1].Agent, tree[2].Agent, tree.Calls()[0].Name, tree.Calls()[1].Name}; !slices.Equal(got, []string{"jira", "", "delete_issue", "purge"}) {
		t.Errorf("names = %q", got)
	}
}

func TestAToolsResultMaySayThatItFailed(t *testing.T) {
	for result, want := range map[string]string{`{"isError":true,"content":[]}`: "bad", `{"isError":false}`: "ok", `["isError"]`: "ok"} {
		if call := treeOf(t, append(answering(ourText), toolSpan(3, 1, "a").with("gen_ai.tool.call.result", result))...).Calls()[0]; call.Status != want {
			t.Errorf("%s: status = %q", result, call.Status)
		}
	}
}

func TestTokensThatAreOnlyPartlyCountedAreNoTotal(t *testing.T) {
	uncounted := fake{id: 3, parent: 1, from: 3, attrs: attrs{"gen_ai.operation.name": "chat"}}
	if got := treeOf(t, append(answering(ourText), uncounted)...).Root().Tokens; got != 0 {
		t.Errorf("tokens = %d", got)
	}
	spans := []fake{agentSpan(1, 0, "desk", ourText).with("gen_ai.usage.input_tokens", 900), modelSpan(2, 1), uncounted}
	if got := treeOf(t, spans...).Root().Tokens; got != 900 {
		t.Errorf("with the agent's own sum, tokens = %d", got)
	}
}

func TestOneModelCallRecordedTwiceCountsOnce(t *testing.T) {
	if root := treeOf(t, append(answering(ourText), modelSpan(3, 2))...).Root(); root.Rounds != 1 || root.Tokens != 11 {
		t.Errorf("root = %+v", root)
	}
}

func TestWhatFailsTheRoot(t *testing.T) {
	desk := agentSpan(2, 1, "desk", ourText)
	unknownCall := func(id int) fake { return fake{id: uint64(id), parent: 2, from: id, to: id, name: "ask LLM"} }
	for name, c := range map[string]struct {
		spans []fake
		want  string
	}{
		"the agent":                  {[]fake{wrapper(1, 0), desk.failing("boom")}, "boom"},
		"an error type":              {[]fake{wrapper(1, 0), desk.with("error.type", "Timeout")}, "Timeout"},
		"its wrapper":                {[]fake{wrapper(1, 0).failing("500"), desk}, "500"},
		"with no agent":              {[]fake{wrapper(1, 0).failing("500"), modelSpan(3, 1, ourText)}, "500"},
		"its last model call":        {[]fake{wrapper(1, 0), desk, modelSpan(3, 2).failing("429")}, "429"},
		"a retried call":             {[]fake{wrapper(1, 0), desk, modelSpan(3, 2).failing("429"), modelSpan(4, 2).at(1, 2)}, ""},
		"a call of no known kind":    {[]fake{wrapper(1, 0), desk, modelSpan(3, 2), unknownCall(4).failing("500")}, "500"},
		"that call tried again":      {[]fake{wrapper(1, 0), desk, modelSpan(3, 2), unknownCall(4).failing("500"), unknownCall(5)}, ""},
		"a call before a look-alike": {[]fake{wrapper(1, 0), desk, modelSpan(3, 2).failing("429"), unknownCall(4)}, "429"},
		"a call before a title":      {[]fake{wrapper(1, 0), desk, modelSpan(3, 2).failing("429"), modelSpan(4, 1).at(5, 6)}, "429"},
		"a call within a clean one":  {[]fake{wrapper(1, 0), desk, {id: 3, parent: 2, name: "call_llm"}, modelSpan(4, 3).failing("500")}, "500"},
		"a tool":                     {[]fake{wrapper(1, 0), desk, toolSpan(3, 2, "a").failing("403")}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			if root := treeOf(t, c.spans...).Root(); root.Error+root.ModelError != c.want || (root.Status == "bad") != (root.Error != "") {
				t.Errorf("root = %+v", root)
			}
		})
	}
}

func TestWhatIsNotWholeIsNotPassedOffAsWhole(t *testing.T) {
	for name, c := range map[string]struct {
		value                   any
		hasArguments, isPartial bool
	}{
		"whole":          {`{"a":1}`, true, false},
		"structured":     {attrs{"a": 1}, true, false},
		"bracketed text": {"[note] fine", true, false},
		"not recorded":   {"", false, true},
		"hidden":         {"__REDACTED__", false, true},
		"cut by the SDK": {`{"a":"lo`, false, true},
		"too long":       {`{"a":"` + strings.Repeat("é", 256<<10) + `"}`, false, true},
	} {
		t.Run(name, func(t *testing.T) {
			span := toolSpan(3, 1, "a").with("gen_ai.tool.call.arguments", c.value).with("gen_ai.tool.call.result", c.value)
			call := treeOf(t, append(answering(ourText), span)...).Calls()[0]
			if (call.Arguments != "") != c.hasArguments || call.Partial != c.isPartial || len(call.Preview) > 32<<10 {
				t.Errorf("arguments = %.40q, partial = %t", call.Arguments, call.Partial)
			}
		})
	}
}

func TestToolsThatCannotBeSeenMakeATreeUnreadable(t *testing.T) {
	desk, afterTwo := agentSpan(1, 0, "desk", ourText), modelSpan(9, 1, ourText, "result", "result")
	for name, c := range map[string]struct {
		spans []fake
		want  string
	}{
		"only the model's client":  {[]fake{wrapper(1, 0), modelSpan(2, 1, ourText)}, "no span of an agent or a tool"},
		"a tool with no name":      {[]fake{desk, {id: 2, parent: 1, name: "ai.toolCall", attrs: attrs{"ai.operationId": "ai.toolCall"}}}, "does not name"},
		"one span":                 {[]fake{desk}, "only one span"},
		"a lost leaf":              {[]fake{desk, afterTwo, toolSpan(2, 1, "ask"), agentSpan(3, 2, "depot"), toolSpan(4, 3, "scan")}, "the result of a tool that has no span"},
		"an agent span alone":      {[]fake{wrapper(2, 0), agentSpan(1, 2, "desk", ourText)}, "no span of a model call or a tool"},
		"a specialist's work":      {append(answering(ourText), toolSpan(3, 1, "ask"), agentSpan(4, 3, "depot")), "no span of a model call or a tool"},
		"a wish for a tool":        {[]fake{desk, modelSpan(2, 1).with("gen_ai.response.finish_reasons", []any{"tool_calls"})}, "asked for a tool"},
		"two silent rounds":        {[]fake{desk, modelSpan(2, 1), modelSpan(3, 1).at(1, 2)}, "went on after a model call"},
		"a span like a tool's":     {append(answering(ourText), fake{id: 3, parent: 1, name: "claude_code.tool", attrs: attrs{"tool_name": "Bash"}}), "may be a tool call"},
		"a span round a tool's":    {append(answering(ourText), fake{id: 3, parent: 1, name: "running 1 tool"}, toolSpan(4, 3, "a")), ""},
		"a span that loads tools":  {append(answering(ourText), fake{id: 3, parent: 1, name: "load tools"}), ""},
		"no lost leaf":             {[]fake{desk, afterTwo, toolSpan(2, 1, "a"), toolSpan(3, 1, "b")}, ""},
		"an earlier turn's result": {answering("hello", "result", ourText), ""},
	} {
		t.Run(name, func(t *testing.T) {
			if got := treeOf(t, c.spans...).Root().Unreadable; !holds(got, c.want) {
				t.Errorf("Unreadable = %q, want %q", got, c.want)
			}
		})
	}
}

func TestOneLostToolSpanIsNotCoveredByAnother(t *testing.T) {
	given := func(id, parent uint64, results int) fake {
		return modelSpan(id, parent, append([]string{ourText}, slices.Repeat([]string{"result"}, results)...)...).at(10*int(id), 10*int(id)+1)
	}
	call := func(id, parent uint64) fake { return toolSpan(id, parent, "a").at(10*int(id), 200) }
	// The root calls one tool, and then a sub-agent through another.
	delegating := func(more ...fake) []fake {
		return append(more, agentSpan(1, 0, "desk", ourText), given(2, 1, 0), call(3, 1), call(4, 1), agentSpan(5, 4, "depot").at(50, 200))
	}
	for name, c := range map[string]struct {
		spans []fake
		lost  bool
	}{
		"none is lost":                     {delegating(given(6, 5, 0), call(7, 5), given(8, 5, 1)), false},
		"the caller passes its results on": {delegating(given(6, 5, 1), call(7, 5), given(8, 5, 2)), false},
		"by the caller's calls":            {delegating(given(6, 5, 0), given(8, 5, 1)), true},
		"by the call of the sub-agent":     {delegating(given(8, 5, 2)), true},
		"by a later call":                  {delegating(given(6, 5, 0), given(8, 5, 1), call(9, 5)), true},
	} {
		if unreadable := treeOf(t, c.spans...).Root().Unreadable; strings.Contains(unreadable, "its span was lost") != c.lost {
			t.Errorf("%s: unreadable = %q", name, unreadable)
		}
	}
}
