package spans

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"navismoke/internal/evidence"
	"navismoke/internal/pace"
	"navismoke/internal/trace"
)

// send is one message of ours.
type send struct {
	thread, message evidence.TS
	// text is in plain form.
	text string
	// press is set for the press of a button, whose text is that of the message before it.
	press bool
	began time.Time
	// order is its place among the run's sends.
	order int
	// askedAt is when its traces were first asked for.
	askedAt time.Time
	// missed is set if we dropped a trace before we knew the ts to look for in it.
	missed bool
	// lost says why spans that may have been its own are lost.
	lost string
	// earliest is the first moment, by the agent's clock, at which its trace can begin.
	earliest time.Time
	traces   map[*held]bool
	// strangers are the nearest of the traces that match no send, and rivals some of those that called tools.
	strangers, rivals []stranger
}

// pending reports whether Slack has yet to give the message its ts.
func (s *send) pending() bool { return s.message == "" }

func (s *send) inOrder() []*held {
	return slices.SortedFunc(maps.Keys(s.traces), func(a, b *held) int { return cmp.Compare(a.order, b.order) })
}

// lastActive is when its turn ended or its last span came, whichever was later.
func (s *send) lastActive() time.Time {
	last := pace.Latest(s.began, s.askedAt)
	for t := range s.traces {
		last = pace.Latest(last, t.lastHeard)
	}
	return last
}

// open reports whether a span of its turn may still be on its way.
func (s *send) open(delay time.Duration) bool {
	for t := range s.traces {
		if !t.rooted() {
			return true
		}
	}
	return s.askedAt.IsZero() || time.Since(s.lastActive()) < delay
}

// settled reports whether it has its traces, and nothing has been heard of them for a while.
func (s *send) settled(delay time.Duration) bool { return len(s.traces) > 0 && !s.open(delay) }

// isTemplateWithTS reports whether a request has both our text and our ts.
func (s *send) isTemplateWithTS(request, text string) bool {
	hasTS := slices.ContainsFunc(findStamps(request), func(ts evidence.TS) bool { return ts == s.message || ts == s.thread })
	return hasTS && strings.Contains(oneLine(request), text)
}

// isPartOf reports whether its text lies within that of a message in another thread.
func (s *send) isPartOf(other *send) bool {
	return other.thread != s.thread && other.text != s.text && strings.Contains(other.text, s.text)
}

// fit is how well a trace matches a send.
type fit int

const (
	noFit fit = iota
	// byPress is any call that no message explains, while a button's press is the latest send.
	byPress
	byDecoratedText
	byText
	byTS
	byTSAndDecoratedText
	byTSAndText
)

// mayHaveCaused reports whether a trace began after the send.
func (s *send) mayHaveCaused(t *held) bool {
	return s.order < t.sendsBefore && !s.isNewerThan(t)
}

func (s *send) isNewerThan(t *held) bool {
	return t.startedBy.Before(s.began) || t.known && t.start.AsTime().Before(s.earliest)
}

func (s *send) fit(t *held, requests []string) fit {
	ts := max(t.stamps[s.message], t.stamps[s.thread])
	// A thread's first message shares its ts with every follow-up, so only a reply's ts is proof of age.
	ownTS := s.message != s.thread && t.stamps[s.message] >= carried
	namesOtherThread := ts < named && t.namesThread
	if s.isNewerThan(t) && !ownTS || namesOtherThread {
		return noFit
	}
	anyRequest := func(fits func(request, text string) bool) bool {
		return s.text != "" && slices.ContainsFunc(requests, func(request string) bool { return fits(request, s.text) })
	}
	text := noFit
	if anyRequest(func(request, text string) bool { return len(request) == len(text) && oneLine(request) == text }) {
		text = byText
	} else if anyRequest(decorates) {
		text = byDecoratedText
	}
	switch {
	case ts >= carried && text == byText:
		return byTSAndText
	case ts >= carried && text == byDecoratedText:
		return byTSAndDecoratedText
	case ts >= carried, ts == quoted && anyRequest(s.isTemplateWithTS):
		return byTS
	case text == noFit && s.press && t.showsCall && s.order == t.sendsBefore-1:
		return byPress
	}
	return text
}

func (r *run) begin(ref trace.Ref) {
	// A second try of one send keeps its start, since the first may have reached the agent.
	if s := r.byKey[ref.Key]; s != nil && s.pending() {
		return
	}
	s := &send{
		thread: ref.Thread, text: plain(ref.Text, r.mentions), press: ref.Press,
		began: time.Now(), order: len(r.sends), traces: map[*held]bool{},
	}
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
	best := byPress
	for _, s := range r.sends[:t.sendsBefore] {
		fit := s.fit(t, requests)
		// A request that holds a longer message of ours also holds any that is a part of it.
		isPart := fit == byDecoratedText && fit == best && s.isPartOf(owner)
		if fit >= best && !isPart {
			owner, best = s, fit
		}
	}
	if owner != nil && t.resumes() {
		owner = r.latestInThread(owner, t)
	}
	if owner == nil && t.hasWork {
		for _, s := range r.sends {
			if s.mayHaveCaused(t) && !s.settled(r.delay) {
				r.noteStranger(s, t, requests)
			}
		}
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

// latestInThread returns the send that had the agent take up the work of another, as a reply of "yes" does. It may be s itself.
func (r *run) latestInThread(s *send, t *held) *send {
	hasOwn := len(s.traces) > 1 || len(s.traces) == 1 && !s.traces[t]
	for _, later := range slices.Backward(r.sends[s.order+1 : t.sendsBefore]) {
		if hasOwn && later.thread == s.thread && later.mayHaveCaused(t) {
			return later
		}
	}
	return s
}
