// Package inbox carries Slack's events to the turns that wait for them.
package inbox

import (
	"strings"
	"sync"

	"navismoke/internal/evidence"
	"navismoke/internal/turn"
)

// maxHeld bounds the events that wait in any one place. A later read finds what is dropped.
const maxHeld = 1000

// Inbox carries the test channel's events to the turns that wait for them. An
// event only ever causes a read: it is never evidence. Its methods do not block,
// and may be called at any time, during a run or between runs.
type Inbox struct {
	mu sync.Mutex // guards the rest, and every mailbox's events
	// waiting has the turn that each thread is waiting for.
	waiting map[evidence.TS]*Mailbox
	byTS    map[evidence.TS]*Mailbox
	// dm is the one turn that waits in the DM, where an answer need not be in its thread.
	dm *Mailbox
	// An event can outrun the answer to the post that caused it, so those with
	// no turn are held while a send is in flight.
	holding bool
	held    []Event
}

// Event is a message, or a reaction to the message with that TS.
type Event struct {
	evidence.Message
	Reaction string
	inDM     bool
}

// Mailbox holds the events of one sent message.
type Mailbox struct {
	ts, thread evidence.TS
	// meaning says what an event means to the turn, and whether it means anything.
	meaning func(Event) (turn.Event, bool)
	events  []turn.Event
	wake    chan struct{}
}

// New returns an inbox with no turn waiting.
func New() *Inbox {
	return &Inbox{waiting: map[evidence.TS]*Mailbox{}, byTS: map[evidence.TS]*Mailbox{}}
}

// Reacted reports that user added a reaction to a message, or removed it.
func (in *Inbox) Reacted(ts evidence.TS, user, reaction string) {
	in.with(func() { in.route(Event{Message: evidence.Message{TS: ts, User: user}, Reaction: reaction}) })
}

// Wrote reports a message that was posted, changed or deleted.
func (in *Inbox) Wrote(m evidence.Message) { in.with(func() { in.route(Event{Message: m}) }) }

// WroteInDM is Wrote for the test user's DM with the agent, top-level messages included.
func (in *Inbox) WroteInDM(m evidence.Message) {
	in.with(func() { in.route(Event{Message: m, inDM: true}) })
}

// WroteIn reports a message that was posted, changed or deleted in a channel or a DM.
func (in *Inbox) WroteIn(channel string, m evidence.Message) {
	in.with(func() { in.route(Event{Message: m, inDM: strings.HasPrefix(channel, "D")}) })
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
	box := in.waiting[e.ThreadTS]
	if e.Reaction != "" {
		box = in.byTS[e.TS]
	} else if e.inDM {
		box = in.dm
	}
	switch {
	case box == nil && in.holding && len(in.held) < maxHeld:
		in.held = append(in.held, e)
	case box != nil && (e.Reaction != "" || e.TS.After(box.ts)):
		if meant, ok := box.meaning(e); ok {
			box.add(meant)
		}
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

// Open starts to gather the events of a sent message.
func (in *Inbox) Open(sent evidence.Turn, inDM bool, meaning func(Event) (turn.Event, bool)) *Mailbox {
	box := &Mailbox{ts: sent.TS, thread: sent.ThreadTS, meaning: meaning, wake: make(chan struct{}, 1)}
	in.with(func() {
		if in.waiting[box.thread], in.byTS[box.ts] = box, box; inDM {
			in.dm = box
		}
	})
	return box
}

// Close ends that.
func (in *Inbox) Close(box *Mailbox) {
	in.with(func() {
		delete(in.waiting, box.thread)
		if delete(in.byTS, box.ts); in.dm == box {
			in.dm = nil
		}
	})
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
