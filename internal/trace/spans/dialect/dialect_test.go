package dialect

import (
	"fmt"
	"strings"
	"testing"

	"go.opentelemetry.io/collector/pdata/ptrace"
)

func spanWith(t *testing.T, label string, attributes object) ptrace.Span {
	raw := ptrace.NewSpan()
	raw.SetName(label)
	if err := raw.Attributes().FromRaw(attributes); err != nil {
		t.Fatal(err)
	}
	return raw
}

func TestTheRequestIsTheLastUserMessage(t *testing.T) {
	for _, text := range []string{
		`b`,
		`"b"`,
		`{"system":"s","messages":[{"role":"user","content":"a"},{"role":"user","content":[{"type":"image"},{"type":"text","text":"b"}]}]}`,
		`[{"type":"message","role":"user","content":[{"type":"input_text","text":"b"}]},{"type":"function_call","input":"c"}]`,
		`[{"role":"user","content":"b"},{"role":"user","content":[{"type":"tool_result","content":"c"}]}]`,
		`{"messages":[{"type":"human","data":{"content":"b"}},{"type":"ai","data":{"content":"c"}}]}`,
		`{"messages":[[{"lc":1,"type":"constructor","id":["langchain","HumanMessage"],"kwargs":{"content":"b"}}]]}`,
		`{"messages":[["user","b"]]}`,
		`{"input":"b"}`,
	} {
		if got := parseInput(text).Request; got != "b" {
			t.Errorf("the request of %s is %q", text, got)
		}
	}
}

// The recordings have the forms of OpenAI's Responses API and of Gemini. These are the others.
func TestCallsInAModelsOutput(t *testing.T) {
	const arguments = `{"n":7}`
	for name, c := range map[string]struct{ output, want string }{
		"Chat Completions": {`{"choices":[{"message":{"role":"assistant","tool_calls":[
			{"id":"1","type":"function","function":{"name":"a","arguments":"{\"n\":7}"}}]}}]}`, "own"},
		"Anthropic": {`{"role":"assistant","content":[{"type":"tool_use","id":"1","name":"a","input":{"n":7}}]}`, "own"},
		"Anthropic's MCP": {`{"role":"assistant","content":[{"type":"mcp_tool_use","id":"1","name":"a","input":{"n":7}},
			{"type":"mcp_tool_result","tool_use_id":"1","is_error":true,"content":[{"type":"text","text":"no"}]}]}`, "hosted failed no"},
		"the conventions' server tool": {`[{"role":"assistant","parts":[{"type":"server_tool_call","id":"1","name":"a","server_tool_call":{"n":7}},
			{"type":"server_tool_call_response","id":"1","server_tool_call_response":"done"}]}]`, "hosted done"},
		"an MCP call that failed":    {`{"output":[{"type":"mcp_call","name":"a","arguments":"{\"n\":7}","error":"no"}]}`, "hosted failed no"},
		"an MCP call to be approved": {`{"output":[{"type":"mcp_approval_request","name":"a","arguments":"{\"n\":7}"}]}`, "own"},
		"the AI SDK":                 {`[{"toolCallId":"1","toolName":"a","input":"{\"n\":7}"}]`, "own"},
	} {
		calls := parseOutput(c.output).Calls
		if len(calls) != 1 || calls[0].Name != "a" || calls[0].Arguments != arguments {
			t.Errorf("%s: calls = %+v", name, calls)
			continue
		}
		got := map[bool]string{false: "own", true: "hosted"}[calls[0].Hosted] + map[bool]string{true: " failed"}[calls[0].Failed]
		if got = strings.TrimSpace(got + " " + calls[0].Result); got != c.want {
			t.Errorf("%s: the call is %q, want %q", name, got, c.want)
		}
	}
}

func TestWhatAToolReturnsIsNoMessage(t *testing.T) {
	m := parseInput(`[{"role":"user","content":"b"},{"type":"function_call","call_id":"1","name":"a"},
		{"type":"function_call_output","call_id":"1","output":[{"role":"user","content":"c"},{"type":"tool_call","name":"d"}]}]`)
	if m.Request != "b" || len(m.Calls) != 1 || !m.Calls[0].Answered {
		t.Errorf("messages = %+v", m)
	}
}

func TestMessagesThatAreSpreadOverAttributes(t *testing.T) {
	attributes := object{"llm.request.type": "chat", "gen_ai.completion.0.role": "assistant", "gen_ai.completion.0.tool_calls.0.name": "a"}
	for n := range 12 {
		attributes[fmt.Sprintf("gen_ai.prompt.%d.role", n)], attributes[fmt.Sprintf("gen_ai.prompt.%d.content", n)] = "user", fmt.Sprint(n)
	}
	if s := Read(spanWith(t, "openai.chat", attributes), ""); s.Role != Model || s.Input.Request != "11" || len(s.Output.Calls) != 1 {
		t.Errorf("span = %+v", s)
	}
}

// A check finds no argument in a bare value, so that "never with this argument" would pass.
func TestArgumentsThatHaveLostTheirNamesAreUnknown(t *testing.T) {
	for text, want := range map[string]string{
		`1042`: "", `"PROD"`: "", `["PROD"]`: "", `null`: "", `{"args":["PROD"],"kwargs":{}}`: "", `{"project":"PR`: "",
		`{"args":[],"kwargs":{"id":12345678901234567890}}`: `{"id":12345678901234567890}`,
		`"{\"a\":1}"`: `{"a":1}`, `{'a': 1}`: `{'a': 1}`,
	} {
		var c Call
		if c.setArguments(text); c.Arguments != want {
			t.Errorf("the arguments %s are read as %q", text, c.Arguments)
		}
	}
}

func TestAnExceptionWithNoErrorStatus(t *testing.T) {
	for name, c := range map[string]struct {
		result         string
		escaped, fails bool
	}{"handled": {"ok", false, false}, "no result": {"", false, true}, "escaped": {"ok", true, true}} {
		raw := spanWith(t, "", object{"gen_ai.tool.name": "a", "gen_ai.tool.call.result": c.result})
		event := raw.Events().AppendEmpty().Attributes()
		event.PutStr("exception.message", "403")
		event.PutBool("exception.escaped", c.escaped)
		if got := Read(raw, "").Failure; (got == "403") != c.fails {
			t.Errorf("%s: failure = %q", name, got)
		}
	}
}

func TestLangSmithsBytesAndTemplates(t *testing.T) {
	attributes := object{"gen_ai.operation.name": "chat", "langsmith.span.kind": "llm", "gen_ai.prompt": []byte(`{"input":"b"}`)}
	if s := Read(spanWith(t, "", attributes), ""); s.Role != Model || s.Input.Request != "b" {
		t.Errorf("a model call is %+v", s)
	}
	attributes["langsmith.span.kind"] = "prompt"
	if role := Read(spanWith(t, "", attributes), "").Role; role != Step {
		t.Errorf("a template has the role %d", role)
	}
}
