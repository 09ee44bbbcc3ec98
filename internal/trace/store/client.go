package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"navismoke/internal/pace"

	"go.opentelemetry.io/collector/pdata/ptrace"
)

// The limits of one window, and of one answer.
const (
	maxSpans    = 100_000
	maxRequests = 1000
	maxBody     = 64 << 20
)

const (
	requestTimeout = 30 * time.Second
	// A store that asks for a longer pause than maxPause, or asks more than maxPauses times in a row, counts as down.
	maxPause  = 90 * time.Second
	maxPauses = 3
	// defaultPause is for a refusal that names none.
	defaultPause = 5 * time.Second
)

// Client reads one project of one store. [Jaeger], [Phoenix] and [Langfuse] each return one.
type Client struct {
	name, address, project string
	// authorization is the header's value, if there is one, and keys names the variables that it comes from.
	authorization, keys string
	// interval is the pause between polls, and delay the longest time from a span's end until the store shows it.
	interval, delay time.Duration
	// find makes the store's own requests for a query.
	find func(context.Context, *reading, query) error
	// transport is nil for the default.
	transport http.RoundTripper

	mu sync.Mutex // guards pausedUntil
	// pausedUntil is when the store's rate limit ends.
	pausedUntil time.Time
}

// query asks for the spans that began from one time until just before another, and of those for one trace's if trace is set.
type query struct {
	from, to time.Time
	trace    string
}

func (c *Client) String() string {
	if c.project == "" {
		return c.name
	}
	return fmt.Sprintf("%s (%s)", c.name, c.project)
}

func (c *Client) unread(err error) error { return fmt.Errorf("read %s: %w", c, err) }

// read passes each the spans of a query, roughly the newest first and some more than once, for as long as it returns true.
func (c *Client) read(ctx context.Context, q query, each func(ptrace.Traces) bool) error {
	if err := c.find(ctx, &reading{Client: c, each: each}, q); err != nil && !errors.Is(err, errEnough) {
		return c.unread(err)
	}
	return nil
}

// reading is one query on its way through a store's pages.
type reading struct {
	*Client
	each            func(ptrace.Traces) bool
	requests, spans int
}

var (
	errEnough  = errors.New("no more spans are wanted")
	errTooMany = fmt.Errorf("the time since the send cannot be read whole within %d spans and %d requests; "+
		"give the agent under test a trace.project of its own", maxSpans, maxRequests)
	errTooLarge = fmt.Errorf("an answer is over the limit of %d MiB", maxBody>>20)
	errNotAPI   = errors.New("the answer is not what its API gives; " +
		"check trace.source, and that trace.url is the store's address with no path of a page")
)

func (r *reading) deliver(batch ptrace.Traces) error {
	switch r.spans += batch.SpanCount(); {
	case r.spans > maxSpans:
		return errTooMany
	case batch.SpanCount() > 0 && !r.each(batch):
		return errEnough
	}
	return nil
}

// pages follows a cursor to its end. The function page reads one page, and returns the cursor of the next or "".
func pages(params url.Values, page func() (cursor string, err error)) error {
	for limit := 1000; ; {
		params.Set("limit", strconv.Itoa(limit))
		switch cursor, err := page(); {
		case tooLarge(err) && limit > 1:
			limit = max(limit/4, 1)
		case err != nil || cursor == "":
			return err
		default:
			params.Set("cursor", cursor)
		}
	}
}

func tooLarge(err error) bool {
	status := refusalOf(err).status
	return errors.Is(err, errTooLarge) || status == http.StatusRequestEntityTooLarge || status == http.StatusUnprocessableEntity
}

// refusal is an answer with another status than 200.
type refusal struct {
	status int
	body   string
	remedy string
}

func (r refusal) Error() string {
	return fmt.Sprintf("status %d, %.200q%s", r.status, strings.Join(strings.Fields(r.body), " "), r.remedy)
}

// refusalOf returns the refusal behind an error, or the zero one.
func refusalOf(err error) refusal {
	r, _ := errors.AsType[refusal](err)
	return r
}

// get decodes one answer. It waits out the store's rate limit.
func (r *reading) get(ctx context.Context, path string, params url.Values, answer any) error {
	if r.requests++; r.requests > maxRequests {
		return errTooMany
	}
	for pauses := 0; ; pauses++ {
		if err := r.awaitRateLimit(ctx); err != nil {
			return err
		}
		body, err := r.send(ctx, strings.TrimRight(r.address, "/")+path+"?"+params.Encode())
		switch {
		case refusalOf(err).status == http.StatusTooManyRequests && pauses < maxPauses:
			continue
		case err != nil:
			return err
		case json.Unmarshal(body, answer) != nil: // The decoder's own words may quote someone's trace.
			return errNotAPI
		}
		return nil
	}
}

func (c *Client) awaitRateLimit(ctx context.Context) error {
	c.mu.Lock()
	pause := time.Until(c.pausedUntil)
	c.mu.Unlock()
	if pause > maxPause || pace.Sleep(ctx, pause) != nil {
		return fmt.Errorf("its rate limit was reached, and it asked for a pause of %s", pause.Round(time.Second))
	}
	return nil
}

func (c *Client) send(ctx context.Context, address string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	if c.authorization != "" {
		request.Header.Set("Authorization", c.authorization)
	}
	// A redirect is most often to a login page, and must not take the key along.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	response, err := (&http.Client{Transport: c.transport, Timeout: requestTimeout, CheckRedirect: stay}).Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("%w; check trace.url, and that the store is up", failed.Err)
	} else if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxBody+1))
	switch {
	case err != nil:
		return nil, err
	case len(body) > maxBody:
		return nil, errTooLarge
	case response.StatusCode != http.StatusOK:
		return nil, c.refused(response, body)
	}
	return body, nil
}

func (c *Client) refused(response *http.Response, body []byte) refusal {
	r := refusal{status: response.StatusCode, body: string(body)}
	switch {
	case r.status == http.StatusUnauthorized || r.status == http.StatusForbidden:
		r.remedy = "; check " + c.keys
	case r.status == http.StatusNotFound || r.status < http.StatusBadRequest:
		r.remedy = "; check trace.url, and the store's version"
	case r.status == http.StatusTooManyRequests:
		pause := defaultPause
		if seconds, err := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 31); err == nil {
			pause = max(time.Duration(seconds), 1) * time.Second
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.pausedUntil = latest(c.pausedUntil, time.Now().Add(pause))
	}
	return r
}

func bearer(token string) string {
	if token == "" {
		return ""
	}
	return "Bearer " + token
}

func stamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }
