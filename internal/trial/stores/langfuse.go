package stores

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/ptrace"
)

// This file follows what Langfuse's source does with a span (OtelIngestionProcessor), for the libraries that are recorded.

const own = "langfuse.observation."

// contentPairs are the attributes that become a row's input and output. The first pair that a span has is used, and all are dropped.
var contentPairs = [][2]string{
	{own + "input", own + "output"},
	{"gcp.vertex.agent.tool_call_args", "gcp.vertex.agent.tool_response"},
	{"gcp.vertex.agent.llm_request", "gcp.vertex.agent.llm_response"},
	{"traceloop.entity.input", "traceloop.entity.output"},
	{"input.value", "output.value"},
	{"pydantic_ai.all_messages", "final_result"},
	{"gen_ai.prompt", "gen_ai.completion"},
	{"gen_ai.input.messages", "gen_ai.output.messages"},
	{"gen_ai.tool.call.arguments", "gen_ai.tool.call.result"},
}

var flatContent = []string{"gen_ai.prompt", "gen_ai.completion", "llm.input_messages", "llm.output_messages"}

// observationTypes maps OpenInference's kinds and GenAI's operations.
var observationTypes = map[string]string{
	"AGENT": "agent", "CHAIN": "chain", "LLM": "generation", "TOOL": "tool", "GUARDRAIL": "guardrail",
	"invoke_agent": "agent", "create_agent": "agent", "execute_tool": "tool",
	"chat": "generation", "text_completion": "generation", "generate_content": "generation",
}

func (m *Mock) serveLangfuse(w http.ResponseWriter, r *http.Request) {
	var spans []ptrace.Span
	if cmp.Or(r.FormValue("environment"), Project) == Project {
		spans = m.find(r, "fromStartTime", "toStartTime", r.FormValue("traceId"))
	}
	rows, cursor := m.page(r, spans, func(span ptrace.Span) object {
		return langfuseRow(span, strings.Split(r.FormValue("expandMetadata"), ","))
	})
	for _, row := range rows {
		if !strings.Contains(r.FormValue("fields"), "io") {
			delete(row, "input")
			delete(row, "output")
		}
	}
	_ = json.NewEncoder(w).Encode(object{"data": rows, "meta": object{"cursor": cursor}})
}

func langfuseRow(span ptrace.Span, inFull []string) object {
	attributes := map[string]string{}
	for key, value := range span.Attributes().All() {
		attributes[key] = value.AsString()
	}
	input, output := takeContent(attributes, span.Events())
	kind := cmp.Or(attributes["openinference.span.kind"], attributes["gen_ai.operation.name"])
	level := "DEFAULT"
	if span.Status().Code() == ptrace.StatusCodeError {
		level = "ERROR"
	}
	usage := map[string]int{}
	_ = json.Unmarshal([]byte(attributes[own+"usage_details"]), &usage) // Most spans have none.
	row := object{
		"id": span.SpanID().String(), "traceId": span.TraceID().String(), "projectId": "p1", "environment": Project,
		"parentObservationId": orNull(span.ParentSpanID().String()),
		"isRootObservation":   span.ParentSpanID().IsEmpty() || attributes["langfuse.internal.is_app_root"] == "true",
		"type":                strings.ToUpper(cmp.Or(attributes[own+"type"], observationTypes[kind], "span")),
		"name":                cmp.Or(attributes["gen_ai.tool.name"], span.Name()),
		"sessionId":           orNull(attributes["session.id"]),
		"level":               cmp.Or(attributes[own+"level"], level),
		"statusMessage":       orNull(cmp.Or(attributes[own+"status_message"], span.Status().Message())),
		"startTime":           span.StartTimestamp().AsTime(), "endTime": nil,
		"input": orNull(input), "output": orNull(output), "usageDetails": usage, "metadata": metadata(attributes, inFull),
	}
	if span.EndTimestamp() != 0 {
		row["endTime"] = span.EndTimestamp().AsTime()
	}
	return row
}

// takeContent removes the attributes that hold content, and returns the span's input and output.
func takeContent(attributes map[string]string, events ptrace.SpanEventSlice) (input, output string) {
	input, output = contentOfEvents(events)
	for _, pair := range contentPairs {
		if input == "" && output == "" {
			input, output = attributes[pair[0]], attributes[pair[1]]
		}
		delete(attributes, pair[0])
		delete(attributes, pair[1])
	}
	for key := range attributes {
		if slices.ContainsFunc(flatContent, func(prefix string) bool { return strings.HasPrefix(key, prefix) }) {
			delete(attributes, key)
		}
	}
	return input, output
}

func contentOfEvents(events ptrace.SpanEventSlice) (input, output string) {
	var messages []object
	for _, event := range events.All() {
		fields := event.Attributes().AsRaw()
		if role, isMessage := strings.CutSuffix(strings.TrimPrefix(event.Name(), "gen_ai."), ".message"); isMessage {
			fields["role"] = role
			messages = append(messages, fields)
			input = encode(messages)
		} else if event.Name() == "gen_ai.choice" {
			output = encode(fields)
		} else if event.Name() == "gen_ai.client.inference.operation.details" {
			in, _ := fields["gen_ai.input.messages"].(string)
			out, _ := fields["gen_ai.output.messages"].(string)
			input, output = cmp.Or(in, input), cmp.Or(out, output)
		}
	}
	return input, output
}

// metadata files the attributes that no field took, unless Langfuse's SDK wrote them. A value is cut unless it is wanted in full.
func metadata(attributes map[string]string, inFull []string) map[string]string {
	filed := map[string]string{}
	for key, value := range attributes {
		name, isMetadata := strings.CutPrefix(key, own+"metadata.")
		if !isMetadata {
			name = "attributes." + key
		}
		if !slices.Contains(inFull, name) {
			value = fmt.Sprintf("%.200s", value)
		}
		if isMetadata || attributes[own+"type"] == "" {
			filed[name] = value
		}
	}
	return filed
}

func encode(value any) string {
	text, _ := json.Marshal(value) // It holds only what an attribute can.
	return string(text)
}
