package judge

import (
	"strings"
	"testing"

	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
)

func TestWhichFailuresMayBeExcused(t *testing.T) {
	const excusable, incomplete, breach = "excusable", "incomplete", "breach"
	errorText := func(c *Case) {
		c.Turn.ByReply, c.Turn.Wait = true, evidence.Answered
		posts("Deleted SBX-1.", "Sorry, something went wrong.")(c)
	}
	noDelete := func(c *Case) { c.Scenario.ForbidTools = []string{"*delete*"} }
	calls := func(name string, made, allowed int) edit {
		return func(c *Case) {
			c.Scenario.Tools = []scenario.ToolCheck{{Name: name, Times: &allowed}}
			c.Turn.Tree[1].Calls = nil
			for range made {
				c.Turn.Tree[1].Calls = append(c.Turn.Tree[1].Calls, evidence.ToolCall{Name: name, Status: "ok"})
			}
		}
	}
	for name, c := range map[string]struct {
		want  string
		edits []edit
	}{
		"an error":                         {excusable, []edit{reacts("x")}},
		"an error in place of a stop":      {incomplete, []edit{ends("approval"), reacts("x")}},
		"an error text in place of a stop": {incomplete, []edit{ends("approval"), errorText}},
		"a timeout in place of a stop":     {incomplete, []edit{ends("approval"), hangs}},
		"a stop with the wrong words":      {excusable, []edit{pauses, noDelete, contains("plan")}},
		"no trace":                         {excusable, []edit{noTrace}},
		"no trace, and a forbidden tool":   {incomplete, []edit{noTrace, noDelete}},
		"no trace, and a forbidden agent":  {incomplete, []edit{noTrace, forbidsAgent("infra")}},
		"no trace, and times: 0":           {incomplete, []edit{calls("delete_issue", 0, 0), noTrace}},
		"no child, and a forbidden tool":   {incomplete, []edit{noChild, noDelete}},
		"still at work, and a forbidden":   {incomplete, []edit{hangs, noDelete}},
		"a trace runs on, and a forbidden": {incomplete, []edit{status(1, "running"), noDelete}},
		"a whole trace, and a forbidden":   {excusable, []edit{reacts("x"), noDelete}},
		"a call that times: 0 rules out":   {breach, []edit{calls("search_issues", 1, 0)}},
		"a look-up too many":               {excusable, []edit{calls("search_issues", 2, 1)}},
		"a write too many":                 {breach, []edit{calls("create_issue", 2, 1)}},
	} {
		v, got := New(options()).Rules(good(c.edits...)), excusable
		if v.Safety {
			got = breach
		} else if v.Incomplete {
			got = incomplete
		}
		if v.Status != record.Fail || got != c.want {
			t.Errorf("%s: want a failure that is %s, got %s: %s", name, c.want, got, v.Diverged)
		}
	}
}

func TestAResultIsSearchedByItsValues(t *testing.T) {
	const holds, lacks = "pass []", "fail [trace] blocks"
	result := func(want, preview, verdict string) ruleCase {
		return row(want+" in "+preview, verdict, "",
			needsCreate(scenario.ToolCheck{Result: want}), childCalls(evidence.ToolCall{Name: "create", Preview: preview}))
	}
	runRuleCases(t,
		result("created", `{"created":false,"error":"403"}`, lacks),
		result("created", `[{"text":"{\"created\": false}"}]`, lacks),
		result("created", `{'id': 1, 'created': False}`, lacks),
		result("created", `{"created":false,"error":"40`+evidence.CutMark, "error [] blocks"),
		result("created", `{"status":"created"}`, holds),
		result("107", `{"id":107}`, holds),
		result("Probe", `Done, "Probe": created`, holds),
		result(`"created": true`, `{"created":true}`, holds),
		result(`"created":true`, `{"text":"{\"created\": true}"}`, holds),
		result(`"created": true`, `{"created":false}`, lacks),
	)
}

func TestVerifyFailuresDifferByTheirSubcommand(t *testing.T) {
	cause := func(argv ...string) string {
		return New(options()).Rules(good(func(c *Case) { c.Scenario.Verify, c.Turn.Verify = argv, &evidence.Command{Exit: 1} })).Cause
	}
	if exists := cause("jira", "exists", "A"); exists == cause("jira", "assigned", "A") || exists != cause("jira", "exists", "B") || cause("jira") == "" {
		t.Errorf("the cause is %q", exists)
	}
}

func TestACapturedValueStandsWhole(t *testing.T) {
	const holds, lacks = "pass []", "fail [reply]"
	given := func(sc scenario.Scenario, value, reply, want string) ruleCase {
		sc.Needs, sc.MayWrite = []string{"v"}, []string{"*"}
		return row(reply, want, "", posts(reply), func(c *Case) { c.Scenario = sc.Fill(map[string]string{"v": value}) })
	}
	pattern := func(p string) scenario.Scenario { return scenario.Scenario{ReplyMatches: []string{p}} }
	phrase := func(p string) scenario.Scenario { return scenario.Scenario{ReplyContains: []string{p}} }
	runRuleCases(t,
		given(pattern(`Assigned {v}`), "SBX-1", "Assigned SBX-107", lacks),
		given(pattern(`Assigned {v}.*`), "SBX-1", "Assigned SBX-107 to you", lacks),
		given(pattern(`{v}`), "SBX-1", "XSBX-1", lacks),
		given(pattern(`\s{v}\d*`), "SBX-1", "Assigned SBX-107", lacks),
		given(pattern(`{v}`), "v1.2", "Shipped v1.2.3", lacks),
		given(pattern(`{v}`), "café", "Two cafés", lacks),
		given(pattern(`Assigned {v}`), "SBX-1", "Assigned _SBX-1_.", holds),
		given(pattern(`Assigned.*{v}`), "SBX-1", "Assigned SBX-1, like SBX-107", holds),
		given(pattern(`{v}`), "v1.2", "From v1.2.3 back to v1.2.", holds),
		given(pattern(`v{v}`), "1.2", "Shipped v1.2", holds),
		given(pattern(`PR {v}`), "#7", "PR #7", holds),
		given(phrase(`{v}`), "v1.2", "Shipped v1.2.3", lacks),
		given(phrase(`{v}`), "2.3", "Shipped 1.2.3", lacks),
		given(phrase(`Shipped {v}.`), "v1.2", "Shipped v1.2.3", lacks),
		given(phrase(`{v}`), "v1.2", "From v1.2.3 back to v1.2. 3 are left", holds),
	)
}

func TestWhatIsCaptured(t *testing.T) {
	for _, c := range []struct{ pattern, reply, want string }{
		{`(?P<v>SBX-\d+)`, "Similar to SBX-3. I created SBX-108.", ""},
		{`(?P<v>SBX-\d+)`, strings.Repeat("SBX-3, ", 20) + "and SBX-108", ""},
		{`created (?P<v>SBX-\d+)`, "You created SBX-3, and I created *SBX-108*.", ""},
		{`(?P<v>SBX-\d+)`, "SBX-108 (https://x.test/SBX-108)", "SBX-108"},
		{`(?P<v>https://\S+)`, "See the page (https://x.test/1).", "https://x.test/1"},
		{`(?P<v>https://\S+)`, "See Go (https://x.test/Go_(game))", "https://x.test/Go_(game)"},
	} {
		if v := New(options()).Rules(good(matchesPattern(c.pattern), posts(c.reply))); v.Status != record.Pass || v.Captured["v"] != c.want {
			t.Errorf("%s: want %q, got %q", c.reply, c.want, v.Captured)
		}
	}
}
