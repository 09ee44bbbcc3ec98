package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/text/inert"
	"navismoke/internal/text/lists"
)

// fact is one labelled line of an explanation.
type fact struct{ Label, Text string }

// claim is a claim with its ruling in words.
type claim struct{ State, Text, Evidence, Explanation string }

// Explain returns all that a run knows of one scenario, for the terminal. The id
// may be in any letter case. Of a repeated scenario it shows the worst attempt.
func Explain(run *record.Run, scenarioID string) string {
	s, found := find(run, scenarioID)
	if !found {
		return inert.Line(absent(run, scenarioID), terminalText) + "\n"
	}
	return heading(s.Result) + "\n" + field("run", origin(run)) + optionalField("thread", s.ThreadLink) + explanation(s)
}

func explanation(s scenarioReport) string {
	var head, ruled strings.Builder
	for _, f := range factsOf(s) {
		head.WriteString(field(f.Label, f.Text))
	}
	for _, c := range claims(s.Turn) {
		ruled.WriteString(hanging(fmt.Sprintf("  %-11s", c.State),
			joined("\n", c.Text, labelled("evidence: ", c.Evidence), labelled("because: ", c.Explanation))))
	}
	text := joined("\n", head.String(), labelled("Claims:\n", ruled.String()))
	e := s.Evidence
	if e.TS == "" {
		return text
	}
	text = joined("\n", text, "Reply:\n"+hanging("  ", reply(e)))
	if e.Untraced {
		return text
	}
	trace := missingTrace(e)
	if len(e.Tree) > 0 {
		trace = strings.Join(drawTree(branches(e.Tree), inert.Line), "\n")
	}
	title := joined(" ", "Trace", inert.Line(e.Tree.Root().ID, terminalTitle))
	return joined("\n", text, title+":\n"+hanging("  ", joined("\n", s.TraceLink, trace)))
}

// ExplainSlack is [Explain] as Slack messages, each under 4,000 bytes.
// They may hold a DM's text, so they are for the person who asked alone.
func ExplainSlack(run *record.Run, scenarioID string) []string {
	r := slackRun{run}
	s, found := find(run, scenarioID)
	if !found {
		return []string{r.quote(absent(run, scenarioID), slackRemark)}
	}
	result := "• result: " + status(s.Verdict) + " in run " + r.quote(origin(run), slackShort)
	head := &section{header: r.heading(s.Result), items: []string{result}}
	for _, f := range factsOf(s) {
		switch f.Label {
		case "reaction":
			f.Text = r.reaction(s.Evidence)
		case "paste": // The other lines have a section of their own.
			f.Text = r.quote(s.Verdict.Paste, slackRemark)
		default:
			f.Text = r.quote(f.Text, slackRemark)
		}
		if f.Text != "" {
			head.items = append(head.items, "• "+f.Label+": "+f.Text)
		}
	}
	ruled := &section{header: "*Claims*"}
	for _, c := range claims(s.Turn) {
		ruled.items = append(ruled.items, joined("\n    ", "• *"+c.State+"* — "+r.quote(c.Text, slackLong),
			labelled("evidence: ", r.quote(c.Evidence, slackLong)), labelled("because: ", r.quote(c.Explanation, slackLong))))
	}
	sections := []*section{head, r.linesToPaste([]scenarioReport{s}), ruled}
	if s.Evidence.TS != "" {
		sections = append(sections, r.quotedReply(s.Evidence))
	}
	if s.Evidence.TS != "" && !s.Evidence.Untraced {
		sections = append(sections, r.traceTree(s))
	}
	for _, part := range sections {
		part.elsewhere = "the output of testbot explain"
	}
	return overflow(sections...)
}

func (r slackRun) quotedReply(e evidence.Turn) *section {
	s := &section{header: "*Reply*"}
	for line := range strings.SplitSeq(inert.Slack(reply(e), r.Setup.AgentID, r.Setup.AgentName()), "\n") {
		for _, part := range inert.Split(line, slackRemark) {
			s.items = append(s.items, "&gt; "+part)
		}
	}
	return s
}

func (r slackRun) traceTree(s scenarioReport) *section {
	drawn := &section{header: "*Trace*", items: []string{"• trace: " + r.trace(s)}}
	if tree := s.Evidence.Tree; len(tree) > 0 {
		drawn.items = append(drawn.items, drawTree(branches(tree), r.quote)...)
	}
	return drawn
}

func find(run *record.Run, id string) (scenarioReport, bool) {
	for _, s := range scenarioReports(run) {
		if strings.EqualFold(s.Scenario.ID, strings.TrimSpace(id)) {
			return s, true
		}
	}
	return scenarioReport{}, false
}

