//go:build full

package interop

import "testing"

func TestFullOpenAIAgents(t *testing.T) {
	t.Parallel()
	tracedExample{name: "Porter", subAgent: "handbook", search: "search_handbook", flagsAPage: edit{
		"model.js", `if (!tool) return call("search_handbook",`,
		`if (!tool) return call("flag_page", { topic: "all" }); if (tool === "flag_page") return call("search_handbook",`,
	}}.test(t, nodeExample(t, "openai-agent", 22))
}

// A tracedExample exports OpenTelemetry from Node. Its scenarios policy and dm-policy go to a sub-agent, which may only read.
type tracedExample struct {
	name string
	// subAgent calls the tool search.
	subAgent, search string
	// flagsAPage has the sub-agent call flag_page, and then answer as well as before.
	flagsAPage edit
}

func (e tracedExample) test(t *testing.T, f folder) {
	// The span that is lost has no child, so no parent is missing.
	losesItsSpan := edit{
		"telemetry.js", "NodeSDK({",
		`NodeSDK({ sampler: { shouldSample: (_, __, name) => ({ decision: name.includes("flag_page") ? 0 : 2 }) },`,
	}
	f.beside(t, "as it is", e.checkCommands)
	f.try(t,
		variant{name: "over HTTP", args: overHTTP, says: "6/6 passed"},
		variant{
			name: "an unasked write", edits: []edit{e.flagsAPage},
			args: "policy dm-policy", red: results{"policy": "fail trace", "dm-policy": "fail trace"}, says: "flag_page",
		},
		variant{
			name: "an unasked write whose span is lost", edits: []edit{e.flagsAPage, losesItsSpan},
			args: "policy", red: results{"policy": "error"}, says: "its span was lost",
		},
	)
	f.beside(t, "serve passes it", func(t *testing.T, f folder) { holds(t, f.serve(t, ""), e.name+" smoke test — 6/6 passed", "all green") })
	f.beside(t, "serve fails it", func(t *testing.T, f folder) {
		f.apply(t, e.flagsAPage)
		holds(t, f.serve(t, "policy dm-policy"), "0/2 passed", "flag_page")
	})
}

func (e tracedExample) checkCommands(t *testing.T, f folder) {
	const viewer = "https://traces.example.com/"
	f.run(t, variant{edits: []edit{{"config.yaml", "source: otlp", "source: otlp\n  link: " + viewer + "{trace_id}"}}, says: "6/6 passed"})
	holds(t, f.output(t, 0, "testbot explain dm-policy"), e.subAgent, e.search, viewer)

	f.apply(t, edit{"scenarios.yaml", "- id: policy\n", "- id: policy\n  max_tokens: 400\n"})
	holds(t, f.output(t, 1, "testbot rejudge last"), "5/6", "480")
	holds(t, f.output(t, 0, "exec testbot doctor --live --sandbox -- "+f.agent), "OK    live trace")
}
