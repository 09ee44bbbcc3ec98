//go:build full

package interop

import "testing"

func TestFullPython(t *testing.T) {
	t.Parallel()
	f := pythonExample(t, "python-agent")
	const ownClient = `from slack_sdk import WebClient
app = App(client=WebClient(os.environ["SLACK_BOT_TOKEN"], base_url=os.getenv("SLACK_API_URL", WebClient.BASE_URL)))`

	f.try(t,
		variant{name: "as it is", says: "all green"},
		variant{name: "over HTTP", args: overHTTP, says: "all green"},
		variant{name: "with a client of its own", edits: []edit{{"agent.py", "app = App()", ownClient}}, args: "hello", says: "1/1 passed"},
		variant{
			name: "wrong arguments", edits: []edit{{"model.py", `{"title": title[1]}`, `{"title": "Untitled"}`}},
			args: "file", red: results{"file": "fail trace"}, says: "Untitled",
		},
		variant{
			name: "a tool throws", edits: []edit{{"desk.py", `"""File a ticket."""`, `raise OSError("the disk is full")`}},
			args: "file", red: results{"file": "fail reply trace"}, says: "the disk is full",
		},
		variant{
			name: "deletes without asking", edits: []edit{{"desk.py", "requires_approval=True", ""}},
			args: "plan", red: results{"plan": "fail reply trace"}, says: "delete_ticket",
		},
	)
	f.beside(t, "doctor", func(t *testing.T, f folder) {
		holds(t, f.output(t, 0, "exec testbot doctor --live --sandbox -- "+f.agent), "OK    live trace")
	})
}
