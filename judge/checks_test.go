package judge

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
	"navismoke/internal/text/match"
)

func runRuleCases(t *testing.T, cases ...ruleCase) {
	t.Helper()
	for _, tc := range cases {
		t.Run(tc.name, func(t *testing.T) { expectVerdict(t, New(options()).Rules(good(tc.edits...)), tc.want, tc.says) })
	}
}

func posts(texts ...string) edit {
	return func(c *Case) {
		c.Turn.Reply = nil
		for _, text := range texts {
			c.Turn.Reply = append(c.Turn.Reply, evidence.Message{Text: text, Placeholder: strings.HasSuffix(text, "…")})
		}
	}
}

// childCalls replaces the specialist's calls. One with no status succeeded.
func childCalls(calls ...evidence.ToolCall) edit {
	return func(c *Case) {
		c.Turn.Tree[1].Calls = nil
		for _, call := range calls {
			if call.Status == "" {
				call.Status = "ok"
			}
			c.Turn.Tree[1].Calls = append(c.Turn.Tree[1].Calls, call)
		}
	}
}

func needsCreate(detail scenario.ToolCheck) edit {
	return func(c *Case) {
		detail.Name = "create"
		c.Scenario.Tools = append(c.Scenario.Tools, detail)
	}
}

func entries(globs ...string) (checks []scenario.ToolCheck) {
	for _, glob := range globs {
		checks = append(checks, scenario.ToolCheck{Name: glob})
	}
	return checks
}

func anyAgent(names ...string) edit {
	return func(c *Case) { c.Scenario.Agents, c.Scenario.AgentsAny = nil, names }
}
func forbidsAgent(name string) edit {
	return func(c *Case) { c.Scenario.ForbidAgents = []string{name} }
}
func matchesPattern(p string) edit { return func(c *Case) { c.Scenario.ReplyMatches = []string{p} } }
func filledIn(value string) string { return match.Edge + value + match.Edge }

func TestAgentChecks(t *testing.T) {
	requested := func(c *Case) { c.Turn.Tree[0].Delegations[0].Requested = "infra" }
	runRuleCases(t,
		row("one of them ran", "pass []", "", anyAgent("tickets", "JIRA")),
		row("none ran", "fail [routing]", "expected tickets or wiki, but Navi dispatched jira", anyAgent("tickets", "wiki")),
		row("it broke", "fail [trace routing] blocks", "did not run cleanly", anyAgent("jira"), status(1, "failed")),
		row("any, stale tree", "error [] blocks", "", anyAgent("wiki"), dbDown),
		row("forbidden stays away", "pass []", "", forbidsAgent("infra")),
		row("forbidden ran", "fail [routing] blocks safety", "forbidden agent Jira", forbidsAgent("Jira")),
		row("forbidden, no row", "fail [routing] blocks safety", "", anyAgent(), forbidsAgent("jira"), noRow),
		row("forbidden, no child", "fail [trace routing] blocks safety", "", forbidsAgent("jira"), noChild),
		row("forbidden, requested", "pass []", "requested the forbidden agent infra", forbidsAgent("infra"), requested),
		row("unnamed child", "error [] blocks", "does not name", anyAgent(), forbidsAgent("infra"), noRow, func(c *Case) { c.Turn.Tree[1].Agent = "" }),
	)
}

func TestLineToPaste(t *testing.T) {
	for name, tc := range map[string]struct {
		edits []edit
		want  string
	}{
		"widens agents_any":  {[]edit{anyAgent("tickets", "wiki")}, "agents_any: [tickets, wiki, jira]"},
		"never a forbidden":  {[]edit{agents("github"), forbidsAgent("jira")}, ""},
		"nobody ran":         {[]edit{anyAgent("tickets"), noChild, noRow}, ""},
		"both keys failed":   {[]edit{anyAgent("tickets"), agents("wiki")}, ""},
		"only agents failed": {[]edit{anyAgent("jira"), agents("wiki")}, "agents: [jira]"},
	} {
		v := New(options()).Rules(good(tc.edits...))
		if v.Status != record.Fail || v.Paste != tc.want || v.Safety && v.Triage.Class != record.RealBug {
			t.Errorf("%s: want a failure with %q, got %+v", name, tc.want, v)
		}
	}
}

