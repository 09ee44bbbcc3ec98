package spans

import (
	"cmp"
	"container/list"
	"fmt"
	"regexp"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

// maxDropped is how many dropped traces are remembered by id.
const maxDropped = 1 << 15

// run is all that is kept from the first Begin until Forget.
type run struct {
	began    time.Time
	delay    time.Duration
	skew     time.Duration
	memory   int
	mentions *regexp.Regexp

	sends []*send
	byKey map[string]*send

	traces map[pcommon.TraceID]*held
	// unclaimed lists the traces that match no send, the longest silent first.
	unclaimed   list.List
	size, count int
	sweptAt     time.Time
	// full is set once the claimed traces alone have filled the memory.
	full bool

	// A lost leaf leaves no visible gap, so dropped traces are remembered. dropOrder
	// lists them oldest first, and forgottenUntil covers those that no longer fit.
	dropped        map[pcommon.TraceID]bool
	dropOrder      []droppedTrace
	forgottenUntil time.Time

	// The rest explains why a send has no trace.
	heard bool
	// unreadableAt is when a trace last came with nothing to match it by.
	unreadableAt time.Time
	// loneSpans counts an agent's spans that have no parent, and linked is set once one has had a parent.
	loneSpans int
	linked    bool
}

type droppedTrace struct {
	id        pcommon.TraceID
	startedBy time.Time
}

func newRun(options Options) *run {
	return &run{
		began: time.Now(), delay: options.Delay, skew: options.ClockSkew, memory: options.Memory, mentions: mentionPattern(options.Agent),
		byKey: map[string]*send{}, traces: map[pcommon.TraceID]*held{}, dropped: map[pcommon.TraceID]bool{},
	}
}

// add keeps a batch. It is matched as a whole before anything is dropped to make room.
func (r *run) add(batch []arrival) {
	now := time.Now()
	r.heard = true
	if r.full {
		return
	}
	changed := map[*held]bool{}
	for _, a := range batch {
		t := r.trace(a.trace, now)
		if t.spans[a.span.id] != nil {
			continue // An exporter that is unsure of our answer sends a batch again.
		}
		changed[t] = true
		if t.place != nil {
			r.unclaimed.MoveToBack(t.place)
		}
		r.keep(t, a, now)
	}
	for t := range changed {
		r.match(t)
	}
	r.sweep(now)
	for r.size > r.memory && r.unclaimed.Len() > 0 {
		r.drop(r.unclaimed.Front().Value.(*held))
	}
	r.full = r.size > r.memory
}

func (r *run) keep(t *held, a arrival, now time.Time) {
	// One runaway trace must not take the memory of all the others.
	if len(t.spans) >= maxSpans || t.size+a.span.size()+len(a.stamps)*stampSize > r.memory/4 {
		t.lost = true
		return
	}
	r.size -= t.size
	t.add(a, now)
	r.size += t.size
	switch {
	case a.span.role == unknown && !a.span.openLLMetry:
	case a.span.parent.IsEmpty():
		r.loneSpans++
	default:
		r.linked = true
	}
}

func (r *run) trace(id pcommon.TraceID, now time.Time) *held {
	if t := r.traces[id]; t != nil {
		return t
	}
	r.count++
	t := newHeld(id)
	t.order, t.sendsBefore, t.lastHeard, t.startedBy = r.count, len(r.sends), now, now
	t.lost, t.mayBeLostUntil = r.dropped[id], r.forgottenUntil
	r.traces[id] = t
	r.size += t.size
	return t
}

// sweep drops the finished traces of other people's messages. A trace with no agent in
// it stays: Slack's event is often acknowledged long before the agent's first span ends.
func (r *run) sweep(now time.Time) {
	if now.Sub(r.sweptAt) < time.Second {
		return
	}
	r.sweptAt = now
	firstPending := slices.IndexFunc(r.sends, (*send).pending)
	for next := r.unclaimed.Front(); next != nil; {
		t := next.Value.(*held)
		next = next.Next()
		awaitsTS := firstPending >= 0 && firstPending < t.sendsBefore && len(t.stamps) > 0
		if len(t.agents) > 0 && t.rooted() && now.Sub(t.lastHeard) >= r.delay && !awaitsTS && !t.mayGoOn(now) {
			r.drop(t)
		}
	}
}

func (r *run) drop(t *held) {
	r.unclaimed.Remove(t.place)
	delete(r.traces, t.id)
	r.size -= t.size
	for _, s := range r.sends[:t.sendsBefore] {
		s.missed = s.missed || s.pending() && len(t.stamps) > 0
	}
	if r.dropped[t.id] {
		return
	}
	r.dropped[t.id] = true
	r.dropOrder = append(r.dropOrder, droppedTrace{t.id, t.startedBy})
	if len(r.dropOrder) > maxDropped {
		oldest := r.dropOrder[0]
		r.dropOrder = r.dropOrder[1:]
		delete(r.dropped, oldest.id)
		if oldest.startedBy.After(r.forgottenUntil) {
			r.forgottenUntil = oldest.startedBy
		}
	}
}

func (r *run) overCap() string {
	return fmt.Sprintf("spans that may be this turn's were dropped to stay within the limits of %d MiB in all, and a quarter of that or %d spans for one trace; "+
		"export fewer spans to this receiver", r.memory>>20, maxSpans)
}

// gap says what is missing from a trace. It is worded as the error that it becomes if it stays.
func (r *run) gap(t *held) string {
	switch {
	case t.owner == nil:
		return fmt.Sprintf("the trace %s seemed to be this turn's, but its later spans show that it is another message's", t.id)
	case r.full || t.lost || !t.mayBeLostUntil.Before(t.owner.began):
		return r.overCap()
	}
	return cmp.Or(t.owner.lost, t.missing())
}
