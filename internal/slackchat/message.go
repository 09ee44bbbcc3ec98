package slackchat

import (
	"cmp"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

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
	Files       any `json:"files"`
	BotID       any `json:"bot_id"`
	BotProfile  any `json:"bot_profile"`
	Subtype     any `json:"subtype"`
	Edited      any `json:"edited"`
}

func (r RawMessage) ts() evidence.TS { return evidence.TS(str(r.TS)) }

// IsReply reports whether the message is in a thread, and not its root.
func (r RawMessage) IsReply() bool { return str(r.ThreadTS) != "" && str(r.ThreadTS) != str(r.TS) }

// Read returns the message as a person sees it, and fails only if there is no ts.
// It downloads nothing, so a file that its preview does not show whole is Unread.
func (r RawMessage) Read() (evidence.Message, error) {
	return r.read(func(file) (string, error) { return "", errNotDownloaded })
}

// read is the one place that decides which parts of a message are its author's words.
func (r RawMessage) read(download func(file) (string, error)) (evidence.Message, error) {
	if str(r.TS) == "" {
		return evidence.Message{}, errors.New("a message has no ts")
	}
	m := evidence.Message{
		TS:          r.ts(),
		ThreadTS:    evidence.TS(str(r.ThreadTS)),
		User:        str(r.User),
		BotID:       cmp.Or(str(r.BotID), str(obj(r.BotProfile)["id"])),
		Source:      str(r.Text),
		Stream:      str(r.Stream),
		Broadcast:   str(r.Subtype) == "thread_broadcast",
		Reactions:   reactions(r.Reactions),
		LatestReply: evidence.TS(str(r.LatestReply)),
		Edited:      evidence.TS(str(obj(r.Edited)["ts"])),
	}
	if r.isNotice() {
		return m, nil
	}
	seen := reading{marksStyle: true}
	if !hasBlocks(r.Blocks) {
		seen.line(readable(m.Source))
	}
	seen.block(r.Blocks)
	for _, a := range list(r.Attachments) {
		if !isPreview(obj(a)) {
			seen.attachment(obj(a))
		}
	}
	own := seen.String()
	for _, f := range r.files() {
		text, unread := f.read(m.User, download)
		seen.line(text)
		if f.id != "" {
			m.FileIDs = append(m.FileIDs, f.id)
		}
		m.Files = append(m.Files, evidence.File{Name: cmp.Or(f.name, f.title), Unread: unread})
	}
	m.FileLines = len(slices.Collect(strings.Lines(seen.String()))) - len(slices.Collect(strings.Lines(own)))
	m.Text, m.HasTable, m.Buttons, m.Cards = seen.String(), seen.hasTable, seen.buttons, seen.cards
	m.EndsInCard = seen.endsInCard()
	m.NotifiesAll = seen.notifiesAll || mentionOfAll.MatchString(m.Source) // beside blocks, the text field is the notification
	return m, nil
}

// isDeleted reports whether this is what Slack leaves of a deleted message that has replies.
func (r RawMessage) isDeleted() bool { return str(r.Subtype) == "tombstone" }

// isNotice reports whether Slack wrote the text in the user's name, as in "has joined the channel".
func (r RawMessage) isNotice() bool {
	switch subtype := str(r.Subtype); subtype {
	case "tombstone", "assistant_app_thread", "bot_add", "bot_remove", "pinned_item", "unpinned_item", "reminder_add":
		return true
	default:
		return strings.HasPrefix(subtype, "channel_") || strings.HasPrefix(subtype, "group_")
	}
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
