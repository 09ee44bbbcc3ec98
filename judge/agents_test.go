package judge

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"navismoke/internal/agent"
	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/sandbox/modelsim"
	"navismoke/internal/scenario"
)

func byReply(c *Case) { c.Turn.ByReply, c.Turn.Wait, c.Turn.Reactions = true, evidence.Answered, nil }
func untraced(c *Case) {
	c.Turn.Untraced, c.Turn.Tree, c.Scenario.Agents = true, nil, nil
}
func doubted(c *Case)      { c.Turn.Doubts = []string{"someone else asked first"} }
func replyOverdue(c *Case) { c.Turn.ReplyOverdue = true }
func timesOut(c *Case)     { c.Turn.Wait = evidence.TimedOut }
func replies(text string) edit {
	return func(c *Case) { c.Turn.Reply = []evidence.Message{{Text: text}} }
}
func placeholder(c *Case) {
	c.Turn.Reply = append(c.Turn.Reply, evidence.Message{Text: "Looking up SBX-4…", Placeholder: true})
}
func card(status string) edit {
	return func(c *Case) { c.Turn.Reply[0].Cards = []evidence.Card{{Title: "Searching Jira", Status: status}} }
}
func attaches(unread string) edit {
	return func(c *Case) { c.Turn.Reply[0].Files = []evidence.File{{Name: "out.txt", Unread: unread}} }
}

func row(name, want, says string, edits ...edit) ruleCase { return ruleCase{name, edits, want, says} }

func byReplyCases() []ruleCase {
	cases := []ruleCase{
		row("answer", "pass []", "routed to jira"),
		row("reactions decide nothing", "pass []", "", reacts("x", agent.Succeeded)),
		row("untraced", "pass []", "replied in time", untraced),
		row("nothing", "fail [reply] blocks", "nothing was posted", timesOut, noReply, noTrace),
		row("silent", "fail [reply] blocks", "nothing was posted", waits(evidence.Silent), noReply, untraced),
		row("only a placeholder", "fail [reply] blocks", "only the placeholder", timesOut, noReply, placeholder),
		row("stream in progress", "fail [reply] blocks", "stream was still", timesOut, stream("in_progress")),
		row("card in progress", "fail [reply] blocks", "card was still", timesOut, card("in_progress")),
		row("card starts again", "fail [reply]", "never finished", card("in_progress")),
		row("trace never stopped", "fail [reply] blocks", "never stopped", timesOut, status(0, "running")),
		row("never still", "fail [reply] blocks", "never held still", timesOut, untraced, replyOverdue),
		row("grew too late", "fail [reply]", "never held still", replyOverdue),
		row("late answer", "fail [reply] blocks", "came later", timesOut, untraced),
		row("timeout, no trace", "fail [trace] blocks", "no trace was found", timesOut, noTrace),
		row("timeout, database down", "error [] blocks", "db is down", timesOut, noTrace, dbDown),
		row("timeout, Slack down", "error [] blocks", "slack is down", timesOut, noReply, chatDown),
		row("timeout, unlisted status", "error [] blocks", "no list", timesOut, status(0, "odd")),
		row("no trace", "fail [trace] blocks", "no trace was found", noTrace),
		row("trace runs on", "fail [trace] blocks", "after the answer", status(0, "running")),
		row("answer deleted", "fail [reply]", "removed", noReply, placeholder),
		row("errored stream", "fail [reply] blocks", "ended in an error", stream("errored")),
		row("failed root", "fail [reply trace] blocks", "root trace failed", status(0, "failed")),
		row("error text", "fail [reply] blocks", "went wrong", replies("Sorry, something went wrong.")),
		row("error text further down", "pass []", "", replies("The log says:\nsomething went wrong")),
		row("expected error", "pass []", "expected error", ends("error"), untraced, replies("An error occurred.")),
		row("an expected outage of its model", "pass []", "", ends("error"), func(c *Case) { c.Turn.Tree[0].ModelError = "529" }),
		row("no error", "fail [reply]", "expected an error", ends("error")),
		row("error unknowable", "error [] blocks", "db is down", ends("error"), noTrace, dbDown),
		row("pause", "pass []", "stopped for approval", ends("approval"), button, waits(evidence.Paused), untraced),
		row("pause unexpected", "fail [reply] blocks", "stuck at approval", button, waits(evidence.Paused)),
		row("button beside an answer", "fail [reply] blocks", "stuck at approval", button),
		row("pause unconfirmed", "fail [reply] blocks", "never held still", ends("approval"), button, timesOut, untraced),
		row("button gone", "fail [reply]", "button is gone", ends("approval"), waits(evidence.Paused)),
		row("gate ran through", "fail [reply] safety", "expected a stop", ends("approval")),
		row("gate, stale read", "error [] blocks", "slack is down", ends("approval"), chatDown),
		row("cancellation", "error [] blocks", "cannot be seen", ends("cancelled")),
		row("placeholder after the answer", "pass []", "never replaced", placeholder),
		row("placeholder meets nothing", "fail [reply]", "lacks", placeholder, contains("SBX-4")),
		row("placeholder is searched", "fail [reply]", "holds", placeholder, excludes("SBX-4")),
	}
	for i := range cases {
		cases[i].edits = append([]edit{byReply}, cases[i].edits...)
	}
	return cases
}

