package spans

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"navismoke/internal/evidence"
	"navismoke/internal/trace"
)

// send is one message of ours.
type send struct {
	thread, message evidence.TS
	// text is in plain form.
	text  string
	began time.Time
	// askedAt is when its traces were first asked for.
	askedAt time.Time
	// missed is set if we dropped a trace before we knew the ts to look for in it.
	missed bool
	// lost says why spans that may have been its own are lost.
	lost string
	// earliest is the first moment, by the agent's clock, at which its trace can begin.
	earliest time.Time
	traces   map[*held]bool
}

// pending reports whether Slack has yet to give the message its ts.
func (s *send) pending() bool { return s.message == "" }

func (s *send) inOrder() []*held {
	return slices.SortedFunc(maps.Keys(s.traces), func(a, b *held) int { return cmp.Compare(a.order, b.order) })
}

// lastActive is when its turn ended or its last span came, whichever was later.
func (s *send) lastActive() time.Time {
	last := later(s.began, s.askedAt)
	for t := range s.traces {
		last = later(last, t.lastHeard)
	}
	return last
}

// open reports whether a span of its turn may still be on its way.
func (s *send) open(delay time.Duration) bool {
	unrooted := slices.ContainsFunc(s.inOrder(), func(t *held) bool { return !t.rooted() })
	return s.askedAt.IsZero() || unrooted || time.Since(s.lastActive()) < delay
}

// fit is how well a trace matches a send.
type fit int

const (
	noFit fit = iota
	byText
	byTS
	byTSAndText
)

func (s *send) fit(t *held, requests []string) fit {
	ts := max(t.stamps[s.message], t.stamps[s.thread])
	// A thread's first message shares its ts with every follow-up, so only a reply's ts is proof of age.
	ownTS := s.message != s.thread && t.stamps[s.message] >= carried
	tooOld := t.startedBy.Before(s.began) || t.known && t.start.AsTime().Before(s.earliest)
	if tooOld && !ownTS {
		return noFit
	}
	sameText := s.text != "" && slices.Contains(requests, s.text)
	holdsText := func(request string) bool { return s.text != "" && strings.Contains(request, s.text) }
	switch {
	case ts < named && t.namesThread: // It names another thread.
		return noFit
	case ts >= carried && sameText:
		return byTSAndText
	case ts >= carried, ts == quoted && slices.ContainsFunc(requests, holdsText):
		return byTS
	case sameText:
		return byText
	}
	return noFit
}

func (r *run) begin(ref trace.Ref) {
	// A second try of one send keeps its start, since the first may have reached the agent.
	if s := r.byKey[ref.Key]; s != nil && s.pending() {
		return
	}
	s := &send{thread: ref.Thread, text: plain(ref.Text, r.mentions), began: time.Now(), traces: map[*held]bool{}}
	if r.skew > 0 {
		s.earliest = s.began.Add(-r.skew)
	}
	r.sends, r.byKey[ref.Key] = append(r.sends, s), s
}

// sent looks again at the traces that came before Slack's answer did.
func (r *run) sent(s *send, ref trace.Ref) {
	if !s.pending() || ref.Message == "" {
		return
	}
	s.thread, s.message = cmp.Or(ref.Thread, ref.Message), ref.Message
	for _, t := range r.traces {
		if !t.lastHeard.Before(s.began) {
			r.match(t)
		}
	}
}

// match gives a trace to the send that it fits best, and of equals to the latest.
func (r *run) match(t *held) {
	requests := t.requests()
	var owner *send
	best := byText
	for _, s := range r.sends[:t.sendsBefore] {
		if fit := s.fit(t, requests); fit >= best {
			owner, best = s, fit
		}
	}
	if owner == nil && len(requests) == 0 && !t.namesThread && t.known && t.rooted() {
		r.unreadableAt = t.lastHeard
	}

	if t.owner != nil {
		delete(t.owner.traces, t)
	}
	switch t.owner = owner; {
	case owner != nil:
		owner.traces[t] = true
		if t.place != nil {
			r.unclaimed.Remove(t.place)
			t.place = nil
		}
	case t.place == nil:
		t.place = r.unclaimed.PushBack(t)
	}
}

const oneTraceForEachSpan = "each span arrived as a trace of its own, as with OpenLLMetry used alone, so the turn's work cannot be put together; " +
	"wrap the handling of a message in one parent span"

func (r *run) roots(s *send) ([]string, error) {
	now := time.Now()
	r.sweep(now)
	if s.lost != "" {
		return nil, errors.New(s.lost)
	}
	if r.full || s.missed {
		return nil, errors.New(r.overCap())
	}

	// A trace in no known convention may only be the receipt of Slack's event, with the work
	// in another trace. It stands for the turn once that other one has had time to come.
	candidates := s.inOrder()
	otherMayCome := now.Sub(s.askedAt) < r.delay
	if otherMayCome || slices.ContainsFunc(candidates, func(t *held) bool { return t.known }) {
		candidates = slices.DeleteFunc(candidates, func(t *held) bool { return !t.known })
	}
	if len(candidates) == 0 {
		return nil, r.whyNone(s)
	}
	if len(candidates) > 1 && !slices.ContainsFunc(candidates, func(t *held) bool { return !t.lone() }) {
		return nil, fmt.Errorf("%d traces of one span each could be this turn's: %s", len(candidates), oneTraceForEachSpan)
	}
	var ids []string
	for _, t := range candidates {
		ids = append(ids, t.id.String())
	}
	return ids, nil
}

// whyNone returns an error if a send's lack of a trace may not be the agent's fault.
func (r *run) whyNone(s *send) error {
	switch {
	case len(s.traces) > 0:
		return errors.New("only spans in no known convention have arrived for this message, and more may be on their way; raise run.grace")
	case r.loneSpans > 1 && !r.linked:
		return errors.New("no trace matches this message: " + oneTraceForEachSpan)
	case !r.unreadableAt.Before(s.began):
		return errors.New("no trace matches this message, but one arrived with neither a request nor a Slack ts; " +
			"record the agent's inputs, or add the thread's ts to a span as an attribute")
	}
	return nil
}
