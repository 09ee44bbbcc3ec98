package dialect

// langSmith is what LangSmith's OpenTelemetry exporter writes, beside some of the GenAI conventions.
var langSmith = dialect{
	kind:      "langsmith.span.kind",
	roles:     map[string]Role{"chain": Chain, "llm": Model, "tool": Tool},
	arguments: []string{"gen_ai.prompt"},
	result:    []string{"gen_ai.completion"},
	input:     []string{"gen_ai.prompt"},
	output:    []string{"gen_ai.completion"},
	identify:  identifyLangSmith,
}

func identifyLangSmith(r *reading) {
	kind := r.text("langsmith.span.kind")
	if kind == "prompt" { // A template has the operation of a model call.
		r.Role = Step
	}
	// A run that is exported before it ends gets the status OK, which nothing can change.
	if kind != "" && r.Failure == "" {
		r.Failure = r.exception()
	}
}
