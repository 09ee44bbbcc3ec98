// Package evidence holds what was observed of one turn, as plain values: the
// reactions, the reply and the trace tree. Nothing here reads or judges.
package evidence

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"navismoke/internal/agent"
	"navismoke/internal/text/match"
)

// TS is a Slack timestamp, "seconds.micros": a message's id within its channel.
// It never passes through a float, which would lose digits.
type TS string

func (ts TS) micros() int64 {
	whole, fraction, _ := strings.Cut(string(ts), ".")
	seconds, _ := strconv.ParseInt(whole, 10, 64)
	micros, _ := strconv.ParseInt((fraction + "000000")[:6], 10, 64)
	return seconds*1e6 + micros
}

// Compare orders timestamps by time. The empty TS is before all others.
func (ts TS) Compare(other TS) int { return cmp.Compare(ts.micros(), other.micros()) }

// After reports whether ts is later than other.
func (ts TS) After(other TS) bool { return ts.Compare(other) > 0 }

// Time is the moment of the message on Slack's clock.
func (ts TS) Time() time.Time { return time.UnixMicro(ts.micros()).UTC() }

// The states of a streamed message. One that was not streamed has none.
const (
	StreamInProgress = "in_progress"
	StreamCompleted  = "completed"
	StreamErrored    = "errored"
)

// ErrDeleted means that a thread's first message was deleted. Slack itself is working.
var ErrDeleted = errors.New("the message was deleted")

// Message is one Slack message.
type Message struct {
	TS       TS     `json:"ts"`
	ThreadTS TS     `json:"thread_ts,omitempty"`
	User     string `json:"user,omitempty"`
	// BotID is the app's bot. A post under a custom name has this and no User.
	BotID string `json:"bot_id,omitempty"`
	// Text is the author's words as a person reads them: the blocks (or the text
	// field if there are none), table cells, attachments and files. Link previews
	// and cards are left out. Entities are decoded; markup and :emoji: names stay.
	Text string `json:"text,omitempty"`
	// Source is the text field as Slack stores it, escapes and all. It serves
	// to recognise our own posts, and is not kept.
	Source   string   `json:"-"`
	Stream   string   `json:"stream,omitempty"`
	HasTable bool     `json:"has_table,omitempty"`
	Buttons  []Button `json:"buttons,omitempty"`
	// Cards show progress. They are not the reply, so they are not in Text.
	Cards []Card `json:"cards,omitempty"`
	// EndsInCard is set if no text follows the last card.
	EndsInCard bool `json:"ends_in_card,omitempty"`
	// Files are part of the reply: what could be read of each is in Text.
	Files []File `json:"files,omitempty"`
	// FileLines counts the lines at the end of Text that come from the files.
	FileLines int `json:"file_lines,omitempty"`
	// Placeholder is set by the runner on a message that is not yet an answer, such as "Thinking…".
	Placeholder bool `json:"placeholder,omitempty"`
	// FileIDs are Slack's ids of Files. They serve to recognise our own posts, and are not kept.
	FileIDs []string `json:"-"`
	// Ephemeral is set on a message that only the presser of a button saw.
	Ephemeral bool `json:"ephemeral,omitempty"`
	// NotifiesAll is set if the message mentions @channel, @here or @everyone, and does not just spell the word.
	NotifiesAll bool `json:"notifies_all,omitempty"`
	// Broadcast is set on a thread reply that was also sent to the channel.
	Broadcast bool       `json:"broadcast,omitempty"`
	Reactions []Reaction `json:"-"`
	// LatestReply is set on a thread's root.
	LatestReply TS `json:"-"`
	// Edited is the time of the last edit, if there was one.
	Edited TS `json:"-"`
}

// Card is a task card, such as "Searching Jira".
type Card struct {
	Title  string `json:"title,omitempty"`
	Status string `json:"status,omitempty"`
}

// The states of a card that matter here.
const (
	CardInProgress = "in_progress"
	CardFailed     = "error"
)

// File is a file that is attached to a message.
type File struct {
	Name string `json:"name,omitempty"`
	// Unread says why the file's text could not be read whole. It is empty for
	// a file that was, and for one that has no text, such as a picture.
	Unread string `json:"unread,omitempty"`
}

// Empty reports whether the message shows a person no words and no file.
func (m Message) Empty() bool {
	shows := func(r rune) bool { return !unicode.IsSpace(r) && !unicode.Is(unicode.Cf, r) }
	return !strings.ContainsFunc(m.Text, shows) && len(m.Files) == 0
}

// SplitFiles returns the two parts of Text: the message's own, and that of its files.
func (m Message) SplitFiles() (own, files string) {
	lines := slices.Collect(strings.Lines(m.Text))
	at := max(0, len(lines)-m.FileLines)
	return strings.Join(lines[:at], ""), strings.Join(lines[at:], "")
}

// Content is equal for messages that show the same, whatever their markup.
func (m Message) Content() string {
	readings := match.Readings(m.Text)
	shortest := slices.MinFunc(readings, func(a, b string) int { return len(a) - len(b) })
	addresses := linkAddress.FindAllString(m.Text, -1)
	return fmt.Sprint(strings.Fields(strings.ToLower(shortest)), addresses, m.Files, m.Buttons)
}

var linkAddress = regexp.MustCompile(`https?://[^\s)*]+`)

// Mentions reports whether the message mentions user.
func (m Message) Mentions(user string) bool {
	both := m.Source + m.Text
	return strings.Contains(both, "<@"+user+">") || strings.Contains(both, "<@"+user+"|")
}

// Button is an interactive button on a message.
type Button struct {
	ID    string `json:"id,omitempty"`
	Label string `json:"label,omitempty"`
}

// Reaction is one emoji on a message, with those who added it.
type Reaction struct {
	Name  string
	Users []string
}

// ReactionsBy returns the names of user's reactions, sorted.
func (m Message) ReactionsBy(user string) []string {
	var names []string
	for _, r := range m.Reactions {
		if slices.Contains(r.Users, user) {
			names = append(names, r.Name)
		}
	}
	slices.Sort(names)
	return names
}

// Button returns the first button whose label or id has word as a whole word: "Approve all" and approveBtn, but not "View approvers".
func (m Message) Button(word string) (Button, bool) {
	whole := match.Edge + word + match.Edge
	for _, b := range m.Buttons {
		if match.Contains(b.Label, whole) || match.Contains(b.ID, whole) || match.Contains(strings.Join(agent.Words(b.ID), " "), whole) {
			return b, true
		}
	}
	return Button{}, false
}

// ContainsFold reports whether text holds a non-empty part, in any letter case.
func ContainsFold(text, part string) bool {
	return part != "" && strings.Contains(strings.ToLower(text), strings.ToLower(part))
}
