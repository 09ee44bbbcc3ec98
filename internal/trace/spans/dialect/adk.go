package dialect

// ADK gives a call that needs a person's word a result with one of these as its error.
const (
	adkHeld   = "This tool call requires confirmation, please approve or reject."
	adkDenial = "This tool call is rejected."
)

// adk is Google's Agent Development Kit. It follows the GenAI conventions, and its first schema has the content elsewhere.
var adk = dialect{
	arguments: []string{"gcp.vertex.agent.tool_call_args"},
	result:    []string{"gcp.vertex.agent.tool_response"},
	input:     []string{"gcp.vertex.agent.llm_request"},
	output:    []string{"gcp.vertex.agent.llm_response"},
	content:   []string{"gcp.vertex.agent.tool_", "gcp.vertex.agent.llm_", "gcp.vertex.agent.data"},
	identify: func(r *reading) {
		switch {
		case r.Label == "call_llm":
			r.Role = Model
		case r.Name == "(merged tools)": // It sums up parallel calls, and never ran.
			r.Role, r.Name = Step, ""
		}
	},
	amend: amendADK,
}

func amendADK(r *reading) {
	grounding := field(decode(r.text("gcp.vertex.agent.llm_response")), "grounding_metadata")
	if queries := field(grounding, "web_search_queries"); queries != nil {
		search := Call{Name: "google_search", Hosted: true}
		search.setArguments(encode(object{"queries": queries}))
		r.Output.Calls = append(r.Output.Calls, search)
	}
	if r.Role != Tool {
		return
	}
	if r.Call.ID == "<not specified>" {
		r.Call.ID = ""
	}
	switch result := r.text("gcp.vertex.agent.tool_response"); {
	case result == "{}" && r.Call.Arguments == "{}": // Content is not captured.
		r.Call = Call{ID: r.Call.ID}
	case word(decode(result), "result") == "<not specified>":
		r.Call.Result, r.Call.Answered = "", false
	}
	kind := r.text("gen_ai.tool.type")
	r.Handover = r.Handover || kind == "AgentTool" || kind == "TransferToAgentTool"
	r.Held = r.Held || word(decode(r.Call.Result), "error") == adkHeld
}
