package spans

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// What is kept of a span's texts, in bytes.
const (
	maxName      = 256
	maxError     = 4 << 10
	maxResult    = 32 << 10
	maxArguments = 256 << 10
	// spanOverhead is a span's struct and its entry in the trace.
	spanOverhead = 320
)

// Bits of a span's flags.
const (
	flagKnowsRemote = 1 << 8
	flagRemote      = 1 << 9
)

// span is what matching and the tree need of a span.
type span struct {
	id, parent pcommon.SpanID
	start, end pcommon.Timestamp
	role       role
	// remoteParent is set if the parent is in another process, which may never export it.
	remoteParent bool
	// dropped is set if the SDK dropped some attributes.
	dropped bool
	// openLLMetry is set on spans of that library.
	openLLMetry bool
	// partial is set if result is not the whole result.
	partial bool

	// label is the span's own name, and name that of its agent or tool.
	label, name, handedOverBy string
	// inLabel is the name as the label gives it, for a span that has no attribute for it.
	inLabel           string
	arguments, result string
	// failure is not empty if the span failed.
	failure string
	tokens  int
	// request is the last user message of the input, in plain form. toolResults counts the results that follow it.
	request     string
	toolResults int
}

// arrival is a span on its way into a trace.
type arrival struct {
	trace  pcommon.TraceID
	span   *span
	stamps stamps
}

func (s *span) size() int {
	return spanOverhead + len(s.label) + len(s.inLabel) + len(s.name) + len(s.handedOverBy) + len(s.arguments) + len(s.result) + len(s.failure) + len(s.request)
}

func (s *span) duration() time.Duration { return between(s.start, s.end) }

func between(from, to pcommon.Timestamp) time.Duration { return max(0, to.AsTime().Sub(from.AsTime())) }

// byStart puts a parent before a child that began in the same instant.
func byStart(a, b *span) int {
	return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(b.end, a.end), slices.Compare(a.id[:], b.id[:]))
}

func reduce(raw ptrace.Span, scope string, mentions *regexp.Regexp) arrival {
	attributes := raw.Attributes()
	s := &span{
		id: raw.SpanID(), parent: raw.ParentSpanID(), start: raw.StartTimestamp(), end: raw.EndTimestamp(),
		label: clip(raw.Name(), maxName), failure: clip(failure(raw), maxError),
		remoteParent: hasRemoteParent(raw), dropped: raw.DroppedAttributesCount() > 0,
		openLLMetry: text(attributes, "traceloop.span.kind", "traceloop.workflow.name", "traceloop.entity.path") != "",
	}
	if c, role := conventionOf(attributes); c != nil {
		s.role, s.inLabel = role, c.nameIn(s.label, attributes)
		s.tokens = number(attributes, c.inputTokens) + number(attributes, c.outputTokens)
		s.name, s.handedOverBy = text(attributes, c.agentName...), clip(text(attributes, c.handedOverBy...), maxName)
		if s.role == chain || s.role == workflow {
			s.readLangChain(attributes, scope)
		}
		switch {
		case s.role == tool:
			s.readTool(raw, c)
		case s.role == workflow && s.name != "":
			s.role = agent
		}
		if s.role == model || s.role.mayBeAgent() {
			s.readRequest(attributes, c, mentions)
		}
		s.name = clip(s.name, maxName)
	}
	outgoing := s.role == unknown && (raw.Kind() == ptrace.SpanKindClient || raw.Kind() == ptrace.SpanKindProducer)
	return arrival{raw.TraceID(), s, stampsOf(raw, outgoing)}
}

// conventionOf returns a span's convention, or nil. Of two, it takes the one with the later role.
func conventionOf(attributes pcommon.Map) (found *convention, best role) {
	for i := range conventions {
		c := &conventions[i]
		if r := c.roleOf(attributes); r > best {
			found, best = c, r
		}
	}
	return found, best
}

func (c *convention) roleOf(attributes pcommon.Map) role {
	if kind := text(attributes, c.kind); kind != "" {
		return cmp.Or(c.roles[strings.ToLower(kind)], step)
	}
	if text(attributes, c.toolName...) != "" {
		return tool
	}
	return unknown
}

// nameIn returns what is left of a label such as "execute_tool search" without its operation, unless that is only the model's name.
func (c *convention) nameIn(label string, attributes pcommon.Map) string {
	if operation, rest, _ := strings.Cut(label, " "); operation == text(attributes, c.kind) {
		label = rest
	}
	if label == text(attributes, "gen_ai.request.model") {
		return ""
	}
	return label
}

