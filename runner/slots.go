package runner

import (
	"sync"
	"time"
)

// slots holds the families in flight to run.max_concurrency.
type slots struct {
	freed chan struct{}

	mu sync.Mutex // guards free, and the state of every slot
	// free is below zero while lent slots have been taken back.
	free int
}

func newSlots(n int) *slots { return &slots{free: n, freed: make(chan struct{}, 1)} }

// take waits for a slot. Only the dispatcher calls it.
func (s *slots) take() *slot {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.free <= 0 {
		s.mu.Unlock()
		<-s.freed
		s.mu.Lock()
	}
	taken := &slot{slots: s}
	taken.hold(true)
	return taken
}

// slot is one family's.
type slot struct {
	*slots
	held, released bool
	loan           *time.Timer
}

func (s *slot) hold(held bool) {
	switch {
	case held == s.held:
	case held:
		s.free--
	default:
		s.free++
		select {
		case s.freed <- struct{}{}:
		default:
		}
	}
	s.held = held
}

// lend lets the next family start, once. The slot counts again after d, so that
// turns which cannot be read hold the run back and do not pile up unjudged.
func (s *slot) lend(d time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.loan != nil || s.released {
		return
	}
	s.hold(false)
	s.loan = time.AfterFunc(d, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.hold(!s.released)
	})
}

func (s *slot) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.released = true; s.loan != nil {
		s.loan.Stop()
	}
	s.hold(false)
}
