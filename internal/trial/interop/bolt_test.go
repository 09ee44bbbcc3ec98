//go:build full

package interop

import (
	"testing"

	"navismoke/internal/trial/manual"
)

func TestFullBolt(t *testing.T) {
	t.Parallel()
	f := nodeExample(t, "bolt-agent", 20)
	agent := func(old, with string) []edit { return []edit{{"agent.js", old, with}} }
	const handler = "logger }) {\n"
	guard := "const { SMOKE_TEST_USER_ID } = process.env;\n" + manual.Example(t, root+"/docs/slack-setup.md", "js", "bot_id")
	wrongSpecialist := agent(`"inventory", "stock_lookup"`, `"billing", "stock_lookup"`)

	f.try(t,
		variant{name: "as it is", says: "all green"},
		variant{name: "over HTTP", args: overHTTP, says: "all green"},
		variant{name: "wrong specialist", edits: wrongSpecialist, args: "lookup", red: results{"lookup": "fail routing"}},
		variant{
			name: "wrong answer", edits: []edit{{"shelf.js", "bolts: 120", "bolts: 1200"}},
			args: "lookup", red: results{"lookup": "fail reply"},
		},
		variant{
			name: "stream left open", edits: append(agent("await stream.stop();", ""), shortGrace),
			args: "lookup", red: results{"lookup": "fail reply"},
		},
		variant{
			name: "failed trace", edits: []edit{{"trace.js", "[this.id, status,", `[this.id, "error",`}},
			args: "lookup", red: results{"lookup": "fail trace"},
		},
		variant{
			name: "error reaction", edits: agent(`reaction = "white_check_mark"`, `reaction = "x"`),
			args: "lookup", red: results{"lookup": "fail reaction"},
		},
		variant{
			name: "a plain filter for bots", edits: append(agent(handler, handler+"if (event.bot_id) return;\n"), shortPickup),
			args: "hello", red: results{"hello": "fail reaction"}, says: "bot_id",
		},
		variant{name: "the documented filter for bots", edits: agent(handler, handler+guard), args: "hello", says: "1/1 passed"},
	)
	f.beside(t, "serve passes it", func(t *testing.T, f folder) { holds(t, f.serve(t, "follow-up table"), "3/3 passed", "all green") })
	f.beside(t, "serve fails it", func(t *testing.T, f folder) {
		f.apply(t, wrongSpecialist...)
		holds(t, f.serve(t, "lookup"), "0/1 passed", "billing")
	})
}

// These shorten a wait for something that will never come.
var (
	shortGrace  = edit{"config.yaml", "trace:", "run: {grace: 5s}\ntrace:"}
	shortPickup = edit{"config.yaml", "trace:", "run: {pickup_timeout: 3s}\ntrace:"}
)

func timeout(id, limit string) edit {
	entry := "- id: " + id + "\n"
	return edit{"scenarios.yaml", entry, entry + "  timeout: " + limit + "\n"}
}
