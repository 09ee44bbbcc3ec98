package slackchat

import (
	"context"

	"github.com/slack-go/slack"

	"navismoke/internal/evidence"
)

// Conversation is a channel or a DM, with the client that posts there and the one that reads it.
// Only a person's own token can read their DM.
type Conversation struct {
	ID             string
	Writer, Reader *Client
}

// Send makes one attempt to post text, at the top level if thread is empty. See [Client.Post].
func (c Conversation) Send(ctx context.Context, thread evidence.TS, text string) (evidence.TS, error) {
	post, err := c.Writer.Post(ctx, c.ID, thread, text)
	return post.TS, err
}

// Thread returns a whole thread, oldest first.
func (c Conversation) Thread(ctx context.Context, root evidence.TS) ([]evidence.Message, error) {
	return c.Reader.Thread(ctx, c.ID, root)
}

// History returns the top-level messages newer than after, oldest first.
func (c Conversation) History(ctx context.Context, after evidence.TS) ([]evidence.Message, error) {
	return c.Reader.History(ctx, c.ID, after)
}

// Newest returns the ts of the newest top-level message.
func (c Conversation) Newest(ctx context.Context) (evidence.TS, error) {
	return c.Reader.Newest(ctx, c.ID)
}

// OpenDM returns the id of the DM between the writer and a user.
func (c Conversation) OpenDM(ctx context.Context, user string) (string, error) {
	return c.Writer.OpenDM(ctx, user)
}

// OpenDM returns the id of the DM between the client's user and another.
func (c *Client) OpenDM(ctx context.Context, user string) (string, error) {
	const method = "conversations.open"
	var id string
	err := c.persist(ctx, method, readRetries, func() error {
		dm, _, _, err := c.api.OpenConversationContext(ctx, &slack.OpenConversationParameters{Users: []string{user}})
		if dm != nil {
			id = dm.ID
		}
		return err
	})
	if err == nil && id == "" {
		err = incomplete(method, "the answer names no conversation")
	}
	return id, err
}
