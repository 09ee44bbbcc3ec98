package slacksim

import (
	"context"
	"net/http"
	"slices"
	"time"
)

// CallFault is what goes wrong with one Web API call. The zero value is a healthy call.
type CallFault struct {
	// The answer. The first one that is set wins.
	Status     int    // an HTTP status, such as 429 or 503
	RetryAfter string // the header beside Status, in seconds; empty for none
	Error      string // ok:false with this error
	NotOK      bool   // ok:false with no error

	// The wait before the answer.
	Delay time.Duration
	Hold  <-chan struct{} // until this is closed
	Hang  bool            // until the caller gives up

	AfterEffect bool // the call takes effect first, and only then waits or fails
	EventsFirst bool // the answer waits until the events that the call raised are acknowledged or time out
	PageSize    int  // at most this many items a page, beside a thread's root
}

// EventFault is what goes wrong with one event on its way to one app. The zero value is a healthy event.
type EventFault struct {
	Lost        bool
	Delay       time.Duration
	Repeats     int  // further copies, with the same event_id
	Reordered   bool // held until the app's next healthy event has gone, or for AckTimeout at most
	RetryOnly   bool // the only copy is marked as a retry
	Unparseable bool // slack-go cannot decode it
}

type faults struct {
	callHooks  hooks[Call, CallFault]
	eventHooks hooks[Event, EventFault]
	refusal    string   // the disconnect reason for new sockets
	overtaken  []func() // sends the reordered events
}

// OnCall lets hook pick the fault for each of an app's authorized calls, until remove is called.
// Hooks run one at a time under the Server's lock: they may share a seeded source of randomness, but must neither
// block nor call the Server. The oldest hook that returns a fault wins.
func (s *Server) OnCall(appID string, hook func(Call) CallFault) (remove func()) {
	defer s.write()()
	return s.app(appID).callHooks.add(s, hook)
}

// OnEvent is OnCall for the events bound for an app.
func (s *Server) OnEvent(appID string, hook func(Event) EventFault) (remove func()) {
	defer s.write()()
	return s.app(appID).eventHooks.add(s, hook)
}

// FailCalls applies fault to an app's next calls of method. An empty method is any; zero times is until removed.
func (s *Server) FailCalls(appID, method string, times int, fault CallFault) (remove func()) {
	return s.OnCall(appID, repeated(times, fault, func(c Call) bool { return method == "" || c.Method == method }))
}

// FailEvents is FailCalls for an app's next events of one Event.Type.
func (s *Server) FailEvents(appID, eventType string, times int, fault EventFault) (remove func()) {
	return s.OnEvent(appID, repeated(times, fault, func(e Event) bool { return eventType == "" || e.Type == eventType }))
}

// Revoke makes every call with a token answer token_revoked, until restore is called.
func (s *Server) Revoke(token string) (restore func()) {
	defer s.write()()
	t := must(s.tokens, token)
	t.revoked = true
	return func() {
		defer s.write()()
		t.revoked = false
	}
}

// Disconnect sends each of an app's sockets a disconnect frame with a reason such as refresh_requested.
func (s *Server) Disconnect(appID, reason string) {
	defer s.write()()
	a := s.app(appID)
	for _, k := range slices.Clone(a.sockets) {
		s.disconnect(a, k, reason)
	}
}

// RefuseConnections greets each new socket of an app with a disconnect frame, until remove is called.
func (s *Server) RefuseConnections(appID, reason string) (remove func()) {
	defer s.write()()
	a := s.app(appID)
	a.refusal = reason
	return func() {
		defer s.write()()
		a.refusal = ""
	}
}

// Silence kills an app's present sockets without closing them: they carry no more pings, frames or
// acknowledgements, yet still take their share of the payloads. New sockets are healthy.
func (s *Server) Silence(appID string) {
	defer s.write()()
	for _, k := range s.app(appID).sockets {
		k.silent.Store(true)
	}
}

type hooks[Subject any, Fault comparable] []*func(Subject) Fault

func (h *hooks[Subject, Fault]) add(s *Server, hook func(Subject) Fault) (remove func()) {
	*h = append(*h, &hook)
	return func() {
		defer s.write()()
		*h = slices.DeleteFunc(*h, func(other *func(Subject) Fault) bool { return other == &hook })
	}
}

func (h *hooks[Subject, Fault]) decide(subject Subject) (healthy Fault) {
	for _, hook := range *h {
		if fault := (*hook)(subject); fault != healthy {
			return fault
		}
	}
	return healthy
}

func repeated[Subject, Fault any](times int, fault Fault, match func(Subject) bool) func(Subject) Fault {
	used := 0
	return func(subject Subject) (healthy Fault) {
		if !match(subject) || times > 0 && used == times {
			return healthy
		}
		used++
		return fault
	}
}

// stall waits as the fault says, and reports whether the caller is still there. Close ends ctx too.
func stall(ctx context.Context, f CallFault) bool {
	if f.Hang {
		<-ctx.Done()
		return false
	}
	if f.Delay > 0 && !arrives(ctx, time.After(f.Delay)) {
		return false
	}
	return f.Hold == nil || arrives(ctx, f.Hold)
}

func arrives[T any](ctx context.Context, signal <-chan T) bool {
	select {
	case <-signal:
		return true
	case <-ctx.Done():
		return false
	}
}

// refuse writes the fault's answer, and reports whether it has one.
func (f CallFault) refuse(w http.ResponseWriter) bool {
	switch {
	case f.Status != 0:
		if f.RetryAfter != "" {
			w.Header().Set("Retry-After", f.RetryAfter)
		}
		http.Error(w, http.StatusText(f.Status), f.Status)
	case f.Error != "":
		writeJSON(w, object{"ok": false, "error": f.Error})
	case f.NotOK:
		writeJSON(w, object{"ok": false})
	default:
		return false
	}
	return true
}
