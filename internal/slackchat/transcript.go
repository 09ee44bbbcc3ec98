package slackchat

import (
	"context"
	"encoding/json"
	"net/url"
	"slices"

	"navismoke/internal/evidence"
)

// Utterance is a message, for a reader who must miss nothing that it shows.
type Utterance struct {
	TS evidence.TS
	// User is empty for a webhook, and for some bots that post under another name.
	User string
	// Body is the text, the button labels, and each file's name, title and preview.
	Body string
	// Partial is set if Slack cut a file's preview or withheld its details.
	Partial  bool
	InThread bool
}

// Transcript returns a thread, root first, and all else that the channel has
// shown since that root, broadcasts from other threads included.
func (c *Client) Transcript(ctx context.Context, channel string, root evidence.TS) (thread, beside []Utterance, err error) {
	const replies = "conversations.replies"
	thread, err = readAll(ctx, c, replies, url.Values{"channel": {channel}, "ts": {string(root)}, "limit": {pageSize}}, utterance)
	if err != nil {
		return nil, nil, err
	}
	if len(thread) == 0 || thread[0].TS != root {
		return nil, nil, incomplete(replies, "the thread's first message is missing")
	}
	beside, err = readAll(ctx, c, "conversations.history", url.Values{"channel": {channel}, "oldest": {string(root)}, "limit": {pageSize}}, utterance)
	inThread := map[evidence.TS]bool{}
	for _, m := range thread {
		inThread[m.TS] = true
	}
	return thread, slices.DeleteFunc(beside, func(m Utterance) bool { return inThread[m.TS] || !m.TS.After(root) }), err
}

func utterance(m evidence.Message, raw RawMessage) Utterance {
	var files []struct {
		Name, Title, Preview string
		AltText              string `json:"alt_txt"`
		Cut                  bool   `json:"preview_is_truncated"`
		LinesMore            int    `json:"lines_more"`
	}
	partial := raw.Files != nil && json.Unmarshal(raw.Files, &files) != nil
	parts := []string{m.Text}
	for _, button := range m.Buttons {
		parts = append(parts, button.Label)
	}
	for _, file := range files {
		parts = append(parts, file.Name, file.Title, file.AltText, file.Preview)
		partial = partial || file.Cut || file.LinesMore > 0 || file.Name+file.Title == ""
	}
	return Utterance{TS: m.TS, User: m.User, Body: joinLines(parts...), Partial: partial, InThread: raw.IsReply()}
}
