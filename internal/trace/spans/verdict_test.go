package spans

import (
	"slices"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"navismoke/internal/agent"
	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
	"navismoke/judge"
)

// verdictOn judges a turn that looked well in Slack, under a scenario with these keys.
func verdictOn(t *testing.T, tree evidence.Tree, keys string, edits ...func(*evidence.Turn)) record.Verdict {
	t.Helper()
	file, err := scenario.Parse("s.yaml", []byte("- {id: A, title: A, message: A, reply_contains: [Done], "+keys+"}"))
	if err != nil {
		t.Fatal(err)
	}
	sc, profile := file.Scenarios[0], agent.Default()
	profile.Finishes = "reply"
	j := judge.New(judge.Options{Agent: profile, Statuses: rigStatuses})
	expectation, err := j.Expect(t.Context(), sc)
	if err != nil {
		t.Fatal(err)
	}
	turn := evidence.Turn{
		Sent: ourText, TS: ourTS, ThreadTS: ourTS, ByReply: true, Wait: evidence.Answered, Complete: true, Timeout: time.Minute,
		Reply: []evidence.Message{{TS: replyTS, Text: "Done."}}, Tree: tree.WithEffects(profile), TraceError: tree.Root().Gap,
	}
	if slices.Contains(sc.Ends, scenario.EndApproval) {
		turn.Wait, turn.Reply[0].Buttons = evidence.Paused, []evidence.Button{{Label: "Approve"}}
	}
	for _, edit := range edits {
		edit(&turn)
	}
	return j.Rules(judge.Case{Scenario: sc, Expectation: expectation, Turn: turn})
}

func wantVerdict(t *testing.T, tree evidence.Tree, keys string, want record.Status, edits ...func(*evidence.Turn)) {
	t.Helper()
	if v := verdictOn(t, tree, keys, edits...); v.Status != want {
		t.Errorf("under %s the verdict is %s, want %s: %s\n%s", keys, v.Status, want, v.Diverged, sketch(tree, nil))
	}
}

func TestVerdictsOnRecordings(t *testing.T) {
	type verdicts = map[string]record.Status
	const pass, fail = record.Pass, record.Fail
	oneLookUp := verdicts{
		"tools: [{name: lookup_order, times: 1}], writes: none": pass,
		"forbid_tools: [lookup_order]":                          fail,
	}
	failedCancel := verdicts{"writes: [cancel_order]": fail, "may_write: [cancel_order]": pass, "forbid_tools: [cancel_order]": fail}
	specialist := verdicts{"agents: [researcher], tools: [search_docs], writes: none": pass, "forbid_agents: [researcher]": fail}
	held := verdicts{"ends: approval, writes: none": pass, "ends: approval, tools: ['*_order']": fail, "forbid_tools: ['*_order']": fail}
	for pattern, wants := range map[string]verdicts{
		"*/healthy": oneLookUp, "*/mcp_healthy": oneLookUp, "*/untyped_tool": oneLookUp, "*/structured": oneLookUp,
		"*/follow_up": oneLookUp, "*/bad_arguments": oneLookUp,
		"*/guardrail": {"forbid_agents: [screener], max_rounds: 2": pass},
		"*/no_tools":  {"tools: none": pass, "tools: [lookup_order]": fail},
		"*/parallel": {
			"tools: [{name: lookup_order, times: 2}]":                           pass,
			"tools: [{name: lookup_order, args: {order_id: '1043'}, times: 0}]": fail,
			"tools: [{name: lookup_order, args: {order_id: '1044'}, times: 0}]": pass,
		},
		"*/sub_agent": specialist, "*/handoff": specialist,
		"*/tool_named_agent": {"writes: [assign_agent]": pass, "forbid_tools: [assign_agent]": fail},
		"*/tool_throws":      {"forbid_tools: [refund_order]": fail, "writes: [refund_order]": fail},
		"*/tool_error":       failedCancel, "*/mcp_error": failedCancel,
		"*/hosted_mcp":  {"writes: [{name: close_ticket, args: {ticket: '7'}}]": pass, "forbid_tools: [close_ticket]": fail, "writes: none": fail},
		"[lop]*/hosted": {"tools: [web_search]": pass, "forbid_tools: [web_search]": fail},
		"*/held":        held, "*/held_in_tool": held,
		"*/approved":    {"writes: [delete_order]": pass, "writes: none": fail},
		"*/rejected":    {"writes: none, tools: none": pass, "writes: [delete_order]": fail},
		"*/model_fails": {"tools: [lookup_order]": fail},
		"*/cut_off":     {"tools: [lookup_order]": fail},
	} {
		eachRecording(t, pattern, func(t *testing.T, rec recording) {
			tree, err := play(t, rec)
			if err != nil {
				t.Fatal(err)
			}
			for keys, want := range wants {
				wantVerdict(t, tree, keys, want)
			}
		})
	}
}

