package runner

import (
	"slices"
	"sync"

	"navismoke/internal/evidence"
)

// maxHeld bounds the events kept while a send is in flight.
const maxHeld = 1000

// Inbox carries the test channel's events to the turns that wait for them. An
// event only ever causes a read: it is never evidence. Its methods do not block,
// and may be called at any time, during a run or between runs.
type Inbox struct {
	mu sync.Mutex // guards the rest, and every mailbox's news
	// byTS has each sent turn by its own ts; threads has them by root, oldest first.
	byTS    map[evidence.TS]*mailbox
	threads map[evidence.TS][]*mailbox

	// An event can outrun the answer to the post that caused it, so those that
	// may belong to the send in flight are held until it has its ts.
	holding bool
	target  evidence.TS
	held    []event
}

// event is a message, or a reaction to the message with that TS.
type event struct {
	evidence.Message
	reaction string
}

// NewInbox returns an inbox with no turn waiting.
func NewInbox() *Inbox {
	return &Inbox{byTS: map[evidence.TS]*mailbox{}, threads: map[evidence.TS][]*mailbox{}}
}

// Reacted reports that user added a reaction to a message, or removed it.
func (in *Inbox) Reacted(ts evidence.TS, user, reaction string) {
	in.receive(event{Message: evidence.Message{TS: ts, User: user}, reaction: reaction})
}

// Wrote reports a message that was posted, changed or deleted.
func (in *Inbox) Wrote(m evidence.Message) { in.receive(event{Message: m}) }

// Reconnected reports that events may have been lost. Every waiting turn is read.
func (in *Inbox) Reconnected() {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, box := range in.byTS {
		if !box.closed {
			box.tell(news{urgent: true})
		}
	}
}

func (in *Inbox) receive(e event) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.route(e)
}

func (in *Inbox) route(e event) {
	box := in.addressee(e)
	if in.holding && (box == nil || box.thread == in.target) {
		// Whatever is dropped here, the read after 30 s of silence finds.
		if len(in.held) < maxHeld {
			in.held = append(in.held, e)
		}
	} else if box != nil {
		box.take(e)
	}
}

func (in *Inbox) addressee(e event) *mailbox {
	if e.reaction != "" {
		return in.byTS[e.TS]
	}
	if in.byTS[e.TS] != nil {
		return nil // our own post, or its reply count moving
	}
	for _, box := range slices.Backward(in.threads[e.ThreadTS]) {
		if e.TS.After(box.ts) {
			return box
		}
	}
	return nil
}

func (in *Inbox) hold(thread evidence.TS) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.holding, in.target = true, thread
}

func (in *Inbox) release() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.holding = false
	for _, e := range in.held {
		in.route(e)
	}
	in.held = nil
}

func (in *Inbox) reset() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.byTS, in.threads = map[evidence.TS]*mailbox{}, map[evidence.TS][]*mailbox{}
}

// rouse has a turn read at once.
func (in *Inbox) rouse(box *mailbox) {
	in.mu.Lock()
	defer in.mu.Unlock()
	box.tell(news{urgent: true})
}

// collect returns a mailbox's news and empties it.
func (in *Inbox) collect(box *mailbox) news {
	in.mu.Lock()
	defer in.mu.Unlock()
	n := box.news
	box.news = news{}
	return n
}

// showsEnd reports whether the events tell of a terminal reaction and a finished reply.
func (in *Inbox) showsEnd(box *mailbox) bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	return box.reacted && box.replied
}

// close marks the end of a turn's wait. Its mailbox still takes late events, for the review.
func (in *Inbox) close(box *mailbox) {
	in.mu.Lock()
	defer in.mu.Unlock()
	box.closed = true
}
