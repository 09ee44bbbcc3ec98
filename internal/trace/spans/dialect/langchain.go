package dialect

import (
	"cmp"
	"strings"
)

// langChain is what LangChain and LangGraph put into a span, whichever library exports it.
var langChain = dialect{identify: identifyLangChain, amend: amendLangChain}

// metadata returns an entry of the metadata that LangChain copies to every span below the one that set it.
func (r *reading) metadata(key string) string {
	text := r.text("langsmith.metadata."+key, "langfuse.observation.metadata."+key, "traceloop.association.properties."+key)
	if text == "" && strings.Contains(r.text("metadata"), key) {
		text = word(decode(r.text("metadata")), key)
	}
	return strings.Trim(text, `"`)
}

func identifyLangChain(r *reading) {
	if r.Role != Chain && r.Role != Workflow {
		return
	}
	name := r.metadata("lc_agent_name")
	isLangChain := cmp.Or(name, r.metadata("ls_integration"), r.metadata("langgraph_node")) != "" ||
		r.has("langsmith.span.kind") || strings.Contains(strings.ToLower(r.scope), "langchain")
	switch {
	case isLangChain:
		r.Role, r.Name = Chain, name
	case r.Role == Chain:
		r.Role = Step
	}
}

func amendLangChain(r *reading) {
	if r.Role == Tool {
		r.Call.ID = cmp.Or(r.Call.ID, r.metadata("lc_tool_call_id"))
	}
	// LangGraph raises an exception to wait for a person, and another to go on in the graph above.
	raised := func(name string) bool {
		return strings.HasSuffix(r.inEvents("", "exception.type"), name) || r.text("error.type") == name ||
			strings.HasPrefix(r.exception(), name+"(")
	}
	switch {
	case raised("GraphInterrupt"), strings.HasPrefix(r.text("langfuse.observation.status_message"), "(Interrupt("):
		r.Held, r.Failure = true, ""
	case raised("ParentCommand"):
		r.Failure, r.Call.Answered = "", true
	}
}

// toolMessage returns the fields of LangChain's ToolMessage, in any of the ways in which it is written, or nil.
func toolMessage(value any) object {
	if inner := field(value, "output"); inner != nil {
		value = inner
	}
	fields, _ := value.(object)
	if speaker, message := speakerOf(fields); speaker == "tool" && message["tool_call_id"] != nil {
		return message
	}
	return nil
}
