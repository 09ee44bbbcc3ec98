package rig

import (
	"regexp"

	"navismoke/internal/sandbox/navi"
)

var traceChecks = regexp.MustCompile(`(?m)^  (agents|agents_any|forbid_agents|tools|tools_in_order|forbid_tools|writes|may_write|max_rounds|max_tokens):.*\n`)

// FinishByReply turns the stand-in into an agent with no reactions and no traces.
// The settings say so, the scenarios lose their checks on the trace, and the binary gets no database.
func (r *Rig) FinishByReply(kind navi.Kind) {
	r.TB.Helper()
	r.Navi.SetKind(kind)
	r.Edit("config.yaml", "trace:\n", "agent: {finishes: reply, quiet: 200ms}\ntrace:\n  source: none\n")
	r.Write("scenarios.yaml", traceChecks.ReplaceAllString(r.Read("scenarios.yaml"), ""))
	delete(r.Vars, "NAVI_DATABASE_URL")
}

// TraceBySpans has the stand-in export its traces to the binary, which gets no database.
func (r *Rig) TraceBySpans() {
	r.TB.Helper()
	address := FreeAddress(r.TB)
	r.Navi.ExportTo("http://" + address + "/v1/traces")
	r.Edit("config.yaml", "trace:\n", "trace:\n  source: otlp\n  listen: "+address+"\n")
	delete(r.Vars, "NAVI_DATABASE_URL")
}
