package spans

import (
	"container/list"
	"fmt"
	"maps"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"navismoke/internal/trace/spans/dialect"
)

const (
	// traceOverhead is a kept trace with no spans: its struct, its maps and its entries in the run.
	traceOverhead = 1024
	// maxSpans limits one trace.
	maxSpans = 10_000
	// maxDepth limits a search up or down from a span, since parents may form a loop.
	maxDepth = 100
)

// held is one trace, as far as it has arrived.
type held struct {
	id     pcommon.TraceID
	spans  map[pcommon.SpanID]*span
	stamps stamps
	// texts has each long text of its spans once.
	texts map[string]string
	size  int

	// awaited are the parents that have not come, with the empty id for a true root.
	// The value is set if nothing says that the parent will come.
	awaited map[pcommon.SpanID]bool
	// agents are the spans that may be agents, and asked those that have a request.
	agents, asked []*span
	// known is set if any span follows a known convention, and hasWork if one is of an agent, a model or a tool.
	known, hasWork bool
	// showsCall is set if a span has a tool call, and offersTools if a model was told of tools.
	showsCall, offersTools bool
	// namesThread is set if any of the stamps is named.
	namesThread bool

	// order counts the run's traces. sendsBefore counts the sends that had begun when this one was first heard of.
	order, sendsBefore int
	lastHeard          time.Time
	// startedBy is the latest moment, by our clock, at which the agent can have begun the work.
	startedBy time.Time
	// start is when it began by the agent's clock.
	start pcommon.Timestamp

	// lost is set if we dropped spans of it. If its send began no later than mayBeLostUntil, we cannot tell.
	lost           bool
	mayBeLostUntil time.Time

	// owner is the send that it matches. Without one, it has a place in the run's list of unclaimed traces.
	owner *send
	place *list.Element
}

func newHeld(id pcommon.TraceID) *held {
	return &held{
		id: id, spans: map[pcommon.SpanID]*span{}, stamps: stamps{}, texts: map[string]string{},
		awaited: map[pcommon.SpanID]bool{}, size: traceOverhead,
	}
}

// share makes a span's long texts those that the trace already has, and returns the memory that the span then adds.
func (t *held) share(s *span) int {
	const long, entry = 64, 48
	size := spanOverhead + callOverhead*(len(s.Input.Calls)+len(s.Output.Calls))
	for _, text := range s.Texts() {
		switch same, ok := t.texts[*text]; {
		case ok:
			*text = same
		case len(*text) >= long:
			t.texts[*text], size = *text, size+len(*text)+entry
		default:
			size += len(*text)
		}
	}
	return size
}

func (t *held) add(a arrival, now time.Time) {
	s := a.span
	t.spans[s.id], t.lastHeard = s, now
	t.size += t.share(s) + len(a.links)*linkSize
	for ts, how := range a.stamps {
		if t.stamps[ts] == 0 {
			t.size += stampSize
		}
		t.stamps[ts] = max(t.stamps[ts], how)
		t.namesThread = t.namesThread || how == named
	}

	delete(t.awaited, s.id)
	if t.spans[s.parent] == nil {
		others, seen := t.awaited[s.parent]
		t.awaited[s.parent] = (s.parent.IsEmpty() || s.remoteParent) && (others || !seen)
	}
	if s.Role.MayBeAgent() {
		t.agents = append(t.agents, s)
	}
	if s.Input.Request != "" {
		t.asked = append(t.asked, s)
	}
	if s.Role == dialect.Unknown {
		return
	}
	t.known, t.hasWork = true, t.hasWork || s.Role != dialect.Step
	t.showsCall, t.offersTools = t.showsCall || s.showsCall(), t.offersTools || s.OffersTools
	if t.start == 0 || s.start < t.start {
		t.start = s.start
	}
	// A span's length is the same on every clock, so this holds however far the agent's clock is from ours.
	if start := now.Add(-s.duration()); start.Before(t.startedBy) {
		t.startedBy = start
	}
}

