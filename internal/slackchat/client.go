// Package slackchat is the Slack Web API as a smoke test needs it. A post is
// attempted once, and says whether it can have happened. A read is complete or
// an error. Retry-After is honoured, and no error holds a token.
package slackchat

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/slack-go/slack"
)

const (
	// patience is how long a call without a deadline waits out rate limits.
	patience = time.Minute
	// readRetries is how often a read is repeated after a transient failure.
	readRetries = 2
	retryPause  = 200 * time.Millisecond
)

// Client calls Slack with one token. It is safe for concurrent use.
type Client struct {
	// Impatient makes a failed or rate-limited call an error at once. Set it before use.
	Impatient bool

	wire      *wire
	api       *slack.Client
	downloads downloads

	mu        sync.Mutex           // guards throttles
	throttles map[string]*throttle // by method
}

// New returns a client for the API at apiURL, which ends in a slash.
func New(apiURL, token string) *Client {
	w := newWire(apiURL, token)
	return &Client{
		wire:      w,
		api:       slack.New(token, slack.OptionAPIURL(apiURL), slack.OptionHTTPClient(w), slack.OptionAppLevelToken(token)),
		throttles: map[string]*throttle{},
	}
}

// Close drops the client's idle connections.
func (c *Client) Close() { c.wire.http.CloseIdleConnections() }

// attempt makes one call, unless the method is inside a Retry-After.
func (c *Client) attempt(method string, call func() error) *Error {
	throttle := c.throttleOf(method)
	if wait := throttle.held(); wait > 0 {
		return &Error{Method: method, Code: codeRateLimited, wait: wait}
	}
	err := call()
	if err == nil {
		throttle.accepted()
		return nil
	}
	failure, ok := errors.AsType[*Error](err)
	if !ok {
		failure = &Error{cause: err}
	}
	failure.Method = method
	if failure.wait > 0 {
		throttle.refused(failure.wait)
	}
	return failure
}

func (c *Client) throttleOf(method string) *throttle {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.throttles[method] == nil {
		c.throttles[method] = newThrottle()
	}
	return c.throttles[method]
}

// persist makes a call at the pace that Slack allows. It waits out each rate limit that ends in time, and
// repeats the call after a transient failure, at most retries times.
func (c *Client) persist(ctx context.Context, method string, retries int, call func() error) error {
	deadline, ok := ctx.Deadline()
	if !ok {
		deadline = time.Now().Add(patience)
	}
	for failed := 0; ; {
		if err := c.throttleOf(method).await(ctx); err != nil {
			return fmt.Errorf("slack %s: %w", method, err)
		}
		failure := c.attempt(method, call)
		if failure == nil {
			return nil
		}
		wait := failure.wait
		if failure.transient() && failed < retries {
			wait = retryPause << failed
			failed++
		}
		if c.Impatient || wait == 0 || wait >= time.Until(deadline) {
			return failure
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("slack %s: %w", method, ctx.Err())
		case <-time.After(wait):
		}
	}
}
