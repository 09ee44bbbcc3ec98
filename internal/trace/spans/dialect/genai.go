package dialect

// detailsEvent may hold a span's messages in place of its attributes.
const detailsEvent = "gen_ai.client.inference.operation.details"

// genAI is OpenTelemetry's GenAI conventions, with the names that they had before.
var genAI = dialect{
	kind: "gen_ai.operation.name",
	roles: map[string]Role{
		"invoke_agent": Agent, "execute_tool": Tool,
		"chat": Model, "text_completion": Model, "generate_content": Model,
	},
	agentName:    []string{"gen_ai.agent.name"},
	toolName:     []string{"gen_ai.tool.name"},
	callID:       []string{"gen_ai.tool.call.id"},
	arguments:    []string{"gen_ai.tool.call.arguments"},
	result:       []string{"gen_ai.tool.call.result"},
	input:        []string{"gen_ai.input.messages"},
	output:       []string{"gen_ai.output.messages"},
	flatInput:    []string{"gen_ai.prompt."},
	flatOutput:   []string{"gen_ai.completion."},
	finishReason: []string{"gen_ai.response.finish_reasons"},
	inputTokens:  []string{"gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens"},
	outputTokens: []string{"gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens"},
	tools:        []string{"gen_ai.tool.definitions"},
	content: []string{
		"gen_ai.input.", "gen_ai.output.", "gen_ai.system_instructions", "gen_ai.tool.",
		"gen_ai.prompt", "gen_ai.completion", "gen_ai.retrieval.", "db.", "exception.",
	},
}
