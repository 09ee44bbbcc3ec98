package slackchat

import (
	"context"
	"fmt"
	"io"
	"math"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"navismoke/internal/pace"
)

// steadyLimit is a Slack that takes 50 calls a minute, and 80 ms over each.
type steadyLimit struct {
	// window is the time in which it counts calls.
	window time.Duration

	mu                        sync.Mutex
	windowEnd                 time.Time
	inWindow, calls, refusals int
}

func (s *steadyLimit) RoundTrip(*http.Request) (*http.Response, error) {
	time.Sleep(80 * time.Millisecond)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.calls++; time.Until(s.windowEnd) <= 0 {
		s.windowEnd, s.inWindow = time.Now().Add(s.window), 0
	}
	a := listing("", `{"ts":"1.000000"}`)
	if s.inWindow++; s.inWindow > int(50*s.window/time.Minute) {
		s.refusals++
		a = limited(fmt.Sprint(math.Ceil(time.Until(s.windowEnd).Seconds())))
	}
	header := http.Header{"Retry-After": {a.retryAfter}}
	return &http.Response{StatusCode: a.status, Header: header, Body: io.NopCloser(strings.NewReader(a.body))}, nil
}

func TestReadsFindThePaceOfASteadyLimit(t *testing.T) {
	for _, window := range []time.Duration{1200 * time.Millisecond, 6 * time.Second, time.Minute} {
		inBubble(t, window.String(), func(t *testing.T) {
			client, slack := New("http://127.0.0.1/api/", fakeToken), &steadyLimit{window: window}
			client.wire.http.Transport = slack
			ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
			defer cancel()
			var readers sync.WaitGroup
			for range 20 {
				readers.Go(func() {
					for pace.Sleep(ctx, 5*time.Second) == nil {
						_, _ = client.Thread(ctx, "C1", "1.000000") // Slack's own count is what matters
					}
				})
			}
			readers.Wait()
			if slack.refusals*10 >= slack.calls || slack.calls-slack.refusals < 300 {
				t.Errorf("%d of %d calls were refused; want under a tenth, and most of the 500 that Slack allows", slack.refusals, slack.calls)
			}
		})
	}
}
