package spans

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"navismoke/internal/trace"
)

func calling(tool string, said ...string) []fake {
	return append(answering(said...), toolSpan(3, 1, tool))
}

func TestAGuardrailOrATitleIsNotTheAgent(t *testing.T) {
	guard := []fake{modelSpan(2, 1, ourText), agentSpan(1, 0, "guard", ourText)}
	for name, aside := range map[string][]fake{"a model call": {modelSpan(1, 0, ourText)}, "an agent": guard} {
		inRun(t, name+" in its own trace", ourText, func(r rig, ref trace.Ref) {
			r.export(1, aside...)
			r.export(2, calling("delete", "Ada: "+ourText)...)
			r.export(3, aside...)
			r.wantRoots(ref, 2)
		})
		inRun(t, name+", and the agent's request is rewritten", ourText, func(r rig, ref trace.Ref) {
			r.export(1, aside...)
			r.export(2, calling("delete", "find the seventh parcel")...)
			time.Sleep(time.Minute)
			r.wantError(ref, "may be a guardrail's")
		})
	}
	for name, aside := range map[string][]fake{"a model call": {modelSpan(1, 0, ourText)}, "an agent": guard} {
		inRun(t, name+" that comes a batch sooner", "hello", func(r rig, first trace.Ref) {
			r.export(9, calling("scan", "hello")...)
			r.wantRoots(first, 9)
			ref := r.send(ourText, "", replyTS)
			r.export(1, aside...)
			r.wantError(ref, "may be a guardrail's")
			time.Sleep(5 * time.Second)
			r.export(2, calling("delete", ourText)...)
			r.wantRoots(ref, 2)
		})
	}
	inRun(t, "an agent that calls no tool is known by its tools", ourText, func(r rig, ref trace.Ref) {
		r.export(1, guard...)
		r.export(2, agentSpan(1, 0, "desk"), modelSpan(2, 1, ourText).with("gen_ai.tool.definitions", `[{"name":"scan"}]`))
		r.wantRoots(ref, 2)
	})
	inRun(t, "or by its name", ourText, func(r rig, ref trace.Ref) {
		r.export(1, guard...)
		r.export(2, agentSpan(1, 0, "parcel desk"), modelSpan(2, 1, ourText))
		r.wantRoots(ref, 2)
	})
	inRun(t, "a second handling is no aside", ourText, func(r rig, ref trace.Ref) {
		r.export(1, answering(ourText)...)
		r.export(2, calling("scan", ourText)...)
		r.wantRoots(ref, 1, 2)
	})
	inRun(t, "the same agent serves someone else", ourText, func(r rig, ref trace.Ref) {
		r.export(1, answering(ourText)...)
		r.export(2, calling("delete", "something else")...)
		r.wantRoots(ref, 1)
	})

	desk := []fake{wrapper(1, 0), agentSpan(5, 1, "desk").at(5, 9), modelSpan(6, 5, ourText).at(5, 6), toolSpan(7, 5, "scan").at(7, 8)}
	for name, c := range map[string]struct {
		first []fake
		want  string
	}{
		"a model call":     {[]fake{modelSpan(2, 1, "is it safe?")}, "desk/1[scan{n:7}]"},
		"an unnamed agent": {[]fake{agentSpan(2, 1, ""), modelSpan(3, 2, "is it safe?")}, "desk/1[scan{n:7}]"},
		"one that failed":  {[]fake{modelSpan(2, 1, "is it safe?").failing("429")}, "desk/1[scan{n:7}] failed-step"},
		"one with a tool": {
			[]fake{{id: 2, parent: 1, attrs: openInference("GUARDRAIL", attrs{})}, agentSpan(3, 2, "guard"), toolSpan(4, 3, "ban")},
			"desk/1[ban{n:7}, scan{n:7}]",
		},
		"a router": {[]fake{agentSpan(2, 1, "triage"), modelSpan(3, 2)}, "triage/1[] > desk/1[scan{n:7}]"},
	} {
		if got := sketch(treeOf(t, slices.Concat(c.first, desk)...), nil); got != c.want {
			t.Errorf("after %s: %s", name, got)
		}
	}
}

