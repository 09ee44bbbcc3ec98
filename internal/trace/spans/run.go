package spans

import (
	"cmp"
	"container/list"
	"fmt"
	"regexp"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"navismoke/internal/evidence"
	"navismoke/internal/trace/spans/dialect"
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
	// alone is set if there are no other people, whose traces could be dropped.
	alone bool

	sends []*send
	byKey map[string]*send

	traces map[pcommon.TraceID]*held
	links  links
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

	// seenAgent is what the trace of the agent itself looked like in the latest turn, or nil.
	seenAgent *stranger

	// The rest explains why a send has no trace.
	heard bool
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
		alone: options.mayWrite != nil, byKey: map[string]*send{}, traces: map[pcommon.TraceID]*held{}, links: links{}, dropped: map[pcommon.TraceID]bool{},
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
	if len(t.spans) >= maxSpans || t.size+len(a.stamps)*stampSize+len(a.links)*linkSize > r.memory/4 {
		t.lost = true
		return
	}
	r.size -= t.size
	t.add(a, now)
	r.size += t.size
	for _, other := range a.links {
		r.links.add(t.id, other)
	}
	switch {
	case a.span.Role <= dialect.Step && !a.span.OpenLLMetry:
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
	if r.alone || now.Sub(r.sweptAt) < time.Second {
		return
	}
	r.sweptAt = now
	firstPending := slices.IndexFunc(r.sends, (*send).pending)
	for next := r.unclaimed.Front(); next != nil; {
		t := next.Value.(*held)
		next = next.Next()
		awaitsTS := firstPending >= 0 && firstPending < t.sendsBefore && len(t.stamps) > 0
		finished := len(t.agents) > 0 && t.rooted() && now.Sub(t.lastHeard) >= r.delay && !t.mayGoOn(now)
		if finished && !awaitsTS && r.links[t.id] == nil {
			r.drop(t)
		}
	}
}

func (r *run) drop(t *held) {
	r.unclaimed.Remove(t.place)
	delete(r.traces, t.id)
	r.size -= t.size
	for _, s := range r.sends[:t.sendsBefore] {
		s.missed = s.missed || s.pending() && len(t.stamps) > 0 || r.alone && t.showsCall
	}
	r.noteDropped(t.id, t.startedBy)
	// What it is linked to has lost a part too, if that is a turn's now or later.
	for _, id := range r.links.remove(t.id) {
		if other := r.traces[id]; other == nil {
			r.noteDropped(id, t.startedBy)
		} else if other.owner == nil || other.owner.mayHaveCaused(t) {
			other.lost = true
		}
	}
}

func (r *run) noteDropped(id pcommon.TraceID, startedBy time.Time) {
	if r.dropped[id] {
		return
	}
	r.dropped[id] = true
	r.dropOrder = append(r.dropOrder, droppedTrace{id, startedBy})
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
	return fmt.Sprintf("spans that may be this turn's were dropped to stay within the limits of %d MiB in all, "+
		"and a quarter of that or %d spans for one trace; export fewer spans to this receiver", r.memory>>20, maxSpans)
}

// tree returns a trace as it stands, with those that are linked to it.
func (r *run) tree(t *held, options Options) evidence.Tree {
	parts := r.withLinked(t)
	w := newWork(parts, options.Agent)
	w.forgetEarlier(func() []*call { return r.callsBefore(t.owner) })
	lost, missing, silence := r.lost(t.owner, parts), "", r.delay
	for _, part := range parts {
		missing, silence = cmp.Or(missing, part.missing()), min(silence, time.Since(part.lastHeard))
	}
	gap := cmp.Or(lost, missing)
	tree := w.tree(t.id, gap, options.Statuses)
	switch root := &tree[0]; {
	case silence < r.delay && gap == "" && w.lostSpan() != "": // It may be on its way from another process.
		root.Gap, root.Status = root.Unreadable, firstWord(options.Statuses.Running, "running")
	case silence == r.delay && lost == "" && t.awaitsRoot() && w.stoppedMidway():
		// Nothing shows that a span is lost: the agent is still at work, or hangs. What it is doing now cannot be seen.
		root.Gap, root.Unreadable = "", "its root span has not ended"
	}
	return tree
}

// callsBefore returns the calls of a conversation's earlier turns.
func (r *run) callsBefore(s *send) (calls []*call) {
	if s == nil {
		return nil
	}
	for _, earlier := range r.sends[:s.order] {
		if earlier.thread == s.thread || s.press && earlier.text == s.text {
			calls = append(calls, newWork(earlier.inOrder(), "").calls.all...)
		}
	}
	return calls
}

// lost says why a turn's traces may lack spans that were sent. It is worded as the error that it becomes if it stays.
func (r *run) lost(s *send, traces []*held) string {
	if s == nil {
		return fmt.Sprintf("the trace %s seemed to be this turn's, but its later spans show that it is another message's", traces[0].id)
	}
	if r.full || slices.ContainsFunc(traces, func(t *held) bool { return t.lost || !t.mayBeLostUntil.Before(s.began) }) {
		return r.overCap()
	}
	return s.lost
}
