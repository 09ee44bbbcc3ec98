package spans

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"navismoke/internal/trace"
)

// inRun runs test with a receiver to which one message has been sent.
func inRun(t *testing.T, name, text string, test func(r rig, ref trace.Ref)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, Options{Agent: "Parcel Desk", Memory: 1 << 20})
			test(r, r.send(text, "", ourTS))
		})
	})
}

func (r rig) wantMatch(ref trace.Ref, ours bool) {
	r.t.Helper()
	if ours {
		r.wantRoots(ref, 1)
	} else if got, err := r.Roots(r.t.Context(), ref); len(got) > 0 || err != nil && !errors.Is(err, trace.ErrNoMatch) {
		r.t.Errorf("Roots = %v, %v; want no match", got, err)
	}
}

func TestMatchByText(t *testing.T) {
	for _, c := range []struct {
		posted, request string
		ours            bool
	}{
		{ourText, ourText, true},
		{ourText, "where is parcel 7?", true},
		{ourText, "@U1 where is parcel 7?", true},
		{ourText, "@Parcel Desk  where is\nparcel 7?", true},
		{ourText, "[Ada]: @desk where is parcel 7?", true},
		{"<@U1> is 1 < 2 & *bold*?", "is 1 &lt; 2 &amp; **bold**?", true},
		{"<@U1> open a.example and https://b.example/?x=1&y", "open <http://a.example|a.example> and <https://b.example/?x=1&amp;y>", true},
		{"<@U1> mail ada@a.example", "mail [ada@a.example](mailto:ada@a.example)", true},
		{"<@U1> 👍🏽 ❤️", ":+1::skin-tone-4: :heart:", true},
		{"<@U1> mail ada@a.example", "mail ada@b.example", false},
		{ourText, "where is parcel 8?", false},
		{ourText, "@desk Bob asked where is parcel 7?", false},
		{ourText, "where is parcel 7? And 8?", false},
		{"<@U1>", "<@U2>", false},
		{ourText, "Ada Byron: <@U1> where is parcel 7?", true},
		{ourText, "Today is Monday.\nAda wrote\nwhere is parcel 7?\nBe brief.", true},
		{ourText, `<message from="Ada">where is parcel 7?</message>`, true},
		{ourText, `{"user":"Ada","text":"where is parcel 7?"}`, true},
		{ourText, "Question: where is parcel 7? Answer in one line.", true},
		{"<@U1> hi", "Bob: this is it", false},
		{"<@U1> hi", "Bob: hi there", false},
		{"<@U1> show parcel 7", "Bob: show parcel 77", false},
	} {
		inRun(t, c.request, c.posted, func(r rig, ref trace.Ref) {
			r.export(1, answering(c.request)...)
			if c.request == "<@U2>" {
				r.wantError(ref, "neither a request nor a Slack ts")
				return
			}
			r.wantMatch(ref, c.ours)
		})
	}
}

