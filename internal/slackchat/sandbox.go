package slackchat

import (
	"context"
	"errors"
	"net/url"

	"navismoke/internal/evidence"
)

// InSandbox reports whether the workspace is our simulator. Only that has the methods in this file.
func (id Identity) InSandbox() bool { return id.TeamID == "T0SANDBOX" }

var errUnacknowledged = errors.New("the press was not acknowledged within Slack's 3 s, so a person would have seen a warning; " +
	"have the agent handle block_actions, and call ack() first")

// Press presses the button of a message that has the given id or label, even if the agent has since removed it,
// and returns the moment of the press. A second call with one key presses nothing, and answers as the first.
func (c Conversation) Press(ctx context.Context, message evidence.TS, button, key string) (evidence.TS, error) {
	const method = "sandbox.press"
	form := url.Values{"channel": {c.ID}, "ts": {string(message)}, "button": {button}, "key": {key}, "stale": {"1"}}
	var answer struct {
		TS           evidence.TS `json:"action_ts"`
		Acknowledged bool
	}
	err := c.Writer.persist(ctx, method, readRetries, func() error { return c.Writer.wire.call(ctx, method, form, &answer) })
	if failure, ok := errors.AsType[*Error](err); ok && failure.permanent() != "" {
		return "", &Refusal{failure}
	}
	if err == nil && !answer.Acknowledged {
		err = errUnacknowledged
	}
	return answer.TS, err
}

// Ephemerals returns the messages that the writer alone was shown after a moment, oldest first.
func (c Conversation) Ephemerals(ctx context.Context, after evidence.TS) ([]evidence.Message, error) {
	raws, err := c.Writer.rawMessages(ctx, "sandbox.ephemerals", url.Values{"channel": {c.ID}, "oldest": {string(after)}})
	if err != nil {
		return nil, err
	}
	messages, err := c.Writer.readWithFiles(ctx, raws)
	for i := range messages {
		messages[i].Ephemeral = true
	}
	return messages, err
}