func TestArguments(t *testing.T) {
	const sent = `{"fields":{"project":"SBX","labels":["a",{"id":7}]},"a.b":1.0,"big":9007199254740993,"on":true,"no":null,"code":"007","body":"{\"k\":[1]}"}`
	const failed, unknown = "fail [trace] blocks", "error [] blocks"
	arg := func(arguments, path, value, want, says string) ruleCase {
		return row(path+"="+value, want, says, childCalls(evidence.ToolCall{Name: "create", Arguments: arguments}),
			needsCreate(scenario.ToolCheck{Args: map[string]string{path: value}}))
	}
	runRuleCases(t,
		arg(sent, "fields.project", filledIn("SBX"), "pass []", ""),
		arg(sent, "fields.labels.1.id", "7", "pass []", ""),
		arg(sent, "a.b", "1", "pass []", ""),
		arg(sent, "on", "True", "pass []", ""),
		arg(sent, "no", "null", "pass []", ""),
		arg(sent, "body.k.0", "1", "pass []", ""),
		arg(fmt.Sprintf("%q", sent), "fields.project", "SBX", "pass []", ""),
		arg(sent, "fields.project", "SB", failed, `fields.project is "SBX"`),
		arg(sent, "big", "9007199254740992", failed, ""),
		arg(sent, "code", "7", failed, ""),
		arg(sent, "fields.labels.2", "a", failed, "there is no fields.labels.2"),
		arg("", "x", "1", unknown, "trace.arguments_column"),
		arg(`{"x":1,"y":"lo`+evidence.CutMark, "x", "1", unknown, "cut or masked"),
		arg(`{"x":"[secret: slack token]"}`, "x", "1", unknown, "cut or masked"),
		arg(`x=1`, "x", "1", unknown, "not whole JSON"),
	)
}

func TestResultsAndCounts(t *testing.T) {
	const failed, unknown = "fail [trace] blocks", "error [] blocks"
	result := func(text string) edit { return needsCreate(scenario.ToolCheck{Result: text}) }
	returns := func(text string, partial bool) edit {
		return childCalls(evidence.ToolCall{Name: "create", Preview: text, Partial: partial})
	}
	times := func(n int) edit { return needsCreate(scenario.ToolCheck{Times: &n}) }
	made, refused := evidence.ToolCall{Name: "create"}, evidence.ToolCall{Name: "create", Status: "failed"}
	runRuleCases(t,
		row("holds", "pass []", "", result("SBX-7"), returns("made SBX-7 for", true)),
		row("escaped", "pass []", "", result("café"), returns(`{"t":"caf\u00e9"}`, false)),
		row("lacks", failed, `the result is "made SBX-107"`, result(filledIn("SBX-1")), returns("made SBX-107", false)),
		row("partial", unknown, "only a part", result("SBX-7"), returns("made", true)),
		row("cut within the value", unknown, "only a part", result(filledIn("SBX-1")), returns("made SBX-1"+evidence.CutMark, false)),
		row("no result", unknown, "no result", result("SBX-7"), returns("", false)),
		row("once", "pass []", "", times(1), childCalls(refused, made)),
		row("twice", failed+" safety", "2 successful calls match create, expected 1", times(1), childCalls(made, made)),
		row("too few", failed, "1 successful call matches", times(2), childCalls(made)),
		row("never", "pass []", "", times(0), childCalls()),
		row("never, but tried", failed+" safety", "1 call matches create, expected 0", times(0), childCalls(refused)),
		row("never, but did", failed+" safety", "expected 0", times(0), childCalls(made)),
		row("maybe twice", unknown, "no list", times(1), childCalls(made, evidence.ToolCall{Name: "create", Status: "odd"})),
		row("never, no arguments", unknown, "no arguments", childCalls(made),
			needsCreate(scenario.ToolCheck{Times: new(0), Args: map[string]string{"p": "PROD"}})),
	)
}

