package stores

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

type object = map[string]any

// Mock answers as all three stores, each at its own paths. The zero Mock is empty.
type Mock struct {
	// PageSize caps a page, whatever limit is asked for. Zero is no cap.
	PageSize int

	mu       sync.Mutex // guards the rest
	spans    []ptrace.Span
	requests []*http.Request
	fault    func(http.ResponseWriter, *http.Request) bool
}

// Start serves the mock on loopback until the test ends.
func (m *Mock) Start(t *testing.T, kind string) Store {
	server := httptest.NewServer(m)
	t.Cleanup(server.Close)
	return Store{Kind: kind, URL: server.URL, Add: m.Add}
}

// Add files spans under Project. One with the ids of an earlier one replaces it.
func (m *Mock) Add(batch ptrace.Traces) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, span := range Spans(batch) {
		same := func(s ptrace.Span) bool { return s.SpanID() == span.SpanID() && s.TraceID() == span.TraceID() }
		m.spans = slices.DeleteFunc(m.spans, same)
		kept := ptrace.NewSpan()
		span.CopyTo(kept)
		m.spans = append(m.spans, kept)
	}
	slices.SortStableFunc(m.spans, func(a, b ptrace.Span) int { return cmp.Compare(b.StartTimestamp(), a.StartTimestamp()) })
}

// Break offers each request to fault first, which reports whether it answered. Nil mends the mock.
func (m *Mock) Break(fault func(http.ResponseWriter, *http.Request) bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.fault = fault
}

// Requests returns those that have come.
func (m *Mock) Requests() []*http.Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// RoundTrip answers with no network, for a test with a fake clock.
func (m *Mock) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	m.ServeHTTP(w, r)
	return w.Result(), nil
}

func (m *Mock) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = append(m.requests, r)
	user, password, _ := r.BasicAuth()
	switch path := r.URL.Path; {
	case m.fault != nil && m.fault(w, r):
	case path == "/api/public/v2/observations" && user == PublicKey && password == SecretKey:
		m.serveLangfuse(w, r)
	case r.Header.Get("Authorization") != "Bearer "+Token:
		http.Error(w, "Invalid credentials", http.StatusUnauthorized)
	case strings.HasPrefix(path, "/api/v3/traces"):
		m.serveJaeger(w, r)
	case path == "/v1/projects/"+Project+"/spans":
		rows, cursor := m.page(r, m.find(r, "start_time", "end_time", r.FormValue("trace_id")), phoenixRow)
		_ = json.NewEncoder(w).Encode(object{"data": rows, "next_cursor": cursor})
	case strings.HasPrefix(path, "/v1/projects/"):
		http.Error(w, "Project with that name not found", http.StatusNotFound)
	default:
		http.NotFound(w, r)
	}
}

// find returns the spans that began between the times in two parameters, and are of a trace if one is named.
func (m *Mock) find(r *http.Request, fromKey, toKey, trace string) (found []ptrace.Span) {
	from, _ := time.Parse(time.RFC3339, r.FormValue(fromKey))
	to, _ := time.Parse(time.RFC3339, r.FormValue(toKey))
	for _, span := range m.spans {
		start := span.StartTimestamp().AsTime()
		if !start.Before(from) && (to.IsZero() || start.Before(to)) && (trace == "" || trace == span.TraceID().String()) {
			found = append(found, span)
		}
	}
	return found
}

func (m *Mock) page(r *http.Request, spans []ptrace.Span, row func(ptrace.Span) object) (rows []object, cursor *string) {
	from, _ := strconv.Atoi(r.FormValue("cursor"))
	limit, _ := strconv.Atoi(r.FormValue("limit"))
	to := min(from+min(limit, cmp.Or(m.PageSize, limit)), len(spans))
	rows = []object{}
	for _, span := range spans[from:to] {
		rows = append(rows, row(span))
	}
	if to < len(spans) {
		cursor = new(strconv.Itoa(to))
	}
	return rows, cursor
}

// serveJaeger gives whole traces, and cuts the list at the depth without a word.
func (m *Mock) serveJaeger(w http.ResponseWriter, r *http.Request) {
	id := strings.Trim(strings.TrimPrefix(r.URL.Path, "/api/v3/traces"), "/")
	depth, _ := strconv.Atoi(cmp.Or(r.FormValue("query.num_traces"), "1"))
	wanted := map[pcommon.TraceID]bool{}
	for _, span := range m.find(r, "query.start_time_min", "query.start_time_max", id) {
		if len(wanted) < depth && (id != "" || r.FormValue("query.service_name") == Project) {
			wanted[span.TraceID()] = true
		}
	}
	if len(wanted) == 0 {
		http.Error(w, `{"error":{"httpCode":404,"message":"No traces found"}}`, http.StatusNotFound)
		return
	}
	batch := ptrace.NewTraces()
	spans := batch.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans()
	for _, span := range m.spans {
		if wanted[span.TraceID()] {
			span.CopyTo(spans.AppendEmpty())
		}
	}
	body, _ := new(ptrace.JSONMarshaler).MarshalTraces(batch)
	fmt.Fprintf(w, `{"result":%s}`, body)
}

func phoenixRow(span ptrace.Span) object {
	return object{
		"context":   object{"trace_id": span.TraceID().String(), "span_id": span.SpanID().String()},
		"parent_id": orNull(span.ParentSpanID().String()), "name": span.Name(), "span_kind": "UNKNOWN",
		"start_time": span.StartTimestamp().AsTime(), "end_time": span.EndTimestamp().AsTime(),
		"status_code": strings.ToUpper(span.Status().Code().String()), "status_message": span.Status().Message(),
		"attributes": span.Attributes().AsRaw(), "events": []object{},
	}
}

func orNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
