package dialect

import (
	"slices"
	"strings"
)

// This file has the forms in which the models' APIs and the frameworks put a call or its result into a message.

// isOwnCall reports whether an item of this type asks the agent to run a tool.
func isOwnCall(kind string) bool {
	return slices.Contains([]string{
		"tool_call", "tool-call", "tool_use", "function_call", "custom_tool_call", "mcp_approval_request",
		"computer_call", "shell_call", "local_shell_call", "apply_patch_call",
	}, kind)
}

// itemOf reads a call or a result. It returns false if the item is neither.
func itemOf(item object) (call Call, isResult, ok bool) {
	kind := word(item, "type")
	endsIn := func(ends ...string) bool {
		return slices.ContainsFunc(ends, func(end string) bool { return strings.HasSuffix(kind, end) })
	}
	// Gemini and Bedrock say what a part is by the name of its field.
	if inner := field(item, "function_call", "functionCall", "toolUse"); inner != nil && kind == "" {
		return callOf(inner), false, true
	}
	if inner := field(item, "function_response", "functionResponse", "toolResult"); inner != nil && kind == "" {
		return resultOf(inner, word(inner, "id", "toolUseId"), field(inner, "response", "content")), true, true
	}
	switch {
	case endsIn("tool_call_response", "tool_result", "tool-result", "_call_output", "_call_result"):
		id := word(item, "call_id", "callId", "tool_call_id", "tool_use_id", "toolCallId", "id")
		return resultOf(item, id, field(item, "response", "result", "output", "content", "server_tool_call_response")), true, true
	case isOwnCall(kind), kind == "" && item["toolCallId"] != nil:
		call = callOf(item)
		if call.Hosted = field(item, "builtin", "providerExecuted") == true; call.Hosted {
			unwrapPydanticMCP(&call)
		}
		return call, false, true
	case endsIn("_call", "_tool_use"): // as mcp_call, web_search_call and server_tool_use
		call = callOf(item)
		call.Hosted, call.Failed = true, saysFailed(item)
		if result := field(item, "error", "output", "results", "outputs"); result != nil {
			call.setResult(encode(result))
		}
		return call, false, true
	}
	return Call{}, false, false
}

func callOf(item any) Call {
	if inner := field(item, "tool_call"); inner != nil {
		item = inner
	}
	call := Call{ID: word(item, "call_id", "callId", "toolCallId", "toolUseId", "id")}
	if inner := field(item, "function"); inner != nil {
		item = inner
	}
	if call.Name = word(item, "name", "toolName"); call.Name == "" {
		call.Name = strings.TrimSuffix(word(item, "type"), "_call")
	}
	call.setArguments(encode(field(item, "arguments", "args", "input", "action", "operation", "code", "server_tool_call")))
	return call
}

func resultOf(item any, id string, value any) Call {
	call := Call{ID: id, Name: word(item, "name", "toolName"), Failed: saysFailed(item)}
	switch kind := word(value, "type"); {
	case field(item, "builtin") == true: // Pydantic AI wraps what the provider says.
		call.Failed = saysFailed(value)
	case strings.HasSuffix(kind, "_tool_result_error"), kind == "error-text", kind == "error-json": // Anthropic, and the AI SDK
		call.Failed = true
	}
	call.setResult(encode(value))
	return call
}