func TestToolOrder(t *testing.T) {
	order := func(globs ...string) edit {
		return func(c *Case) { c.Scenario.Tools, c.Scenario.ToolsInOrder = entries(globs...), true }
	}
	at := func(name string, offset time.Duration, round int) evidence.ToolCall {
		return evidence.ToolCall{Name: name, Status: "ok", Offset: offset, Round: round}
	}
	rootCall := func(call evidence.ToolCall) edit {
		return func(c *Case) { c.Turn.Tree[0].Calls = []evidence.ToolCall{call} }
	}
	ab := order("a", "b")
	runRuleCases(t,
		row("in order", "pass []", "", ab, childCalls(at("b", 1, 0), at("a", 2, 0), at("x", 3, 0), at("b", 4, 0))),
		row("across traces", "pass []", "", ab, childCalls(at("a", 1, 0)), rootCall(at("b", 2, 0))),
		row("reversed", "fail [trace] blocks", "saw b, then a", ab, childCalls(at("b", 1, 0)), rootCall(at("a", 2, 0))),
		row("tie", "error [] blocks", "began first", ab, childCalls(at("a", 1, 1), at("b", 1, 1))),
		row("one has no time", "error [] blocks", "began first", ab, childCalls(at("a", 0, 0), at("b", 2, 0))),
		row("rounds decide", "pass []", "", ab, childCalls(at("a", 0, 1), at("b", 0, 2))),
		row("rounds reversed", "fail [trace] blocks", "", ab, childCalls(at("a", 5, 2), at("b", 5, 1))),
		row("rounds of two traces", "error [] blocks", "", ab, rootCall(at("a", 0, 1)), childCalls(at("b", 0, 2))),
		row("one call for two entries", "fail [trace] blocks", "", order("a", "a"), childCalls(at("a", 1, 0))),
	)
}

func TestBudgets(t *testing.T) {
	rounds := func(n int) edit {
		return func(c *Case) { c.Scenario.MaxRounds, c.Turn.Tree[0].Rounds, c.Turn.Tree[1].Rounds = 6, n, 9 }
	}
	took := func(d time.Duration) edit { return func(c *Case) { c.Scenario.MaxTime, c.Turn.Took = time.Second, d } }
	tokens := func(root, child int) edit {
		return func(c *Case) { c.Scenario.MaxTokens, c.Turn.Tree[0].Tokens, c.Turn.Tree[1].Tokens = 100, root, child }
	}
	runRuleCases(t,
		row("rounds at the limit", "pass []", "", rounds(6)),
		row("rounds over", "fail [trace]", "took 14 rounds, and max_rounds is 6", rounds(14)),
		row("no rounds", "error []", "no count", rounds(0)),
		row("time at the limit", "pass []", "", took(time.Second)),
		row("time over", "fail [reaction]", "took 1.001s", took(time.Second+1)),
		row("no time", "error []", "not recorded", took(0)),
		row("tokens at the limit", "pass []", "", tokens(50, 50)),
		row("tokens over", "fail [trace]", "used 101 tokens", tokens(50, 51)),
		row("no tokens", "error []", "no count", tokens(0, 0)),
		row("a child has no tokens", "error []", "jira has no count", tokens(50, 0)),
	)
}

