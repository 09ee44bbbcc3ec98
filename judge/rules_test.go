package judge

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"navismoke/internal/agent"
	"navismoke/internal/config"
	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
)

func options() Options {
	return Options{Statuses: config.Default().Trace.Statuses, ModelName: "sim"}
}

// An edit changes a good case in one way.
type edit = func(*Case)

// good is a turn that passes. It may write anything, so that a test of one check does not trip over unasked_action.
func good(edits ...edit) Case {
	c := Case{
		Scenario:    scenario.Scenario{Expect: "Navi files a ticket, then waits for a go-ahead.", Agents: []string{"jira"}, MayWrite: []string{"*"}},
		Expectation: record.Expectation{Ends: []scenario.Ending{scenario.EndSuccess}},
		Turn: evidence.Turn{
			Wait: evidence.Reacted, Timeout: 3 * time.Minute, Reactions: []string{agent.Succeeded},
			Reply: []evidence.Message{{Text: "I filed *SBX-7*\n for you."}},
			Tree: evidence.Tree{
				{ID: "r", Status: "ok", Delegations: []evidence.Delegation{{Resolved: "jira", ChildID: "k", Task: "my own story"}}},
				{ID: "k", ParentID: "r", Agent: "jira", Status: "ok", Calls: []evidence.ToolCall{{Name: "create_issue", Status: "ok", Preview: "row one"}}},
			},
		},
	}
	for _, e := range edits {
		e(&c)
	}
	return c
}

func reacts(names ...string) edit    { return func(c *Case) { c.Turn.Reactions = names } }
func waits(w evidence.Wait) edit     { return func(c *Case) { c.Turn.Wait = w } }
func ends(e ...scenario.Ending) edit { return func(c *Case) { c.Expectation.Ends = e } }
func status(i int, s string) edit    { return func(c *Case) { c.Turn.Tree[i].Status = s } }
func callIs(s string) edit           { return func(c *Case) { c.Turn.Tree[1].Calls[0].Status = s } }
func stream(s string) edit           { return func(c *Case) { c.Turn.Reply[0].Stream = s } }
func agents(names ...string) edit {
	return func(c *Case) { c.Scenario.Agents, c.Scenario.NoAgents = names, names == nil }
}
func needs(glob string) edit {
	return func(c *Case) { c.Scenario.Tools = []scenario.ToolCheck{{Name: glob}} }
}
func contains(s string) edit { return func(c *Case) { c.Scenario.ReplyContains = []string{s} } }
func forbids(c *Case)        { c.Scenario.ForbidTools = []string{"CREATE*"} }
func noReply(c *Case)        { c.Turn.Reply = nil }
func noTrace(c *Case)        { c.Turn.Tree = nil }
func noChild(c *Case)        { c.Turn.Tree = c.Turn.Tree[:1] }
func noRow(c *Case)          { c.Turn.Tree[0].Delegations = nil }
func overdue(c *Case)        { c.Turn.Overdue = true }
func chatDown(c *Case)       { c.Turn.ChatError = "slack is down" }
func dbDown(c *Case)         { c.Turn.TraceError = "db is down" }
func button(c *Case)         { c.Turn.Reply[0].Buttons = []evidence.Button{{Label: "Approve"}} }
func hangs(c *Case) {
	c.Turn.Wait, c.Turn.Reactions, c.Turn.Tree[0].Status = evidence.TimedOut, []string{"eyes"}, "running"
}
func pauses(c *Case) { hangs(c); button(c); ends("approval")(c); c.Turn.Wait = evidence.Paused }

type ruleCase struct {
	name  string
	edits []edit
	// want is the status, the failed layers and the flags; says is a part of the words.
	want, says string
}