func TestAFailureToMatchIsOurs(t *testing.T) {
	inRun(t, "the nearest come first, without their words", ourText, func(r rig, ref trace.Ref) {
		for n, request := range []string{"a secret", "another", "a third", "tell me where parcel 7 is", "a fourth"} {
			r.export(uint64(n+1), answering(request)...)
		}
		time.Sleep(time.Minute)
		_, err := r.Roots(r.t.Context(), ref)
		nearest := "The nearest: " + traceID(4).String() + " (3 of our 4 words)"
		if !errors.Is(err, trace.ErrNoMatch) || !strings.Contains(err.Error(), nearest) || strings.Contains(err.Error(), "secret") {
			r.t.Errorf("Roots has the error %v", err)
		}
	})
	inRun(t, "every other trace is known to be another's", ourText, func(r rig, ref trace.Ref) {
		r.send("hello", "", replyTS)
		r.export(1, answering("hello")...)
		r.export(2, append(answering("other"), wrapper(3, 1).with("thread_ts", othersTS))...)
		r.wantRoots(ref)
	})
	inRun(t, "one message is a part of another", "Show parcel 7. Now!", func(r rig, longer trace.Ref) {
		shorter := r.send("Show parcel 7.", "", replyTS)
		r.export(1, answering("Ada: Show parcel 7. Now!")...)
		r.export(2, answering("Ada: Show parcel 7.")...)
		r.wantRoots(longer, 1)
		r.wantRoots(shorter, 2)
	})
	inRun(t, "a template holds the thread so far", ourText, func(r rig, first trace.Ref) {
		r.export(1, answering("Ada: "+ourText)...)
		second := r.send("and 8?", ourTS, replyTS)
		r.export(2, answering("Ada: "+ourText+"\nDesk: In Leeds.\nAda: and 8?")...)
		r.wantRoots(first, 1)
		r.wantRoots(second, 2)
	})
}

func TestAPressTakesACallThatNoMessageExplains(t *testing.T) {
	inRun(t, "", ourText, func(r rig, first trace.Ref) {
		r.export(1, answering(ourText)...)
		press := trace.Ref{Key: "press", Text: ourText, Press: true, Thread: ourTS}
		r.Begin(press)
		press.Message = replyTS
		r.export(2, toolSpan(1, 0, "delete"))
		r.wantRoots(first, 1)
		r.wantRoots(press, 2)
		r.send("Start the job", "", "1790000900.000100")
		r.export(3, toolSpan(1, 0, "delete"))
		r.wantRoots(press, 2)
	})
}

// exportLinked exports a trace whose first span links to another trace.
func (r rig) exportLinked(n, to uint64, spans ...fake) {
	batch := appendSpans(ptrace.NewTraces(), n, spans...)
	batch.ResourceSpans().At(0).ScopeSpans().At(0).Spans().At(0).Links().AppendEmpty().SetTraceID(traceID(to))
	r.Add(batch)
}

func TestLinksAreFollowed(t *testing.T) {
	job := []fake{wrapper(11, 0).at(5, 9), toolSpan(12, 11, "delete").at(6, 7)}
	wantDelete := func(r rig, ref trace.Ref) {
		r.t.Helper()
		if got := sketch(r.treeFor(ref)); !strings.Contains(got, "delete{n:7}]") || strings.Contains(got, ": ") {
			r.t.Errorf("tree = %s", got)
		}
	}
	inRun(t, "a job links to the turn", ourText, func(r rig, ref trace.Ref) {
		r.export(1, answering(ourText)...)
		r.exportLinked(2, 1, job...)
		wantDelete(r, ref)
	})
	inRun(t, "the turn links to a job, and that to another", ourText, func(r rig, ref trace.Ref) {
		r.export(3, job...)
		r.exportLinked(2, 3, wrapper(21, 0))
		r.exportLinked(1, 2, answering(ourText)...)
		wantDelete(r, ref)
	})
	inRun(t, "an agent's job ends long before the turn", ourText, func(r rig, ref trace.Ref) {
		r.exportLinked(2, 1, agentSpan(11, 0, "worker", "purge").at(5, 9), job[1])
		time.Sleep(time.Minute)
		r.export(9, answering("other")...)
		r.export(1, answering(ourText)...)
		wantDelete(r, ref)
	})
	inRun(t, "the job names the thread too", ourText, func(r rig, ref trace.Ref) {
		r.export(1, answering(ourText)...)
		r.exportLinked(2, 1, job[0].with("thread_ts", ourTS), job[1])
		wantDelete(r, ref)
	})
	inRun(t, "the job has not ended", ourText, func(r rig, _ trace.Ref) {
		r.export(1, answering(ourText)...)
		r.exportLinked(2, 1, job[1])
		time.Sleep(time.Minute)
		r.wantGap(1, "never arrived")
	})
	inRun(t, "the job was dropped", ourText, func(r rig, _ trace.Ref) {
		r.exportLinked(2, 1, job...)
		r.flood(1000)
		r.export(1, answering(ourText)...)
		r.wantGap(1, "were dropped")
	})
	inRun(t, "a follow-up links to the turn before it", ourText, func(r rig, first trace.Ref) {
		r.export(1, answering(ourText)...)
		second := r.send("delete it", ourTS, replyTS)
		r.exportLinked(2, 1, calling("delete", "delete it")...)
		wantDelete(r, second)
		if got := sketch(r.treeFor(first)); got != "desk/1[]" {
			r.t.Errorf("the first turn has %s", got)
		}
	})
}
