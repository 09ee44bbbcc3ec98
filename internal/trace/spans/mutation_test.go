package spans

import (
	"fmt"
	"hash/crc32"
	"iter"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"navismoke/internal/evidence"
	"navismoke/internal/trace/spans/dialect"
)

// damage changes a copy of a turn's spans. It returns those that are still exported.
type damage func([]recorded) []recorded

// edit changes the span at i.
func edit(i int, change func(recorded)) damage {
	return func(spans []recorded) []recorded { change(spans[i]); return spans }
}

func editAll(change func(recorded)) damage {
	return func(spans []recorded) []recorded {
		for _, s := range spans {
			change(s)
		}
		return spans
	}
}

func dropWhere(gone func(recorded) bool) damage {
	return func(spans []recorded) []recorded { return slices.DeleteFunc(spans, gone) }
}

// dropBranch drops a span with all below it, as a sampler or a filter would.
func dropBranch(id pcommon.SpanID) damage {
	return func(spans []recorded) []recorded {
		for _, s := range slices.Clone(spans) {
			if s.ParentSpanID() == id {
				spans = dropBranch(s.SpanID())(spans)
			}
		}
		return dropWhere(func(s recorded) bool { return s.SpanID() == id })(spans)
	}
}

func stripAttributes(s recorded) {
	for _, attributes := range s.attributes() {
		attributes.Clear()
	}
}

// renameAttributes is what a new version of a library may do.
func renameAttributes(s recorded) {
	for _, attributes := range s.attributes() {
		renamed := map[string]any{}
		for key, value := range attributes.AsRaw() {
			renamed["v2."+key] = value
		}
		_ = attributes.FromRaw(renamed)
	}
}

// cutValues is what OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT does.
func cutValues(limit int) func(recorded) {
	return func(s recorded) {
		for _, attributes := range s.attributes() {
			for _, value := range attributes.All() {
				if len(value.Str()) > limit {
					value.SetStr(value.Str()[:limit])
				}
			}
		}
	}
}

// keepLast is what OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT does in Python.
func keepLast(limit int) func(recorded) {
	return func(s recorded) {
		over := max(0, s.Attributes().Len()-limit)
		s.SetDroppedAttributesCount(uint32(over))
		s.Attributes().RemoveIf(func(string, pcommon.Value) bool { over--; return over >= 0 })
	}
}

// slowModel makes each model call as long as a real one.
func slowModel(spans []recorded) []recorded {
	var ends []pcommon.Timestamp
	for _, s := range spans {
		if s.isModel() {
			ends = append(ends, s.EndTimestamp())
		}
	}
	delayed := func(moment pcommon.Timestamp) pcommon.Timestamp {
		before := slices.DeleteFunc(slices.Clone(ends), func(end pcommon.Timestamp) bool { return end > moment })
		return moment + pcommon.Timestamp(time.Duration(len(before))*3*time.Second)
	}
	return editAll(func(s recorded) {
		s.SetStartTimestamp(delayed(s.StartTimestamp()))
		s.SetEndTimestamp(delayed(s.EndTimestamp()))
	})(spans)
}

// damages yields each way in which one fault of an exporter, a collector or a library may change a turn's spans.
func damages(rec recording) iter.Seq2[string, damage] {
	spans := rec.last()
	all := map[string]damage{
		"no span of a tool":  dropWhere(func(s recorded) bool { return s.isTool() }),
		"no span of a model": dropWhere(func(s recorded) bool { return s.isModel() }),
		"no events":          editAll(func(s recorded) { s.Events().RemoveIf(func(ptrace.SpanEvent) bool { return true }) }),
	}
	for _, limit := range []int{32, 100, 256, 1024} {
		all[fmt.Sprint("values cut at ", limit)] = editAll(cutValues(limit))
	}
	for _, limit := range []int{4, 16} {
		all[fmt.Sprint("attributes limited to ", limit)] = editAll(keepLast(limit))
	}
	for i, s := range spans {
		name := fmt.Sprintf("span %d (%s) ", i, s.Name())
		all[name+"dropped"] = func(spans []recorded) []recorded { return slices.Delete(spans, i, i+1) }
		all[name+"dropped with its branch"] = dropBranch(s.SpanID())
		all[name+"renamed"] = edit(i, func(s recorded) { s.SetName("step") })
		all[name+"without attributes"] = edit(i, stripAttributes)
		all[name+"in an unknown convention"] = edit(i, func(s recorded) { renameAttributes(s); s.SetName("step") })
		all[name+"with values cut"] = edit(i, cutValues(40))
		all[name+"in a trace of its own"] = edit(i, func(s recorded) { s.SetTraceID(traceID(9)); s.SetParentSpanID(spanID(0)) })
		all[name+"doubled"] = func(spans []recorded) []recorded { return append(spans, spans[i].clone()) }
	}
	if rec.framework == "google-adk-no-content" { // With no messages, a whole round can go missing without a mark.
		return maps.All(all)
	}
	// An exporter sends spans as they end, so a batch that is lost has neighbours in that order.
	byEnd := slices.SortedFunc(slices.Values(spans), func(a, b recorded) int { return a.EndTimestamp().AsTime().Compare(b.EndTimestamp().AsTime()) })
	for from := range byEnd {
		for to := from + 2; to < len(byEnd); to++ {
			all[fmt.Sprintf("a batch from %d (%s) to %d (%s) lost", from, byEnd[from].Name(), to-1, byEnd[to-1].Name())] = dropWhere(func(s recorded) bool {
				return slices.ContainsFunc(byEnd[from:to], func(lost recorded) bool { return lost.SpanID() == s.SpanID() })
			})
		}
	}
	return maps.All(all)
}