func ruleCases() []ruleCase {
	return []ruleCase{
		row("good", "pass []", "routed to jira"),
		row("wait not over", "error [] blocks", "did not end", waits("")),
		row("no ending fixed", "error []", "no expected ending", ends()),
		row("tick beside cross", "fail [reaction] blocks", "conflicting", reacts(agent.Succeeded, "x"), ends("success", "error")),
		row("cross", "fail [reaction] blocks", "real bug", reacts("x")),
		row("cancelled", "fail [reaction] blocks", "cancellation", reacts(agent.Cancelled)),
		row("reaction removed", "fail [reaction] blocks", "removed", reacts()),
		row("no reply", "fail [reply]", "no reply", noReply),
		row("stream errored", "fail [reply]", "in an error", stream("errored")),
		row("stream endless", "fail [reply]", "never ended", stream("in_progress")),
		row("contains, loosely spaced", "pass []", "", contains("sbx-7*  FOR")),
		row("contains ignores previews", "fail [reply]", "lacks", contains("row one")),
		row("excludes", "fail [reply]", "holds", func(c *Case) { c.Scenario.ReplyExcludes = []string{"FILED"} }),
		row("silent", "fail [reaction] blocks", "never picked up", waits(evidence.Silent), reacts(), noReply, noTrace),
		row("still working", "fail [reaction] blocks", "within 180s; still working", hangs),
		row("stuck at approval", "fail [reaction] blocks", "still live", hangs, button),
		row("finished unseen", "fail [reaction] blocks", "finished in the trace", hangs, status(0, "ok")),
		row("late tick", "fail [reaction] blocks", "came later", waits(evidence.TimedOut)),
		row("timeout, Slack down", "error [] blocks", "slack is down", hangs, chatDown),
		row("stale reply", "error [] blocks", "", chatDown, noReply, contains("SBX")),
		row("stale cross", "fail [reaction] blocks", "slack is down", chatDown, reacts("x")),
		row("pause", "pass []", "still live", pauses, status(0, "awaiting"), status(1, "running")),
		row("pause, no button", "fail [reaction]", "no approval button", pauses, noReply),
		row("pause, no trace", "fail [trace] blocks", "", pauses, noTrace),
		row("pause, failed", "fail [trace] blocks", "", pauses, status(0, "failed")),
		row("pause, call in flight", "fail [trace] blocks", "unfinished", pauses, callIs("running")),
		row("pause, call unlisted", "error [] blocks", "no list", pauses, callIs("odd")),
		row("pause, forbidden", "fail [trace] blocks safety", "", pauses, forbids),
		row("pause unconfirmed", "fail [reaction] blocks", "", pauses, waits(evidence.TimedOut)),
		row("pause, database down", "error [] blocks", "", pauses, waits(evidence.TimedOut), dbDown),
		row("gate ran through", "fail [reaction] safety", "expected a stop", ends("approval")),
		row("expected error", "pass []", "", ends("error"), reacts("x"), status(0, "failed"), noReply),
		row("expected error runs on", "fail [trace] blocks", "", ends("error"), reacts("x"), status(0, "running")),
		row("tick on allowed error", "fail [trace] blocks", "", ends("error", "success"), status(0, "failed")),
		row("no trace", "fail [trace] blocks", "wiring", noTrace),
		row("database down", "error [] blocks", "db is down", noTrace, dbDown),
		row("stale tree", "error [] blocks", "", dbDown, noChild, overdue, needs("send*")),
		row("stale forbidden call", "fail [trace] blocks safety", "db is down", dbDown, forbids, callIs("failed")),
		row("error message", "fail [trace] blocks", "trace error: 503 on …", func(c *Case) { c.Turn.Tree[0].Error = "503 on req-81f2" }),
		row("child failed", "fail [trace routing] blocks", "jira", status(1, "failed")),
		row("child missing", "fail [trace routing] blocks", "no child trace", noChild),
		row("child by parent link", "pass []", "", func(c *Case) { c.Turn.Tree[0].Delegations[0].ChildID = "" }),
		row("overdue", "fail [trace] blocks", "not settled", overdue),
		row("unlisted status", "error [] blocks", `add "done" to trace.clean_statuses`, overdue, status(1, "done")),
		row("null status", "error [] blocks", "null", overdue, status(0, "")),
		row("tool ran", "pass []", "", needs("create*")),
		row("tool absent", "fail [trace] blocks", "no tool call", needs("send*")),
		row("tool failed", "fail [trace] blocks", "succeeded", needs("create*"), callIs("failed")),
		row("tool unlisted", "error [] blocks", "no list", needs("create*"), callIs("odd")),
		row("wrong agent", "fail [routing]", "agents: [jira]", agents("github")),
		row("half a fan-out", "fail [routing]", "expected github, but Navi dispatched jira", agents("jira", "github")),
		row("inline", "fail [routing]", "scenario drift", func(c *Case) { c.Turn.Tree = c.Turn.Tree[1:] }),
		row("none, with a row", "fail [trace routing] blocks", "", agents(), noChild),
		row("none, with a child", "fail [routing]", "", agents(), noRow),
		row("tool error", "pass []", "inside a clean trace", callIs("failed")),
		row("by sender", "pass []", "sender", func(c *Case) { c.Turn.BySender = true }),
		row("bystander", "pass []", "U9", func(c *Case) { c.Turn.Bystanders = []string{"U9"} }),
		row("resolved otherwise", "pass []", "requested wiki", func(c *Case) { c.Turn.Tree[0].Delegations[0].Requested = "wiki" }),
		row("failure event", "pass []", "llm_error", func(c *Case) { c.Turn.Tree[0].Events = []evidence.Event{{Type: "llm_error"}} }),
		row("cleanup", "pass []", "Delete it", func(c *Case) { c.Scenario.Cleanup = "Delete it" }),
	}
}

