//go:build full

package interop

import "testing"

func TestFullChatSDK(t *testing.T) {
	t.Parallel()
	f := nodeExample(t, "chat-sdk-agent", 22)
	flagsAPage := edit{
		"model.js", `if (!result) return call("search_docs",`,
		`if (!result) return call("flag_page", { topic: "all" }); if (result.toolName === "flag_page") return call("search_docs",`,
	}
	tracedExample{subAgent: "researcher", search: "search_docs", writes: "refund", flagsAPage: flagsAPage}.test(t, f)
	f.beside(t, "by serve", func(t *testing.T, f folder) {
		f.apply(t, flagsAPage)
		holds(t, f.serve(t, "hello refund policy"), "Scout smoke test — 3/4 passed", "flag_page")
	})
	f.beside(t, "with no traces", checkRepliesAlone)
}

func checkRepliesAlone(t *testing.T, f folder) {
	f.write(t, "scenarios.yaml", read(t, "testdata/endings.yaml"))
	f.write(t, "endings.js", read(t, "testdata/endings.js"))
	f.apply(t,
		edit{"config.yaml", "source: otlp", "source: none"},
		edit{"config.yaml", "max_rounds: 6", "max_time: 90s"},
		edit{"agent.js", `import "./telemetry.js";`, `import { end } from "./endings.js";`},
		edit{"agent.js", "await thread.post(result.fullStream);", "await end(thread, await history(thread), result);"},
	)
	f.try(t,
		variant{name: "each ending", says: "traces were not checked", breaks: []breakage{{red: []red{
			{"placeholder-hangs", "fail reply", `only the placeholder "Thinking..."`},
			{"stream-hangs", "fail reply", "stream was still in progress"},
			{"error", "fail reply", "ended in an error"},
			{"error-after-answer", "fail reply", "ended in an error"},
			{"wrong-answer", "fail reply", "the reply lacks"},
		}}}},
		variant{
			name: "an agent session", args: "stream", says: "1/1 passed",
			edits: []edit{{"agent.js", `createSlackAdapter({`, `createSlackAdapter({ agentView: true,`}},
		},
	)
}
