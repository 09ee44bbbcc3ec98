package rig

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"navismoke"
	"navismoke/internal/sandbox"
	"navismoke/internal/sandbox/slacksim"
)

// Exporter is a rig with no database. The test plays its agent, which finishes by reply and exports OpenTelemetry.
type Exporter struct {
	*Rig
	// Listen is the config's trace.listen.
	Listen string
}

// Heard is a message that reached the agent.
type Heard struct {
	Channel, TS, Text string
	Thread            string `json:"thread_ts"`
}

// NewExporter starts one whose agent calls handle for each mention and DM. Run is the inside of the config's run section.
func NewExporter(t testing.TB, run string, handle func(*Exporter, Heard)) *Exporter {
	t.Helper()
	e := &Exporter{Rig: &Rig{TB: t, Dir: t.TempDir()}}
	var turns sync.WaitGroup
	ready := make(chan struct{})
	agent := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body struct {
			Challenge string
			Event     struct {
				Heard
				User string
			}
		}
		_ = json.NewDecoder(r.Body).Decode(&body) // the simulator wrote it
		fmt.Fprint(w, body.Challenge)
		if <-ready; body.Event.User == e.Tester {
			turns.Go(func() { handle(e, body.Event.Heard) })
		}
	}))
	t.Cleanup(agent.Close)
	manifest, _ := navismoke.Starter.ReadFile("manifest.yaml")
	box, err := sandbox.Start(t.Context(), sandbox.Options{
		Manifest: manifest, DMs: true, NoAgent: true, NoDatabase: true, AgentEvents: []string{"message.im"}, EventsURL: agent.URL,
	})
	e.Must(err)
	t.Cleanup(func() { agent.Close(); turns.Wait(); _ = box.Close() })
	e.Sandbox, e.Vars, e.Listen = box, box.Env(), FreeAddress(e.TB)
	e.Write("config.yaml", box.Config(run, "provider: rules"))
	e.Edit("config.yaml", "trace:\n", "agent: {finishes: reply}\ntrace:\n  source: otlp\n  listen: "+e.Listen+"\n")
	close(ready)
	return e
}

// Answer replies in the message's thread or, in a DM, at the top level.
func (e *Exporter) Answer(to Heard, text string) {
	reply := slacksim.Message{Text: text, ThreadTS: cmp.Or(to.Thread, to.TS)}
	if strings.HasPrefix(to.Channel, "D") {
		reply.ThreadTS = ""
	}
	e.Slack.PostAsBot(e.Agent.AppID, to.Channel, reply)
}

// Export posts spans with a bearer token, and returns the status. That is zero if nothing listens.
func (e *Exporter) Export(batch ptrace.Traces, token string) int {
	body, _ := new(ptrace.ProtoMarshaler).MarshalTraces(batch) // which cannot fail
	req, _ := http.NewRequestWithContext(e.TB.Context(), http.MethodPost, "http://"+e.Listen+"/v1/traces", bytes.NewReader(body))
	req.Header = http.Header{"Content-Type": {"application/x-protobuf"}, "Authorization": {"Bearer " + token}}
	req.Close = true // the next export may be to another process
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return 0
	}
	defer resp.Body.Close()
	return resp.StatusCode
}

// Turn returns a trace in the GenAI conventions: an agent that is asked request, a model call, and a call
// of each tool, which gives result. The agent's span is the first.
func Turn(request, result string, tools ...string) ptrace.Traces {
	batch := ptrace.NewTraces()
	spans := batch.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans()
	var id pcommon.TraceID
	_, _ = rand.Read(id[:])
	add := func(parent byte, operation string, attributes map[string]any) {
		s := spans.AppendEmpty()
		s.SetTraceID(id)
		s.SetSpanID(pcommon.SpanID{byte(spans.Len())})
		s.SetParentSpanID(pcommon.SpanID{parent})
		s.SetName(operation)
		_ = s.Attributes().FromRaw(attributes) // they are all strings
		s.Attributes().PutStr("gen_ai.operation.name", operation)
	}
	input, _ := json.Marshal([]map[string]string{{"role": "user", "content": request}})
	add(0, "invoke_agent", map[string]any{"gen_ai.agent.name": "desk", "gen_ai.input.messages": string(input)})
	add(1, "chat", map[string]any{"gen_ai.input.messages": string(input)})
	for _, tool := range tools {
		add(1, "execute_tool", map[string]any{"gen_ai.tool.name": tool, "gen_ai.tool.call.arguments": "{}", "gen_ai.tool.call.result": result})
	}
	return batch
}

// SpansOf returns the spans of a Turn, for a test to change.
func SpansOf(turn ptrace.Traces) ptrace.SpanSlice {
	return turn.ResourceSpans().At(0).ScopeSpans().At(0).Spans()
}
