package conversation

import (
	"slices"
	"sync"

	"navismoke/internal/evidence"
	"navismoke/internal/slackchat"
)

// ledger remembers what a run has sent, and the newest message that it has seen. It is safe for concurrent use.
type ledger struct {
	mu      sync.Mutex // guards the rest
	sent    map[evidence.TS]bool
	presses []evidence.TS
	// unsure are posts that may have gone out, though we do not know their ts.
	unsure []slackchat.Once
	newest evidence.TS
	// listed are the channels whose newest message from before the run has been seen.
	listed []string
}

func (l *ledger) with(f func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	f()
}

// add notes messages of ours. An empty ts is ignored.
func (l *ledger) add(all ...evidence.TS) {
	for _, ts := range all {
		l.see(ts)
		l.with(func() {
			if l.sent == nil {
				l.sent = map[evidence.TS]bool{}
			}
			l.sent[ts] = ts != ""
		})
	}
}

// see takes in a message's ts, and returns the newest known.
func (l *ledger) see(ts evidence.TS) (newest evidence.TS) {
	l.with(func() {
		if ts.After(l.newest) {
			l.newest = ts
		}
		newest = l.newest
	})
	return newest
}

func (l *ledger) has(ts evidence.TS) (ours bool) {
	l.with(func() { ours = l.sent[ts] })
	return ours
}

// mayHave reports whether a message is one that we sent, or one that we are unsure of.
func (l *ledger) mayHave(m evidence.Message) bool {
	var unsure []slackchat.Once
	l.with(func() { unsure = l.unsure })
	mayBe := func(post slackchat.Once) bool { return m.ThreadTS == post.Thread && post.Matches(m) }
	return l.has(m.TS) || slices.ContainsFunc(unsure, mayBe)
}

// pressedBetween reports whether we pressed a button after one moment and before another.
func (l *ledger) pressedBetween(from, to evidence.TS) (pressed bool) {
	l.with(func() {
		pressed = slices.ContainsFunc(l.presses, func(ts evidence.TS) bool { return ts.After(from) && to.After(ts) })
	})
	return pressed
}

// HasSent reports whether the run has sent the message ts.
func (s *Slack) HasSent(ts evidence.TS) bool { return s.ledger.has(ts) }

// Begun reports whether the run has sent anything, or was about to.
func (s *Slack) Begun() bool { return s.ledger.see("") != "" }
