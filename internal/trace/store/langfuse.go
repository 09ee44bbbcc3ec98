package store

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// langfuseCut is the length in characters at which Langfuse cuts a value of the metadata.
const langfuseCut = 200

// Langfuse reads the observations of the keys' project, in one environment or, if that is empty, in all.
//
// Its smallest plan allows 30 requests a minute, and it shows a span up to 30 s after the exporter has sent it.
func Langfuse(address, environment, publicKey, secretKey string) *Client {
	return &Client{
		name: "Langfuse", address: address, project: environment, keys: "LANGFUSE_PUBLIC_KEY and LANGFUSE_SECRET_KEY",
		authorization: "Basic " + base64.StdEncoding.EncodeToString([]byte(publicKey+":"+secretKey)),
		interval:      4 * time.Second, delay: 36 * time.Second, find: findInLangfuse,
	}
}

type observation struct {
	ID, TraceID, ParentObservationID string
	IsRootObservation                bool
	Type, Name, Level, StatusMessage string
	SessionID                        string
	StartTime, EndTime               time.Time
	Input, Output, UsageDetails      json.RawMessage
	Metadata                         object
}

func findInLangfuse(ctx context.Context, r *reading, q query) error {
	params := url.Values{
		"fromStartTime": {stamp(q.from)}, "toStartTime": {stamp(q.to)},
		"fields": {"core,basic,io,metadata,usage"}, "expandMetadata": {"attributes"},
	}
	switch {
	case q.trace != "": // Another service may add to the trace from another environment.
		params.Set("traceId", q.trace)
	case r.project != "":
		params.Set("environment", r.project)
	}
	return pages(params, func() (string, error) {
		var answer struct {
			Data []observation
			Meta struct{ Cursor string }
		}
		if err := r.get(ctx, "/api/public/v2/observations", params, &answer); err != nil {
			return "", err
		}
		if answer.Data == nil {
			return "", errNotAPI
		}
		batch, spans := newBatch()
		for _, row := range answer.Data {
			row.copyTo(spans.AppendEmpty())
		}
		return answer.Meta.Cursor, r.deliver(batch)
	})
}

// copyTo writes the span as Langfuse's SDK would have, whichever library did.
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
	o.copyMetadata(attributes)
	putText(attributes, "session.id", o.SessionID)
	for key, value := range map[string]string{
		"type": strings.ToLower(o.Type), "level": o.Level, "status_message": o.StatusMessage,
		"input": text(o.Input), "output": text(o.Output), "usage_details": text(o.UsageDetails),
	} {
		putText(attributes, "langfuse.observation."+key, value)
	}
}

// copyMetadata also restores the span's own attributes, which Langfuse files there, in one object or key by key.
func (o observation) copyMetadata(attributes pcommon.Map) {
	for key, raw := range o.Metadata {
		value := text(raw)
		var own object
		switch group, name, dotted := strings.Cut(key, "."); {
		case group == "resourceAttributes" || group == "scope":
		case key == "attributes" && json.Unmarshal([]byte(value), &own) == nil:
			own.copyTo(attributes)
		case group == "attributes" && dotted && utf8.RuneCountInString(value) < langfuseCut:
			putText(attributes, name, value)
		case group != "attributes":
			putText(attributes, "langfuse.observation.metadata."+key, value)
		}
	}
}
