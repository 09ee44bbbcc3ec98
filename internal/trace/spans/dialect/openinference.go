package dialect

import "strings"

// openAIDenial is the result that OpenAI's Agents SDK gives a call that a person turned down.
const openAIDenial = "Tool execution was not approved."

// openInference is what Arize's instrumentors write, for OpenAI's Agents SDK, LangChain and others.
var openInference = dialect{
	kind:         "openinference.span.kind",
	roles:        map[string]Role{"agent": Workflow, "chain": Chain, "guardrail": Guardrail, "llm": Model, "tool": Tool},
	agentName:    []string{"graph.node.id", "agent.name"},
	toolName:     []string{"tool.name"},
	callID:       []string{"tool.id"},
	arguments:    []string{"input.value"},
	result:       []string{"output.value"},
	input:        []string{"input.value"},
	output:       []string{"output.value"},
	flatInput:    []string{"llm.input_messages."},
	flatOutput:   []string{"llm.output_messages."},
	finishReason: []string{"llm.finish_reason"},
	inputTokens:  []string{"llm.token_count.prompt"},
	outputTokens: []string{"llm.token_count.completion"},
	tools:        []string{"llm.tools.0.tool.json_schema"},
	content:      []string{"input.", "output.", "llm.", "tool.", "retrieval.", "embedding.", "reranker."},
	amend:        amendOpenAIAgents,
}

func amendOpenAIAgents(r *reading) {
	r.HandedOverBy = r.text("graph.node.parent_id")
	if r.Role != Tool || !r.has("openinference.span.kind") {
		return
	}
	if r.Handover = strings.HasPrefix(r.Label, "handoff to "); r.Handover {
		r.Call, r.InLabel = Call{}, "" // Its input and output are the names of the two agents.
	}
	// The span of a held call has its arguments and the tool's parameters, and lacks only a result.
	fromOpenAI := r.Call.Arguments != "" && (r.has("tool.parameters") || strings.Contains(r.scope, "openai"))
	// So does LangGraph's once it has been through Langfuse, which drops the event that tells of the wait.
	throughLangfuse := r.has("langfuse.observation.input")
	noResult := r.Failure == "" && !r.Call.Answered && !r.has("output.value")
	r.MayBeHeld = !r.Handover && noResult && (fromOpenAI || throughLangfuse)
}
