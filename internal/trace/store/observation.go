package store

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// observation is what Langfuse makes of a span. It moves the content to Input and Output, files
// the other attributes in Metadata unless its own SDK wrote the span, and drops the events and links.
type observation struct {
	ID, TraceID, ParentObservationID string
	IsRootObservation                bool
	Type, Name, Level, StatusMessage string
	SessionID                        string
	StartTime, EndTime               time.Time
	Input, Output, UsageDetails      json.RawMessage
	Metadata                         object
}

// dropCutMetadata removes the values that may have been cut, and returns their keys.
func (o observation) dropCutMetadata(askedInFull []string) (keys []string) {
	for key, value := range o.Metadata {
		if utf8.RuneCountInString(text(value)) == langfuseCut && !slices.Contains(askedInFull, key) {
			keys = append(keys, key)
			delete(o.Metadata, key)
		}
	}
	return keys
}

// copyTo writes the span with its own library's attributes, and the rest as Langfuse's SDK would have.
func (o observation) copyTo(span ptrace.Span) {
	if o.IsRootObservation { // The SDK does not export the spans above it.
		o.ParentObservationID = ""
	}
	if o.Type == "EVENT" {
		o.EndTime = o.StartTime
	}
	setIDs(span, o.TraceID, o.ID, o.ParentObservationID)
	span.SetName(o.Name)
	span.SetStartTimestamp(timestamp(o.StartTime))
	span.SetEndTimestamp(timestamp(o.EndTime))
	if o.Level == "ERROR" {
		span.Status().SetCode(ptrace.StatusCodeError)
		span.Status().SetMessage(o.StatusMessage)
	}
	attributes := span.Attributes()
	own := o.copyMetadata(attributes)
	own.copyTo(attributes)
	putText(attributes, "session.id", o.SessionID)
	putText(attributes, "langfuse.observation.level", o.Level)
	putText(attributes, "langfuse.observation.status_message", o.StatusMessage)
	putText(attributes, "langfuse.observation.usage_details", text(o.UsageDetails))
	// For another library's span the type is Langfuse's guess, and SPAN means that it had none.
	saysItsKind := own["openinference.span.kind"] != nil || own["gen_ai.operation.name"] != nil
	if len(own) == 0 || !saysItsKind && o.Type != "SPAN" {
		putText(attributes, "langfuse.observation.type", strings.ToLower(o.Type))
	}
	o.copyContent(span, own)
}

// copyMetadata returns the span's own attributes, which are filed there in one object or key by key, and copies the rest.
func (o observation) copyMetadata(attributes pcommon.Map) (own object) {
	own = object{}
	for key, value := range o.Metadata {
		switch group, name, dotted := strings.Cut(key, "."); {
		case group == "resourceAttributes" || group == "scope":
		case group == "attributes" && dotted:
			own[name] = value
		case group == "attributes":
			var all object
			_ = json.Unmarshal([]byte(text(value)), &all) // Anything but an object holds no attributes.
			maps.Copy(own, all)
		default:
			putText(attributes, "langfuse.observation.metadata."+key, text(value))
		}
	}
	return own
}

// copyContent puts the input and output back where a library has them, if their meaning depends on that.
func (o observation) copyContent(span ptrace.Span, own object) {
	input, output := "langfuse.observation.input", "langfuse.observation.output"
	switch fromADK := own["gcp.vertex.agent.event_id"] != nil; {
	case fromADK && o.Type == "TOOL":
		input, output = "gcp.vertex.agent.tool_call_args", "gcp.vertex.agent.tool_response"
	case fromADK:
		input, output = "gcp.vertex.agent.llm_request", "gcp.vertex.agent.llm_response"
	case text(own["gen_ai.system"]) == "strands-agents" && o.copyMessageEvents(span.Events()):
		return
	}
	if o.Type == "TOOL" {
		o.Input, o.Output = onlyPart(o.Input, "tool_call", "arguments"), onlyPart(o.Output, "tool_call_response", "response")
	}
	putText(span.Attributes(), input, text(o.Input))
	putText(span.Attributes(), output, text(o.Output))
}

// onlyPart returns a field of the one part of one GenAI message, which Langfuse prefers to a tool's own attributes.
// It returns any other content as it is.
func onlyPart(content json.RawMessage, kind, field string) json.RawMessage {
	var messages []struct{ Parts []object }
	if json.Unmarshal([]byte(text(content)), &messages) != nil || len(messages) != 1 || len(messages[0].Parts) != 1 {
		return content
	}
	if part := messages[0].Parts[0]; text(part["type"]) == kind {
		return part[field]
	}
	return content
}

// copyMessageEvents restores the events of a library that writes one for each message. It reports whether the content has that form.
func (o observation) copyMessageEvents(events ptrace.SpanEventSlice) bool {
	var messages []object
	if json.Unmarshal([]byte(text(o.Input)), &messages) != nil || len(messages) == 0 || messages[0]["content"] == nil {
		return false
	}
	add := func(name string, fields object) {
		event := events.AppendEmpty()
		event.SetName(name)
		fields.copyTo(event.Attributes())
	}
	for _, message := range messages {
		add("gen_ai."+text(message["role"])+".message", message)
	}
	var choice object
	if json.Unmarshal([]byte(text(o.Output)), &choice) == nil {
		add("gen_ai.choice", choice)
	}
	return true
}
