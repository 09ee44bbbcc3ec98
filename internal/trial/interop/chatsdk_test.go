//go:build full

package interop

import "testing"

func TestFullChatSDK(t *testing.T) {
	t.Parallel()
	f := nodeExample(t, "chat-sdk-agent", 22)
	tracedExample{name: "Scout", subAgent: "researcher", search: "search_docs", flagsAPage: edit{
		"model.js", `if (!result) return call("search_docs",`,
		`if (!result) return call("flag_page", { topic: "all" }); if (result.toolName === "flag_page") return call("search_docs",`,
	}}.test(t, f)
	f.beside(t, "with no traces", checkRepliesAlone)
}

func checkRepliesAlone(t *testing.T, f folder) {
	const (
		status = "await thread.startTyping();"
		answer = "await thread.post(result.fullStream);"
		hang   = "await new Promise(() => {});"
		think  = `const sent = await thread.post("Thinking...");`
	)
	f.write(t, "scenarios.yaml", read(t, "testdata/reply-only.yaml"))
	f.apply(t, edit{"config.yaml", "source: otlp", "source: none"}, edit{"agent.js", `import "./telemetry.js";`, ""})
	passes := func(name, old, with string) variant {
		return variant{name: name, edits: []edit{{"agent.js", old, with}}, args: "lookup", says: "1/1 passed"}
	}
	fails := func(name, layers, says string, edits ...edit) variant {
		return variant{name: name, edits: edits, args: "lookup", red: results{"lookup": "fail " + layers}, says: says}
	}
	// An answer that is missing or lacks something is watched until the timeout.
	soon := timeout("lookup", "8s")
	wrongAnswer := edit{"support.js", `status: "shipped" }`, `status: "lost" }`}

	f.try(t,
		variant{name: "as it is", says: "traces were not checked"},
		passes("a placeholder edited into the answer", answer,
			think+`await new Promise((r) => setTimeout(r, 3000)); await sent.edit({ markdown: await result.text });`),
		passes("a placeholder deleted before the answer", answer, think+`await sent.delete(); await thread.post({ markdown: await result.text });`),
		passes("an agent session", `createSlackAdapter({`, `createSlackAdapter({ agentView: true,`),
		fails("hangs on a placeholder", "reply", `only the placeholder "Thinking..."`, soon, edit{"agent.js", status, think + hang}),
		fails("hangs in its stream", "reply", "stream was still in progress", soon, edit{
			"agent.js", answer,
			`await thread.post((async function* () { yield (await result.text) + "\n\n" + "and more ".repeat(40) + "\n";` + hang + `})());`,
		}),
		fails("errors", "reply", "ended in an error", soon, edit{"agent.js", answer, `throw new Error("the model is down");`}),
		fails("errors after the right answer", "reply", "ended in an error", edit{"agent.js", answer, answer + `throw new Error("the state is lost");`}),
		fails("answers wrongly", "reply", "the reply lacks", soon, wrongAnswer),
	)
	f.beside(t, "serve passes it", func(t *testing.T, f folder) { holds(t, f.serve(t, ""), "Scout smoke test — 4/4 passed") })
	f.beside(t, "serve fails it", func(t *testing.T, f folder) {
		f.apply(t, soon, wrongAnswer)
		holds(t, f.serve(t, "lookup"), "0/1 passed", "the reply lacks")
	})
}
