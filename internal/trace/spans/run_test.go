package spans

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"navismoke/internal/evidence"
	"navismoke/internal/trace"
)

func TestATreeIsWholeOnceItsRootHasCome(t *testing.T) {
	inRun(t, "a child outlives its root", ourText, func(r rig, _ trace.Ref) {
		r.export(1, modelSpan(2, 1, ourText))
		time.Sleep(time.Minute)
		r.wantGap(1, `the parent of its span "chat" never arrived`)
		r.export(1, agentSpan(1, 0, "desk", ourText))
		r.wantGap(1, "")
		time.Sleep(5 * time.Second)
		r.export(1, toolSpan(3, 1, "delete"))
		time.Sleep(DefaultDelay)
		r.export(1, toolSpan(3, 1, "delete")) // A retry.
		r.wantGap(1, "")
		if calls := r.tree(1).Calls(); len(calls) != 1 {
			r.t.Errorf("calls = %+v", calls)
		}
	})
	inRun(t, "the root comes long before the work", ourText, func(r rig, ref trace.Ref) {
		r.export(1, wrapper(9, 0))
		time.Sleep(5 * time.Minute)
		r.export(2, answering("other")...)
		r.export(1, modelSpan(2, 1, ourText), agentSpan(1, 9, "desk", ourText))
		r.wantRoots(ref, 1)
		time.Sleep(DefaultDelay)
		r.wantGap(1, "")
	})
}

func TestALateTraceOfAnEarlierRunDoesNotStandForTheTurn(t *testing.T) {
	inRun(t, "a collector sends it again", ourText, func(r rig, ref trace.Ref) {
		r.export(1, answering(ourText)...)
		time.Sleep(20 * time.Second) // The agent answers only now.
		r.wantRoots(ref, 1)
		time.Sleep(5 * time.Second)
		r.export(2, answering(ourText)...)
		r.wantRoots(ref, 1, 2)
	})
}

func TestGaps(t *testing.T) {
	server := wrapper(9, 99)
	server.kind = ptrace.SpanKindServer
	under := agentSpan(1, 9, "desk", ourText)
	plus := func(more ...fake) []fake { return append(answering(ourText), more...) }
	for name, c := range map[string]struct {
		spans []fake
		want  string
	}{
		"a remote parent":                {[]fake{under.remote(), modelSpan(2, 1)}, ""},
		"a server span of an older SDK":  {[]fake{server, under}, ""},
		"a local parent":                 {[]fake{under, modelSpan(2, 1)}, "never arrived"},
		"a lost span in the middle":      {plus(toolSpan(4, 3, "a")), "never arrived"},
		"a lost call to another service": {plus(agentSpan(4, 3, "depot").remote()), "never arrived"},
		"two remote parents":             {[]fake{under.remote(), agentSpan(4, 3, "depot").remote()}, "never arrived"},
		"a loop":                         {plus(wrapper(3, 4), wrapper(4, 3)), "loop"},
		"a tool's dropped arguments":     {plus(toolSpan(3, 1, "a").with("gen_ai.tool.call.arguments", "").dropping()), "lost attributes"},
		"a dropped kind":                 {plus(wrapper(3, 1).dropping()), "lost attributes"},
		"a model's dropped history":      {plus(modelSpan(3, 1).dropping()), ""},
		"one span of OpenLLMetry":        {[]fake{modelSpan(1, 0, ourText).with("traceloop.workflow.name", "w")}, "trace of its own"},
	} {
		inRun(t, name, ourText, func(r rig, _ trace.Ref) {
			r.export(1, c.spans...)
			time.Sleep(DefaultDelay)
			r.wantGap(1, c.want)
		})
	}
}

