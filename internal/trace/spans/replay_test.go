package spans

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"navismoke/internal/evidence"
	"navismoke/internal/trace"
)

// recording is what a real framework exported for one of the cases in scripts/record-spans.
type recording struct {
	framework, play string
	// turns has the spans of each message or press.
	turns [][]recorded
}

type recorded struct {
	ptrace.Span
	scope string
}

// messagesOf has the user's messages in each play. An empty one is the press of a button.
var messagesOf = func() map[string][]string {
	all := map[string][]string{}
	for plays, texts := range map[string]string{
		"healthy mcp_healthy model_fails cut_off guardrail untyped_tool bad_arguments unknown_tool structured": "Where is order 1042?",
		"no_tools":             "Who are you?",
		"follow_up":            "Where is order 1042?|And order 1043?",
		"sub_agent handoff":    "What is the policy on returns?",
		"tool_throws":          "Refund order 1042.",
		"tool_error mcp_error": "Cancel order 1042.",
		"parallel":             "Where are orders 1042 and 1043?",
		"hosted":               "Is the port on strike?",
		"hosted_mcp":           "Close ticket 7.",
		"held":                 "Delete order 1042.",
		"held_in_tool":         "Archive order 1042.",
		"approved rejected":    "Delete order 1042.|",
		"in_words":             "Delete order 1042.|Yes",
		"tool_named_agent":     "Give order 1042 to Kim.",
	} {
		for play := range strings.FieldsSeq(plays) {
			all[play] = strings.Split(texts, "|")
		}
	}
	return all
}()

func (rec recording) name() string { return rec.framework + "/" + rec.play }

func (rec recording) messages() []string {
	if rec.name() == "pydantic-ai/held_in_tool" {
		return messagesOf["held"]
	}
	return messagesOf[rec.play]
}

// recordings returns those whose names fit a pattern such as "*/healthy".
func recordings(t testing.TB, pattern string) (all []recording) {
	paths, _ := filepath.Glob("testdata/recorded/" + pattern + ".json")
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		batch, err := new(ptrace.JSONUnmarshaler).UnmarshalTraces(content)
		if err != nil {
			t.Fatal(err)
		}
		rec := recording{framework: filepath.Base(filepath.Dir(path)), play: strings.TrimSuffix(filepath.Base(path), ".json")}
		var spans []recorded
		for raw, scope := range validSpans(batch) {
			spans = append(spans, recorded{raw, scope})
		}
		first := slices.MinFunc(spans, func(a, b recorded) int { return cmp.Compare(a.StartTimestamp(), b.StartTimestamp()) }).TraceID()
		rec.turns = make([][]recorded, len(rec.messages()))
		for _, s := range spans {
			turn := len(rec.turns) - 1
			if s.TraceID() == first {
				turn = 0
			}
			if rec.framework == "google-adk-no-content" {
				s.Attributes().PutStr("gen_ai.conversation.id", ourTS)
			}
			rec.turns[turn] = append(rec.turns[turn], s)
		}
		all = append(all, rec)
	}
	if len(all) == 0 {
		t.Fatalf("no recording fits %s", pattern)
	}
	return all
}

func (rec recording) last() []recorded { return rec.turns[len(rec.turns)-1] }

// withLast returns the recording with a changed copy of the spans of its last turn.
func (rec recording) withLast(change func([]recorded) []recorded) recording {
	var spans []recorded
	for _, s := range rec.last() {
		spans = append(spans, s.clone())
	}
	rec.turns = append(slices.Clone(rec.turns[:len(rec.turns)-1]), change(spans))
	return rec
}

func (s recorded) clone() recorded {
	clone := recorded{ptrace.NewSpan(), s.scope}
	s.CopyTo(clone.Span)
	return clone
}

// attributes returns the span's own, and those of each event.
func (s recorded) attributes() []pcommon.Map {
	all := []pcommon.Map{s.Attributes()}
	for _, event := range s.Events().All() {
		all = append(all, event.Attributes())
	}
	return all
}

func (r rig) replay(spans ...recorded) {
	batch := ptrace.NewTraces()
	scopes := batch.ResourceSpans().AppendEmpty().ScopeSpans()
	for _, s := range spans {
		scope := scopes.AppendEmpty()
		scope.Scope().SetName(s.scope)
		s.CopyTo(scope.Spans().AppendEmpty())
	}
	r.Add(batch)
}

// playTurns sends a recording's messages, and gives the spans of each to export. It is for use under synctest.
func (r rig) playTurns(rec recording, export func(turn int, spans []recorded)) (refs []trace.Ref) {
	for i, text := range rec.messages() {
		ref := trace.Ref{Key: fmt.Sprint(i), Text: "<@U1> " + cmp.Or(text, rec.messages()[0]), Press: text == ""}
		r.Begin(ref)
		ref.Thread, ref.Message = ourTS, []evidence.TS{ourTS, replyTS}[i]
		r.Sent(ref)
		time.Sleep(10 * time.Minute) // longer than any recording took
		_, _ = r.Roots(r.t.Context(), ref)
		export(i, rec.turns[i])
		time.Sleep(DefaultDelay)
		refs = append(refs, ref)
	}
	return refs
}

// treeFor returns a turn's one tree, or else nil and why there is none.
func (r rig) treeFor(ref trace.Ref) (evidence.Tree, error) {
	roots, err := r.Roots(r.t.Context(), ref)
	if err != nil || len(roots) != 1 {
		return nil, cmp.Or(err, fmt.Errorf("%d roots", len(roots)))
	}
	return r.Tree(r.t.Context(), roots[0])
}

// play returns the tree of a recording's last turn.
func play(t *testing.T, rec recording) (evidence.Tree, error) {
	r := newRig(t, Options{})
	refs := r.playTurns(rec, func(_ int, spans []recorded) { r.replay(spans...) })
	return r.treeFor(refs[len(refs)-1])
}

// sketch writes what a verdict rests on in one line: each agent with its rounds, its calls and its faults.
func sketch(tree evidence.Tree, err error) string {
	if err != nil {
		return "error: " + err.Error()
	}
	marks := func(name string, all map[string]bool) string {
		var set []string
		for mark, isSet := range all {
			if isSet {
				set = append(set, " "+mark)
			}
		}
		slices.Sort(set)
		return name + strings.Join(set, "")
	}
	var agents []string
	for _, t := range tree {
		var calls []string
		for _, c := range t.Calls {
			failed := rigStatuses.OfCall(c) == evidence.StateFailed
			arguments := strings.NewReplacer(`"`, "", `": `, ":", ", ", ",").Replace(strings.ReplaceAll(c.Arguments, `": `, `":`))
			calls = append(calls, marks(c.Name+arguments,
				map[string]bool{"failed": failed, "held": c.Held, "read-only": c.ReadOnly, "handover": c.Handover}))
		}
		agents = append(agents, marks(fmt.Sprintf("%s/%d[%s]", t.Agent, t.Rounds, strings.Join(calls, ", ")), map[string]bool{
			"error": t.Error != "", "model-error": t.ModelError != "", "cut-off": t.CutOff, "failed-step": t.FailedSteps != nil,
			"gap: " + t.Gap: t.Gap != "", "unreadable: " + t.Unreadable: t.Unreadable != "",
		}))
	}
	return strings.Join(agents, " > ")
}