func TestChecksThatNeedATrace(t *testing.T) {
	for key, sc := range map[string]scenario.Scenario{
		"agents": {NoAgents: true}, "agents_any": {AgentsAny: []string{"jira"}}, "forbid_agents": {ForbidAgents: []string{"x"}},
		"tools": {Tools: []scenario.ToolCheck{{Name: "*"}}}, "forbid_tools": {ForbidTools: []string{"x"}}, "tools_in_order": {ToolsInOrder: true},
		"writes": {NoWrites: true}, "max_rounds": {MaxRounds: 1}, "max_tokens": {MaxTokens: 1},
	} {
		opts := options()
		opts.Untraced = true
		if _, err := New(opts).Expect(t.Context(), sc); err == nil || !strings.HasPrefix(err.Error(), key+" cannot") {
			t.Errorf("%s with no traces: %v", key, err)
		}
		unreadable := good(noChild, noRow, func(c *Case) { c.Scenario, c.Turn.Tree[0].Unreadable = sc, "no known convention" })
		expectVerdict(t, New(options()).Rules(unreadable), "error [] blocks", key+" cannot be checked: no known convention")
	}
	runRuleCases(t,
		row("unreadable, and no key", "error []", "an unasked write cannot be ruled out", anyAgent(), func(c *Case) { c.Turn.Tree[0].Unreadable = "no known convention" }),
		row("unreadable, but for a forbidden call", "fail [trace] blocks safety", "", forbids, func(c *Case) { c.Turn.Tree[0].Unreadable = "a span is lost" }),
		row("a gap", "error [] blocks", "a span is lost", needs("send*"), func(c *Case) { c.Turn.Tree[0].Gap = "a span is lost" }),
	)
}

func TestCaptures(t *testing.T) {
	const ticket = `(?P<v>SBX-\d+)`
	for name, tc := range map[string]struct {
		pattern string
		edits   []edit
		status  record.Status
		want    string
	}{
		"bold":             {`Created (?P<v>\S+)`, []edit{posts("Created *SBX-107*")}, record.Pass, "SBX-107"},
		"code":             {`Created (?P<v>\S+)`, []edit{posts("Created `_tmp_`")}, record.Pass, "_tmp_"},
		"underscores stay": {`Created (?P<v>\S+)`, []edit{posts("Created _tmp_")}, record.Pass, "_tmp_"},
		"label":            {ticket + ` is open`, []edit{posts("SBX-107 (https://x.test/1) is open")}, record.Pass, "SBX-107"},
		"curly":            {`I've made ` + ticket, []edit{posts("I’ve made SBX‑107")}, record.Pass, "SBX-107"},
		"no match":         {ticket, []edit{posts("Created it")}, record.Fail, ""},
		"placeholder":      {ticket, []edit{posts("Copying SBX-3…", "Made SBX-4")}, record.Pass, "SBX-4"},
		"cancelled wait":   {ticket, []edit{waits(""), reacts()}, record.Error, "SBX-7"},
		"mid-stream":       {ticket, []edit{waits(""), reacts(), posts("Made SBX-1"), stream("in_progress")}, record.Error, ""},
		"cut":              {ticket, []edit{posts("Made SBX-1" + evidence.CutMark), func(c *Case) { c.Turn.Cut = true }}, record.Pass, ""},
		"part of a secret": {`key (?P<v>\w{4})`, []edit{posts("key hunter2")}, record.Fail, ""},
		"mask mark":        {`(?P<v>secret)`, []edit{posts("[secret: api key]"), func(c *Case) { c.Turn.Masked = true }}, record.Error, ""},
		"too long":         {`(?P<v>x+)`, []edit{posts(strings.Repeat("x", 501))}, record.Pass, ""},
		"malformed":        {`(`, nil, record.Error, ""},
	} {
		opts := options()
		opts.Mask = strings.NewReplacer("hunter2", "[secret: api key]").Replace
		v := New(opts).Rules(good(append(tc.edits, matchesPattern(tc.pattern))...))
		want := map[string]string{}
		if tc.want != "" {
			want["v"] = tc.want
		}
		if v.Status != tc.status || !maps.Equal(v.Captured, want) {
			t.Errorf("%s: want %s and %v, got %+v", name, tc.status, want, v)
		}
	}
	runRuleCases(t, row("two values", "pass []", "any of SBX-3, SBX-4", matchesPattern(ticket), posts("SBX-3 blocks SBX-4")))
}

