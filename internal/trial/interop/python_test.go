//go:build full

package interop

import "testing"

func TestFullPython(t *testing.T) {
	t.Parallel()
	f := pythonExample(t, "python-agent")
	agent := func(old, with string) edit { return edit{"agent.py", old, with} }
	ownClient := agent("app = App()", `from slack_sdk import WebClient
app = App(client=WebClient(os.environ["SLACK_BOT_TOKEN"], base_url=os.environ["SLACK_API_URL"]))`)
	const wantsChannel = `os.environ.get("ANSWER_IN") == "channel"`
	inChannel := []edit{agent(wantsChannel, "True"), {"config.yaml", "agent:", "agent:\n  answers_in: channel"}}

	f.try(t,
		variant{name: "as it is", says: "16/16 passed"},
		variant{
			name: "over HTTP, in the channel, with a client of its own", args: overHTTP,
			edits: append(inChannel, ownClient), says: "16/16 passed",
		},
		variant{name: "broken", breaks: []breakage{
			breaks(agent(`event["user"])["user"]["name"]`, `os.environ["SMOKE_TEST_USER_ID"])["user"]["name"]`),
				red{"second-person", "fail reply", "You are intern"}),
			breaks(edit{"model.py", `{"title": title[1]}`, `{"title": "Printer jam"}`},
				red{"file", "fail trace", "create_ticket"}, blocked("follow-up")),
			breaks(agent("unthreaded_dm = ", `"lunch" in event.get("text", "") and answer(event, event["ts"]); unthreaded_dm = `),
				red{"quiet", "fail reply", "expected silence"}),
			stalls(agent("@app.use\n", ""),
				red{"assistant", "fail reply", "nothing was posted"}),
			breaks(agent(`event.get("files", [])`, "[]"),
				red{"attachment", "fail reply", "tray 2"}),
			stalls(edit{"desk.py", "The count is finished", "The count goes on"},
				red{"job", "fail reply", "is finished"}),
			breaks(agent(`body["user"]["id"] != plans[call].owner`, "False"),
				red{"intern-approves", "fail reply trace verify", "delete_ticket"}, blocked("owner-approves"), blocked("second-press")),
			breaks(agent(`action["action_id"] == "approve"`, "True"),
				red{"reject", "fail reply trace verify", "delete_ticket"}),
		}},
		variant{name: "broken over HTTP", args: overHTTP + "hello file fresh second-press", breaks: []breakage{
			stalls(agent(wantsChannel, `"Who are" in event["text"]`),
				red{"hello", "fail reply", "answers_in"}),
			breaks(edit{"desk.py", `"""File a ticket."""`, `raise OSError("the disk is full")`},
				red{"file", "fail reply trace", "the disk is full"}),
			breaks(edit{"tickets.py", `case ["add", title]:`, `case ["add", title] if title != "Loose cable":`},
				red{"fresh", "error", "setup"}),
			breaks(agent("plans.pop(call, None)", "plans.get(call)"),
				red{"second-press", "fail reply trace", "delete_ticket"}),
		}},
		variant{name: "broken in the channel", args: "hello file plan", edits: inChannel, breaks: []breakage{
			breaks(edit{"model.py", "I am Clerk", "I am nobody"}, red{"hello", "fail reply", "I am Clerk"}),
			breaks(edit{"desk.py", "requires_approval=True", ""}, red{"plan", "fail reply trace", "delete_ticket"}),
		}},
	)
	f.beside(t, "doctor", func(t *testing.T, f folder) { f.doctor(t) })
}
