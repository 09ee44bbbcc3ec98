package spans

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"navismoke/internal/trace/spans/dialect"
)

// The memory that a span takes without its texts, and each call in its messages, in bytes.
const spanOverhead, callOverhead = 640, 96

// Bits of a span's flags.
const (
	flagKnowsRemote = 1 << 8
	flagRemote      = 1 << 9
)

// span is what matching and the tree need of a span. The requests in its messages are in the form of plainLines.
type span struct {
	dialect.Span
	id, parent pcommon.SpanID
	start, end pcommon.Timestamp
	// remoteParent is set if the parent is in another process, which may never export it.
	remoteParent bool
	// dropped is set if the SDK dropped some attributes.
	dropped bool
}

// arrival is a span on its way into a trace.
type arrival struct {
	trace  pcommon.TraceID
	span   *span
	stamps stamps
	// links are the other traces that it points to.
	links []pcommon.TraceID
}

func reduce(raw ptrace.Span, scope string, mentions *regexp.Regexp) arrival {
	s := &span{
		Span: dialect.Read(raw, scope),
		id:   raw.SpanID(), parent: raw.ParentSpanID(), start: raw.StartTimestamp(), end: raw.EndTimestamp(),
		dropped: raw.DroppedAttributesCount() > 0,
	}
	s.remoteParent = s.Outermost || hasRemoteParent(raw)
	s.Input.Request, s.Output.Request = plainLines(s.Input.Request, mentions), plainLines(s.Output.Request, mentions)

	// A tool, or a call to another service, may be about any thread.
	outgoing := s.Role == dialect.Unknown && (raw.Kind() == ptrace.SpanKindClient || raw.Kind() == ptrace.SpanKindProducer)
	a := arrival{trace: raw.TraceID(), span: s, stamps: stampsOf(raw, outgoing || s.Role == dialect.Tool)}
	for _, link := range raw.Links().All() {
		if id := link.TraceID(); id != a.trace && !id.IsEmpty() {
			a.links = append(a.links, id)
		}
	}
	return a
}

func hasRemoteParent(raw ptrace.Span) bool {
	if raw.Flags()&flagKnowsRemote != 0 {
		return raw.Flags()&flagRemote != 0
	}
	// Older SDKs do not say.
	return raw.Kind() == ptrace.SpanKindServer || raw.Kind() == ptrace.SpanKindConsumer
}

// toolName is the name of the tool that the span is a call of.
func (s *span) toolName() string { return cmp.Or(s.Name, s.InLabel) }

// showsCall reports whether the span is a tool call, may be one, or has a model ask for one.
func (s *span) showsCall() bool {
	runs := func(c dialect.Call) bool { return !slices.Contains(s.AnswerTools, c.Name) }
	return s.Role == dialect.Tool || s.Role == dialect.Suspect || s.Role == dialect.Model && slices.ContainsFunc(s.Output.Calls, runs)
}

// awaitsTool reports whether a model call ended by asking the agent to run a tool.
func (s *span) awaitsTool() bool {
	return slices.ContainsFunc(s.Output.Calls, func(c dialect.Call) bool {
		return !c.Hosted && !c.Answered && !slices.Contains(s.AnswerTools, c.Name)
	})
}

func (s *span) duration() time.Duration { return between(s.start, s.end) }

func (s *span) overlaps(other *span) bool { return s.start <= other.end && other.start <= s.end }

func between(from, to pcommon.Timestamp) time.Duration { return max(0, to.AsTime().Sub(from.AsTime())) }

// byStart puts a parent before a child that began in the same instant.
func byStart(a, b *span) int {
	return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(b.end, a.end), slices.Compare(a.id[:], b.id[:]))
}