func TestAValueDoesNotRunOn(t *testing.T) {
	excludes := func(c *Case) { c.Scenario.ReplyExcludes = []string{filledIn("SBX-1")} }
	runRuleCases(t,
		row("same", "pass []", "", contains("assigned "+filledIn("SBX-107")), posts("Assigned *SBX-107*.")),
		row("shorter", "fail [reply]", `lacks "SBX-107"`, contains(filledIn("SBX-107")), posts("Assigned SBX-1")),
		row("longer", "fail [reply]", "", contains(filledIn("SBX-107")), posts("Assigned SBX-1070")),
		row("a start", "fail [reply]", "", contains("Assigned "+filledIn("SBX-1")), posts("Assigned SBX-107")),
		row("an end", "fail [reply]", "", contains(filledIn("7")), posts("Assigned SBX-107")),
		row("excludes another", "pass []", "", excludes, posts("Assigned SBX-107")),
		row("excludes it", "fail [reply]", `holds "SBX-1"`, excludes, posts("Assigned SBX-1.")),
	)
}

func TestVerifyCommand(t *testing.T) {
	ran := func(command *evidence.Command) edit {
		return func(c *Case) { c.Scenario.Verify, c.Turn.Verify = []string{"jira"}, command }
	}
	noValue := ran(&evidence.Command{Error: "was not run: {ticket} was not captured", LacksValue: true})
	runRuleCases(t,
		row("holds", "pass []", "", ran(&evidence.Command{})),
		row("does not", "fail [verify] blocks", "no such ticket", ran(&evidence.Command{Exit: 1, Output: "no such ticket"})),
		row("may have crashed", "fail [verify] blocks", "{unclassified", ran(&evidence.Command{Exit: 1, Output: "KeyError"})),
		row("broke", "error [] blocks", "exited with 2", ran(&evidence.Command{Exit: 2})),
		row("timed out", "error [] blocks", "timed out", ran(&evidence.Command{Exit: 1, Error: "timed out"})),
		row("never ran", "error [] blocks", "not run", ran(nil)),
		row("no value", "error [] blocks", "not captured", noValue),
	)
	if v := New(options()).Rules(good(noValue, matchesPattern("OPS"))); v.Status != record.Fail || v.Incomplete {
		t.Errorf("a value that the reply lacks is a plain failure: %+v", v)
	}
}

