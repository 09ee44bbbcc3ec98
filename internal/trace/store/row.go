package store

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// Phoenix and Langfuse give a span as a row of JSON. This file has what turning either back into a span needs.

func newBatch() (ptrace.Traces, ptrace.SpanSlice) {
	batch := ptrace.NewTraces()
	return batch, batch.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans()
}

func setIDs(span ptrace.Span, trace, id, parent string) {
	span.SetTraceID(pcommon.TraceID(idBytes(trace, len(pcommon.TraceID{}))))
	span.SetSpanID(pcommon.SpanID(idBytes(id, len(pcommon.SpanID{}))))
	if parent != "" {
		span.SetParentSpanID(pcommon.SpanID(idBytes(parent, len(pcommon.SpanID{}))))
	}
}

// idBytes decodes an id. One that did not come through OpenTelemetry may be any text, and is hashed.
func idBytes(id string, size int) []byte {
	if raw, err := hex.DecodeString(id); err == nil && len(raw) == size {
		return raw
	}
	sum := sha256.Sum256([]byte(id))
	return sum[:size]
}

// timestamp returns zero for the zero time.
func timestamp(t time.Time) pcommon.Timestamp {
	if t.IsZero() {
		return 0
	}
	return pcommon.NewTimestampFromTime(t)
}

// object is a JSON object whose values are kept as they were written, so that a Slack ts keeps its last zeros.
type object map[string]json.RawMessage

func (o object) copyTo(attributes pcommon.Map) {
	for key, value := range o {
		putText(attributes, key, text(value))
	}
}

// text returns a JSON string's text, "" for null, and any other value as it is written.
func text(value json.RawMessage) string {
	var s string
	if json.Unmarshal(value, &s) != nil {
		return string(value)
	}
	return s
}

func putText(attributes pcommon.Map, key, text string) {
	if text != "" {
		attributes.PutStr(key, text)
	}
}
