package dialect

import (
	"cmp"
	"strconv"
)

// langfuse is what the Langfuse SDK writes, and what its server makes of any other library's spans.
var langfuse = dialect{
	kind:      "langfuse.observation.type",
	roles:     map[string]Role{"agent": Workflow, "chain": Chain, "guardrail": Guardrail, "generation": Model, "tool": Tool},
	arguments: []string{"langfuse.observation.input"},
	result:    []string{"langfuse.observation.output"},
	input:     []string{"langfuse.observation.input"},
	output:    []string{"langfuse.observation.output"},
	content: []string{
		"langfuse.observation.input", "langfuse.observation.output", "langfuse.observation.status_message",
		"langfuse.trace.input", "langfuse.trace.output",
	},
	identify: identifyLangfuse,
	amend:    amendLangfuse,
}

// isPlainObservation reports whether the span is that of a plain @observe, which may be on any function.
func (r *reading) isPlainObservation() bool { return r.text("langfuse.observation.type") == "span" }

func identifyLangfuse(r *reading) {
	r.Outermost = r.text("langfuse.internal.is_app_root") == "true"
	switch {
	case r.Role == Workflow && r.text("langfuse.observation.type") == "agent":
		r.Name = cmp.Or(r.Name, r.InLabel)
	case r.Role == Step && r.isPlainObservation() && (r.Outermost || r.raw.ParentSpanID().IsEmpty()):
		r.Role = Workflow
	}
}

func amendLangfuse(r *reading) {
	if r.Failure == "" && r.text("langfuse.observation.level") == "ERROR" {
		r.Failure = cmp.Or(r.text("langfuse.observation.status_message"), "the observation has the level ERROR")
	}
	if r.Role == Step && r.isPlainObservation() { // It is a tool if a model asked for it by name.
		r.Call.setArguments(r.text("langfuse.observation.input"))
		r.Call.setResult(r.text("langfuse.observation.output"))
		r.Call.Answered, r.Output = r.Call.Result != "", Messages{}
	}
	usage := decode(r.text("langfuse.observation.usage_details"))
	count := func(keys ...string) int {
		n, _ := strconv.ParseUint(encode(field(usage, keys...)), 10, 31) // What is no count reads as zero.
		return int(n)
	}
	parts := count("input", "input_tokens", "prompt_tokens") + count("output", "output_tokens", "completion_tokens")
	r.Tokens = cmp.Or(r.Tokens, count("total", "total_tokens"), parts)
}
