package spans

import (
	"cmp"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"navismoke/internal/trace/spans/dialect"
)

// A tool call can show in three places: in spans of its own, in the output of the model that asked for it, and in each later
// list of messages. Any of them may be missing. This file pairs them, so that each call is counted, and counted once.

// call is one tool call, with all that is known of it.
type call struct {
	dialect.Call
	// spans are its own, the outermost first.
	spans   []*span
	owner   *node
	start   pcommon.Timestamp
	failure string
	// askedIn is the model call that asked for it, if that is known.
	askedIn *round
	// among is the conversation that it was made in, and within has the model calls that it made itself.
	among  *conversation
	within conversation
	// pairedIn is the last list of messages in which it was found.
	pairedIn *telling
}

func (c *call) anySpan(fits func(*span) bool) bool { return slices.ContainsFunc(c.spans, fits) }

func (c *call) markedHeld() bool { return c.anySpan(func(s *span) bool { return s.Held }) }

func (c *call) markedHandover() bool { return c.anySpan(func(s *span) bool { return s.Handover }) }

// looksHeld reports whether its span is that of a call that waits, or of one that ended the turn with no result.
func (c *call) looksHeld() bool {
	last := c.among.last()
	return c.anySpan(func(s *span) bool { return s.MayBeHeld }) && c.unanswered() && (last == nil || last.start() <= c.start)
}

func (c *call) unanswered() bool { return !c.Answered && c.failure == "" }

// held reports whether the call has not run. One with no span and no result never did, as far as the trace shows.
func (c *call) held() bool {
	return c.markedHeld() || c.looksHeld() || c.spans == nil && !c.Hosted && c.unanswered()
}

// learn fills in what the call lacks from another record of it.
func (c *call) learn(other dialect.Call) {
	c.Name, c.Hosted, c.Denied = cmp.Or(c.Name, other.Name), c.Hosted || other.Hosted, c.Denied || other.Denied
	if c.Digest == 0 && (other.Digest != 0 || c.Arguments == "") {
		c.Arguments, c.Digest = other.Arguments, other.Digest
	}
	if other.Answered && (!c.Answered || c.Partial && !other.Partial) {
		c.Result, c.Answered, c.Partial = other.Result, true, other.Partial
	}
	if other.Failed && c.failure == "" {
		c.failure = other.Failure()
	}
}

// callIndex has a turn's calls, and finds them by id and by name.
type callIndex struct {
	all          []*call
	byID, byName buckets
}

func (x *callIndex) add(c *call) {
	x.all = append(x.all, c)
	x.byName.add(c.Name, c)
	x.setID(c, c.ID)
}

func (x *callIndex) setID(c *call, id string) {
	if id != "" {
		c.ID = id
		x.byID.add(id, c)
	}
}

type buckets map[string]bucket

type bucket struct {
	calls []*call
	// asked counts those at the start whose round is known.
	asked int
}

func (all buckets) add(key string, c *call) {
	all[key] = bucket{append(all[key].calls, c), all[key].asked}
}

// open returns a key's calls. A round's first span need not look at those that other rounds asked for.
func (all buckets) open(key string, t *telling) []*call {
	b := all[key]
	if t.asks == nil || t.in != t.asks.spans[0] || b.calls == nil {
		return b.calls
	}
	for b.asked < len(b.calls) && b.calls[b.asked].askedIn != nil {
		b.asked++
	}
	all[key] = b
	return b.calls[b.asked:]
}

// addToolSpan returns the call that a tool's span is of.
func (w *work) addToolSpan(s *span, at position) *call {
	c := w.sameCall(s, at)
	if c == nil {
		c = &call{owner: cmp.Or(at.agent, w.root), among: at.conversation, start: s.start}
		c.Name, c.ID = s.toolName(), s.Call.ID
		w.calls.add(c)
	}
	c.spans, c.failure = append(c.spans, s), cmp.Or(c.failure, s.Failure)
	c.learn(s.Call)
	return c
}

