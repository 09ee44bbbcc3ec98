package store

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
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
	// Phoenix takes these attributes' JSON apart, and the kind out of the attributes.
	p.Attributes.join("metadata")
	p.Attributes.join("tool.parameters")
	p.Attributes.copyTo(span.Attributes())
	if p.Kind != "UNKNOWN" {
		putText(span.Attributes(), "openinference.span.kind", p.Kind)
	}
	for _, e := range p.Events {
		event := span.Events().AppendEmpty()
		event.SetName(e.Name)
		event.SetTimestamp(timestamp(e.Timestamp))
		e.Attributes.copyTo(event.Attributes())
	}
}

// join replaces the keys that start with a name and a dot by one object under that name.
func (o object) join(name string) {
	parts := object{}
	for key, value := range o {
		if rest, ok := strings.CutPrefix(key, name+"."); ok {
			parts[rest] = value
			delete(o, key)
		}
	}
	if len(parts) > 0 {
		o[name], _ = json.Marshal(parts) // They were decoded from JSON.
	}
}
