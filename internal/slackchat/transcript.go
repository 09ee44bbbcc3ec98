package slackchat

import (
	"context"
	"iter"
	"net/url"
	"strings"
	"unicode"

	"navismoke/internal/evidence"
)

// Utterance is a message, for a reader who must miss nothing that it shows.
type Utterance struct {
	TS evidence.TS
	// User is empty for a webhook, and for some bots that post under another name.
	User string
	// Body is the text, the previews, the cards, the button labels, and each file's name, title and preview.
	Body string
	// Partial is set if Slack cut a file's preview or withheld its details.
	Partial  bool
	InThread bool
}

// Transcript returns a thread, root first, and all else that the channel has
// shown since that root, broadcasts from other threads included.
func (c *Client) Transcript(ctx context.Context, channel string, root evidence.TS) (thread, beside []Utterance, err error) {
	inThread, err := c.rawThread(ctx, channel, root)
	if err != nil {
		return nil, nil, err
	}
	form := url.Values{"channel": {channel}, "oldest": {string(root)}, "limit": {pageSize}}
	inChannel, err := c.rawMessages(ctx, "conversations.history", form)
	if err != nil {
		return nil, nil, err
	}
	listed := map[evidence.TS]bool{}
	for _, raw := range inThread {
		thread, listed[raw.ts()] = append(thread, utterance(raw)), true
	}
	for _, raw := range inChannel {
		if !listed[raw.ts()] && raw.ts().After(root) {
			beside = append(beside, utterance(raw))
		}
	}
	return thread, beside, nil
}

// utterance keeps what Read leaves out too: previews, cards, and the text
// field, which a notification shows.
func utterance(raw RawMessage) Utterance {
	seen := reading{cardsAsText: true}
	seen.block(raw.Blocks)
	for _, a := range list(raw.Attachments) {
		seen.attachment(obj(a))
	}
	said, text := seen.wordSet(), readable(str(raw.Text))
	if hasBlocks(raw.Blocks) {
		text = newLines(text, said)
	}
	parts := []string{text, seen.String()}
	for _, a := range list(raw.Attachments) {
		parts = append(parts, newLines(readable(str(obj(a)["fallback"])), said))
	}
	for _, button := range seen.buttons {
		parts = append(parts, button.Label)
	}
	partial := false
	for _, f := range raw.files() {
		parts = append(parts, f.name, f.title, f.altText, f.preview)
		partial = partial || f.previewCut || f.name+f.title == ""
	}
	return Utterance{TS: raw.ts(), User: str(raw.User), Body: joinLines(parts...), Partial: partial, InThread: raw.IsReply()}
}

// wordSet returns the words that were read, in lower case.
func (r *reading) wordSet() map[string]bool {
	set := map[string]bool{}
	for word := range words(r.String() + " " + r.pieces.String()) {
		set[word] = true
	}
	return set
}

// newLines returns the lines of a fallback text that hold a word not yet said.
// Usually it repeats the blocks, and there are none.
func newLines(fallback string, said map[string]bool) string {
	var rest strings.Builder
	for line := range strings.Lines(fallback) {
		for word := range words(line) {
			if !said[word] {
				rest.WriteString(line)
				break
			}
		}
	}
	return rest.String()
}

func words(text string) iter.Seq[string] {
	return strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func joinLines(parts ...string) string {
	var lines []string
	for _, part := range parts {
		if part = strings.TrimSpace(part); part != "" {
			lines = append(lines, part)
		}
	}
	return strings.Join(lines, "\n")
}
