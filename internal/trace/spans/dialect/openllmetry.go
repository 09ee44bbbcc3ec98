package dialect

import (
	"cmp"
	"strings"
)

// openLLMetry is what Traceloop's instrumentors and decorators write, often beside the GenAI conventions.
var openLLMetry = dialect{
	kind:      "traceloop.span.kind",
	roles:     map[string]Role{"agent": Agent, "workflow": Chain, "task": Chain, "tool": Tool},
	arguments: []string{"traceloop.entity.input"},
	result:    []string{"traceloop.entity.output"},
	input:     []string{"traceloop.entity.input"},
	output:    []string{"traceloop.entity.output"},
	tools:     []string{"llm.request.functions.0.name"},
	content:   []string{"traceloop.entity.", "gen_ai.task."},
	identify:  identifyOpenLLMetry,
	amend:     unwrapOpenLLMetryCall,
}

func identifyOpenLLMetry(r *reading) {
	r.OpenLLMetry = r.text("traceloop.span.kind", "traceloop.workflow.name", "traceloop.entity.path") != ""
	switch request := r.text("llm.request.type"); {
	case r.Role == Tool || r.Role == Agent:
		r.Name = cmp.Or(r.Name, r.text("traceloop.entity.name"))
	case request == "chat" || request == "completion":
		r.Role = Model
	}
}

// unwrapOpenLLMetryCall takes a LangChain tool's arguments and result out of those of the callback.
func unwrapOpenLLMetryCall(r *reading) {
	if r.Role != Tool || !r.OpenLLMetry || !strings.Contains(r.Call.Arguments, `"input_str"`) {
		return
	}
	callback := decode(r.Call.Arguments)
	r.Call.setArguments(encode(field(callback, "inputs", "input_str")))
	if result := decodeObject(r.Call.Result); result["kwargs"] != nil {
		r.Call.setResult(encode(result["output"]))
	}
}
