package dialect

import "strings"

// Pydantic AI writes no span for a call that it does not run, and gives the model a result that begins with one of these.
const (
	pydanticDenial      = "The tool call was denied."
	pydanticUnknownTool = "Unknown tool name: "
)

// pydanticAI follows the GenAI conventions, and adds to them.
var pydanticAI = dialect{
	arguments: []string{"tool_arguments"},
	result:    []string{"tool_response"},
	output:    []string{"pydantic_ai.all_messages"},
	content:   []string{"pydantic_ai.", "logfire.", "tool_arguments", "tool_response", "final_result", "model_request_parameters"},
	amend:     amendPydanticAI,
}

func amendPydanticAI(r *reading) {
	deferral := r.text("pydantic_ai.tool.deferral.name")
	r.Held, r.Deferred = r.Held || deferral == "ApprovalRequired", deferral == "CallDeferred"
	parameters := r.text("model_request_parameters")
	if parameters == "" {
		return
	}
	offered := decode(parameters)
	r.OffersTools = len(listOf(field(offered, "function_tools")))+len(listOf(field(offered, "native_tools", "builtin_tools"))) > 0
	r.ReadOnly = append(r.ReadOnly, readOnlyTools(parameters)...)
	for _, tool := range listOf(field(offered, "output_tools")) {
		r.AnswerTools = append(r.AnswerTools, word(tool, "name"))
	}
}

// unwrapPydanticMCP finds the tool in a call that the provider made to an MCP server, which is recorded under the server's name.
func unwrapPydanticMCP(call *Call) {
	if !strings.HasPrefix(call.Name, "mcp_server:") {
		return
	}
	wrapper := decode(call.Arguments)
	if name := word(wrapper, "tool_name", "action"); name != "" {
		call.Name = name
		call.setArguments(encode(field(wrapper, "tool_args")))
	}
}
