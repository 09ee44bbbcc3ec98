package store

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"
)

// Phoenix reads a project's spans. The key is empty for a server with no login.
func Phoenix(address, project, key string) *Client {
	return &Client{
		name: "Phoenix", address: address, project: project, authorization: bearer(key), keys: "PHOENIX_API_KEY",
		interval: time.Second, delay: 8 * time.Second, find: findInPhoenix,
	}
}

type phoenixSpan struct {
	Context struct {
		TraceID string `json:"trace_id"`
		SpanID  string `json:"span_id"`
	}
	ParentID      string `json:"parent_id"`
	Name          string
	Kind          string    `json:"span_kind"`
	Start         time.Time `json:"start_time"`
	End           time.Time `json:"end_time"`
	Status        string    `json:"status_code"`
	StatusMessage string    `json:"status_message"`
	Attributes    object
	Events        []struct {
		Name       string
		Timestamp  time.Time
		Attributes object
	}
}

func findInPhoenix(ctx context.Context, r *reading, q query) error {
	params := url.Values{"start_time": {stamp(q.from)}, "end_time": {stamp(q.to)}}
	if q.trace != "" {
		params.Set("trace_id", q.trace)
	}
	return pages(params, func() (string, error) {
		var answer struct {
			Data   []phoenixSpan
			Cursor string `json:"next_cursor"`
		}
		err := r.get(ctx, "/v1/projects/"+url.PathEscape(r.project)+"/spans", params, &answer)
		switch refused := refusalOf(err); {
		case refused.status == http.StatusNotFound && strings.HasPrefix(refused.body, "Project ") && !params.Has("cursor"):
			return "", nil // A project exists only from its first span.
		case err != nil:
			return "", err
		case answer.Data == nil:
			return "", errNotAPI
		}
		batch, spans := newBatch()
		for _, row := range answer.Data {
			if q.trace != "" && row.Context.TraceID != q.trace {
				return "", nil // A server older than 13.9 ignores trace_id, so the windows must do.
			}
			row.copyTo(spans.AppendEmpty())
		}
		return answer.Cursor, r.deliver(batch)
	})
}

func (p phoenixSpan) copyTo(span ptrace.Span) {
	setIDs(span, p.Context.TraceID, p.Context.SpanID, p.ParentID)
	span.SetName(p.Name)
	span.SetStartTimestamp(timestamp(p.Start))
	span.SetEndTimestamp(timestamp(p.End))
	span.Status().SetMessage(p.StatusMessage)
	switch p.Status {
	case "ERROR":
		span.Status().SetCode(ptrace.StatusCodeError)
	case "OK":
		span.Status().SetCode(ptrace.StatusCodeOk)
	}
	p.attributesAsSent().copyTo(span.Attributes())
	for _, e := range p.Events {
		event := span.Events().AppendEmpty()
		event.SetName(e.Name)
		event.SetTimestamp(timestamp(e.Timestamp))
		e.Attributes.copyTo(event.Attributes())
	}
}

// phoenixKinds has the kind that Phoenix gives each of GenAI's operations.
var phoenixKinds = map[string]string{
	"invoke_agent": "AGENT", "create_agent": "AGENT", "execute_tool": "TOOL",
	"chat": "LLM", "text_completion": "LLM", "generate_content": "LLM",
}

// attributesAsSent undoes what Phoenix does to a span's attributes.
func (p phoenixSpan) attributesAsSent() object {
	attributes := p.Attributes.join("metadata").join("tool.parameters")
	// It translates a GenAI span into OpenInference, and loses some of it: a model's output.value
	// then holds no calls. A span that was sent in both has an input.value, which a translation lacks.
	_, sentInBoth := attributes["input.value"]
	switch translated := !sentInBoth && p.Kind != "" && p.Kind == phoenixKinds[text(attributes["gen_ai.operation.name"])]; {
	case translated:
		maps.DeleteFunc(attributes, func(key string, _ json.RawMessage) bool {
			group, _, _ := strings.Cut(key, ".")
			return slices.Contains([]string{"openinference", "llm", "tool", "output"}, group)
		})
	case p.Kind != "UNKNOWN":
		attributes["openinference.span.kind"], _ = json.Marshal(p.Kind) // It is a string.
	}
	return attributes
}

// join returns a copy in which the keys that start with a name and a dot are one object under that name.
func (o object) join(name string) object {
	joined, parts := object{}, object{}
	for key, value := range o {
		if rest, ok := strings.CutPrefix(key, name+"."); ok {
			parts[rest] = value
		} else {
			joined[key] = value
		}
	}
	if len(parts) > 0 {
		joined[name], _ = json.Marshal(parts) // They were decoded from JSON.
	}
	return joined
}
