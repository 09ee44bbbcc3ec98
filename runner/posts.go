package runner

import (
	"sync"
	"time"

	"navismoke/internal/evidence"
	"navismoke/internal/record"
)

// posts is what the run knows of the channel.
type posts struct {
	mu   sync.Mutex // guards ours, unsure and newest
	ours map[evidence.TS]bool
	// unsure has, by thread, the follow-up whose send was not confirmed.
	unsure map[evidence.TS]record.Intent
	newest evidence.TS

	// Only the pacer's holder touches these.
	marked       bool      // newest takes in what the channel held before the run
	failingSince time.Time // the start of the current streak of refused sends
}

func (p *posts) add(sent ...evidence.TS) {
	for _, ts := range sent {
		if ts != "" {
			p.mu.Lock()
			p.ours[ts] = true
			p.mu.Unlock()
			p.see(ts)
		}
	}
}

// see takes in a message's ts, and returns the newest known.
func (p *posts) see(ts evidence.TS) evidence.TS {
	p.mu.Lock()
	defer p.mu.Unlock()
	if ts.After(p.newest) {
		p.newest = ts
	}
	return p.newest
}

func (p *posts) isOurs(ts evidence.TS) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.ours[ts]
}

// doubt notes a follow-up that may be in its thread though we do not know its ts.
func (p *posts) doubt(intent record.Intent) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if intent.ThreadTS != "" {
		p.unsure[intent.ThreadTS] = intent
	}
}

// mayBeOurs reports whether a message of the test user's is that follow-up.
func (p *posts) mayBeOurs(thread evidence.TS, m evidence.Message) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	intent, unsure := p.unsure[thread]
	return unsure && m.TS.After(intent.After) && m.Carries(intent.Text)
}

func (p *posts) begun() bool { return p.see("") != "" }