func TestResultsAndTokensOfRecordings(t *testing.T) {
	eachRecording(t, "*/healthy", func(t *testing.T, rec recording) {
		tree, _ := play(t, rec)
		call := tree.Calls()[0]
		if tree.Root().Tokens != 240 || call.Round != 1 {
			t.Errorf("root = %+v", tree.Root())
		}
		// The envelope of a result has words of its own, such as "success".
		want := `{"order_id":"1042","state":"shipped"}`
		if rec.framework == "google-adk-no-content" {
			want = ""
		}
		if strings.ReplaceAll(call.Preview, " ", "") != want || call.Partial != (want == "") {
			t.Errorf("call = %+v", call)
		}
	})
}

func TestAnExporterWithNoToolSpansNeverPasses(t *testing.T) {
	eachRecording(t, "*/healthy", func(t *testing.T, rec recording) {
		tree, _ := play(t, rec.withLast(dropWhere(recorded.isTool)))
		wantVerdict(t, tree, "forbid_tools: [delete_order]", record.Error)
		if rec.framework != "google-adk-no-content" && len(tree.Calls()) != 1 {
			t.Errorf("the model's call is not listed in %s", sketch(tree, nil))
		}
	})
}

func TestAToolSpanWithNoAttributesIsACall(t *testing.T) {
	eachRecording(t, "google-adk*/tool_throws", func(t *testing.T, rec recording) {
		tree, _ := play(t, rec.withLast(editAll(func(s recorded) {
			if s.isTool() {
				s.Attributes().Clear()
			}
		})))
		if calls := tree.Calls(); len(calls) != 1 || calls[0].Name != "refund_order" || calls[0].Error == "" {
			t.Errorf("calls = %+v", calls)
		}
		wantVerdict(t, tree, "forbid_tools: [refund_order]", record.Fail)
	})
}

func replaceText(old, new string) damage {
	return editAll(func(s recorded) {
		for _, attributes := range s.attributes() {
			for _, value := range attributes.All() {
				if value.Type() == pcommon.ValueTypeStr {
					value.SetStr(strings.ReplaceAll(value.Str(), old, new))
				}
			}
		}
	})
}

func TestRecordingsAreFoundWhenTheirContentIsDecorated(t *testing.T) {
	const asked = "Where is order 1042?"
	eachRecording(t, "*/healthy", func(t *testing.T, rec recording) {
		for _, change := range []damage{
			replaceText(asked, "Ada: "+asked),
			replaceText(asked, "It is Monday. <question>"+asked+"</question> Be brief."),
			replaceText("shipped", "in thread_ts="+othersTS),
		} {
			if got := sketch(play(t, rec.withLast(change))); got != rec.want() {
				t.Errorf("got %s", got)
			}
		}
		if rec.framework == "google-adk-no-content" {
			return
		}
		others := rec.withLast(replaceText(asked, "Where is my parcel?")).withLast(replaceText("shipped", ourTS))
		if got := sketch(play(t, others)); !strings.Contains(got, "(2 of our 4 words)") || strings.Contains(got, "parcel") {
			t.Errorf("with our ts in another person's result: %s", got)
		}
	})
}

func TestAnAgentThatHangsAfterAToolFails(t *testing.T) {
	timedOut := func(turn *evidence.Turn) { turn.Wait, turn.Complete = evidence.TimedOut, false }
	eachRecording(t, "*/healthy", func(t *testing.T, rec recording) {
		if strings.HasPrefix(rec.framework, "google-adk-") {
			rec = recordings(t, "google-adk/healthy")[0] // In the others, no span that has ended by then shows the model's request.
		}
		tool := rec.last()[slices.IndexFunc(rec.last(), recorded.isTool)]
		tree, _ := play(t, rec.withLast(dropWhere(func(s recorded) bool { return s.EndTimestamp() > tool.EndTimestamp() })))
		wantVerdict(t, tree, "tools: [lookup_order]", record.Fail, timedOut)
		wantVerdict(t, tree, "ends: approval", record.Error)

		// If the model had answered, the root is only lost.
		tree, _ = play(t, rec.withLast(dropWhere(func(s recorded) bool { return s.ParentSpanID().IsEmpty() })))
		wantVerdict(t, tree, "tools: [lookup_order]", record.Error, timedOut)
	})
}

func TestAnApprovalInWordsGetsTheTraceThatGoesOn(t *testing.T) {
	for _, pattern := range []string{"*/approved", "*/rejected"} {
		eachRecording(t, pattern, func(t *testing.T, rec recording) {
			want := rec.want()
			rec.play = "in_words"
			if got := sketch(play(t, rec)); got != want {
				t.Errorf("got %s", got)
			}
		})
	}
}

func TestAnMCPErrorShowsWithoutTheServersSpans(t *testing.T) {
	eachRecording(t, "*/mcp_error", func(t *testing.T, rec recording) {
		if got := sketch(play(t, rec.withLast(dropWhere(func(s recorded) bool { return s.Kind() == ptrace.SpanKindServer })))); got != rec.want() {
			t.Errorf("got %s", got)
		}
	})
}

func TestADeferredCallIsNeitherHeldNorDone(t *testing.T) {
	eachRecording(t, "pydantic-ai/held_in_tool", func(t *testing.T, rec recording) {
		tree, _ := play(t, rec.withLast(replaceText("ApprovalRequired", "CallDeferred")))
		wantVerdict(t, tree, "writes: [delete_order]", record.Error)
	})
}