// readLangChain notes a step of LangChain, which copies its agent's name to every span below the agent.
func (s *span) readLangChain(attributes pcommon.Map, scope string) {
	var metadata struct {
		Agent string `json:"lc_agent_name"`
	}
	_ = json.Unmarshal([]byte(text(attributes, "metadata")), &metadata) // Metadata is optional, and may hold anything.
	if metadata.Agent != "" || strings.Contains(strings.ToLower(scope), "langchain") {
		s.role, s.name = chain, metadata.Agent
	} else if s.role == chain {
		s.role = step
	}
}

func (s *span) readTool(raw ptrace.Span, c *convention) {
	attributes := raw.Attributes()
	s.name = text(attributes, c.toolName...)
	// Half of the arguments could pass a check that the whole would fail, so they are kept whole or not at all.
	if arguments := text(attributes, c.arguments...); len(arguments) <= maxArguments && !cutShort(arguments) {
		s.arguments = clip(arguments, maxArguments)
	}
	result := text(attributes, c.result...)
	s.result = clip(result, maxResult)
	var mcp struct{ IsError bool }
	switch {
	case s.failure != "":
	case json.Unmarshal([]byte(result), &mcp) == nil && mcp.IsError:
		s.failure = clip(result, maxError)
	case result == "": // An exception that was recorded with no error status may have been handled, but then there would be a result.
		s.failure = clip(exception(raw), maxError)
	}
	s.partial = result == "" && s.failure == "" || len(result) > maxResult || cutShort(result)
}

func (s *span) readRequest(attributes pcommon.Map, c *convention, mentions *regexp.Regexp) {
	in := parseInput(text(attributes, c.request...))
	// With attributes dropped, the last message that is left may not be the last that was said.
	if in.request == "" && !s.dropped {
		in = parseNumberedMessages(attributes)
	}
	s.request = plain(clip(in.request, maxRequest), mentions)
	if s.role == model {
		s.toolResults = in.toolResults
	}
}

// cutShort reports whether text begins as JSON and ends too soon, as after an SDK's limit on length.
func cutShort(text string) bool {
	if text == "" || !strings.ContainsRune(`{["`, rune(text[0])) {
		return false
	}
	var value json.RawMessage
	err := json.NewDecoder(strings.NewReader(text)).Decode(&value)
	return errors.Is(err, io.ErrUnexpectedEOF)
}

func hasRemoteParent(raw ptrace.Span) bool {
	if raw.Flags()&flagKnowsRemote != 0 {
		return raw.Flags()&flagRemote != 0
	}
	// Older SDKs do not say.
	return raw.Kind() == ptrace.SpanKindServer || raw.Kind() == ptrace.SpanKindConsumer
}

func failure(raw ptrace.Span) string {
	errorType := text(raw.Attributes(), "error.type")
	escaped := false
	for _, event := range raw.Events().All() {
		escaped = escaped || text(event.Attributes(), "exception.escaped") == "true"
	}
	if raw.Status().Code() != ptrace.StatusCodeError && errorType == "" && !escaped {
		return ""
	}
	return cmp.Or(strings.TrimSpace(raw.Status().Message()), exception(raw), errorType, "the span has an error status and no message")
}

// exception returns the last exception that a span recorded, or "".
func exception(raw ptrace.Span) (last string) {
	for _, event := range raw.Events().All() {
		last = cmp.Or(text(event.Attributes(), "exception.message", "exception.type"), last)
	}
	return last
}

// text returns the first of the attributes that has a value. A structured value becomes JSON.
func text(attributes pcommon.Map, keys ...string) string {
	for _, key := range keys {
		if value, ok := attributes.Get(key); ok {
			// OpenInference writes this word in place of what it is told to hide.
			if text := value.AsString(); text != "" && text != "__REDACTED__" {
				return text
			}
		}
	}
	return ""
}

func number(attributes pcommon.Map, keys []string) int {
	n, _ := strconv.ParseUint(text(attributes, keys...), 10, 31) // What is no count reads as zero, and too much as the most.
	return int(n)
}

// clip returns a valid copy of the start of text, so that the rest can be freed.
func clip(text string, limit int) string {
	return strings.Clone(strings.ToValidUTF8(text[:min(len(text), limit)], ""))
}
