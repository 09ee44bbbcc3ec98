package slackchat

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"
)

const (
	requestTimeout = 20 * time.Second
	connections    = 32
	maxAnswerBytes = 64 << 20
	// defaultWait stands in for a Retry-After that Slack did not give.
	defaultWait = time.Second
)

// wire carries every request, slack-go's included, and turns each answer but
// {"ok":true} into an *Error. On its own, slack-go takes a bare {"ok":false}
// for success and drops the Retry-After of a "ratelimited".
type wire struct {
	http          *http.Client
	apiURL, token string
}

func newWire(apiURL, token string) *wire {
	return &wire{apiURL: apiURL, token: token, http: &http.Client{
		Timeout: requestTimeout,
		Transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			MaxIdleConnsPerHost: connections,
			// A post on a connection that the far side has just closed is in
			// doubt, so we close first.
			IdleConnTimeout: 30 * time.Second,
		},
		// Following a redirect would send the post, and the token, again.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// Do implements slack-go's HTTP client. It adds the Authorization header, which
// slack-go leaves out and some Slack emulators require.
func (w *wire) Do(req *http.Request) (*http.Response, error) {
	req.Header.Set("Authorization", "Bearer "+w.token)
	var connected atomic.Bool
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}
	resp, err := w.http.Do(req.WithContext(httptrace.WithClientTrace(req.Context(), trace)))
	if err != nil {
		return nil, &Error{cause: errors.Unwrap(err), unsent: !connected.Load(), token: w.token}
	}
	body, err := io.ReadAll(http.MaxBytesReader(nil, resp.Body, maxAnswerBytes))
	resp.Body.Close()
	if failure := diagnose(resp, body, err); failure != nil {
		failure.token = w.token
		return nil, failure
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return resp, nil
}

// diagnose returns what is wrong with an answer, or nil.
func diagnose(resp *http.Response, body []byte, readErr error) *Error {
	var answer struct {
		OK            bool
		Error, Needed string
	}
	_, tooLarge := errors.AsType[*http.MaxBytesError](readErr)
	switch err := cmp.Or(readErr, json.Unmarshal(body, &answer)); {
	case resp.StatusCode == http.StatusTooManyRequests:
		return rateLimited(resp.Header)
	case resp.StatusCode != http.StatusOK:
		return &Error{cause: fmt.Errorf("HTTP status %d", resp.StatusCode)}
	case tooLarge:
		return &Error{Code: codeTooLarge}
	case err != nil:
		return &Error{cause: fmt.Errorf("unreadable answer: %w", err)}
	case answer.OK:
		return nil
	case answer.Error == codeRateLimited || answer.Error == "rate_limited":
		return rateLimited(resp.Header)
	case answer.Error == "":
		return &Error{cause: errors.New("the answer is not ok, and gives no reason")}
	}
	return &Error{Code: answer.Error, needed: answer.Needed}
}

func rateLimited(header http.Header) *Error {
	wait, err := time.ParseDuration(header.Get("Retry-After") + "s")
	if err != nil || wait <= 0 {
		wait = defaultWait
	}
	return &Error{Code: codeRateLimited, wait: wait}
}

// call decodes a method's answer into a struct of ours. It serves for messages, of which slack-go would
// lose a field or reject a whole answer for one odd part, and for lists, whose end it does not check.
func (w *wire) call(ctx context.Context, method string, form url.Values, answer any) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, w.apiURL+method, strings.NewReader(form.Encode()))
	if err != nil {
		return &Error{cause: errors.Unwrap(err), unsent: true, token: w.token}
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	resp, err := w.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	return decode(resp.Body, answer)
}

// decode keeps the digits of a number, which a table's cell may hold.
func decode(body io.Reader, into any) error {
	decoder := json.NewDecoder(body)
	decoder.UseNumber()
	return decoder.Decode(into)
}
