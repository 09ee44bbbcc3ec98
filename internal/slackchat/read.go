package slackchat

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"

	"navismoke/internal/evidence"
)

// Thread returns all the messages of a thread, root included, oldest first, with
// the text of their files. If the root was deleted, the error is [evidence.ErrDeleted].
func (c *Client) Thread(ctx context.Context, channel string, root evidence.TS) ([]evidence.Message, error) {
	thread, err := c.rawThread(ctx, channel, root)
	switch {
	case HasCode(err, "thread_not_found", "message_not_found"):
		return nil, fmt.Errorf("%w: %w", evidence.ErrDeleted, err)
	case err != nil:
		return nil, err
	case slices.ContainsFunc(thread, func(raw RawMessage) bool { return raw.ts() == root && raw.isDeleted() }):
		return nil, fmt.Errorf("slack %s: %w", threadMethod, evidence.ErrDeleted)
	}
	return c.readWithFiles(ctx, thread)
}

// History returns all the top-level messages newer than after, oldest first,
// with the text of their files. Deleted messages are left out.
func (c *Client) History(ctx context.Context, channel string, after evidence.TS) ([]evidence.Message, error) {
	form := url.Values{"channel": {channel}, "limit": {pageSize}}
	if after != "" {
		form.Set("oldest", string(after))
	}
	all, err := c.rawMessages(ctx, "conversations.history", form)
	if err != nil {
		return nil, err
	}
	// Slack also lists a reply that was sent to the channel too.
	return c.readWithFiles(ctx, slices.DeleteFunc(all, func(raw RawMessage) bool {
		return !raw.ts().After(after) || raw.IsReply() || raw.isDeleted()
	}))
}

// Newest returns the timestamp of a channel's latest message, or "" if it has
// none. It takes one call, unless Slack answers with an empty page and a cursor.
func (c *Client) Newest(ctx context.Context, channel string) (evidence.TS, error) {
	form := url.Values{"channel": {channel}, "limit": {"1"}}
	for items, err := range pages[RawMessage](ctx, c, "conversations.history", form) {
		if len(items) > 0 {
			// The first message is the answer, whatever is wrong with the cursor.
			m, err := items[0].Read()
			return m.TS, err
		}
		if err != nil {
			return "", err
		}
	}
	return "", nil
}

const threadMethod = "conversations.replies"

func (c *Client) rawThread(ctx context.Context, channel string, root evidence.TS) ([]RawMessage, error) {
	thread, err := c.rawMessages(ctx, threadMethod, url.Values{"channel": {channel}, "ts": {string(root)}, "limit": {pageSize}})
	if err == nil && !slices.ContainsFunc(thread, func(raw RawMessage) bool { return raw.ts() == root }) {
		return nil, incomplete(threadMethod, "the thread's first message is missing")
	}
	return thread, err
}

// rawMessages reads a whole list, oldest first. Of a message that repeats, the later copy counts.
func (c *Client) rawMessages(ctx context.Context, method string, form url.Values) ([]RawMessage, error) {
	byTS := map[evidence.TS]RawMessage{}
	for items, err := range pages[RawMessage](ctx, c, method, form) {
		if err != nil {
			return nil, err
		}
		for _, raw := range items {
			if raw.ts() == "" {
				return nil, incomplete(method, "a message has no ts")
			}
			byTS[raw.ts()] = raw
		}
	}
	return slices.SortedFunc(maps.Values(byTS), func(a, b RawMessage) int { return a.ts().Compare(b.ts()) }), nil
}

// readWithFiles reads each message and downloads its files.
func (c *Client) readWithFiles(ctx context.Context, raws []RawMessage) ([]evidence.Message, error) {
	used := map[string]int{} // by owner, so that our own files leave the agent's their room
	download := func(f file) (string, error) {
		if used[f.owner] >= maxBytesPerRead {
			return "", errTooManyFiles
		}
		text, err := c.fileText(ctx, f)
		used[f.owner] += len(text)
		return text, err
	}
	var messages []evidence.Message
	for _, raw := range raws {
		m, err := raw.read(download)
		if err != nil {
			return nil, err
		}
		messages = append(messages, m)
	}
	return messages, nil
}
