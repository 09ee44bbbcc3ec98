package slackchat

import (
	"encoding/json"
	"errors"
	"iter"
	"regexp"
	"strings"
	"unicode"

	"navismoke/internal/evidence"
)

// RawMessage is the parts of a message that we read, as they come in an API
// answer or an event. No value of any type makes it fail to decode.
type RawMessage struct {
	TS          any `json:"ts"`
	ThreadTS    any `json:"thread_ts"`
	User        any `json:"user"`
	Text        any `json:"text"`
	Stream      any `json:"streaming_state"`
	Blocks      any `json:"blocks"`
	Attachments any `json:"attachments"`
	Reactions   any `json:"reactions"`
	LatestReply any `json:"latest_reply"`

	Files json.RawMessage `json:"files"`
}

// IsReply reports whether the message is in a thread, and not its root.
func (r RawMessage) IsReply() bool { return str(r.ThreadTS) != "" && str(r.ThreadTS) != str(r.TS) }

// Read returns the message as a person sees it. It fails only if there is no ts.
func (r RawMessage) Read() (evidence.Message, error) {
	if str(r.TS) == "" {
		return evidence.Message{}, errors.New("a message has no ts")
	}
	var blocks, attachments reading
	blocks.block(r.Blocks)
	for _, a := range list(r.Attachments) {
		attachments.attachment(obj(a))
	}
	body, attached := blocks.String(), attachments.String()
	return evidence.Message{
		TS:          evidence.TS(str(r.TS)),
		ThreadTS:    evidence.TS(str(r.ThreadTS)),
		User:        str(r.User),
		Text:        joinLines(unsaid(readable(str(r.Text)), &blocks, &attachments), body, attached),
		Source:      str(r.Text),
		Stream:      str(r.Stream),
		HasTable:    blocks.hasTable || attachments.hasTable,
		Buttons:     append(blocks.buttons, attachments.buttons...),
		Reactions:   reactions(r.Reactions),
		LatestReply: evidence.TS(str(r.LatestReply)),
	}, nil
}

func reactions(v any) []evidence.Reaction {
	var all []evidence.Reaction
	for _, item := range list(v) {
		r := evidence.Reaction{Name: str(obj(item)["name"])}
		for _, user := range list(obj(item)["users"]) {
			r.Users = append(r.Users, str(user))
		}
		all = append(all, r)
	}
	return all
}

// unsaid returns what the text field adds to the blocks. Usually it is another
// rendering of them, and adds nothing; without blocks it is the message itself.
func unsaid(text string, blocks, attachments *reading) string {
	switch blocks.String() {
	case "":
		return text
	case text:
		return ""
	}
	said := map[string]bool{}
	for _, r := range []*reading{blocks, attachments} {
		for word := range words(r.String() + " " + r.pieces.String()) {
			said[word] = true
		}
	}
	var kept strings.Builder
	for line := range strings.Lines(text) {
		for word := range words(line) {
			if !said[word] {
				kept.WriteString(line)
				break
			}
		}
	}
	return kept.String()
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

var (
	linkMarkup = regexp.MustCompile(`<(?:https?|mailto|tel):[^<>]*>`)
	entities   = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">")
)

// readable spells out the links of Slack's mrkdwn and decodes its three
// entities. Mentions keep their <@U1> form.
func readable(mrkdwn string) string {
	return entities.Replace(linkMarkup.ReplaceAllStringFunc(mrkdwn, func(markup string) string {
		address, label, _ := strings.Cut(markup[1:len(markup)-1], "|")
		return link(label, address)
	}))
}

func link(label, address string) string {
	_, bare, _ := strings.Cut(address, ":")
	switch label {
	case "", address:
		return address
	case strings.TrimPrefix(bare, "//"):
		return label // Slack made the link out of a bare address
	}
	if address == "" {
		return label
	}
	return label + " (" + address + ")"
}

// object, obj, list and str read decoded JSON. A value of another type reads as empty.
type object = map[string]any

func obj(v any) object {
	o, _ := v.(object)
	return o
}

func list(v any) []any {
	items, _ := v.([]any)
	return items
}

func str(v any) string {
	if n, ok := v.(json.Number); ok {
		return n.String()
	}
	s, _ := v.(string)
	return s
}
