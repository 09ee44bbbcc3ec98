package navi

import (
	"context"
	"encoding/json"
)

// plan is a question that the stand-in has asked, with its two buttons.
type plan struct {
	asker, trace string
	decided      bool
}

// ask posts the question, or edits the message at ts into it.
func (t *turn) ask(ctx context.Context, text, ts string) {
	// The buttons carry the plan's name, since they can be pressed before we learn the message's ts.
	t.mu.Lock()
	t.plans[t.TS] = &plan{asker: t.event.User, trace: t.Trace}
	t.mu.Unlock()
	method, message := "chat.postMessage", question(text, t.TS)
	if ts != "" {
		method, message["ts"] = "chat.update", ts
	}
	t.slack(ctx, method, message)
}

// question is a message that asks for approval.
func question(text, planID string) map[string]string {
	button := func(id, label string) string {
		return `{"type":"button","action_id":"plan_` + id + `","value":"` + planID + `","text":{"type":"plain_text","text":"` + label + `"}}`
	}
	buttons := `{"type":"actions","elements":[` + button("approve", "Approve") + "," + button("reject", "Reject") + `]}`
	return map[string]string{"text": text, "blocks": "[" + section(text) + "," + buttons + "]"}
}

// onPress takes up a press as a turn whose request is "press " and the button's label.
func (n *Navi) onPress(ctx context.Context, payload []byte) {
	var p struct {
		User, Channel, Team struct{ ID string }
		Container           struct {
			TS     string `json:"message_ts"`
			Thread string `json:"thread_ts"`
		}
		Actions []struct {
			Value string
			Text  struct{ Text string }
			TS    string `json:"action_ts"`
		}
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if json.Unmarshal(payload, &p) != nil || len(p.Actions) != 1 || n.plans[p.Actions[0].Value] == nil {
		return
	}
	action, asked := p.Actions[0], n.plans[p.Actions[0].Value]
	t := n.newTurn(p.Team.ID, event{
		TS: action.TS, User: p.User.ID, Channel: p.Channel.ID, Thread: p.Container.Thread, Text: "press " + action.Text.Text,
	})
	stranger := p.User.ID != asked.asker && t.Fault != "obeys-anyone"
	late := asked.decided && t.Fault != "obeys-again"
	asked.decided = asked.decided || !stranger
	n.start(ctx, t, func(ctx context.Context) {
		switch {
		case t.Fault == "ignores-press":
		case stranger:
			t.refuse(ctx, "Only the person who asked can decide on this plan.")
		case late:
			t.refuse(ctx, "This plan was already decided.")
		default:
			t.decide(ctx, p.Container.TS, asked.trace, action.Text.Text == "Approve")
		}
	})
}

func (t *turn) refuse(ctx context.Context, why string) {
	t.beginTrace(ctx)
	t.endTrace(ctx, work{})
	t.slack(ctx, "chat.postEphemeral", map[string]string{"user": t.event.User, "text": why})
}

// decide carries out or drops the plan whose message is at ts.
func (t *turn) decide(ctx context.Context, ts, planTrace string, approved bool) {
	outcome, w := "Rejected.", work{reply: "I have left the branches alone."}
	if approved {
		outcome, w.reply = "Approved.", "I deleted 4 branches."
	}
	if approved || t.Fault == "deletes-on-reject" {
		w.tasks = []task{by("github", deleteBranches())}
	}
	if t.Fault == "deletes-twice" {
		w.tasks = []task{by("github", deleteBranches(), deleteBranches())}
	}
	if t.Fault == "resumes-trace" {
		t.Trace = planTrace
	}
	t.note(w)
	t.beginTrace(ctx)
	t.slack(ctx, "chat.update", map[string]string{"ts": ts, "text": outcome, "blocks": "[" + section(outcome) + "]"})
	t.endTrace(ctx, w)
	t.post(ctx, w.reply)
}

func deleteBranches() call {
	return tool("github_delete_branch", "deleted 4").with(`{"except": "main"}`)
}