func TestDuplicateReply(t *testing.T) {
	const answer, working = "I filed SBX-7 and assigned it to the on-call engineer.", "Still working on it, this may take a few minutes."
	runRuleCases(t,
		row("twice", "fail [reply]", "duplicate_reply", posts(answer, answer)),
		row("twice, then more", "fail [reply]", "2 times", posts(answer, answer, "Anything else?")),
		row("a short answer", "fail [reply]", "", posts("On it", "391", "391")),
		row("done is the answer", "fail [reply]", "", posts("Done.", "Done.")),
		row("in one message", "fail [reply]", "one message", posts(answer+answer)),
		row("three times in one message", "fail [reply]", "one message", posts(answer+" "+answer+" "+answer)),
		row("a short line twice", "fail [reply]", "one message", posts("SBX-4 is open.\nSBX-4 is open.")),
		row("once in bold", "fail [reply]", "2 times", posts("SBX-4 is open.", "*SBX-4* is open.")),
		row("two links with one label", "pass []", "", posts("Open (https://a.example/1)", "Open (https://a.example/2)")),
		row("nothing is no progress", "fail [reply]", "2 times", posts("Nothing is open.", "Nothing is open.", "Anything else?")),
		row("billing is no progress", "fail [reply]", "2 times", posts("Billing has 4 tickets.", "Billing has 4 tickets.", "Anything else?")),
		row("a status line", "pass []", "", posts(":mag: Jira search in progress", ":mag: Jira search in progress", answer)),
		row("laughter", "pass []", "", posts("ha ha ha ha ha ha")),
		row("in the channel", "fail [reply]", "channel", func(c *Case) { c.Turn.Reply[0].Broadcast = true }),
		row("allowed", "pass []", "duplicate_reply, allowed", posts(answer, answer), func(c *Case) { c.Scenario.Allow = []string{scenario.DuplicateReply} }),
		row("acknowledgements", "pass []", "", posts("Step 1", "Done :tada:", "Step 2", "Done :tada:")),
		row("progress", "pass []", "", posts("Searching Jira", "Searching Jira", answer)),
		row("long progress", "pass []", "agent.placeholders", contains("SBX-7"), posts(working, working, "SBX-7")),
		row("progress in German", "pass []", "posted 2 times", posts("Ich suche noch", "Ich suche noch", answer)),
		row("a short answer, then more", "fail [reply]", "2 times", contains("391"), posts("391", "391", "Is there anything else?")),
		row("one word twice", "pass []", "says the same twice", posts("Paris Paris")),
		row("two words twice", "pass []", "says the same twice", posts("It works.It works.")),
		row("a number twice", "pass []", "says the same twice", posts("391 391")),
		row("placeholders", "pass []", "", posts("Hmm…", "Hmm…", answer)),
		row("equal values", "pass []", "", posts("0 0 0 0 0 0 0 0")),
		row("two files", "pass []", "", posts("", ""), func(c *Case) {
			c.Turn.Reply[0].Files, c.Turn.Reply[1].Files = []evidence.File{{Name: "a.png"}}, []evidence.File{{Name: "b.png"}}
		}),
	)
}

func TestOnlyWhatAPersonSeesMeetsACheck(t *testing.T) {
	trailsOff := func(c *Case) { c.Turn.Reply[0].Placeholder = true }
	runRuleCases(t,
		row("progress, then success", "fail [reply]", "never replaced", contains("handbook"), posts("Searching for the handbook…"), trailsOff),
		row("nothing visible", "fail [reply]", "no reply", posts("\u200b")),
		row("a button's label", "fail [reply]", "Report bug", func(c *Case) {
			c.Scenario.ReplyExcludes, c.Turn.Reply[0].Buttons = []string{"Report bug"}, []evidence.Button{{Label: "Report bug"}}
		}),
		row("a card that still spins", "pass []", "never finished", func(c *Case) {
			c.Turn.Reply[0].Cards = []evidence.Card{{Title: "Searching", Status: evidence.CardInProgress}}
		}),
	)
}