// sameCall returns the call that s is one more span of, or nil. MCP's spans lie each within the last,
// so a second one at the same depth is a second call. Two libraries' spans may also lie side by side.
func (w *work) sameCall(s *span, at position) *call {
	agrees := func(c *call) bool { return !differ(c.ID, s.Call.ID) && !differ(c.Digest, s.Call.Digest) }
	name := s.toolName()
	if c := at.call; c != nil && agrees(c) && (name == c.Name || s.MCP && (name == "" || isPrefixed(c.Name, name))) {
		isBelow := func(inner *span) bool { return inner != at.tool && w.at[w.parent[inner]].tool == at.tool }
		if !c.anySpan(isBelow) {
			return c
		}
	}
	if !w.recordedTwice(s) {
		return nil
	}
	for _, c := range w.calls.byName[name].calls {
		if c.among == at.conversation && recordsAgain(s, c.spans) && agrees(c) {
			return c
		}
	}
	return nil
}

// differ reports whether two values are both known, and not the same.
func differ[T comparable](a, b T) bool {
	var unknown T
	return a != b && a != unknown && b != unknown
}

// isPrefixed reports whether long is short after a prefix such as "orders_" or "tool ".
func isPrefixed(long, short string) bool {
	prefix, ok := strings.CutSuffix(long, short)
	return ok && short != "" && prefix != "" && strings.ContainsAny(prefix[len(prefix)-1:], "_.:/- ")
}

// telling is one list of messages. Within it, each call is a different one.
type telling struct {
	calls []dialect.Call
	in    *span
	// asks is set if it is the output of this round. Otherwise it tells of calls that began by the moment until.
	asks  *round
	until pcommon.Timestamp
}

func (w *work) pairCalls() {
	answerTools, requests := map[string]bool{}, map[string]bool{}
	for _, r := range w.rounds {
		for _, s := range r.spans {
			requests[s.Input.Request] = true
			for _, name := range s.AnswerTools {
				answerTools[name] = true
			}
		}
	}
	delete(requests, "")
	pair := func(t telling) {
		t.calls = slices.DeleteFunc(slices.Clone(t.calls), func(c dialect.Call) bool { return answerTools[c.Name] })
		w.pair(&t)
	}
	for _, r := range w.rounds {
		for _, s := range r.spans {
			pair(telling{calls: s.Output.Calls, in: s, asks: r})
		}
	}
	for _, s := range w.spans {
		switch request := s.Output.Request; {
		case s.Role == dialect.Model:
			pair(telling{calls: s.Input.Calls, in: s, until: s.start})
		case request == "" || requests[request] || len(requests) == 0: // Any other step has loaded an older conversation.
			pair(telling{calls: s.Output.Calls, in: s, until: s.end})
		}
	}
}

// pair finds each call of a telling among those that are known, by the surest sign first, and adds the rest.
func (w *work) pair(t *telling) {
	paired := make([]bool, len(t.calls))
	for _, find := range []func(*telling, dialect.Call) *call{w.findByID, w.findByArguments, w.findByName, w.findLoosely, w.addCall} {
		for i, told := range t.calls {
			if paired[i] {
				continue
			}
			c := find(t, told)
			if c == nil {
				continue
			}
			paired[i], c.pairedIn = true, t
			if t.asks != nil {
				c.askedIn, told.Hosted = t.asks, told.Hosted || told.Answered
				if c.ID != told.ID { // The model's id is the one that later messages use.
					w.calls.setID(c, told.ID)
				}
			}
			c.learn(told)
		}
	}
}

// find returns the first of the calls that fits, and that the telling could be about.
func (t *telling) find(calls []*call, told dialect.Call, fits func(*call) bool) *call {
	for _, c := range calls {
		if c.pairedIn != t && fits(c) && t.mayTellOf(c, told) {
			return c
		}
	}
	return nil
}

func (t *telling) mayTellOf(c *call, told dialect.Call) bool {
	otherClock := c.spans != nil && c.spans[0].remoteParent
	if t.asks != nil {
		return c.askedIn == t.asks || c.askedIn == nil && (c.start >= t.asks.start() || otherClock)
	}
	otherID := c.askedIn != nil && differ(c.ID, told.ID)
	ranSince := told.Answered && c.markedHeld()
	isKnownBy := c.start <= t.until || c.askedIn != nil && c.askedIn.start() <= t.until
	return (isKnownBy || otherClock || c.spans == nil) && !otherID && !ranSince
}

func (w *work) findByID(t *telling, told dialect.Call) *call {
	return t.find(w.calls.byID.open(told.ID, t), told, func(c *call) bool {
		idIsUnique := len(w.calls.byID[told.ID].calls) == 1
		return c.ID == told.ID && !differ(c.Name, told.Name) && (idIsUnique || !differ(c.Digest, told.Digest))
	})
}

