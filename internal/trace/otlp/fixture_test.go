package otlp

import (
	"net"
	"net/http"
	"strings"
	"testing"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"navismoke/internal/trace"
)

var ourRef = trace.Ref{Key: "1", Text: "where is parcel 7?", Thread: "1800000000.000100", Message: "1800000000.000100"}

func turn() ptrace.Traces { return turnWith("") }

// turnWith is the trace of ourRef, with one more attribute.
func turnWith(value any) ptrace.Traces {
	batch := ptrace.NewTraces()
	span := batch.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans().AppendEmpty()
	span.SetTraceID(pcommon.TraceID{1})
	span.SetSpanID(pcommon.SpanID{1})
	_ = span.Attributes().FromRaw(map[string]any{
		"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "desk", "gen_ai.input.messages": ourRef.Text, "more": value,
	})
	return batch
}

func tooDeep() (value any) {
	for range maxDepth {
		value = []any{value}
	}
	return value
}

// begin returns a receiver whose run has sent ourRef.
func begin(options Options) *Receiver {
	r := New(options)
	r.Begin(ourRef)
	r.Sent(ourRef)
	return r
}

// served is a receiver on a port of loopback. Its token is "sesame".
type served struct {
	*Receiver
	t       testing.TB
	address string
}

func listen(t testing.TB) served {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	r := begin(Options{Token: "sesame"})
	server := r.Server()
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	return served{r, t, listener.Addr().String()}
}

// wantAfter checks what becomes of the open turn after a request that got this status.
func (r served) wantAfter(status int) {
	r.t.Helper()
	if status != http.StatusOK {
		if _, err := r.Roots(r.t.Context(), ourRef); err == nil || !strings.Contains(err.Error(), "was refused") {
			r.t.Errorf("with no span, Roots has the error %v", err)
		}
		r.Add(turn())
	}
	// A stranger, or an export of metrics, cannot spoil a turn.
	harmless := map[int]bool{http.StatusOK: true, http.StatusUnauthorized: true, http.StatusNotFound: true, http.StatusMethodNotAllowed: true}
	if roots, err := r.Roots(r.t.Context(), ourRef); (err == nil && len(roots) == 1) != harmless[status] {
		r.t.Errorf("Roots = %v, %v", roots, err)
	}
}
