package spans

import (
	"testing"

	"go.opentelemetry.io/collector/pdata/ptrace"
)

func mcpSpan(id, parent uint64, tool string) fake {
	return fake{id: id, parent: parent, name: "tools/call " + tool, kind: ptrace.SpanKindClient, attrs: attrs{"mcp.method.name": "tools/call"}}
}

func TestEachCallCountsOnce(t *testing.T) {
	asking := func(id uint64, ids ...string) fake {
		var parts []any
		for _, id := range ids {
			parts = append(parts, attrs{"type": "tool_call", "id": id, "name": "a", "arguments": attrs{"n": 7}})
		}
		return modelSpan(id, 1, ourText).with("gen_ai.output.messages", []any{attrs{"role": "assistant", "parts": parts}}).at(int(id), int(id))
	}
	ran := func(id uint64) fake {
		return toolSpan(id, 1, "a").with("gen_ai.tool.call.id", "0").at(int(id), int(id))
	}
	other := fake{id: 4, parent: 1, from: 3, to: 3, attrs: openInference("TOOL", attrs{"tool.name": "a", "output.value": "ok"})}
	for name, c := range map[string]struct {
		spans []fake
		want  string
	}{
		"under a framework's prefix": {[]fake{toolSpan(3, 1, "shop_a"), mcpSpan(4, 3, "a").failing("no")}, "desk/0[shop_a{n:7} failed]"},
		"a tool that calls another":  {[]fake{toolSpan(3, 1, "get"), mcpSpan(4, 3, "delete")}, "desk/0[get{n:7}, delete]"},
		"sent to the server twice":   {[]fake{toolSpan(3, 1, "a"), mcpSpan(4, 3, "a"), mcpSpan(5, 3, "a")}, "desk/0[a{n:7}, a]"},
		"with other arguments within": {
			[]fake{toolSpan(3, 1, "a"), toolSpan(4, 3, "a").with("gen_ai.tool.call.arguments", `{"n":8}`)}, "desk/0[a{n:7}, a{n:8}]",
		},
		"two libraries":            {[]fake{ran(3), other}, "desk/0[a{n:7}]"},
		"two libraries, two calls": {[]fake{ran(5), other}, "desk/0[a, a{n:7}]"},
		"twice with one id":        {[]fake{asking(2, "0"), ran(3), asking(4, "0"), ran(5)}, "desk/2[a{n:7}, a{n:7}]"},
		"twice at once":            {[]fake{asking(2, "0", "0"), ran(3), ran(4).at(3, 3)}, "desk/1[a{n:7}, a{n:7}]"},
		"run, and then asked anew": {[]fake{ran(2), asking(3, "0")}, "desk/1[a{n:7}, a{n:7} held]"},
		"marked as read-only":      {[]fake{ran(2).with("mcp.tool.annotations.readOnlyHint", true)}, "desk/0[a{n:7} read-only]"},
	} {
		if got := sketch(treeOf(t, append(c.spans, agentSpan(1, 0, "desk", ourText).at(0, 9))...), nil); got != c.want {
			t.Errorf("%s: %s", name, got)
		}
	}
}

// A tool that runs an agent may also act itself, and a hand-over is not judged.
func TestWhichCallIsAHandover(t *testing.T) {
	for _, c := range []struct {
		tool, specialist string
		want             bool
	}{
		{"researcher", "researcher", true},
		{"research", "researcher", true},
		{"askHandbook", "", true},
		{"ask_sql_agent", "sql", true},
		{"refund_agent", "Refund agent", true},
		{"delete_customer", "", false},
		{"delete_customer", "delete_customer", false},
		{"run_sql", "sql", false},
		{"assign_agent", "assignment picker", false},
		{"ask_and_delete", "writer", false},
		{"offboard", "writer", false},
	} {
		tree := treeOf(t, append(answering(ourText), toolSpan(3, 1, c.tool), agentSpan(4, 3, c.specialist), modelSpan(5, 4))...)
		if got := tree.Calls()[0].Handover; got != c.want {
			t.Errorf("%s, which runs %q: Handover = %t", c.tool, c.specialist, got)
		}
	}
}

func TestACallWithNoResultBesideAHeldOne(t *testing.T) {
	waiting := func(id uint64, name string) fake {
		return fake{id: id, parent: 1, attrs: openInference("TOOL", attrs{"tool.name": name, "tool.parameters": "{}", "input.value": "{}"})}
	}
	if got := sketch(treeOf(t, append(answering(ourText), waiting(3, "a"), waiting(4, "a"))...), nil); got != "desk/1[a{} held, a{} held]" {
		t.Errorf("one tool twice: %s", got)
	}
	if got := treeOf(t, append(answering(ourText), waiting(3, "a"), waiting(4, "b"))...).Root().Unreadable; !holds(got, "which is held") {
		t.Errorf("two tools: Unreadable = %q", got)
	}
	if got := sketch(treeOf(t, append(answering(ourText), waiting(3, "a"), modelSpan(4, 1, ourText).at(5, 6))...), nil); got != "desk/2[a{}]" {
		t.Errorf("when the model goes on: %s", got)
	}
}

func TestAnInnerStepThatFailedIsListedOnce(t *testing.T) {
	fetch := fake{id: 4, parent: 3, name: "GET", failure: "503"}
	root := treeOf(t, append(answering(ourText), fake{id: 3, parent: 1, name: "load memory", failure: "no memory"}, fetch,
		toolSpan(5, 1, "a").failing("403"), fake{id: 6, parent: 5, name: "POST", failure: "403"})...).Root()
	if len(root.FailedSteps) != 1 || root.FailedSteps[0] != "GET: 503" || root.Status != "ok" {
		t.Errorf("root = %+v", root)
	}
}
