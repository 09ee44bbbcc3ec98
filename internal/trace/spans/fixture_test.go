package spans

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"maps"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"navismoke/internal/evidence"
	"navismoke/internal/trace"
)

const (
	ourText  = "<@U1> where is parcel 7?"
	ourTS    = "1800000000.000100"
	replyTS  = "1800000050.000200"
	othersTS = "1800000001.000900"
)

type attrs = map[string]any

// fake is a span to export. Its times are milliseconds on the agent's clock, which is years from ours.
type fake struct {
	id, parent uint64
	from, to   int
	name       string
	attrs      attrs
	failure    string
	scope      string
	kind       ptrace.SpanKind
	flags      uint32
	dropped    uint32
}

func (f fake) at(from, to int) fake { f.from, f.to = from, to; return f }

func (f fake) failing(message string) fake { f.failure = message; return f }

func (f fake) with(key string, value any) fake {
	f.attrs = maps.Clone(f.attrs)
	f.attrs[key] = value
	return f
}

func (f fake) remote() fake { f.flags = flagKnowsRemote | flagRemote; return f }

func (f fake) dropping() fake { f.dropped = 3; return f }

func wrapper(id, parent uint64) fake {
	return fake{id: id, parent: parent, name: "POST /slack/events", attrs: attrs{}}
}

func agentSpan(id, parent uint64, name string, said ...string) fake {
	return fake{id: id, parent: parent, name: "invoke_agent", attrs: attrs{
		"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name, "gen_ai.input.messages": messages(said...),
	}}
}

func modelSpan(id, parent uint64, said ...string) fake {
	return fake{id: id, parent: parent, name: "chat", kind: ptrace.SpanKindClient, attrs: attrs{
		"gen_ai.operation.name": "chat", "gen_ai.input.messages": messages(said...),
		"gen_ai.usage.input_tokens": 10, "gen_ai.usage.output_tokens": 1,
	}}
}

func toolSpan(id, parent uint64, name string) fake {
	return fake{id: id, parent: parent, name: "execute_tool " + name, attrs: attrs{
		"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name,
		"gen_ai.tool.call.arguments": `{"n":7}`, "gen_ai.tool.call.result": "ok",
	}}
}

// messages writes a conversation in which the user and the assistant take turns. "result" is a tool's result.
func messages(said ...string) string {
	list := []attrs{}
	for i, text := range said {
		speaker, part := []string{"user", "assistant"}[i%2], attrs{"type": "text", "content": text}
		if text == "result" {
			speaker, part = "tool", attrs{"type": "tool_call_response"}
		}
		list = append(list, attrs{"role": speaker, "parts": []attrs{part}})
	}
	out, _ := json.Marshal(list)
	return string(out)
}

// answering is a whole trace of an agent that was told said.
func answering(said ...string) []fake {
	return []fake{modelSpan(2, 1, said...), agentSpan(1, 0, "desk", said...)}
}

func traceID(n uint64) (id pcommon.TraceID) {
	binary.BigEndian.PutUint64(id[8:], n)
	return id
}

func spanID(n uint64) (id pcommon.SpanID) {
	binary.BigEndian.PutUint64(id[:], n)
	return id
}

func appendSpans(batch ptrace.Traces, n uint64, spans ...fake) ptrace.Traces {
	epoch := time.Date(2031, 1, 1, 0, 0, 0, 0, time.UTC)
	scopes := batch.ResourceSpans().AppendEmpty().ScopeSpans()
	for _, f := range spans {
		scope := scopes.AppendEmpty()
		scope.Scope().SetName(f.scope)
		s := scope.Spans().AppendEmpty()
		s.SetTraceID(traceID(n))
		s.SetSpanID(spanID(f.id))
		s.SetParentSpanID(spanID(f.parent))
		s.SetName(f.name)
		s.SetKind(f.kind)
		s.SetFlags(f.flags)
		s.SetDroppedAttributesCount(f.dropped)
		s.SetStartTimestamp(pcommon.NewTimestampFromTime(epoch.Add(ms(f.from))))
		s.SetEndTimestamp(pcommon.NewTimestampFromTime(epoch.Add(ms(f.to))))
		if err := s.Attributes().FromRaw(f.attrs); err != nil {
			panic(err)
		}
		if f.failure != "" {
			s.Status().SetCode(ptrace.StatusCodeError)
			s.Status().SetMessage(f.failure)
		}
	}
	return batch
}

func ms(n int) time.Duration { return time.Duration(n) * time.Millisecond }

// rig is a pool. It is for use under synctest.
type rig struct {
	*Pool
	t testing.TB
}

var rigStatuses = evidence.Statuses{Clean: []string{"ok", "done"}, Running: []string{"busy"}, Failed: []string{"bad"}}

func newRig(t testing.TB, options Options) rig {
	options.Statuses = rigStatuses
	return rig{New(options), t}
}

// send posts a message, and lets the agent work for a second. An empty thread starts one.
func (r rig) send(text string, thread, ts evidence.TS) trace.Ref {
	ref := trace.Ref{Key: string(ts), Text: text, Thread: thread}
	r.Begin(ref)
	ref.Thread, ref.Message = cmp.Or(thread, ts), ts
	r.Sent(ref)
	time.Sleep(time.Second)
	return ref
}

func (r rig) export(n uint64, spans ...fake) {
	r.t.Helper()
	r.Add(appendSpans(ptrace.NewTraces(), n, spans...))
}

func (r rig) wantRoots(ref trace.Ref, traces ...uint64) {
	r.t.Helper()
	var want []string
	for _, n := range traces {
		want = append(want, traceID(n).String())
	}
	if got, err := r.Roots(r.t.Context(), ref); err != nil || strings.Join(got, " ") != strings.Join(want, " ") {
		r.t.Errorf("Roots(%q) = %v, %v; want %v", ref.Text, got, err, want)
	}
}

func (r rig) wantError(ref trace.Ref, want string) {
	r.t.Helper()
	if got, err := r.Roots(r.t.Context(), ref); err == nil || !strings.Contains(err.Error(), want) {
		r.t.Errorf("Roots = %v, %v; want an error with %q", got, err, want)
	}
}

func (r rig) tree(n uint64) evidence.Tree {
	r.t.Helper()
	tree, err := r.Tree(r.t.Context(), traceID(n).String())
	if err != nil || tree == nil {
		r.t.Fatalf("Tree = %v, %v", tree, err)
	}
	return tree
}

// wantGap expects a gap with these words in it or, if they are empty, a whole tree.
func (r rig) wantGap(n uint64, want string) {
	r.t.Helper()
	root := r.tree(n).Root()
	if !holds(root.Gap, want) || (root.Status == "busy") != (want != "") {
		r.t.Errorf("gap = %q with status %q, want %q", root.Gap, root.Status, want)
	}
}

func holds(got, want string) bool { return strings.Contains(got, want) && (got == "") == (want == "") }
