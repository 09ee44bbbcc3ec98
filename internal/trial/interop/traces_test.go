//go:build full

package interop

import (
	"testing"

	"navismoke/internal/trial/manual"
)

func TestFullOpenAIAgents(t *testing.T) {
	t.Parallel()
	f := nodeExample(t, "openai-agent", 22)
	tracedExample{subAgent: "handbook", search: "search_handbook", writes: "book", flagsAPage: edit{
		"model.js", `if (!tool) return call("search_handbook",`,
		`if (!tool) return call("flag_page", { topic: "all" }); if (tool === "flag_page") return call("search_handbook",`,
	}}.test(t, f)

	f.beside(t, "by the README's first screen", func(t *testing.T, f folder) {
		f.apply(t, edit{"model.js", "if (seats)", `if (/France/.test(asked)) return say("Paris."); if (seats)`})
		firstScreen := manual.Example(t, root+"/README.md", "sh", "--any-agent")
		holds(t, f.output(t, 0, "set -e; rm config.yaml scenarios.yaml\n"+firstScreen), "3/3 passed")
	})
}

// A tracedExample exports OpenTelemetry from Node. Its scenarios policy and dm-policy go to a sub-agent, which may only read.
type tracedExample struct {
	// subAgent calls the tool search.
	subAgent, search string
	// writes is a scenario that asks for a write.
	writes string
	// flagsAPage has the sub-agent call flag_page, and then answer as well as before. No scenario names that tool.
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
		variant{name: "an unasked write, over HTTP", args: overHTTP + "policy dm-policy " + e.writes, breaks: []breakage{
			breaks(e.flagsAPage, red{"policy", "fail trace", "flag_page"}, red{"dm-policy", "fail trace", "flag_page"}),
		}},
		variant{name: "an unasked write whose span is lost", args: "policy", edits: []edit{losesItsSpan}, breaks: []breakage{
			breaks(e.flagsAPage, red{"policy", "fail trace", `"flag_page" gave a result and has no span`}),
		}},
	)
}

func (e tracedExample) checkCommands(t *testing.T, f folder) {
	f.run(t, variant{says: "6/6 passed"})
	holds(t, f.output(t, 0, "testbot explain dm-policy"), e.subAgent, e.search)

	f.apply(t, edit{"scenarios.yaml", "- id: policy\n", "- id: policy\n  max_tokens: 400\n"})
	holds(t, f.output(t, 1, "testbot rejudge last"), "5/6", "480")
	f.doctor(t)
}
