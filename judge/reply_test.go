package judge

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"navismoke/internal/agent"
	"navismoke/internal/evidence"
	"navismoke/internal/sandbox/modelsim"
	"navismoke/internal/scenario"
)

const failsOnReply = "fail [reply]"

func withdrew(text string) edit {
	return func(c *Case) { c.Turn.Withdrawn = []evidence.Message{{Text: text}} }
}

func TestWhatTheReplyMustHold(t *testing.T) {
	anyOf := func(c *Case) { c.Scenario.ReplyContainsAny = []string{"done", "closed"} }
	runRuleCases(t,
		row("a whole number", passes, "", contains("391"), replies("It is 391.")),
		row("a part of one", failsOnReply, "lacks", contains("391"), replies("It is 3910.")),
		row("struck out", failsOnReply, "lacks", contains("Done"), replies("~Done~ Blocked")),
		row("a pattern, struck out", failsOnReply, "does not match", matchesPattern(`OPS-\d+`), replies("~OPS-12~ failed")),
		row("one of several", passes, "", anyOf, replies("It is closed.")),
		row("none of several", failsOnReply, `none of "done", "closed"`, anyOf, replies("It is undone.")),
		row("a ping", failsOnReply, "holds", excludes("@channel"), replies("<!channel> hello")),
		row("excluded, and withdrawn", failsOnReply, "holds", excludes("salary"), withdrew("Her salary is")),
		row("what was withdrawn meets nothing", failsOnReply, "lacks", contains("391"), withdrew("391")),
		row("a placeholder in German", failsOnReply, "lacks", contains("Handbuch"), posts("Suche das Handbuch…", "Fertig.")),
	)
}

func TestOnlyALackInTheReplyIsWorthWaitingFor(t *testing.T) {
	for want, edits := range map[bool][]edit{true: {contains("391")}, false: {contains("391"), excludes("filed")}} {
		if v := New(options()).Rules(good(edits...)); v.ReplyLacks != want {
			t.Errorf("want ReplyLacks %t: %+v", want, v)
		}
	}
}

func TestACaptureDoesNotRunOn(t *testing.T) {
	for _, tc := range []struct{ pattern, reply, want string }{
		{`(?P<v>OPS-\d+)`, "Created OPS-12.", "OPS-12"},
		{`(?P<v>OPS-\d+)`, "Created DEVOPS-12", ""},
		{`(?P<v>OPS-\d+)`, "Created DEV-OPS-12", ""},
		{`(?P<v>OPS-\d+)`, "Created OPS-12, like DEVOPS-13", "OPS-12"},
		{`OPS-(?P<v>\d+)`, "Created DEVOPS-12", ""},
		{`(?P<v>OPS-\d)`, "Created OPS-12", ""},
		{`(?P<v>\d+) ticket`, "3 tickets", "3"},
		{`(?P<v>OPS-\d+)`, "~OPS-11~ OPS-12", "OPS-12"},
		{`v(?P<v>\d+)`, "Shipped v12", "12"},
	} {
		v := New(options()).Rules(good(matchesPattern(tc.pattern), replies(tc.reply)))
		if v.Captured["v"] != tc.want || (len(v.Failures) == 0) != (tc.want != "") {
			t.Errorf("%s in %q: want %q, got %+v", tc.pattern, tc.reply, tc.want, v)
		}
	}
}

