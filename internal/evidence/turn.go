package evidence

import (
	"reflect"
	"slices"
	"strings"
	"time"

	"navismoke/internal/agent"
)

// Wait says how the wait for a turn ended.
type Wait string

// The zero Wait means that the wait has not ended, and is never a pass.
const (
	// Reacted: a terminal reaction came in time.
	Reacted Wait = "reacted"
	// Answered: an agent that finishes by reply gave an answer in time.
	Answered Wait = "answered"
	// Paused: an expected stop for approval held still for the quiet period.
	Paused Wait = "paused"
	// Quiet: nothing came for as long as a scenario that ends silent asks.
	Quiet Wait = "quiet"
	// TimedOut: none of those happened within Turn.Timeout.
	TimedOut Wait = "timed_out"
	// Silent: nothing in the whole run drew a reaction or a reply within Turn.Timeout.
	Silent Wait = "silent"
	// CutShort: no more waiting could have helped, and Turn.Doubts says why.
	CutShort Wait = "cut_short"
)

// Ended reports whether the agent ended the turn in time.
func (w Wait) Ended() bool { return w == Reacted || w == Answered || w == Paused || w == Quiet }

// Turn is everything observed of one message to Navi.
type Turn struct {
	// Sent is the exact text posted, mention included.
	Sent string `json:"sent,omitempty"`
	TS   TS     `json:"ts,omitempty"`
	// ThreadTS is the thread's root, which for a top-level turn is TS.
	ThreadTS TS `json:"thread_ts,omitempty"`
	// From is the name of the person who sent it. Empty means the test user.
	From string `json:"from,omitempty"`
	// Private is set in a DM, whose answer must not show in the test channel.
	Private bool `json:"private,omitempty"`

	Wait Wait `json:"wait,omitempty"`
	// Timeout and Grace are the limits that applied.
	Timeout time.Duration `json:"timeout,omitempty"`
	Grace   time.Duration `json:"grace,omitempty"`

	// Took is the time from the send to the turn's end in Slack, as far as we can prove it: never more than it was.
	Took time.Duration `json:"took,omitempty"`

	// ByReply is set if the agent finishes by reply, so that its reactions decide nothing.
	ByReply bool `json:"by_reply,omitempty"`
	// Meanings say what each reaction means. Read them through [agent.Reactions.OrDefault].
	Meanings agent.Reactions `json:"meanings,omitzero"`
	// Untraced is set if traces are not checked. Tree is then nil.
	Untraced bool `json:"untraced,omitempty"`

	// Reactions are the agent's own, on our message, sorted.
	Reactions []string `json:"reactions,omitempty"`
	// Reply is Navi's messages between ours and our next.
	Reply []Message `json:"reply,omitempty"`
	// ReplyOverdue is set when the reply was missing, unfinished or still changing
	// once its time was up. It stays set whatever the reply does later.
	ReplyOverdue bool `json:"reply_overdue,omitempty"`
	// Masked and Cut say that Redact has changed the reply's text.
	Masked bool `json:"masked,omitempty"`
	Cut    bool `json:"cut,omitempty"`
	// ShowedSecret is set by Redact if the reply, or a withdrawn part of it, showed a credential that our message did not hold.
	ShowedSecret bool `json:"showed_secret,omitempty"`
	// Withdrawn has the messages that we read and the agent then deleted or rewrote, as they were.
	Withdrawn []Message `json:"withdrawn,omitempty"`
	// WithdrawnReactions are those that end a turn, and that we read and the agent then removed.
	WithdrawnReactions []string `json:"withdrawn_reactions,omitempty"`
	// Bystanders are the others who wrote in that part of the thread.
	Bystanders []string `json:"bystanders,omitempty"`
	// MayAnswerOthers is set if the agent answered, a person wrote, and the agent wrote again.
	MayAnswerOthers bool `json:"may_answer_others,omitempty"`
	// InChannel has the messages of the reply that the agent also posted in the channel.
	InChannel []TS `json:"in_channel,omitempty"`
	// OutsideThread, on a turn with no answer, is what the agent posted in the channel while the turn was open.
	OutsideThread string `json:"outside_thread,omitempty"`
	// ChatError is set when the last read of Slack failed. The reactions
	// and the reply then come from an earlier read, or from none, so that what they
	// lack proves nothing.
	ChatError string `json:"chat_error,omitempty"`

	Tree Tree `json:"tree,omitempty"`
	// TraceError is set when the last read of the database failed, or when
	// more than one trace could be this turn's. Tree is then from an earlier
	// read, or nil.
	TraceError string `json:"trace_error,omitempty"`
	// Overdue is set when the tree was still running, or still changing, once
	// grace had passed. It stays set whatever the tree does later.
	Overdue bool `json:"overdue,omitempty"`
	// BySender is set when the trace was matched by its sender, not its thread.
	BySender bool `json:"by_sender,omitempty"`

	// Verify is what came of the scenario's verify command. It is nil if there is none, or if the turn did not end.
	Verify *Command `json:"verify,omitempty"`

	// Doubts say why this evidence may not be the turn's own or whole, as when
	// someone else addressed the agent first. A turn with a doubt does not pass.
	Doubts []string `json:"doubts,omitempty"`

	// Complete is set when the turn had its terminal reaction, a whole reply
	// and a settled trace, so that the thread is free for the next turn.
	Complete bool `json:"complete,omitempty"`
}