func (w *work) findByArguments(t *telling, told dialect.Call) *call {
	return t.find(w.calls.byName.open(told.Name, t), told, func(c *call) bool { return told.Digest != 0 && c.Digest == told.Digest })
}

func (w *work) findByName(t *telling, told dialect.Call) *call {
	return t.find(w.calls.byName.open(told.Name, t), told, func(c *call) bool {
		afterNextRound := t.asks != nil && t.asks.next != nil && c.start > t.asks.next.spans[0].end
		return told.Name != "" && !afterNextRound
	})
}

// findLoosely pairs a call whose span has another name or none, and a result that does not name its tool.
func (w *work) findLoosely(t *telling, told dialect.Call) *call {
	if told.Name == "" {
		return t.find(w.calls.all, told, func(c *call) bool { return !differ(c.ID, told.ID) && w.mayHaveGiven(c, t) })
	}
	return t.find(w.calls.all, told, func(c *call) bool {
		isHandoff := c.markedHandover() && (t.asks != nil || c.ID != "" && c.ID == told.ID) && c.spans[0].Call.ID == ""
		return isHandoff || c.Name == "" || isPrefixed(c.Name, told.Name) || isPrefixed(told.Name, c.Name)
	})
}

// mayHaveGiven reports whether a nameless result may be that of c. A specialist has its caller's only if it began with results.
func (w *work) mayHaveGiven(c *call, t *telling) bool {
	n := w.owner(t.in)
	if c.owner == n {
		return true
	}
	inherits := len(n.own.rounds) > 0 && len(n.own.rounds[0].spans[0].Input.Calls) > 0
	for ; inherits && n.parent != nil; n = n.parent {
		if c.owner == n.parent {
			return c != n.via
		}
	}
	return false
}

// addCall adds a call that has no tool span. Its span may be one that does not say that it is a tool's.
func (w *work) addCall(t *telling, told dialect.Call) *call {
	if told.Name == "" || len(w.calls.all) >= 2*maxSpans {
		w.unpaired = true
		return nil
	}
	c := &call{owner: w.owner(t.in), among: w.at[t.in].conversation, start: cmp.Or(t.until, t.in.end)}
	c.Name, c.ID = told.Name, told.ID
	if s := w.namesake(t, told.Name); s != nil {
		c.spans, c.start, c.failure = []*span{s}, s.start, s.Failure
		c.learn(s.Call)
		at := w.at[s]
		if n := at.agent; n != nil && n.spans[0] == s && n.parent != nil {
			n.via = c
		}
		at.tool = s
		w.at[s] = at
	}
	w.calls.add(c)
	return c
}

// namesake returns a span that is named for a tool, and began between the round that asked for the tool and the next.
func (w *work) namesake(t *telling, name string) *span {
	if t.asks == nil {
		return nil
	}
	from, _ := slices.BinarySearchFunc(w.spans, t.asks.spans[0], byStart)
	for _, s := range w.spans[from:] {
		if t.asks.next != nil && s.start > t.asks.next.start() {
			break
		}
		isFree := s.Role != dialect.Tool && s.Role != dialect.Model && w.at[s].tool != s && w.at[s].call == w.at[t.in].call
		if isFree && (s.Label == name || isPrefixed(s.Label, name)) {
			return s
		}
	}
	return nil
}

// forgetEarlier drops the calls of earlier turns. An agent that goes on after an approval gives them to its model again.
// One that was held then and is turned down now has not run either.
func (w *work) forgetEarlier(earlier func() []*call) {
	mayBeOld := func(c *call) bool { return c.askedIn == nil && (c.spans == nil || c.Denied) }
	if !slices.ContainsFunc(w.calls.all, mayBeOld) {
		return
	}
	old := earlier()
	w.calls.all = slices.DeleteFunc(w.calls.all, func(c *call) bool {
		at := slices.IndexFunc(old, func(o *call) bool {
			same := o.Name == c.Name && !differ(o.Digest, c.Digest) && (c.spans != nil || !differ(o.ID, c.ID))
			if o.held() {
				return same && (c.failure != "" || c.held())
			}
			return same && c.spans == nil
		})
		if at < 0 || !mayBeOld(c) {
			return false
		}
		old = slices.Delete(old, at, at+1)
		return true
	})
}
