package slackchat

import (
	"context"
	"maps"
	"net/url"
	"slices"

	"navismoke/internal/evidence"
)

// Thread returns all the messages of a thread, root included, oldest first.
func (c *Client) Thread(ctx context.Context, channel string, root evidence.TS) ([]evidence.Message, error) {
	const method = "conversations.replies"
	messages, err := c.messages(ctx, method, url.Values{"channel": {channel}, "ts": {string(root)}, "limit": {pageSize}})
	if err == nil && !slices.ContainsFunc(messages, func(m evidence.Message) bool { return m.TS == root }) {
		return nil, incomplete(method, "the thread's first message is missing")
	}
	return messages, err
}

// History returns all the top-level messages newer than after, oldest first.
func (c *Client) History(ctx context.Context, channel string, after evidence.TS) ([]evidence.Message, error) {
	form := url.Values{"channel": {channel}, "limit": {pageSize}}
	if after != "" {
		form.Set("oldest", string(after))
	}
	messages, err := c.messages(ctx, "conversations.history", form)
	var top []evidence.Message
	for _, m := range messages {
		// A reply that was also sent to the channel is listed too.
		if m.TS.After(after) && (m.ThreadTS == "" || m.ThreadTS == m.TS) {
			top = append(top, m)
		}
	}
	return top, err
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

func (c *Client) messages(ctx context.Context, method string, form url.Values) ([]evidence.Message, error) {
	return readAll(ctx, c, method, form, func(m evidence.Message, _ RawMessage) evidence.Message { return m })
}

// readAll reads a whole list, oldest first, and keeps what view makes of each
// message. Of a message that repeats, the later copy counts.
func readAll[T any](ctx context.Context, c *Client, method string, form url.Values, view func(m evidence.Message, raw RawMessage) T) ([]T, error) {
	byTS := map[evidence.TS]T{}
	for items, err := range pages[RawMessage](ctx, c, method, form) {
		if err != nil {
			return nil, err
		}
		for _, raw := range items {
			m, err := raw.Read()
			if err != nil {
				return nil, incomplete(method, err.Error())
			}
			byTS[m.TS] = view(m, raw)
		}
	}
	var all []T
	for _, ts := range slices.SortedFunc(maps.Keys(byTS), evidence.TS.Compare) {
		all = append(all, byTS[ts])
	}
	return all, nil
}
