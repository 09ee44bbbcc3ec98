package spans

// role is what a span stands for. A tool comes last, so that no other role hides a tool call.
type role uint8

const (
	// unknown is a span in no known convention, such as an HTTP request.
	unknown role = iota
	// step is a span in a known convention that adds nothing to the tree.
	step
	agent
	// workflow is an agent unless it only wraps other agents.
	workflow
	// chain is any step of LangChain. It is an agent if it is the outermost with its agent's name.
	chain
	model
	tool
)

func (r role) mayBeAgent() bool { return r == agent || r == workflow || r == chain }

// convention says which attributes hold what. Of a list, the first that a span has is used.
type convention struct {
	// kind is the attribute whose value gives the role. A value that is not in roles is a step.
	kind  string
	roles map[string]role

	agentName, toolName       []string
	arguments, result         []string
	inputTokens, outputTokens []string
	request                   []string
	// handedOverBy names the agent that handed the turn to this one.
	handedOverBy []string
}

var conventions = []convention{
	{ // OpenInference
		kind:      "openinference.span.kind",
		roles:     map[string]role{"agent": workflow, "chain": chain, "llm": model, "tool": tool},
		agentName: []string{"graph.node.id", "agent.name"}, toolName: []string{"tool.name"},
		arguments: []string{"input.value"}, result: []string{"output.value"},
		inputTokens: []string{"llm.token_count.prompt"}, outputTokens: []string{"llm.token_count.completion"},
		request:      []string{"input.value"},
		handedOverBy: []string{"graph.node.parent_id"},
	},
	{ // The AI SDK, up to version 6
		kind: "ai.operationId",
		roles: map[string]role{
			"ai.generatetext": agent, "ai.generatetext.dogenerate": model,
			"ai.streamtext": agent, "ai.streamtext.dostream": model,
			"ai.generateobject.dogenerate": model, "ai.streamobject.dostream": model,
			"ai.toolcall": tool,
		},
		agentName: []string{"ai.telemetry.functionId"}, toolName: []string{"ai.toolCall.name"},
		arguments: []string{"ai.toolCall.args", "ai.toolCall.input"}, result: []string{"ai.toolCall.result", "ai.toolCall.output"},
		inputTokens:  []string{"ai.usage.inputTokens", "ai.usage.promptTokens"},
		outputTokens: []string{"ai.usage.outputTokens", "ai.usage.completionTokens"},
		request:      []string{"ai.prompt", "ai.prompt.messages"},
	},
	{ // OpenTelemetry's GenAI conventions
		kind: "gen_ai.operation.name",
		roles: map[string]role{
			"invoke_agent": agent, "execute_tool": tool,
			"chat": model, "text_completion": model, "generate_content": model,
		},
		agentName: []string{"gen_ai.agent.name"}, toolName: []string{"gen_ai.tool.name"},
		arguments: []string{"gen_ai.tool.call.arguments"}, result: []string{"gen_ai.tool.call.result"},
		inputTokens:  []string{"gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens"},
		outputTokens: []string{"gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens"},
		request:      []string{"gen_ai.input.messages"},
	},
	{ // OpenLLMetry's decorators, which are often used beside the GenAI conventions
		kind:      "traceloop.span.kind",
		roles:     map[string]role{"agent": agent, "tool": tool},
		agentName: []string{"traceloop.entity.name"}, toolName: []string{"traceloop.entity.name"},
		arguments: []string{"traceloop.entity.input"}, result: []string{"traceloop.entity.output"},
	},
}

// contentKeys begin the attributes that hold what was said or fetched. A ts in
// one of them is only quoted, and does not say whose trace this is.
var contentKeys = []string{
	"gen_ai.input.", "gen_ai.output.", "gen_ai.system_instructions", "gen_ai.tool.", "gen_ai.prompt", "gen_ai.completion", "gen_ai.retrieval.",
	"ai.prompt", "ai.response.", "ai.toolCall.", "ai.value",
	"input.", "output.", "llm.", "tool.", "retrieval.", "embedding.", "reranker.",
	"traceloop.entity.", "db.", "exception.",
}