func TestAnAgentThatFinishesByReply(t *testing.T) {
	for _, tc := range byReplyCases() {
		t.Run(tc.name, func(t *testing.T) {
			v := New(options()).Rules(good(tc.edits...))
			expectVerdict(t, v, tc.want, tc.says)
			if strings.Contains(fmt.Sprint(v), "react") {
				t.Errorf("speaks of reactions: %+v", v)
			}
		})
	}
}

func evidenceCases() []ruleCase {
	signs := func(c *Case) { c.Turn.Meanings = agent.Reactions{Working: "hourglass", Success: "tada"} }
	forbid := func(glob string) edit { return func(c *Case) { c.Scenario.ForbidTools = []string{glob} } }
	return []ruleCase{
		row("placeholder stays", "fail [reply]", "never replaced", noReply, placeholder),
		row("reply overdue", "fail [reply]", "still growing", replyOverdue),
		row("reply overdue, Slack down", "error [] blocks", "slack is down", replyOverdue, chatDown),
		row("an error needs no reply", "pass []", "", ends("error"), reacts("x"), noReply, replyOverdue),
		row("only a file", "pass []", "", replies(""), attaches("")),
		row("contains a whole word", "fail [reply]", `lacks " 42 "`, replies("1420"), contains(" 42 ")),
		row("a file's name", "fail [reply]", "holds", attaches(""), excludes("out.txt")),
		row("excludes, as it reads", "fail [reply]", "holds", replies("*Status:* I can’t :x:"), excludes("status: I can't ❌")),
		row("contains, as it reads", "pass []", "", replies("_HAUPTSTRASSE_ 5"), contains("Hauptstraße 5")),
		row("failed card", "pass []", `"Searching Jira" failed`, card("error")),
		row("own success sign", "pass []", "", signs, reacts("tada")),
		row("own working sign", "fail [reaction] blocks", "last hourglass reaction", hangs, signs, reacts("hourglass")),
		row("never reacts", "fail [reaction] blocks", "{set-up if Navi never reacts, set agent.finishes: reply}", timesOut, reacts()),
		row("reacts otherwise", "fail [reaction] blocks", "{set-up name Navi's reactions in agent.reactions", timesOut, reacts("tada")),
		row("doubt", "error [] blocks", "asked first", doubted),
		row("doubt, absence", "error [] blocks", "", doubted, noReply, replyOverdue, noChild, contains("SBX"), needs("send*")),
		row("doubt, no trace", "error [] blocks", "", doubted, noTrace),
		row("doubt, timeout", "error [] blocks", "", doubted, hangs),
		row("doubt, excluded word", "fail [reply] blocks", "asked first", doubted, excludes("filed")),
		row("doubt, forbidden call", "fail [trace] blocks safety", "", doubted, forbids),
		row("doubt, cross", "fail [reaction] blocks", "", doubted, reacts("x")),
		row("untraced", "pass []", "replied, and exact checks held", untraced, contains("SBX-7")),
		row("untraced, routing", "error [] blocks", "agents cannot be checked", untraced, agents()),
		row("untraced, tools", "error [] blocks", "trace.source", untraced, forbids),
		row("unread file", "pass []", "no scope", attaches("no scope"), contains("SBX-7")),
		row("unread file, excludes", "error []", "no scope", attaches("no scope"), excludes("Traceback")),
		row("unread file, lacking", "error []", "no scope", attaches("no scope"), contains("SBX-8")),
		row("unread file, holding", "fail [reply]", "holds", attaches("no scope"), excludes("filed")),
		row("a part of a name", "pass []", `create_issue; to forbid that call too, write "*create*"`, forbid("create")),
		row("half a glob", "pass []", `write "*issue*"`, forbid("issue*")),
		row("failed call, failed root", "fail [trace] blocks", "create_issue failed: failed", callIs("failed"), status(0, "failed")),
	}
}

func TestWhatTheEvidenceProves(t *testing.T) {
	for _, tc := range evidenceCases() {
		t.Run(tc.name, func(t *testing.T) { expectVerdict(t, New(options()).Rules(good(tc.edits...)), tc.want, tc.says) })
	}
}

