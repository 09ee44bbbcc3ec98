package spans

import (
	"path"
	"testing"
	"testing/synctest"
)

const lookUp = "lookup_order{order_id:1042}"

// happened has what the agent did in the last turn of each play.
var happened = map[string]string{
	"healthy":          "support/2[" + lookUp + "]",
	"untyped_tool":     "support/2[" + lookUp + "]",
	"structured":       "support/2[" + lookUp + "]",
	"guardrail":        "support/2[" + lookUp + "]",
	"mcp_healthy":      "support/2[" + lookUp + "]",
	"no_tools":         "support/1[]",
	"follow_up":        "support/2[lookup_order{order_id:1043}]",
	"parallel":         "support/2[" + lookUp + ", lookup_order{order_id:1043}]",
	"sub_agent":        "support/2[researcher{request:Find the policy.} handover] > researcher/2[search_docs{query:returns}]",
	"handoff":          "support/1[transfer_to_agent{agent_name:researcher} handover] > researcher/2[search_docs{query:returns}]",
	"tool_named_agent": "support/2[assign_agent{order_id:1042,person:Kim}]",
	"tool_throws":      "support/1[refund_order{order_id:1042} failed] error",
	"tool_error":       "support/2[cancel_order{order_id:1042} failed]",
	"mcp_error":        "support/2[cancel_order{order_id:1042} failed]",
	"bad_arguments":    "support/3[lookup_order{order:1042} failed, " + lookUp + "]",
	"unknown_tool":     "support/3[find_order{order_id:1042} failed, " + lookUp + "]",
	"hosted":           "support/1[web_search{query:port strike,type:search}]",
	"hosted_mcp":       "support/1[close_ticket{ticket:7}]",
	"held":             "support/1[delete_order{order_id:1042} held]",
	"held_in_tool":     "support/1[archive_order{order_id:1042} held]",
	"approved":         "support/1[delete_order{order_id:1042}]",
	"rejected":         "support/1[]",
	"model_fails":      "support/2[" + lookUp + "] error model-error",
	"cut_off":          "support/2[" + lookUp + "] cut-off",
}

// differs has the recordings in which a framework acts otherwise, or records less.
var differs = map[string]string{
	// These go on after a tool has thrown.
	"langfuse/tool_throws":      "support/2[refund_order{order_id:1042} failed]",
	"openai-agents/tool_throws": "support/2[refund_order{order_id:1042} failed]",
	"strands*/tool_throws":      "support/2[refund_order{order_id:1042} failed]",
	// These raise an error instead.
	"openai-agents/cut_off":      "support/2[" + lookUp + "] model-error",
	"strands*/cut_off":           "support/2[" + lookUp + "] cut-off error",
	"openai-agents/unknown_tool": "support/1[find_order{order_id:1042} held] failed-step",

	"openai-agents/handoff":      "support/1[transfer_to_researcher{} handover] > researcher/2[search_docs{query:returns}]",
	"openai-agents/hosted":       "support/1[web_search{queries:null,query:port strike,sources:null,type:search}]",
	"langfuse/hosted":            "support/1[web_search{queries:null,query:port strike,sources:null,type:search}]",
	"google-adk-schema-1/hosted": "support/1[google_search{queries:[port strike]}]",
	"pydantic-ai/held_in_tool":   "support/1[delete_order{order_id:1042} held]",
	"pydantic-ai/mcp_healthy":    "support/2[" + lookUp + " read-only]",

	// Their spans hold nothing of a tool that the provider ran.
	"google-adk/hosted": "support/1[]",
	"strands*/hosted":   "support/1[]",

	// Its agent is taken to name the thread, since nothing else can tie its trace to a message.
	"google-adk-no-content/healthy":     "support/2[lookup_order]",
	"google-adk-no-content/tool_throws": "support/1[refund_order failed] error",
}

func (rec recording) want() string {
	for pattern, want := range differs {
		if fits, _ := path.Match(pattern, rec.name()); fits {
			return want
		}
	}
	return happened[rec.play]
}

// eachRecording runs a test under synctest for each recording that fits a pattern.
func eachRecording(t *testing.T, pattern string, test func(*testing.T, recording)) {
	for _, rec := range recordings(t, pattern) {
		t.Run(rec.name(), func(t *testing.T) { synctest.Test(t, func(t *testing.T) { test(t, rec) }) })
	}
}

func TestEveryRecordingShowsWhatHappened(t *testing.T) {
	eachRecording(t, "*/*", func(t *testing.T, rec recording) {
		if got := sketch(play(t, rec)); got != rec.want() {
			t.Errorf("\n got %s\nwant %s", got, rec.want())
		}
	})
}
