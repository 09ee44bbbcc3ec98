// Package inbox carries Slack's events to the turns that wait for them.
package inbox

import (
	"slices"
	"sync"

	"navismoke/internal/evidence"
	"navismoke/internal/turn"
)

// maxHeld bounds the events that wait in any one place. A later read finds what is dropped.
const maxHeld = 1000

// Inbox carries events to the turns that wait for them. An event only ever causes a read: it is
// never evidence. Its methods do not block, and may be called at any time, during a run or between runs.
type Inbox struct {
	mu      sync.Mutex // guards the rest, and every mailbox's events
	waiting []*Mailbox
	// An event can outrun the answer to the post that caused it, so those with
	// no turn are held while a send is in flight.
	holding bool
	held    []Event
}

// Event is a message in a channel, or a reaction to the message with that TS.
type Event struct {
	evidence.Message
	Channel, Reaction string
}

// Mailbox holds the events of one turn.
type Mailbox struct {
	// meaning says what an event means to the turn, and whether it means anything.
	meaning func(Event) (turn.Event, bool)
	events  []turn.Event
	wake    chan struct{}
}

// New returns an inbox with no turn waiting.
func New() *Inbox { return &Inbox{} }

// Reacted reports that user added a reaction to a message, or removed it.
func (in *Inbox) Reacted(ts evidence.TS, user, reaction string) {
	in.with(func() { in.route(Event{Message: evidence.Message{TS: ts, User: user}, Reaction: reaction}) })
}

// WroteIn reports a message that was posted, changed or deleted in a channel or a DM.
func (in *Inbox) WroteIn(channel string, m evidence.Message) {
	in.with(func() { in.route(Event{Message: m, Channel: channel}) })
}

// Reconnected reports that events may have been lost. Every waiting turn is read.
func (in *Inbox) Reconnected() {
	in.with(func() {
		for _, box := range in.waiting {
			box.add(turn.Urgent)
		}
	})
}

func (in *Inbox) with(f func()) {
	in.mu.Lock()
	defer in.mu.Unlock()
	f()
}

func (in *Inbox) route(e Event) {
	for _, box := range in.waiting {
		if meant, ok := box.meaning(e); ok {
			box.add(meant)
			return
		}
	}
	if in.holding && len(in.held) < maxHeld {
		in.held = append(in.held, e)
	}
}

// Hold keeps the events that have no turn, until release is called.
func (in *Inbox) Hold() (release func()) {
	in.with(func() { in.holding = true })
	return func() {
		in.with(func() {
			in.holding = false
			for _, e := range in.held {
				in.route(e)
			}
			in.held = nil
		})
	}
}

// Open starts to gather the events that mean something to a turn.
func (in *Inbox) Open(meaning func(Event) (turn.Event, bool)) *Mailbox {
	box := &Mailbox{meaning: meaning, wake: make(chan struct{}, 1)}
	in.with(func() { in.waiting = append(in.waiting, box) })
	return box
}

// Close ends that.
func (in *Inbox) Close(box *Mailbox) {
	in.with(func() { in.waiting = slices.DeleteFunc(in.waiting, func(other *Mailbox) bool { return other == box }) })
}

// Next takes a mailbox's oldest event, once Ready has said that there is one.
func (in *Inbox) Next(box *Mailbox) (e turn.Event) {
	in.with(func() {
		if e, box.events = box.events[0], box.events[1:]; len(box.events) > 0 {
			box.wake <- struct{}{}
		}
	})
	return e
}

func (box *Mailbox) add(e turn.Event) {
	if len(box.events) == 0 {
		box.wake <- struct{}{}
	}
	if len(box.events) < maxHeld {
		box.events = append(box.events, e)
	}
}

// Ready signals once for each event. A nil Mailbox never does.
func (box *Mailbox) Ready() <-chan struct{} {
	if box == nil {
		return nil
	}
	return box.wake
}
