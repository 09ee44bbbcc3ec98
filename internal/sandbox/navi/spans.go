package navi

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/hex"
	"net/http"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// ExportTo has the stand-in send each trace as spans in the GenAI conventions to an OTLP/HTTP
// address, and write none to the database. Of the faults in a trace, only a failed root shows there.
func (n *Navi) ExportTo(url string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.spansURL = url
}

// export sends the turn's spans once. If nothing takes them, they are lost.
func (t *turn) export(ctx context.Context, w work, failure string) {
	batch := ptrace.NewTraces()
	tree := spanTree{spans: batch.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans(), clock: t.began}
	_, _ = hex.Decode(tree.id[:], []byte(strings.ReplaceAll(t.Trace, "-", ""))) // a UUID has the size of a trace id
	tree.agent(pcommon.SpanID{}, task{agent: "orchestrator"}, t.Request, w.tasks)
	if root := tree.spans.At(0); failure != "" {
		root.Status().SetCode(ptrace.StatusCodeError)
		root.Status().SetMessage(failure)
	}
	body, _ := new(ptrace.ProtoMarshaler).MarshalTraces(batch) // which cannot fail
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, t.spansURL, bytes.NewReader(body))
	if err != nil {
		t.failure = err
		return
	}
	request.Header.Set("Content-Type", "application/x-protobuf")
	request.Close = true // the next export may be to another process
	if response, err := t.http.Do(request); err == nil {
		response.Body.Close()
		t.update(func(own *Turn) { own.Exported = response.StatusCode == http.StatusOK })
	}
}

type spanTree struct {
	id    pcommon.TraceID
	spans ptrace.SpanSlice
	// clock moves on with each span, so that their order shows.
	clock time.Time
}

func (s *spanTree) agent(parent pcommon.SpanID, own task, request string, specialists []task) {
	input := `[{"role": "user", "content": ` + quote(request) + `}]`
	span := s.add(parent, "invoke_agent", map[string]any{"gen_ai.agent.name": own.agent, "gen_ai.input.messages": input})
	s.add(span.SpanID(), "chat", map[string]any{"gen_ai.input.messages": input})
	for _, c := range own.calls {
		tool := s.add(span.SpanID(), "execute_tool", map[string]any{
			"gen_ai.tool.name": c.tool, "gen_ai.tool.call.arguments": c.arguments, "gen_ai.tool.call.result": c.preview,
		})
		if c.failure != "" {
			tool.Status().SetCode(ptrace.StatusCodeError)
			tool.Status().SetMessage(c.failure)
		}
	}
	if own.helper != nil {
		specialists = append(specialists, *own.helper)
	}
	for _, specialist := range specialists {
		s.agent(span.SpanID(), specialist, request, nil)
	}
	span.SetEndTimestamp(pcommon.NewTimestampFromTime(s.clock))
}

func (s *spanTree) add(parent pcommon.SpanID, operation string, attributes map[string]any) ptrace.Span {
	var id pcommon.SpanID
	_, _ = rand.Read(id[:])
	span := s.spans.AppendEmpty()
	span.SetTraceID(s.id)
	span.SetSpanID(id)
	span.SetParentSpanID(parent)
	span.SetName(operation)
	span.SetStartTimestamp(pcommon.NewTimestampFromTime(s.clock))
	s.clock = s.clock.Add(time.Microsecond)
	span.SetEndTimestamp(pcommon.NewTimestampFromTime(s.clock))
	_ = span.Attributes().FromRaw(attributes) // they are all strings
	span.Attributes().PutStr("gen_ai.operation.name", operation)
	return span
}