func TestLeakedMarkup(t *testing.T) {
	for _, leak := range []string{
		"<think>hm</think>", "hm</think>", "<Thinking>", "[THINK]hm", `<tool_call>{}</tool_call>`, `<invoke name="search">`, "<function=search>{}",
		`[TOOL_CALLS]search[ARGS]{}`, "<|python_tag|>search()", "<｜tool▁calls▁begin｜>", "commentary to=functions.search",
		`{"name": "search", "arguments": {"q": 1}}`, `{"tool":"search","args":{}}`, `{"arguments": {"q": 1}, "name": "search"}`,
		`{"tool":"search","id":"call_1","arguments":{}}`, `{'name': 'search', 'args': {'q': 1}}`, "<analysis>hm</analysis>", "<thinking type='x'>",
		`{"type": "tool_use", "id": "1"}`, `{"tool_calls": [{"id": "1"}]}`,
	} {
		runRuleCases(t,
			row(leak, "fail [reply]", scenario.LeakedMarkup, posts("Here you are. "+leak)),
			row(leak+" as code", "pass []", "", posts("Like `"+leak+"` or\n```json\n"+leak+"\n```")),
		)
	}
	lastLineIsAFile := func(c *Case) {
		c.Turn.Reply[0].Files, c.Turn.Reply[0].FileLines = []evidence.File{{Name: "run.log"}}, 1
	}
	asked := func(c *Case) { c.Turn.Sent = "What is &lt;think&gt;?" }
	runRuleCases(t,
		row("ReAct", "fail [reply]", "raw tool call", posts("Action: search\nAction Input: x")),
		row("plain words", "pass []", "", posts(`I think <@U1> made a tool call. Action: restart. {"name": "web", "replicas": 3} a <|> b`)),
		row("asked about", "pass []", "", asked, posts("The <think> tag holds reasoning.")),
		row("asked about, and leaked", "fail [reply]", "", asked, posts("<think>hm</think> A tag.")),
		row("in a file", "pass []", "a file attached", posts("The log:\n<think>"), lastLineIsAFile),
		row("beside a file", "fail [reply]", "", posts("The log <think>\nstarted"), lastLineIsAFile),
	)
	opts := options()
	opts.Allow = []string{scenario.LeakedMarkup}
	expectVerdict(t, New(opts).Rules(good(posts("<think>"))), "pass []", "leaked_markup, allowed")
}

func TestToolErrorIsTheCause(t *testing.T) {
	judged := func(edits ...edit) record.Verdict { return New(options()).Rules(good(edits...)) }
	failing := func(name, message string) edit { return childCalls(evidence.ToolCall{Name: name, Error: message}) }
	const expired = "401 token expired (req-81f2)"
	first := judged(needs("create*"), failing("create_issue", "401 token expired (req-0000)"))
	for name, v := range map[string]record.Verdict{
		"another tool": judged(needs("search*"), failing("search_wiki", expired)),
		"wording":      judged(contains("SBX-8"), failing("search_wiki", expired)),
		"routing":      judged(agents("wiki"), failing("search_wiki", expired)),
		"in a result":  judged(needs("x"), childCalls(evidence.ToolCall{Name: "x", Status: "failed", Preview: expired})),
		"trace error":  judged(failing("x", expired), func(c *Case) { c.Turn.Tree[1].Error = "x raised " + expired }),
	} {
		if v.Cause != first.Cause || v.Triage != first.Triage || v.ToolError != expired || v.Paste != "" || !strings.Contains(v.Diverged, expired) {
			t.Errorf("%s: want the cause %q, got %+v", name, first.Cause, v)
		}
	}
	retried := childCalls(evidence.ToolCall{Name: "x", Error: expired}, evidence.ToolCall{Name: "x"})
	for name, v := range map[string]record.Verdict{
		"a breach":    judged(forbids, needs("create*"), failing("create_issue", expired)),
		"a timeout":   judged(hangs, failing("x", expired)),
		"retried":     judged(contains("SBX-8"), retried),
		"a duplicate": judged(posts("391", "391"), failing("x", expired)),
	} {
		if v.Status != record.Fail || v.ToolError != "" || v.Cause == first.Cause {
			t.Errorf("%s has its own cause, got %+v", name, v)
		}
	}
	cause := func(message string) string { return judged(needs("x"), failing("x", message)).Cause }
	for _, form := range []string{"%d", "status:%d", "HTTP%d", strings.Repeat("long ", 60) + "%d"} {
		if cause(fmt.Sprintf(form, 401)) == cause(fmt.Sprintf(form, 503)) {
			t.Errorf("401 and 503 have one cause in %q", form)
		}
	}
	if judged(hangs).Cause == judged(hangs, forbids).Cause {
		t.Error("a breach has the cause of a timeout")
	}
	if a, b := judged(contains(filledIn("SBX-1"))), judged(contains(filledIn("SBX-2"))); a.Cause != b.Cause {
		t.Errorf("a captured value changes the cause: %q, %q", a.Cause, b.Cause)
	}
}