func absent(run *record.Run, id string) string {
	var ids []string
	for _, r := range run.Results() {
		ids = append(ids, r.Scenario.ID)
	}
	return fmt.Sprintf("%s is not in run %s, which has %s.", id, run.ID, cmp.Or(lists.Some(ids, 20, ", "), "no scenario"))
}

func origin(run *record.Run) string {
	return joined(" · ", run.ID, run.Request.Label, moment(cmp.Or(run.StartedAt, run.QueuedAt)))
}

func nonEmpty(facts ...fact) []fact {
	return slices.DeleteFunc(facts, func(f fact) bool { return f.Text == "" })
}

func factsOf(s scenarioReport) []fact {
	return slices.Concat(exchange(s), conclusions(s), turnRemarks(s))
}

func exchange(s scenarioReport) []fact {
	e := s.Evidence
	asked := nonEmpty(
		fact{"setup", commandResult(s.SetUp)},
		fact{"sent", e.Sent},
		fact{"how", manner(s.Scenario)},
		fact{"expected", withDetails(expected(s.Scenario))},
	)
	if e.TS == "" { // A set-up may have made something to tear down.
		return append(asked, nonEmpty(fact{"teardown", commandResult(s.TornDown)})...)
	}
	return append(asked, nonEmpty(
		fact{"reaction", plainReaction(e)},
		fact{"routing", routing(e)},
		fact{"progress", cards(e)},
		fact{"files", files(e)},
		fact{"buttons", buttons(e)},
		fact{"private", ephemeral(e)},
		fact{"withdrawn", withdrawn(e)},
		fact{"channel", labelled("posted outside the thread: ", e.OutsideThread)},
		fact{"took", measured(cmp.Or(s.Took(), e.Took))},
		fact{"tokens", tally(treeTokens(e.Tree), "over the whole trace")},
		fact{"given", values(s.Values)},
		fact{"captured", values(s.Captured)},
		fact{"verify", commandResult(cmp.Or(e.Verify, s.Verified))},
		fact{"teardown", commandResult(s.TornDown)},
	)...)
}

func values(byName map[string]string) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		pairs = append(pairs, name+" = "+byName[name])
	}
	return strings.Join(pairs, "; ")
}

// commandResult says what was run and how it ended, with its output below.
func commandResult(ran *evidence.Command) string {
	if ran == nil {
		return ""
	}
	outcome := cmp.Or(ran.Error, fmt.Sprintf("exited with %d", ran.Exit))
	return joined("\n", commandLine(ran.Argv)+" "+outcome, strings.TrimSpace(ran.Output))
}

func conclusions(s scenarioReport) []fact {
	v := s.Verdict
	paste, history := fact{"paste", pasteText(s)}, fact{"history", changeText(s.Change)}
	if v.Status != record.Fail {
		return nonEmpty(fact{"showed", v.Why}, fact{"reason", v.Diverged}, paste, history)
	}
	facts := []fact{{"diverged", v.Diverged}}
	for _, f := range v.Failures {
		if !strings.Contains(v.Diverged, f.Text) {
			facts = append(facts, fact{"also", string(f.Layer) + ": " + f.Text})
		}
	}
	return nonEmpty(append(facts, fact{"triage", triage(v)}, paste, history)...)
}

func turnRemarks(s scenarioReport) []fact {
	facts := nonEmpty(fact{"known", knownReason(s.Turn)}, fact{"mark", s.MarkNote}, fact{"retry", s.Retry})
	if s.Evidence.Untraced {
		unchecked := labelled("nor were these claims: ", strings.Join(s.Unchecked, "; "))
		facts = append(facts, fact{"traces", withDetails("not checked", unchecked)})
	}
	for _, text := range s.Findings {
		facts = append(facts, fact{"finding", text})
	}
	for _, text := range s.Cleanup {
		facts = append(facts, fact{"clean-up", text})
	}
	return facts
}

// claims returns the model's rulings, then the claims on which it did not rule.
func claims(t *record.Turn) []claim {
	words := func(c record.Claim) string { return strings.ReplaceAll(string(c.Kind), "_", " ") + ": " + c.Text }
	var all []claim
	ruled := map[string]bool{}
	for _, r := range t.Verdict.Rulings {
		state := "unmet"
		if ruled[r.Claim.ID] = true; r.Met {
			state = "met"
		}
		all = append(all, claim{state, words(r.Claim), r.Evidence, r.Explanation})
	}
	for _, c := range t.Expectation.Claims {
		if !ruled[c.ID] {
			all = append(all, claim{State: "unjudged", Text: words(c)})
		}
	}
	return all
}