// rooted reports whether the root has come, and every parent below it.
func (t *held) rooted() bool {
	for _, isRoot := range t.awaited {
		return isRoot && len(t.awaited) == 1
	}
	return false
}

// lone reports whether the trace is one span with no parent.
func (t *held) lone() bool { return len(t.spans) == 1 && t.awaited[pcommon.SpanID{}] }

// awaitsRoot reports whether no span that could be the root has come.
func (t *held) awaitsRoot() bool {
	_, hasRoot := t.awaited[pcommon.SpanID{}]
	return !hasRoot && slices.Contains(slices.Collect(maps.Values(t.awaited)), false)
}

// requests returns what the trace was asked. What one of its agents asks another, through a tool, is not among them.
func (t *held) requests() (all []string) {
	if len(t.asked) > 0 && !t.rooted() {
		return []string{slices.MinFunc(t.asked, byStart).Input.Request}
	}
	seen := map[string]bool{}
	for _, s := range t.asked {
		if request := s.Input.Request; !seen[request] && !t.withinTool(s) {
			all, seen[request] = append(all, request), true
		}
	}
	if all == nil && t.asked != nil { // The agent itself may be another's tool.
		return []string{slices.MinFunc(t.asked, byStart).Input.Request}
	}
	return all
}

// resumes reports whether the trace goes on with an earlier one's request: its first model call already knew of tool calls.
func (t *held) resumes() bool {
	models := slices.DeleteFunc(slices.Clone(t.asked), func(s *span) bool { return s.Role != dialect.Model })
	return len(models) > 0 && len(slices.MinFunc(models, byStart).Input.Calls) > 0
}

func (t *held) withinTool(s *span) bool {
	for range maxDepth {
		if s = t.spans[s.parent]; s == nil || s.Role == dialect.Tool {
			return s != nil
		}
	}
	return true
}

// agentName returns the name of its first agent that has one.
func (t *held) agentName() string {
	var first *span
	for _, s := range t.agents {
		if s.Name != "" && (first == nil || byStart(s, first) < 0) {
			first = s
		}
	}
	if first == nil {
		return ""
	}
	return first.Name
}

// mayGoOn reports whether another agent may yet begin in the trace. That is so
// for a while if its root ended before its work did, as the receipt of an event does.
func (t *held) mayGoOn(now time.Time) bool {
	var rootEnd, workEnd pcommon.Timestamp
	for _, s := range t.spans {
		if t.spans[s.parent] == nil {
			rootEnd = max(rootEnd, s.end)
		}
		workEnd = max(workEnd, s.end)
	}
	return between(rootEnd, workEnd) > 100*time.Millisecond && now.Sub(t.lastHeard) < 10*time.Minute
}

func (t *held) sorted() []*span { return slices.SortedFunc(maps.Values(t.spans), byStart) }

// missing says what the spans themselves show to be missing.
func (t *held) missing() string {
	spans := t.sorted()
	for _, s := range spans {
		isRoot := s.parent.IsEmpty() || len(t.awaited) == 1 && t.awaited[s.parent]
		switch {
		case t.spans[s.parent] == nil && !isRoot:
			return fmt.Sprintf("the trace %s is not whole: the parent of its span %q never arrived; "+
				"it had not ended, or was sampled out or lost on the way", t.id, s.Label)
		case s.dropped && s.lacksWhatMatters():
			return fmt.Sprintf("the span %q of the trace %s lost attributes to the SDK's limit; "+
				"raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT in the agent", s.Label, t.id)
		case s.OpenLLMetry && t.lone():
			return oneTraceForEachSpan
		}
	}
	return ""
}

// lacksWhatMatters reports whether a span is without something that the tree would show.
func (s *span) lacksWhatMatters() bool {
	switch s.Role {
	case dialect.Unknown, dialect.Suspect:
		return true // What it lost may have made it a tool call.
	case dialect.Tool:
		return s.Name == "" || s.Call.Arguments == "" || !s.Call.Answered && s.Failure == ""
	}
	return s.Role.MayBeAgent() && s.Name == ""
}