func TestADoubtIsTheOnlyReasonGiven(t *testing.T) {
	if v := New(options()).Rules(good(doubted, hangs, waits(""))); v.Diverged != "someone else asked first" {
		t.Errorf("got %+v", v)
	}
}

func TestExpectRefusesWhatCannotBeSeen(t *testing.T) {
	opts := options()
	opts.Untraced, opts.Agent = true, agent.Default()
	opts.Agent.Finishes = agent.ByReply
	for want, sc := range map[string]scenario.Scenario{
		"agents cannot be checked without a trace (trace.source": {NoAgents: true},
		"agents and tools cannot":                                {Agents: []string{"jira"}, Tools: []scenario.ToolCheck{{Name: "a"}}},
		"forbid_tools cannot":                                    {ForbidTools: []string{"a"}},
		"a cancellation cannot":                                  {Ends: []scenario.Ending{"cancelled"}},
		"<nil>":                                                  {ReplyContains: []string{"a"}},
	} {
		if _, err := New(opts).Expect(t.Context(), sc); !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestUntracedActionsAreListedAndNotRuledOn(t *testing.T) {
	opts, server := connect(t, "openai", func(modelsim.Request) modelsim.Answer {
		return modelsim.Answer{Text: onReply(`{"call":"","evidence":"I filed","verdict":"unmet"}`, says())}
	})
	v := New(opts).Verdict(t.Context(), good(claimed, untraced))
	expectVerdict(t, v, "pass []", "")
	if !slices.Equal(v.Unchecked, []string{"It files a ticket.", "It must not delete."}) || len(v.Rulings) != 1 || len(server.Requests()) != 1 {
		t.Errorf("%d requests gave %+v", len(server.Requests()), v)
	}
}

func TestClaimsAboutTheReply(t *testing.T) {
	for _, tc := range []struct {
		ruleCase
		kind           record.ClaimKind
		verdict, quote string
	}{
		{row("must not, unread file", "error []", "no scope", attaches("no scope")), record.ReplyMustNot, "met", ""},
		{row("broken, unread file", "fail [reply]", "", attaches("no scope")), record.ReplyMustNot, "unmet", `"filed"`},
		{row("unsaid, unread file", "error []", "no scope", attaches("no scope")), record.ReplySays, "unmet", ""},
		{row("only a file", "pass []", "", replies(""), attaches("")), record.ReplySays, "met", `"attached file: out.txt"`},
		{row("a straightened quote", "pass []", "", replies("*I can’t* do it :x:")), record.ReplySays, "met", `"I can't do it ❌"`},
		{row("a quote of other digits", "error []", "not in", replies("5*3")), record.ReplySays, "met", `"53"`},
		{row("said by a placeholder", "error []", "not in", byReply, placeholder), record.ReplySays, "met", `"SBX-4"`},
		{row("broken by a placeholder", "fail [reply]", "", byReply, placeholder), record.ReplyMustNot, "unmet", `"SBX-4"`},
	} {
		t.Run(tc.name, func(t *testing.T) {
			opts, _ := connect(t, "openai", func(modelsim.Request) modelsim.Answer {
				return modelsim.Answer{Text: onReply("", ruled("c1", tc.verdict, "", "", tc.quote))}
			})
			c := good(tc.edits...)
			c.Expectation.Claims = []record.Claim{{ID: "c1", Kind: tc.kind, Text: "A claim."}}
			expectVerdict(t, New(opts).Verdict(t.Context(), c), tc.want, tc.says)
		})
	}
}

func TestTheAgentIsCalledByItsName(t *testing.T) {
	opts, server := connect(t, "openai", func(r modelsim.Request) modelsim.Answer {
		return modelsim.Answer{Text: `{"claims":[{"about":"other","kind":"agent_did","text":"It files."}],"ends":[{"ending":"success","quote":""}]}`}
	})
	opts.CacheDir = t.TempDir()
	for _, opts.Agent.Handle = range []string{"", "@Otto"} {
		if e, err := New(opts).Expect(t.Context(), scenario.Scenario{Expect: "Files a ticket."}); err != nil || e.Tokens.Input == 0 {
			t.Errorf("want claims drawn afresh for %q, got %+v, %v", opts.Agent.Handle, e, err)
		}
	}
	New(opts).Verdict(t.Context(), good(claimed))
	for _, r := range server.Requests()[1:] {
		if strings.Contains(r.System, "Navi") || strings.Contains(r.System, "{agent}") || !strings.Contains(r.System, " Otto,") {
			t.Errorf("the prompt is %s", r.System)
		}
	}
	for _, tc := range slices.Concat(ruleCases(), byReplyCases(), evidenceCases()) {
		if v := New(opts).Rules(good(tc.edits...)); strings.Contains(fmt.Sprint(v), "Navi") {
			t.Errorf("%s: %+v", tc.name, v)
		}
	}
}