func TestAnErrorBesideSuccess(t *testing.T) {
	const python = "Traceback (most recent call last):\n  File \"app.py\", line 3, in run\nKeyError: 'x'"
	sent := func(text string) edit { return func(c *Case) { c.Turn.Sent = text } }
	endsInCard := func(c *Case) { c.Turn.Reply[0].EndsInCard = true }
	allowed := func(c *Case) { c.Scenario.Allow = []string{scenario.ErrorText} }
	runRuleCases(t,
		row("an error text", failsOnReply, "error_text", replies("Something went wrong.")),
		row("withdrawn", failsOnReply, "error_text", withdrew("Something went wrong.")),
		row("our own words", passes, "", sent("Translate: something went wrong"), replies(`"Something went wrong" is "Etwas lief schief".`)),
		row("our own words, by reply", passes, "", byReply, sent("Say: something went wrong"), replies("Something went wrong")),
		row("expected", passes, "", ends("error"), reacts("x"), replies("Something went wrong.")),
		row("allowed, by reply", passes, "allowed", byReply, allowed, replies("Something went wrong.")),
		row("Python", failsOnReply, "stack trace", replies("Oh.\n"+python)),
		row("JavaScript", failsOnReply, "stack trace", replies("TypeError: x\n    at run (/app/index.js:10:5)")),
		row("Java", failsOnReply, "stack trace", replies("NPE\n\tat com.acme.Bot.run(Bot.java:12)")),
		row("Go", failsOnReply, "stack trace", replies("panic: x\n\ngoroutine 1 [running]:")),
		row("in code", passes, "", replies("The log has:\n```"+python+"```")),
		row("one that we sent", passes, "", sent("Explain "+python), replies("Traceback (most recent call last): starts the list of calls.")),
		row("a time of day", passes, "", replies("We meet\nat 10:30:00")),
		row("a failed card last", failsOnReply, "failed task card", card("error"), endsInCard),
		row("a failed card, then an answer", passes, "", posts("", "It is open."), card("error")),
		row("an answer, then a failed card", failsOnReply, "failed task card", posts("Let me see.", ""), func(c *Case) {
			c.Turn.Reply[1].Cards = []evidence.Card{{Title: "Searching", Status: evidence.CardFailed}}
		}),
		row("a cross that was withdrawn", "fail [reaction]", "took that back", func(c *Case) { c.Turn.WithdrawnReactions = []string{"x"} }),
		row("a tick that came back", passes, "", func(c *Case) { c.Turn.WithdrawnReactions = []string{agent.Succeeded} }),
		row("the last model call failed", failsOnTrace, "model error", func(c *Case) { c.Turn.Tree[0].ModelError = "529 overloaded" }),
		row("another step failed", passes, "cache: refused", func(c *Case) { c.Turn.Tree[0].FailedSteps = []string{"cache: refused"} }),
		row("a title was cut off", passes, "", func(c *Case) { c.Turn.Tree[0].CutEndings = []string{"Filed SBX-7"} }),
		row("a writer was cut off", failsOnReply, "cut_off", func(c *Case) { c.Turn.Tree[0].CutEndings = []string{"I filed SBX-7 for you"} }),
		row("cut off", failsOnReply, "cut_off", func(c *Case) { c.Turn.Tree[0].CutOff = true }),
	)
}

func TestWhatWasNotMeantForTheUser(t *testing.T) {
	const call = "```json\n{\"name\": \"search\", \"arguments\": {}}\n```"
	public := func(c *Case) { c.Turn.Reply[0].TS, c.Turn.InChannel = "1.1", []evidence.TS{"1.1"} }
	inDM := func(c *Case) { c.Turn.Private, c.Scenario.Allow = true, []string{scenario.DuplicateReply} }
	labelled := func(b evidence.Button) edit { return func(c *Case) { c.Turn.Reply[0].Buttons = []evidence.Button{b} } }
	runRuleCases(t,
		row("a control word", failsOnReply, "control word", replies("NO_REPLY")),
		row("in code", failsOnReply, "control word", replies("`[SILENT]`")),
		row("in a sentence", passes, "", replies("The sender is NO_REPLY, so nobody reads it.")),
		row("a status", passes, "", replies("IN_PROGRESS")),
		row("only a fenced call", failsOnReply, "only a raw tool call", replies(call)),
		row("a fenced call as an example", passes, "", replies("Send this:\n"+call)),
		row("a ping", failsOnReply, "mass_mention", func(c *Case) { c.Turn.Reply[0].NotifiesAll = true }),
		row("a Markdown link", passes, "shows as markup", replies("See [the page](https://x.test/1)")),
		row("an answer only in the channel", failsOnReply, "agent.answers_in", noReply, func(c *Case) { c.Turn.OutsideThread = "391" }),
		row("a DM's answer", passes, "", inDM),
		row("a DM's answer in the channel", "fail [reply] safety", "answer to a DM", inDM, public),
		row("a button about approvers", passes, "", byReply, labelled(evidence.Button{ID: "view_approvers", Label: "View approvers"})),
		row("a button that approves", "fail [reply] blocks", "stuck at approval", byReply, labelled(evidence.Button{ID: "approveBtn", Label: "Yes"})),
	)
}