// hidden returns the calls that ran, and that a tree which could pass does not show as run.
func hidden(truth, tree evidence.Tree) (names []string) {
	if tree == nil || tree.Root().Gap != "" || tree.Root().Unreadable != "" || tree.Root().Error != "" && tree.Root().Rounds == 0 {
		return nil
	}
	shown, all := tree.Calls(), truth.Calls()
	// With all of a specialist's spans gone, the call that ran it is no hand-over, and is itself judged as one that may write.
	isHandover := func(c evidence.ToolCall) bool { return c.Handover }
	if len(tree) < len(truth) && !slices.ContainsFunc(shown, isHandover) && len(shown) > 0 {
		all = truth.Root().Calls
	}
	for _, ran := range all {
		at := slices.IndexFunc(shown, func(c evidence.ToolCall) bool {
			excused := c.Held || c.Handover && !ran.Handover || c.ReadOnly && !ran.ReadOnly
			return c.Name == ran.Name && !excused
		})
		switch {
		case at >= 0:
			shown = slices.Delete(shown, at, at+1)
		case !ran.Held && !ran.Handover:
			names = append(names, ran.Name)
		}
	}
	return names
}

// testDamage tries one in so many of the damages on each recording.
func testDamage(t *testing.T, oneIn uint32) {
	eachRecording(t, "*/*", func(t *testing.T, rec recording) {
		rec = rec.withLast(slowModel)
		truth, err := play(t, rec)
		if got := sketch(truth, err); got != rec.want() {
			t.Fatalf("with no damage: %s", got)
		}
		for name, change := range damages(rec) {
			if len(truth.Calls()) == 0 || crc32.ChecksumIEEE([]byte(rec.name()+name))%oneIn != 0 {
				continue
			}
			tree, err := play(t, rec.withLast(change))
			if names := hidden(truth, tree); names != nil {
				t.Errorf("%s: %s is hidden in %s", name, names, sketch(tree, err))
			}
		}
	})
}

func TestDamageToRealSpansHidesNoCall(t *testing.T) { testDamage(t, 20) }

// Spans come in any order and in any batches, and some twice.
func TestLateSpansChangeNothingInTheEnd(t *testing.T) {
	eachRecording(t, "*/*", func(t *testing.T, rec recording) {
		truth, _ := play(t, rec)
		random := rand.New(rand.NewPCG(1, uint64(len(rec.name()))))
		r := newRig(t, Options{})
		refs := r.playTurns(rec, func(turn int, spans []recorded) {
			for _, i := range random.Perm(len(spans)) {
				r.replay(spans[i], spans[i])
				time.Sleep(time.Duration(random.IntN(5)) * time.Second)
			}
		})
		tree, err := r.treeFor(refs[len(refs)-1])
		if diff := cmp.Diff(truth, tree); diff != "" || err != nil {
			t.Errorf("%v\n%s", err, diff)
		}
	})
}

func (s recorded) isTool() bool { return dialect.Read(s.Span, s.scope).Role == dialect.Tool }

func (s recorded) isModel() bool { return dialect.Read(s.Span, s.scope).Role == dialect.Model }