func TestWhoseTraceItIs(t *testing.T) {
	other, ours := answering("something else"), answering(ourText)
	slackCall := wrapper(3, 1).with("url.full", "http://127.0.0.1/api/conversations.replies?ts="+ourTS).with("slack.thread_ts", ourTS)
	slackCall.kind = ptrace.SpanKindClient
	plus := func(spans []fake, more ...fake) []fake { return append(more, spans...) }
	for name, c := range map[string]struct {
		spans []fake
		ours  bool
	}{
		"our ts on an inner span":          {plus(other, wrapper(3, 1).with("thread_ts", ourTS)), true},
		"our ts inside a longer value":     {plus(other, wrapper(3, 1).with("job", "C01-"+ourTS+"/1")), true},
		"our ts in a structured value":     {plus(other, wrapper(3, 1).with("context", attrs{"ids": []any{ourTS}})), true},
		"our ts in metadata":               {plus(other, wrapper(3, 1).with("metadata", `{"thread_id": "`+ourTS+`", "note": "a b"}`)), true},
		"our ts in a sentence":             {plus(other, wrapper(3, 1).with("app.note", "see thread_ts "+ourTS)), false},
		"our ts in unknown JSON":           {plus(other, wrapper(3, 1).with("app.rows", `[{"thread_ts":"`+ourTS+`"}]`)), false},
		"our ts as the whole answer":       {plus(other, wrapper(3, 1).with("final_result", ourTS)), false},
		"our ts on a tool that reads it":   {plus(other, toolSpan(3, 1, "read_thread").with("slack.thread_ts", ourTS)), false},
		"another ts in our history":        {plus(ours, wrapper(3, 1).with("pydantic_ai.all_messages", `[{"thread_ts":"`+othersTS+`"}]`)), true},
		"another ts in unknown content":    {plus(ours, wrapper(3, 1).with("app.conversation", "Bob said in thread_ts "+othersTS)), true},
		"another ts in our metadata":       {plus(ours, wrapper(3, 1).with("metadata", `{"hits":[{"thread_ts":"`+othersTS+`"}]}`)), true},
		"our text after a bare guard":      {[]fake{wrapper(1, 0), modelSpan(2, 1, "is it safe?"), agentSpan(3, 1, "desk").at(5, 6), modelSpan(4, 3, ourText).at(5, 6)}, true},
		"our ts and text in a template":    {answering("Thread " + ourTS + ". The user says: where is parcel 7?"), true},
		"a longer number":                  {plus(other, wrapper(3, 1).with("job", ourTS+"1")), false},
		"a call to Slack":                  {plus(other, slackCall), false},
		"a tool's result":                  {plus(other, toolSpan(3, 1, "search").with("gen_ai.tool.call.result", ourTS+" "+ourText)), false},
		"someone who looks our message up": {plus(answering("Bob asked "+ourText), toolSpan(3, 1, "search").with("gen_ai.tool.call.result", ourTS)), false},
		"a request that quotes our ts":     {answering("summarise " + ourTS), false},
		"our text in another thread":       {plus(ours, wrapper(3, 1).with("session.id", othersTS)), false},
		"our ts in another thread":         {plus(other, wrapper(3, 1).with("session.id", othersTS).with("note", ourTS)), false},
		"our text as an earlier turn":      {answering(ourText, "In Leeds.", "thanks"), false},
		"our text as the last turn":        {answering("hello", "Hi.", ourText), true},
		"our text asked of a sub-agent":    {plus(other, toolSpan(3, 1, "ask").at(1, 2), agentSpan(4, 3, "depot", ourText).at(1, 2)), false},
		"our text after a guard's call":    {[]fake{wrapper(1, 0), agentSpan(2, 1, "guard", "is it safe?"), agentSpan(3, 1, "desk", ourText).at(5, 6)}, true},
		"work that began before we sent":   {[]fake{modelSpan(2, 1, ourText), agentSpan(1, 0, "desk", ourText).at(0, 5000)}, false},
	} {
		inRun(t, name, ourText, func(r rig, ref trace.Ref) {
			r.export(1, c.spans...)
			r.wantMatch(ref, c.ours)
		})
	}
}

func TestEachTraceGoesToOneSend(t *testing.T) {
	inThread := func(said ...string) []fake { return append(answering(said...), wrapper(3, 1).with("thread_ts", ourTS)) }
	inRun(t, "a follow-up shares its thread's ts", ourText, func(r rig, first trace.Ref) {
		r.export(1, inThread("rewritten")...)
		second := r.send("and parcel 8?", ourTS, replyTS)
		r.export(1, toolSpan(4, 1, "late"))
		r.export(2, inThread("rewritten")...)
		r.wantRoots(first, 1)
		r.wantRoots(second, 2)
	})
	inRun(t, "the first turn's trace comes after the follow-up", ourText, func(r rig, first trace.Ref) {
		second := r.send("and parcel 8?", ourTS, replyTS)
		r.export(1, inThread(ourText)...)
		r.wantRoots(first, 1)
		r.wantRoots(second)
	})
	inRun(t, "the same text again", ourText, func(r rig, first trace.Ref) {
		r.export(1, answering(ourText)...)
		second := r.send(ourText, "", replyTS)
		r.export(1, answering(ourText)...)
		r.wantRoots(second)
		r.export(2, answering(ourText)...)
		r.wantRoots(first, 1)
		r.wantRoots(second, 2)
	})
	inRun(t, "two candidates", ourText, func(r rig, ref trace.Ref) {
		r.export(9, answering(ourText)...)
		r.export(2, inThread(ourText)...)
		r.wantRoots(ref, 9, 2)
	})
	inRun(t, "spans that come before Slack's answer", ourText, func(r rig, _ trace.Ref) {
		ref := trace.Ref{Key: "slow", Text: "hello"}
		r.Begin(ref)
		r.export(1, append(answering("rewritten"), wrapper(3, 1).with("thread_ts", replyTS))...)
		time.Sleep(time.Minute)
		r.export(2, answering("other")...)
		ref.Thread, ref.Message = replyTS, replyTS
		r.Sent(ref)
		r.wantRoots(ref, 1)
	})
	inRun(t, "the event's receipt is a trace of its own", ourText, func(r rig, ref trace.Ref) {
		r.export(1, wrapper(1, 0).with("thread_ts", ourTS))
		time.Sleep(time.Minute)
		r.wantError(ref, "no known convention")
		r.export(2, answering(ourText)...)
		time.Sleep(time.Minute)
		r.wantRoots(ref, 2)
	})
}
