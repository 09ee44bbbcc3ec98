package dialect

// aiSDKDenial is the type of the result of a call that a person turned down.
const aiSDKDenial = "execution-denied"

// aiSDK is Vercel's AI SDK up to version 6. Later ones follow the GenAI conventions.
var aiSDK = dialect{
	kind: "ai.operationId",
	roles: map[string]Role{
		"ai.generatetext": Agent, "ai.generatetext.dogenerate": Model,
		"ai.streamtext": Agent, "ai.streamtext.dostream": Model,
		"ai.generateobject.dogenerate": Model, "ai.streamobject.dostream": Model,
		"ai.toolcall": Tool,
	},
	agentName:    []string{"ai.telemetry.functionId"},
	toolName:     []string{"ai.toolCall.name"},
	callID:       []string{"ai.toolCall.id"},
	arguments:    []string{"ai.toolCall.args", "ai.toolCall.input"},
	result:       []string{"ai.toolCall.result", "ai.toolCall.output"},
	input:        []string{"ai.prompt", "ai.prompt.messages"},
	output:       []string{"ai.response.toolCalls"},
	finishReason: []string{"ai.response.finishReason"},
	inputTokens:  []string{"ai.usage.inputTokens", "ai.usage.promptTokens"},
	outputTokens: []string{"ai.usage.outputTokens", "ai.usage.completionTokens"},
	tools:        []string{"ai.prompt.tools"},
	content:      []string{"ai.prompt", "ai.response.", "ai.toolCall.", "ai.value"},
	amend:        amendAISDK,
}

func amendAISDK(r *reading) {
	if r.Role == Tool && r.Label == r.text("ai.operationId") {
		r.InLabel = ""
	}
	r.Output.Recorded = r.Output.Recorded || r.has("ai.response.text")
	// A model that waited for none of its calls had its provider run them.
	if r.text("ai.response.finishReason") == "stop" {
		for i := range r.Output.Calls {
			r.Output.Calls[i].Hosted = true
		}
	}
}
