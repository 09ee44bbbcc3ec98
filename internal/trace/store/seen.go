package store

import (
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// seen has the spans that have been read, by trace id in hex, and whether each had ended.
type seen map[string]map[pcommon.SpanID]bool

// keepNew removes from a batch the spans that were read before, and those that have yet to end.
func (s seen) keepNew(batch ptrace.Traces) {
	for _, resource := range batch.ResourceSpans().All() {
		for _, scope := range resource.ScopeSpans().All() {
			scope.Spans().RemoveIf(func(span ptrace.Span) bool {
				id := span.TraceID().String()
				if s[id] == nil {
					s[id] = map[pcommon.SpanID]bool{}
				}
				if s[id][span.SpanID()] {
					return true
				}
				s[id][span.SpanID()] = span.EndTimestamp() != 0
				return span.EndTimestamp() == 0
			})
		}
	}
}

// unfinished reports whether a trace has a span that had not ended when it was last read.
func (s seen) unfinished(id string) bool {
	for _, ended := range s[id] {
		if !ended {
			return true
		}
	}
	return false
}