func TestWhatWeMayHaveMissedIsAnError(t *testing.T) {
	inRun(t, "no span in this run", ourText, func(r rig, _ trace.Ref) {
		r.export(1, answering(ourText)...)
		r.Forget()
		r.export(2, answering(ourText)...)
		r.wantError(r.send(ourText, "", replyTS), "no span has arrived since the run began")
		if len(r.run.traces) > 0 {
			r.t.Error("spans were kept between runs")
		}
	})
	inRun(t, "a restart", ourText, func(r rig, ref trace.Ref) {
		r.Forget()
		r.wantError(ref, "restart")
		r.send("next", "", replyTS)
		r.Sent(ref)
		r.export(1, answering(ourText)...)
		r.wantError(ref, "restart")
	})
	inRun(t, "spans are lost while a turn is open", ourText, func(r rig, first trace.Ref) {
		r.export(1, answering(ourText)...)
		r.wantRoots(first, 1)
		time.Sleep(DefaultDelay)
		second := r.send("next", "", replyTS)
		r.Miss("a batch was refused")
		r.export(2, answering("next")...)
		r.wantRoots(first, 1)
		r.wantError(second, "was refused")
		r.wantGap(2, "was refused")
	})
	inRun(t, "inputs are not recorded", ourText, func(r rig, ref trace.Ref) {
		r.export(1, answering()...)
		r.wantError(ref, "neither a request nor a Slack ts")
	})
	for _, request := range []string{ourText, "rewritten"} {
		inRun(t, "one trace for each span", ourText, func(r rig, ref trace.Ref) {
			r.export(1, modelSpan(1, 0, request))
			r.export(2, toolSpan(1, 0, "a"))
			r.export(3, modelSpan(1, 0, request))
			r.wantError(ref, "each span arrived as a trace of its own")
		})
	}
	inRun(t, "no known convention", ourText, func(r rig, ref trace.Ref) {
		r.export(1, wrapper(1, 0), wrapper(2, 1).with("session_id", "C01-"+ourTS))
		r.wantError(ref, "more may be on their way")
		time.Sleep(DefaultDelay)
		r.wantRoots(ref, 1)
		if root := r.tree(1).Root(); root.Gap != "" || !strings.Contains(root.Unreadable, "no convention") {
			r.t.Errorf("root = %+v", root)
		}
	})
}

// flood exports unfinished traces of other people.
func (r rig) flood(traces uint64) {
	batch := ptrace.NewTraces()
	for n := range traces {
		appendSpans(batch, 1000+n, fake{id: 2, parent: 1})
	}
	r.Add(batch)
	if r.run.size > r.run.memory {
		r.t.Errorf("%d bytes are kept", r.run.size)
	}
}

func TestTheMemoryCap(t *testing.T) {
	for name, traces := range map[string]uint64{"a dropped leaf": 1000, "a dropped leaf whose id is forgotten": maxDropped + 1000} {
		inRun(t, name, ourText, func(r rig, _ trace.Ref) {
			r.export(1, toolSpan(3, 1, "delete"))
			r.flood(traces)
			r.export(1, answering(ourText)...)
			time.Sleep(DefaultDelay)
			r.wantGap(1, "were dropped")
		})
	}
	inRun(t, "a claimed trace is safe", ourText, func(r rig, _ trace.Ref) {
		r.export(1, modelSpan(2, 1, ourText))
		r.flood(1000)
		r.export(1, agentSpan(1, 0, "desk"))
		time.Sleep(DefaultDelay)
		r.wantGap(1, "")
	})
	inRun(t, "a runaway trace", ourText, func(r rig, _ trace.Ref) {
		spans := answering(ourText)
		for id := range uint64(1000) {
			spans = append(spans, toolSpan(3+id, 1, "again"))
		}
		r.export(1, spans...)
		time.Sleep(DefaultDelay)
		r.wantGap(1, "were dropped")
	})
	inRun(t, "claimed traces fill it", ourText, func(r rig, ref trace.Ref) {
		for n := range uint64(1000) {
			r.export(1+n, answering(ourText)...)
		}
		r.wantError(ref, "were dropped")
	})
	inRun(t, "dropped before its ts was known", ourText, func(r rig, _ trace.Ref) {
		ref := trace.Ref{Key: "slow", Text: "hello"}
		r.Begin(ref)
		r.export(1, agentSpan(1, 0, "desk").with("thread_ts", replyTS))
		r.flood(1000)
		ref.Thread, ref.Message = replyTS, replyTS
		r.wantError(ref, "were dropped")
	})
	inRun(t, "other people's finished traces go at once", ourText, func(r rig, ref trace.Ref) {
		r.export(1, answering("something private")...)
		time.Sleep(DefaultDelay)
		r.wantMatch(ref, false)
		if len(r.run.traces) > 0 || r.run.size != 0 {
			r.t.Errorf("%d traces are kept, of %d bytes", len(r.run.traces), r.run.size)
		}
	})
}

