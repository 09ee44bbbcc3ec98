package slacksim_test

import (
	"testing"

	"github.com/slack-go/slack"

	"navismoke/internal/sandbox/slacksim"
)

func TestTranscript(t *testing.T) {
	w := newWorkspace(t, slacksim.Options{})
	root := w.Post(w.dana, w.channel, "", "<@"+w.agent.BotUserID+"> is 1 < 2 in <#"+w.channel+">?\x1b[2J")
	_, err := w.bot.PostEphemeral(w.channel, w.dana, text("*Starting* :repeat:\n```\n*as typed*\n```"))
	ok(t, err)
	ts := w.startStream(root, "## Yes\nSee [the proof](http://127.0.0.1/p), `a&b` and *more*.\n\n- first\n- second\n\n1. one\n> quoted\n```go\nx := 1\n```\n"+
		"| Key | State |\n|---|:-:|\n| **K-1** | ✅ |\n| a\\|b | |\nDone.")
	_, _, err = w.replier.StopStream(w.channel, ts,
		slack.MsgOptionChunks(slack.TaskUpdateChunk{Type: "task_update", ID: "1", Title: "Search", Status: "complete"}),
		slack.MsgOptionBlocks(slack.NewActionBlock("", slack.NewButtonBlockElement("go", "", slack.NewTextBlockObject("plain_text", "Approve", false, false)))))
	ok(t, err)
	w.React(w.agent.BotUserID, w.channel, root, "white_check_mark")
	w.React(w.dana, w.channel, root, "party")

	equal(t, "transcript", w.Transcript(w.channel), `#lab

dana:
  @navi is 1 < 2 in #lab?�[2J
  [✅ 1] [:party: 1]
    ↳ navi:
        • Search (complete)
        Yes
        See the proof, `+"`a&b`"+` and _more_.
        • first
        • second
        1. one
        > quoted
        x := 1
        ┌─────┬───────┐
        │ Key │ State │
        ├─────┼───────┤
        │ K-1 │ ✅    │
        │ a|b │       │
        └─────┴───────┘
        Done.
        [ Approve ]

probe (only visible to dana):
  Starting 🔁
  *as typed*
`)
}
