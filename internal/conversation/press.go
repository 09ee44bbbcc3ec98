package conversation

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/text/lists"
)

// findButton returns the latest button with that label or id that the thread has shown.
// It may be gone by now: a person's screen can still show it, as in a double click.
func findButton(name string, earlier []evidence.Turn) (record.Press, error) {
	var shown []string
	for _, seen := range slices.Backward(earlier) {
		for _, m := range slices.Backward(seen.Reply) {
			for _, b := range m.Buttons {
				if b.ID == name {
					return record.Press{TS: m.TS, ID: b.ID}, nil
				}
				if strings.EqualFold(strings.TrimSpace(b.Label), name) {
					return record.Press{TS: m.TS, Label: b.Label}, nil
				}
				shown = append(shown, b.Label)
			}
		}
	}
	if shown == nil {
		return record.Press{}, fmt.Errorf("no earlier turn of the thread showed a button, so %q cannot be pressed", name)
	}
	return record.Press{}, fmt.Errorf("no earlier turn of the thread showed a button %q, only %.200q; "+
		"give press the whole label, or the action_id", name, strings.Join(lists.Distinct(shown), ", "))
}

// press may be repeated: the sandbox presses once for each key.
func (c *Conversation) press(ctx context.Context, t Turn) (evidence.TS, error) {
	button := t.Intent.Press
	key := fmt.Sprint(c.channel, "/", button.TS, "/", t.Index)
	return c.chat(t.Scenario.As).Press(ctx, button.TS, button.ID+button.Label, key)
}

// afterPress returns a thread as if the press were a message of ours, and all that the agent has
// done since were its answer: new messages, edits of older ones, and what the presser alone was shown.
func (c *Conversation) afterPress(ctx context.Context, thread []evidence.Message, person string, sent evidence.Turn) (
	[]evidence.Message, error,
) {
	ephemerals, err := c.chat(person).Ephemerals(ctx, sent.TS)
	if err != nil {
		return nil, err
	}
	var since []evidence.Message
	for _, m := range thread {
		if m.TS.After(sent.TS) || m.Edited.After(sent.TS) && c.slack.Setup.ByAgent(m) {
			since = append(since, m)
		}
	}
	for _, m := range ephemerals {
		// One that names no thread answers the latest press before it.
		if m.ThreadTS == sent.ThreadTS || m.ThreadTS == "" && !c.slack.ledger.pressedBetween(sent.TS, m.TS) {
			since = append(since, m)
		}
	}
	sortByTS(since)
	return slices.Insert(since, 0, evidence.Message{TS: sent.TS}), nil
}
