package slackchat

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"strings"
	"unicode"

	"navismoke/internal/evidence"
)

// DecodeMessage reads one message, from an API answer or an event. It fails
// only on what is not a JSON object with a ts, or is nested over 10,000 deep.
func DecodeMessage(raw []byte) (evidence.Message, error) {
	var o object
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	if err := decoder.Decode(&o); err != nil {
		return evidence.Message{}, fmt.Errorf("decode message: %w", err)
	}
	if str(o["ts"]) == "" {
		return evidence.Message{}, errors.New("decode message: it has no ts")
	}
	var blocks, attachments reading
	blocks.block(o["blocks"])
	for _, a := range list(o["attachments"]) {
		attachments.attachment(obj(a))
	}
	body, attached := blocks.String(), attachments.String()
	return evidence.Message{
		TS:        evidence.TS(str(o["ts"])),
		ThreadTS:  evidence.TS(str(o["thread_ts"])),
		User:      str(o["user"]),
		Text:      joinLines(unsaid(readable(str(o["text"])), &blocks, &attachments), body, attached),
		Source:    str(o["text"]),
		Stream:    str(o["streaming_state"]),
		HasTable:  blocks.hasTable || attachments.hasTable,
		Buttons:   append(blocks.buttons, attachments.buttons...),
		Reactions: reactions(o["reactions"]),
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
	if blocks.String() == "" {
		return text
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
