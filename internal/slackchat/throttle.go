package slackchat

import (
	"context"
	"sync"
	"time"

	"navismoke/internal/pace"
)

// The gap between calls starts at firstGap with Slack's first refusal and doubles with each further one.
// Each call that Slack accepts takes a hundredth off it, so it finds Slack's pace and is gone some time after the limit is.
const (
	firstGap   = 100 * time.Millisecond
	longestGap = 5 * time.Second
	// forgetAfter is longer than Slack remembers calls.
	forgetAfter = 2 * time.Minute
)

// throttle paces the calls of one method. Without it, all who waited out a Retry-After would be refused together again.
type throttle struct {
	// front is held by the caller who goes next. A channel serves its waiters in order.
	front chan struct{}

	mu sync.Mutex // guards the rest
	// heldUntil is the end of the latest Retry-After.
	heldUntil, lastCall time.Time
	gap                 time.Duration
}

func newThrottle() *throttle { return &throttle{front: make(chan struct{}, 1)} }

// held is what is left of a Retry-After.
func (t *throttle) held() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	return time.Until(t.heldUntil)
}

// await returns once a gap has passed since the call before.
func (t *throttle) await(ctx context.Context) error {
	select {
	case t.front <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { <-t.front }()
	t.mu.Lock()
	if time.Since(t.lastCall) > forgetAfter {
		t.gap = 0
	}
	wait := time.Until(t.lastCall.Add(t.gap))
	t.mu.Unlock()
	if wait > 0 && pace.Sleep(ctx, wait) != nil {
		return ctx.Err()
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.lastCall = time.Now()
	return nil
}

func (t *throttle) accepted() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.gap -= t.gap / 100
}

// refused starts a Retry-After. Calls that were in flight together widen the gap only once.
func (t *throttle) refused(wait time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if time.Until(t.heldUntil) <= 0 {
		t.gap = min(max(2*t.gap, firstGap), longestGap)
	}
	t.heldUntil = pace.Latest(t.heldUntil, time.Now().Add(wait))
}
