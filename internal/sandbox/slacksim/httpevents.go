package slacksim

import (
	"bytes"
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// CheckEventsURL refuses an App.EventsURL that would take events off this machine.
func CheckEventsURL(address string) error {
	if u, err := url.Parse(address); err != nil || u.Scheme != "http" || !IsLoopback(u.Hostname()) {
		return fmt.Errorf("%q is not an http URL on loopback, such as http://127.0.0.1:3000/slack/events", address)
	}
	return nil
}

// IsLoopback reports whether host is localhost or a loopback IP.
func IsLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}

// A postError is a request that an app's URL did not accept.
type postError struct {
	error
	reason  string // Slack's name for it, sent with the retry
	noRetry bool   // the app asked for none
}

// attemptPost posts an event in the background, and again after each failure while retries remain.
// reason is why the attempt before this one failed. The caller holds the lock.
func (s *Server) attemptPost(a *app, payload []byte, retry int, reason string) {
	if s.closed {
		return
	}
	header := http.Header{}
	if retry > 0 {
		header.Set("X-Slack-Retry-Num", strconv.Itoa(retry))
		header.Set("X-Slack-Retry-Reason", reason)
	}
	d := &delivery{}
	s.raised = append(s.raised, d)
	s.handlers.Go(func() {
		failure := s.verify(a)
		if failure == nil {
			_, failure = s.postSigned(a, payload, header)
		}
		s.tellOf(failure)
		defer s.write()()
		d.settled = true
		if failure == nil {
			a.unacked--
		} else if !failure.noRetry && retry < len(s.opts.RetryDelays) {
			s.after(s.opts.RetryDelays[retry], func() { s.attemptPost(a, payload, retry+1, failure.reason) })
		}
	})
}

func (s *Server) tellOf(failure *postError) {
	if failure != nil && s.opts.OnPostError != nil && s.ctx.Err() == nil {
		s.opts.OnPostError(failure)
	}
}

// verify has the app answer a challenge, unless it has done so. Slack asks when the URL is saved. Here the app starts
// after the workspace does, so the challenge goes just before the first event.
func (s *Server) verify(a *app) *postError {
	a.verifying.Lock()
	defer a.verifying.Unlock()
	if a.verified {
		return nil
	}
	challenge := rand.Text()
	body := encode(object{"type": "url_verification", "token": "sandbox", "challenge": challenge})
	answer, failure := s.postSigned(a, body, http.Header{})
	if failure != nil {
		return failure
	}
	// Slack takes it as plain text, as a form or as JSON.
	if a.verified = bytes.Contains(answer, []byte(challenge)); !a.verified {
		return &postError{error: fmt.Errorf("%s did not answer url_verification with its challenge", a.EventsURL), reason: "http_error"}
	}
	return nil
}

// postSigned follows no redirect, since one could lead off this machine.
func (s *Server) postSigned(a *app, body []byte, header http.Header) ([]byte, *postError) {
	ctx, cancel := context.WithTimeout(s.ctx, s.opts.AckTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, a.EventsURL, bytes.NewReader(body))
	if err != nil {
		return nil, &postError{error: err, reason: "unknown_error"}
	}
	now := strconv.FormatInt(time.Now().Unix(), 10)
	signature := hmac.New(sha256.New, []byte(a.secret))
	fmt.Fprintf(signature, "v0:%s:%s", now, body)
	header.Set("Content-Type", cmp.Or(header.Get("Content-Type"), "application/json"))
	header.Set("X-Slack-Request-Timestamp", now)
	header.Set("X-Slack-Signature", fmt.Sprintf("v0=%x", signature.Sum(nil)))
	req.Header, req.Close = header, true
	resp, err := http.DefaultTransport.RoundTrip(req)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, &postError{error: fmt.Errorf("%s did not answer within %s", a.EventsURL, s.opts.AckTimeout), reason: "http_timeout"}
	} else if err != nil {
		return nil, &postError{error: fmt.Errorf("%s: %w", a.EventsURL, err), reason: "connection_failed"}
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		err := fmt.Errorf("%s answered HTTP %d", a.EventsURL, resp.StatusCode)
		return nil, &postError{error: err, reason: "http_error", noRetry: resp.Header.Get("X-Slack-No-Retry") == "1"}
	}
	answer, _ := io.ReadAll(io.LimitReader(resp.Body, maxAck)) // the status is the acknowledgement
	return answer, nil
}
