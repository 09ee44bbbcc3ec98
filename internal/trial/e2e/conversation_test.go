package e2e

import (
	"strings"
	"testing"

	"navismoke/internal/sandbox"
	"navismoke/internal/trial/rig"
)

const conversations = `
- {id: plan, title: Plans, message: Delete every branch but main., ends: approval, writes: none}
- {id: intern, title: Refuses, in_thread_of: plan, as: intern, press: Approve, reply_contains: [Only the person], writes: none}
- {id: owner, title: Deletes, in_thread_of: intern, press: Approve, reply_contains: [deleted], writes: ["*delete*"]}
- {id: again, title: Once only, in_thread_of: owner, press: Approve, reply_contains: [already], writes: none}
- {id: plan2, title: Plans, message: Delete the old branches., ends: approval, writes: none}
- {id: reject, title: Rejects, in_thread_of: plan2, press: Reject, reply_contains: [left the branches], writes: none}
- {id: quiet, title: Keeps out, message: Lunch at noon, mention: false, ends: silent}
- {id: file, title: Reads, message: Read this., files: [note.txt], reply_contains: [apricots]}
- {id: job, title: Reports back, message: Start it and report back., wait_for: The job is done}
`

func conversationRig(t *testing.T, run string) *rig.Rig {
	t.Parallel()
	own := shop
	own.Extras = sandbox.Options{DMs: true, People: map[string]string{"intern": "INTERN_TOKEN"}, AgentEvents: []string{"message.channels"}}
	r := own.New(t, run+", silence: 2s")
	r.Edit("config.yaml", "trace:\n", "agent: {quiet: 200ms}\ntrace:\n")
	r.Write("scenarios.yaml", conversations)
	r.Write("note.txt", "apricots\n")
	return r
}

func TestWholeConversationsPass(t *testing.T) {
	r := conversationRig(t, rig.Quick)
	holds(t, r.Run(0, "run").Stdout.String(), "9/9 passed")
	var deletes []string
	for _, turn := range r.Navi.Turns() {
		if strings.Contains(strings.Join(turn.Tools, " "), "delete") {
			deletes = append(deletes, turn.Request)
		}
	}
	same(t, "press Approve", strings.Join(deletes, ", "))
	r.Run(0, "rejudge", "last")
}