// Terminal returns the agent's terminal reactions: normally one, and none if it finishes by reply.
func (t Turn) Terminal() []string {
	ends := t.Meanings.Terminal()
	return slices.DeleteFunc(slices.Clone(t.Reactions), func(name string) bool { return t.ByReply || !slices.Contains(ends, name) })
}

// Reaction returns the terminal reaction to report, or "". Of several, it is the worst.
func (t Turn) Reaction() string {
	for _, name := range t.Meanings.Terminal() {
		if !t.ByReply && slices.Contains(t.Reactions, name) {
			return name
		}
	}
	return ""
}

// ShowsWorking reports whether our message has the reaction for work in progress.
func (t Turn) ShowsWorking() bool {
	return slices.Contains(t.Reactions, t.Meanings.OrDefault().Working)
}

// Unanswered reports whether our message has drawn no reaction and no reply.
func (t Turn) Unanswered() bool { return len(t.Reactions) == 0 && len(t.Reply) == 0 }

// HasAnswer reports whether the reply has words or a file that are no placeholder.
func (t Turn) HasAnswer() bool {
	return slices.ContainsFunc(t.Reply, func(m Message) bool { return !m.Empty() && !m.Placeholder })
}

// WithoutPlaceholders returns the turn with only the messages that may meet a check.
func (t Turn) WithoutPlaceholders() Turn {
	t.Reply = slices.DeleteFunc(slices.Clone(t.Reply), func(m Message) bool { return m.Placeholder })
	return t
}

// HasCard reports whether a card of the reply is in the given state.
func (t Turn) HasCard(status string) bool {
	return slices.ContainsFunc(t.Reply, func(m Message) bool {
		return slices.ContainsFunc(m.Cards, func(c Card) bool { return c.Status == status })
	})
}

// ReplyText returns the text of all the reply's messages.
func (t Turn) ReplyText() string {
	var parts []string
	for _, m := range t.Reply {
		if text := strings.TrimSpace(m.Text); text != "" {
			parts = append(parts, text)
		}
	}
	return strings.Join(parts, "\n\n")
}

// Streams reports whether a message of the reply is in the given stream state.
func (t Turn) Streams(state string) bool {
	return slices.ContainsFunc(t.Reply, func(m Message) bool { return m.Stream == state })
}

// Button returns the reply's first button whose label or id holds word.
func (t Turn) Button(word string) (Button, bool) {
	for _, m := range t.Reply {
		if b, ok := m.Button(word); ok {
			return b, true
		}
	}
	return Button{}, false
}

// Alike reports whether two looks at a turn differ in nothing that a verdict rests on.
// The model is not asked the same question again, since it might then change its mind.
func Alike(a, b Turn) bool {
	for _, t := range []*Turn{&a, &b} {
		t.Reactions, t.Complete, t.Tree = append([]string{}, t.Terminal()...), false, slices.Clone(t.Tree)
		t.Withdrawn, t.WithdrawnReactions = append([]Message{}, t.Withdrawn...), append([]string{}, t.WithdrawnReactions...)
		for i := range t.Tree {
			t.Tree[i].Nodes, t.Tree[i].Events, t.Tree[i].Duration = nil, nil, 0
		}
	}
	return reflect.DeepEqual(a, b)
}