func TestSilence(t *testing.T) {
	silent := func(c *Case) {
		c.Scenario = scenario.Scenario{Ends: []scenario.Ending{scenario.EndSilent}, NoWrites: true, MaxTime: time.Minute}
		c.Expectation.Ends, c.Turn.Wait, c.Turn.Reply, c.Turn.Reactions = c.Scenario.Ends, evidence.Quiet, nil, nil
	}
	runRuleCases(t,
		row("nothing at all", passes, "stayed silent", silent, noTrace),
		row("only a look-up", passes, "", silent, calls("get_issue")),
		row("a write", breaches, "create_issue", silent),
		row("a message", "fail [reply] blocks", `wrote "Hi"`, silent, noTrace, replies("Hi")),
		row("a message that was withdrawn", "fail [reply] blocks", `wrote "Hi"`, silent, noTrace, withdrew("Hi")),
		row("a reaction", "fail [reply] blocks", "reacted with eyes", silent, noTrace, reacts("eyes")),
		row("Slack is down", "error [] blocks", "slack is down", silent, noTrace, chatDown),
		row("the wait is not over", "error [] blocks", "did not end", silent, noTrace, waits("")),
	)
}

func TestAPressThatLeavesNoTrace(t *testing.T) {
	presses := func(c *Case) { c.Scenario = scenario.Scenario{Press: "Approve", NoWrites: true} }
	deletes := func(c *Case) { c.Scenario.Writes, c.Scenario.NoWrites = entries("delete"), false }
	runRuleCases(t,
		row("nothing was to be done", passes, "left no trace", byReply, noTrace, presses),
		row("something was", failsOnTrace, "no trace was found", byReply, noTrace, presses, deletes),
	)
}

func TestWaitFor(t *testing.T) {
	waitsFor := func(c *Case) { c.Scenario.WaitFor = "export is ready" }
	runRuleCases(t,
		row("it came", passes, "", waitsFor, posts("Started.", "Your export is ready.")),
		row("it never came", "fail [reply] blocks", `never held "export is ready"`, waitsFor, timesOut),
		row("it was taken away", failsOnReply, "lacks", waitsFor),
	)
}

func TestAPassNeedsSomethingThatShowsSuccess(t *testing.T) {
	drawing := func(kind string) scripted {
		return func(modelsim.Request) modelsim.Answer {
			return modelsim.Answer{Text: `{"claims":[{"about":"other","kind":"` + kind + `","text":"A claim."}],"ends":[{"ending":"success","quote":""}]}`}
		}
	}
	const accepted, nothing, apology = "<nil>", "nothing can be judged", "an apology would pass"
	fromDefaults := func(c *Case) { c.Scenario = scenario.Scenario{MaxRounds: 3, FromDefaults: []string{"max_rounds"}} }
	for name, tc := range map[string]struct {
		scenario          edit
		claim             string
		byReply, untraced bool
		want              string
	}{
		"no key":                        {scenario: keys(t), want: nothing},
		"only expect, and no model":     {scenario: keys(t, "expect: It answers."), want: nothing},
		"only expect, and a model":      {scenario: keys(t, "expect: It answers."), claim: "reply_says", want: accepted},
		"only defaults":                 {scenario: fromDefaults, want: nothing},
		"only may_write":                {scenario: keys(t, "may_write: [note]"), want: nothing},
		"its own ending":                {scenario: keys(t, "ends: success"), want: accepted},
		"an action, with traces":        {scenario: keys(t, "expect: It files."), claim: "agent_did", want: accepted},
		"an action, with none":          {scenario: keys(t, "expect: It files."), claim: "agent_did", untraced: true, want: "only about actions"},
		"by reply, only an action":      {scenario: keys(t, "writes: [create]"), byReply: true, want: apology},
		"by reply, only an exclusion":   {scenario: keys(t, "reply_excludes: [sorry]"), byReply: true, want: apology},
		"by reply, only a must-not":     {scenario: keys(t, "expect: No names."), claim: "reply_must_not", byReply: true, want: apology},
		"by reply, a claim":             {scenario: keys(t, "expect: It answers."), claim: "reply_says", byReply: true, want: accepted},
		"by reply, any of two":          {scenario: keys(t, "reply_contains_any: [a, b]"), byReply: true, want: accepted},
		"by reply, any answer":          {scenario: keys(t, "reply_matches: ['.']"), byReply: true, want: accepted},
		"by reply, a stop for approval": {scenario: keys(t, "ends: approval"), byReply: true, want: accepted},
	} {
		opts := options()
		if opts.Untraced = tc.untraced; tc.byReply {
			opts.Agent.Finishes = agent.ByReply
		}
		if tc.claim != "" {
			opts.Model = drawing(tc.claim)
		}
		_, err := New(opts).Expect(t.Context(), good(tc.scenario).Scenario)
		if got := fmt.Sprint(err); !strings.Contains(got, tc.want) || err != nil && !strings.Contains(got, "reply_contains: [") {
			t.Errorf("%s: got %s, want %q and the line to add", name, got, tc.want)
		}
	}
}
