package evidence

import (
	"cmp"
	"slices"
	"strings"

	"navismoke/internal/text/secret"
)

// What is kept of a turn, in bytes.
const (
	maxReply  = 64 << 10
	maxDetail = 16 << 10
	// maxLabel bounds each text of a card or a file.
	maxLabel = 500
	// maxDetails bounds all the texts of a tree together, down to minDetail for each.
	maxDetails = 1 << 20
	minDetail  = 200
)

// CutMark ends a text that was cut.
const CutMark = " [cut]"

// Cut bounds text to limit bytes, mark included.
func Cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:max(0, limit-len(CutMark))], "") + CutMark
}

// Redact returns the turn as it may be stored, shown or given to a model: with
// its secrets masked, and then its long texts cut. No tool call is dropped.
func (t Turn) Redact(mask func(string) string) Turn {
	t.ShowedSecret = t.ShowedSecret || secret.Leaks(shownText(slices.Concat(t.Reply, t.Withdrawn)), t.Sent, mask)
	t.Sent = mask(t.Sent)
	bound := func(text *string) { *text = Cut(mask(*text), maxDetail) }
	bound(&t.ChatError)
	bound(&t.TraceError)
	bound(&t.OutsideThread)
	t.Doubts = edit(t.Doubts, bound)
	t.Verify = t.Verify.Redact(mask)
	reply, masked, cut := redactMessages(t.Reply, mask)
	t.Reply, t.Masked, t.Cut = reply, t.Masked || masked, t.Cut || cut
	t.Withdrawn, _, _ = redactMessages(t.Withdrawn, mask)
	t.Tree = t.Tree.redact(mask)
	return t
}

// shownText returns all the words of the messages that a person could read.
func shownText(messages []Message) string {
	var texts []string
	for _, m := range messages {
		texts = append(texts, m.Text)
		for _, b := range m.Buttons {
			texts = append(texts, b.Label)
		}
		for _, c := range m.Cards {
			texts = append(texts, c.Title)
		}
		for _, f := range m.Files {
			texts = append(texts, f.Name)
		}
	}
	return strings.Join(texts, "\n")
}

// redactMessages also reports whether it masked or cut anything that a check on the reply reads.
func redactMessages(messages []Message, mask func(string) string) (_ []Message, masked, cut bool) {
	noting := func(text string) string {
		clean := mask(text)
		masked = masked || clean != text
		return clean
	}
	short := func(text string) string { return Cut(mask(text), maxLabel) }
	room := maxReply
	messages = edit(messages, func(m *Message) {
		whole := noting(m.Text)
		m.Text = Cut(whole, max(room, minDetail))
		cut, room = cut || m.Text != whole, room-len(m.Text)
		m.Buttons = edit(m.Buttons, func(b *Button) { b.ID, b.Label = noting(b.ID), noting(b.Label) })
		m.Cards = edit(m.Cards, func(c *Card) { c.Title, c.Status = short(c.Title), short(c.Status) })
		m.Files = edit(m.Files, func(f *File) { f.Name, f.Unread = Cut(noting(f.Name), maxLabel), short(f.Unread) })
	})
	return messages, masked, cut
}

// redact returns the tree itself if nothing in it changes, to save memory.
func (t Tree) redact(mask func(string) string) Tree {
	room, changed := maxDetails, false
	clean := func(texts ...*string) {
		for _, text := range texts {
			kept := Cut(mask(*text), min(max(room, minDetail), maxDetail))
			*text, changed, room = kept, changed || kept != *text, room-len(kept)
		}
	}
	redacted := edit(t, func(trace *Trace) {
		clean(&trace.Agent, &trace.Status, &trace.Error, &trace.Gap, &trace.Unreadable, &trace.ModelError)
		trace.CutEndings = edit(trace.CutEndings, func(words *string) { clean(words) })
		trace.FailedSteps = edit(trace.FailedSteps, func(step *string) { clean(step) })
		trace.Calls = edit(trace.Calls, func(c *ToolCall) {
			whole, failed := c.Preview, c.resultSaysFailed()
			clean(&c.Name, &c.Status, &c.Error, &c.Arguments, &c.Preview)
			c.Partial = c.Partial || c.Preview != whole
			if failed && !c.resultSaysFailed() { // the flag was in the part that is cut
				c.Error = cmp.Or(c.Error, "its result says that it failed")
			}
		})
		trace.Delegations = edit(trace.Delegations, func(d *Delegation) { clean(&d.Requested, &d.Resolved, &d.Task) })
		trace.Nodes = edit(trace.Nodes, func(n *Node) { clean(&n.Name) })
		trace.Events = edit(trace.Events, func(e *Event) { clean(&e.Type, &e.Data) })
	})
	if changed {
		return redacted
	}
	return t
}

// edit returns a changed copy of items.
func edit[T any](items []T, change func(*T)) []T {
	items = slices.Clone(items)
	for i := range items {
		change(&items[i])
	}
	return items
}
