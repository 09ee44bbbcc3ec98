package store

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// Jaeger has no pages, and nothing marks an answer that it cut. Its depth is only
// roughly a count of traces, so an answer with half as many counts as cut.
const (
	jaegerDepth = 200
	jaegerFull  = jaegerDepth / 2
)

// Jaeger reads a service's traces through API v3. The token is for a proxy in front of it, and may be empty.
func Jaeger(address, service, token string) *Client {
	return &Client{
		name: "Jaeger", address: address, project: service, authorization: bearer(token), keys: "NAVI_SMOKE_TRACE_TOKEN",
		interval: time.Second, delay: 8 * time.Second, find: findInJaeger,
	}
}

// findInJaeger halves a window until each part is answered whole.
func findInJaeger(ctx context.Context, r *reading, q query) error {
	batch, err := askJaeger(ctx, r, q)
	cut := q.trace == "" && (errors.Is(err, errTooLarge) || err == nil && countTraces(batch) >= jaegerFull)
	if err == nil {
		err = r.deliver(batch)
	}
	switch {
	case !cut || err != nil && !errors.Is(err, errTooLarge):
		return err
	case q.to.Sub(q.from) < 2*time.Millisecond:
		return errTooMany
	}
	middle := q.from.Add(q.to.Sub(q.from) / 2)
	if err := findInJaeger(ctx, r, query{from: middle, to: q.to}); err != nil {
		return err
	}
	return findInJaeger(ctx, r, query{from: q.from, to: middle})
}

func askJaeger(ctx context.Context, r *reading, q query) (ptrace.Traces, error) {
	path, params := "/api/v3/traces", url.Values{
		"query.service_name": {r.project}, "query.start_time_min": {stamp(q.from)}, "query.start_time_max": {stamp(q.to)},
		// The depth has had two names.
		"query.search_depth": {strconv.Itoa(jaegerDepth)}, "query.num_traces": {strconv.Itoa(jaegerDepth)},
	}
	if q.trace != "" {
		path, params = path+"/"+q.trace, nil
	}
	var answer struct{ Result, Error json.RawMessage }
	err := r.get(ctx, path, params, &answer)
	switch refused := refusalOf(err); {
	case refused.status == http.StatusNotFound && strings.Contains(refused.body, `"httpCode"`): // A wrong path gets plain text.
		return ptrace.NewTraces(), nil
	case err == nil && answer.Error != nil:
		return ptrace.NewTraces(), refusal{status: http.StatusOK, body: string(answer.Error)}
	case err != nil || answer.Result == nil:
		return ptrace.NewTraces(), err
	}
	batch, err := new(ptrace.JSONUnmarshaler).UnmarshalTraces(answer.Result)
	if err != nil {
		return batch, errNotAPI
	}
	// Jaeger sorts a span's events by name, and some libraries write a conversation as events.
	for span := range spansOf(batch) {
		span.Events().Sort(func(a, b ptrace.SpanEvent) bool { return a.Timestamp() < b.Timestamp() })
	}
	return batch, nil
}

func countTraces(batch ptrace.Traces) int {
	ids := map[pcommon.TraceID]bool{}
	for span := range spansOf(batch) {
		ids[span.TraceID()] = true
	}
	return len(ids)
}

func spansOf(batch ptrace.Traces) iter.Seq[ptrace.Span] {
	return func(yield func(ptrace.Span) bool) {
		for _, resource := range batch.ResourceSpans().All() {
			for _, scope := range resource.ScopeSpans().All() {
				for _, span := range scope.Spans().All() {
					if !yield(span) {
						return
					}
				}
			}
		}
	}
}
