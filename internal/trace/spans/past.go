package spans

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"navismoke/internal/evidence"
	"navismoke/internal/trace"
)

// Trace is an agent's work on a message that no run is waiting for.
type Trace struct {
	Tree evidence.Tree
	// Start is by the agent's clock.
	Start time.Time

	held     *held
	mentions *regexp.Regexp
}

// Read returns the traces of a batch that hold an agent or a tool, oldest first.
func Read(batch ptrace.Traces, options Options) []Trace {
	mentions := mentionPattern(options.Agent)
	byID := map[pcommon.TraceID]*held{}
	for raw, scope := range validSpans(batch) {
		a := reduce(raw, scope, mentions)
		if byID[a.trace] == nil {
			byID[a.trace] = newHeld(a.trace)
		}
		if t := byID[a.trace]; t.spans[a.span.id] == nil {
			t.add(a, time.Now())
		}
	}
	var all []Trace
	for _, t := range byID {
		tree := newWork([]*held{t}, options.Agent).tree(t.id, t.missing(), options.Statuses)
		if len(t.agents) > 0 || len(tree.Calls()) > 0 {
			all = append(all, Trace{tree, t.start.AsTime(), t, mentions})
		}
	}
	slices.SortFunc(all, func(a, b Trace) int {
		return cmp.Or(a.Start.Compare(b.Start), cmp.Compare(a.Tree[0].ID, b.Tree[0].ID))
	})
	return all
}

// Answers reports whether the trace has the message's ts, its thread's or its text.
func (t Trace) Answers(ref trace.Ref) bool {
	s := send{thread: ref.Thread, message: ref.Message, text: plain(ref.Text, t.mentions)}
	return s.fit(t.held, t.held.requests()) != noFit
}
