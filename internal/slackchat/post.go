package slackchat

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/slack-go/slack"

	"navismoke/internal/evidence"
	"navismoke/internal/record"
)

// Post makes exactly one attempt to send text, which the caller has escaped, to
// a channel or a user, and into a thread unless that is empty. After a *Refusal
// the message was certainly not posted. After any other error it may have been.
func (c *Client) Post(ctx context.Context, channel string, thread evidence.TS, text string) (record.Post, error) {
	options := []slack.MsgOption{slack.MsgOptionText(text, false), slack.MsgOptionDisableLinkUnfurl(), slack.MsgOptionDisableMediaUnfurl()}
	if thread != "" {
		options = append(options, slack.MsgOptionTS(string(thread)))
	}
	var postedIn, ts string
	failure := c.attempt(postMessage, func() (err error) {
		postedIn, ts, err = c.api.PostMessageContext(ctx, channel, options...)
		return err
	})
	switch {
	case failure == nil && ts == "":
		return record.Post{}, &Error{Method: postMessage, cause: errors.New("the answer names no message")}
	case failure == nil:
		return record.Post{Channel: cmp.Or(postedIn, channel), TS: evidence.TS(ts)}, nil
	default:
		return record.Post{}, failure.ofPost()
	}
}

// Update replaces the text of a post. The error is ErrGone if only a new
// message will do.
func (c *Client) Update(ctx context.Context, post record.Post, text string) error {
	err := c.persist(ctx, "chat.update", readRetries, func() error {
		_, _, _, err := c.api.UpdateMessageContext(ctx, post.Channel, string(post.TS), slack.MsgOptionText(text, false))
		return err
	})
	if HasCode(err, "message_not_found", "cant_update_message", "edit_window_closed") {
		return fmt.Errorf("%w: %w", ErrGone, err)
	}
	return err
}

// React adds the named reaction to a post, unless it is there already.
func (c *Client) React(ctx context.Context, post record.Post, name string) error {
	err := c.persist(ctx, "reactions.add", readRetries, func() error {
		return c.api.AddReactionContext(ctx, name, slack.NewRefToMessage(post.Channel, string(post.TS)))
	})
	if HasCode(err, "already_reacted") {
		return nil
	}
	return err
}

// Whisper shows text, which the caller has escaped, to one user in a channel.
func (c *Client) Whisper(ctx context.Context, channel, user, text string) error {
	return c.persist(ctx, "chat.postEphemeral", 0, func() error {
		_, err := c.api.PostEphemeralContext(ctx, channel, user, slack.MsgOptionText(text, false))
		return err
	})
}
