//go:build full

package interop

import (
	"testing"

	"navismoke/internal/trial/manual"
)

func TestFullBolt(t *testing.T) {
	t.Parallel()
	f := nodeExample(t, "bolt-agent", 20)
	agent := func(old, with string) edit { return edit{"agent.js", old, with} }
	const handler = "logger }) {\n"
	guard := manual.Example(t, root+"/docs/slack-setup.md", "js", "bot_id")
	inChannel := []edit{
		{"package.json", "node agent.js", "ANSWER_IN=channel node agent.js"},
		{"config.yaml", "trace:", "agent: {answers_in: channel}\ntrace:"},
	}

	f.try(t,
		variant{name: "as it is", says: "17/17 passed"},
		variant{
			name: "over HTTP, in the channel, with the documented filter for bots", args: overHTTP,
			edits: append(inChannel, agent(handler, handler+guard)), says: "17/17 passed",
		},
		variant{name: "broken", breaks: []breakage{
			breaks(agent(`reaction = "white_check_mark"`, `reaction = /Who are/.test(event.text) ? "x" : "white_check_mark"`),
				red{"hello", "fail reaction", "ended in an error"}),
			breaks(agent(`"inventory", "stock_lookup"`, `"billing", "stock_lookup"`),
				red{"lookup", "fail routing", "billing"}, red{"follow-up", "fail routing", "billing"}),
			stalls(agent("await stream.stop();", `if (!stream.open) await stream.stop();`),
				red{"table", "fail reply", "stream never ended"}),
			breaks(agent("of pieces) await stream.append({ markdown_text: piece });",
				`of pieces) { stream.open ||= piece.startsWith("|"); await stream.append({ markdown_text: piece }); }`)),
			breaks(agent(`app.event("app_mention", onMessage);`, `app.event("app_mention", onMessage); app.message("lunch", onMessage);`),
				red{"quiet", "fail reply", "expected silence"}),
			stalls(agent("userMessage: onMessage", "userMessage: async () => {}"),
				red{"assistant", "fail reaction", "never picked up"}),
			breaks(agent("{ Authorization:", "{ Unread:"),
				red{"attachment", "fail reply", "hinges"}),
			breaks(agent("info({ user })", "info({ user: process.env.SMOKE_TEST_USER_ID })"),
				red{"second-person", "fail reply", "You are intern"}),
			stalls(agent("await sleep(3000);", "return;"),
				red{"job", "fail reply", "is finished"}),
			breaks(agent("{ part }, stock()", `{ part: part.split("-")[0] }, stock()`),
				red{"fresh", "fail trace", "gear"}),
			breaks(agent("body.user.id !== plan.owner", "false"),
				red{"intern-approves", "fail reply trace verify", "stock_delete"}, blocked("owner-approves"), blocked("second-press")),
			breaks(agent("if (approved) {", "{"),
				red{"reject", "fail trace verify", "stock_delete"}),
		}},
		variant{name: "broken over HTTP", args: overHTTP + "hello lookup table fresh second-press other-plan", breaks: []breakage{
			stalls(agent(`process.env.ANSWER_IN === "channel"`, `/Who are/.test(event.text)`),
				red{"hello", "fail reply", "answers_in"}),
			breaks(edit{"shelf.js", "bolts: 120", "bolts: 1200"},
				red{"lookup", "fail reply", "120 bolts"}),
			breaks(edit{"trace.js", "$2, 'success', $3", "$2, CASE $2 WHEN 'stock_list' THEN 'error' ELSE 'success' END, $3"},
				red{"table", "fail trace", "stock_list"}),
			breaks(edit{"shelf.js", `"deliver") {`, `"deliver") { if (part.startsWith("gear")) throw new Error("the shelf is full");`},
				red{"fresh", "error", "the shelf is full"}),
			breaks(agent("plans.delete(action.value);", ""),
				red{"second-press", "fail reply trace", "stock_delete"}),
			breaks(agent("plans.set(", `if (/spare/.test(unwanted)) await trace.delegate("inventory", "stock_delete", {}, {}); plans.set(`),
				red{"other-plan", "fail trace", "stock_delete"}),
		}},
		variant{name: "broken in the channel", args: "hello greet owner-approves", edits: inChannel, breaks: []breakage{
			breaks(agent("a * b", "a * b * 10"), red{"greet", "fail reply", "42"}),
			breaks(agent("discard(plan.part);", ""), red{"owner-approves", "fail verify", "lacks"}),
		}},
		variant{name: "a plain filter for bots", args: "hello", says: "bot_id", breaks: []breakage{
			stalls(agent(handler, handler+"if (event.bot_id) return;\n"), red{"hello", "fail reaction", "never picked up"}),
		}},
	)
}