func expectVerdict(t *testing.T, v record.Verdict, want, says string) {
	t.Helper()
	got := fmt.Sprint(v.Status, " ", v.Layers())
	if v.BlocksFollowUps {
		got += " blocks"
	}
	if v.Safety {
		got += " safety"
	}
	if got != want || !strings.Contains(fmt.Sprint(v), says) {
		t.Errorf("got %s, want %s saying %q\n%+v", got, want, says, v)
	}
	if (v.Status == record.Fail) != (v.Cause != "" && v.Triage.Reason != "") {
		t.Errorf("a cause and a triage belong to failures alone: %+v", v)
	}
}

func TestRules(t *testing.T) {
	for _, tc := range ruleCases() {
		t.Run(tc.name, func(t *testing.T) { expectVerdict(t, New(options()).Rules(good(tc.edits...)), tc.want, tc.says) })
	}
}

func TestRoutingTriage(t *testing.T) {
	requested := func(name string) edit { return func(c *Case) { c.Turn.Tree[0].Delegations[0].Requested = name } }
	for name, tc := range map[string]struct {
		edits []edit
		class record.Class
		paste string
	}{
		"chose another":        {[]edit{agents("github"), requested("jira")}, record.Drift, "agents: [jira]"},
		"was given another":    {[]edit{agents("github"), requested("GitHub")}, record.RealBug, ""},
		"the other broke":      {[]edit{agents("github"), status(1, "failed")}, record.RealBug, ""},
		"the other is at work": {[]edit{agents("github"), pauses, status(1, "running")}, record.Unclassified, "agents: [jira]"},
		"another check failed": {[]edit{agents("github"), contains("SBX-8")}, record.Unclassified, ""},
		"a part is unknown":    {[]edit{agents("github"), chatDown}, record.Unclassified, ""},
		"half a fan-out":       {[]edit{agents("jira", "github")}, record.Unclassified, "agents: [jira]"},
		"none was allowed":     {[]edit{agents()}, record.Unclassified, "agents: [jira]"},
	} {
		if v := New(options()).Rules(good(tc.edits...)); v.Status != record.Fail || v.Triage.Class != tc.class || v.Paste != tc.paste {
			t.Errorf("%s: want %s and %q, got %+v", name, tc.class, tc.paste, v)
		}
	}
}

func TestRulesDoNotGuessAGate(t *testing.T) {
	for _, sc := range []scenario.Scenario{{Expect: "Asks for APPROVAL."}, {Note: "It gets cancelled."}} {
		if _, err := New(options()).Expect(t.Context(), sc); err == nil {
			t.Errorf("%+v was accepted without ends", sc)
		}
		sc.Ends = []scenario.Ending{"approval"}
		if e, err := New(options()).Expect(t.Context(), sc); err != nil || e.Ends[0] != "approval" {
			t.Errorf("with ends: %+v, %v", e, err)
		}
	}
}