// BenchmarkForeignSpans plays ten minutes of 1,000 foreign spans a second, with a turn of ours every 10 s.
// Half of the foreign traces never finish, so they fill the memory. A second's batch is sent every 10 ms, or as fast as it goes.
func BenchmarkForeignSpans(b *testing.B) {
	const seconds, tracesPerSecond, tick = 600, 200, 10 * time.Millisecond
	heap := func() float64 {
		runtime.GC()
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc) / (1 << 20)
	}
	filler := strings.Repeat("Lorem ipsum. ", 80)
	for b.Loop() {
		r := newRig(b, Options{Delay: 6 * tick})
		clock := time.NewTicker(tick)
		var refs []trace.Ref
		var earlier float64
		for second := range uint64(seconds) {
			<-clock.C
			batch := ptrace.NewTraces()
			switch turn := 1 + second/10; second % 10 {
			case 0:
				ts := evidence.TS(fmt.Sprintf("1800000000.%06d", turn))
				ref := trace.Ref{Key: string(ts), Text: fmt.Sprintf("where is parcel %d?", turn)}
				r.Begin(ref)
				ref.Thread, ref.Message = ts, ts
				r.Sent(ref)
				refs = append(refs, ref)
			case 3:
				appendSpans(batch, turn, toolSpan(3, 1, fmt.Sprint("scan", turn)))
			case 8:
				appendSpans(batch, turn, answering(refs[turn-1].Text)...)
			}
			for i := range uint64(tracesPerSecond) {
				said := fmt.Sprint("Bob asks ", refs[len(refs)-1].Text, i)
				result := toolSpan(4, 1, "search").with("gen_ai.tool.call.result", filler+string(refs[len(refs)-1].Message))
				appendSpans(batch, 1000+second*tracesPerSecond+i,
					modelSpan(2, 1, said), toolSpan(3, 1, "a"), result, modelSpan(5, 1, said, filler), agentSpan(1, 99*(i%2), "desk", said))
			}
			r.Add(batch)
			if second == seconds*2/3 {
				earlier = heap()
			}
		}
		clock.Stop()
		for i, ref := range refs {
			r.wantRoots(ref, uint64(i+1))
		}
		time.Sleep(6 * tick)
		end := heap()
		for i := range refs {
			n := uint64(i + 1)
			r.wantGap(n, "")
			if calls := r.tree(n).Calls(); len(calls) != 1 || calls[0].Name != fmt.Sprint("scan", n) {
				b.Errorf("turn %d has the calls %+v", n, calls)
			}
		}
		if end > 1.1*earlier || end > 1.25*DefaultMemory/(1<<20) {
			b.Errorf("the heap went from %.0f MiB to %.0f MiB", earlier, end)
		}
		b.ReportMetric(earlier, "MiB-at-400s")
		b.ReportMetric(end, "MiB-at-600s")
	}
}

// BenchmarkLongTrace builds the tree of a trace with ever more rounds, up to the limit of spans. The time for a span should hold.
func BenchmarkLongTrace(b *testing.B) {
	for _, size := range []int{1000, maxSpans} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			r := newRig(b, Options{})
			r.send(ourText, "", ourTS)
			spans := []fake{agentSpan(1, 0, "desk", ourText)}
			for n := 2; n+1 <= size; n += 2 {
				ask := modelSpan(uint64(n), 1).with("gen_ai.output.messages", `[{"type":"tool_call","name":"scan","arguments":{"n":7}}]`)
				spans = append(spans, ask.at(n, n), toolSpan(uint64(n+1), 1, "scan").at(n+1, n+1))
			}
			r.export(1, spans...)
			for b.Loop() {
				if root := r.tree(1).Root(); len(root.Calls) != len(spans)/2 || root.Gap+root.Unreadable != "" {
					b.Fatalf("%d calls; %s%s", len(root.Calls), root.Gap, root.Unreadable)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*size), "µs/span")
		})
	}
}
