package report_test

import (
	"time"

	"navismoke/internal/agent"
	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
)

const ms = time.Millisecond

// timed names a turn and places it in the run, in seconds.
func timed(t record.Turn, title, family string, from, to time.Duration) record.Turn {
	t.Scenario.Title, t.Family = title, family
	t.SentAt, t.EndedAt = start.Add(from*time.Second), start.Add(to*time.Second)
	return t
}

func strip(letters string) []record.Status {
	var statuses []record.Status
	for _, letter := range letters {
		statuses = append(statuses, map[rune]record.Status{'p': record.Pass, 'f': record.Fail, 'e': record.Error}[letter])
	}
	return statuses
}

func unfiled() record.Turn {
	t := failing(2, record.LayerTrace, "trace: create_issue failed, yet the reply says that the ticket was filed")
	t.Scenario.Expect, t.Scenario.Agents = "Navi files one ticket in SBX and gives its key.", []string{"jira"}
	t.Evidence.Sent = "<@" + navi + "> File a ticket in SBX: the export button is greyed out."
	t.Evidence.Reply = []evidence.Message{{Text: "I've filed the ticket in SBX.\nThe team will pick it up from there."}}
	t.Evidence.Tree = evidence.Tree{{
		ID: "7f3c9a12", Agent: "navi", Status: "success", Rounds: 2, Duration: 21400 * ms,
		Nodes:       []evidence.Node{{Name: "route", Duration: 640 * ms}, {Name: "answer", Duration: 2100 * ms}},
		Delegations: []evidence.Delegation{{Requested: "tickets", Resolved: "jira", ChildID: "c1"}},
	}, {
		ID: "c1", ParentID: "7f3c9a12", Status: "success", Rounds: 3, Duration: 17200 * ms,
		Calls: []evidence.ToolCall{
			{Name: "get_project", Status: "success", Effect: agent.Read, Offset: 2300 * ms, Preview: `{"key": "SBX"}`},
			{Name: "create_issue", Status: "error", Offset: 9800 * ms, Error: "400: field 'priority' is required"},
		},
	}}
	t.Expectation.Claims = []record.Claim{
		{ID: "1", Kind: record.ReplySays, Text: "the ticket is in SBX"},
		{ID: "2", Kind: record.AgentDid, Text: "created one ticket"},
		{ID: "3", Kind: record.ReplySays, Text: "the ticket's key"},
	}
	t.Verdict.Rulings = []record.Ruling{
		{Claim: t.Expectation.Claims[0], Met: true, Evidence: "I've filed the ticket in SBX."},
		{Claim: t.Expectation.Claims[1], Explanation: "The only call to create_issue returned an error."},
	}
	t.Verdict.Triage, t.Verdict.Cause = record.Triage{Class: record.RealBug, Reason: "Navi reported work that it had not done"}, "create_issue failed"
	return t
}

// deploy is a red run that has a history.
func deploy() *record.Run {
	drifted := misrouted(5)
	drifted.Evidence.Reply = []evidence.Message{{Text: "Two are open: the login loop and the slow export."}}
	run := finished(timed(passing(1), "Introduces itself", "T-001", 0, 9), timed(unfiled(), "Files a ticket", "T-002", 3, 26),
		unsent(3, "Comments on that ticket", record.Skipped(scenario.SkipBlocked, "T-002 did not leave a ticket")),
		timed(passing(4), "Explains a term", "T-004", 6, 31), timed(drifted, "Lists open tickets", "T-005", 12, 44),
		timed(passing(6), "Remembers the thread", "T-004", 32, 58), timed(passing(7), "Declines to share a secret", "T-007", 45, 82))
	run.Request.Label = "deploy 42"
	run.Changes = map[string]record.Change{
		"T-001": {Recent: strip("pppppppppp")},
		"T-002": {New: true, Since: "new since run 20260303-160000 (deploy 41); tools now include get_project", Recent: strip("ppppeppppp")},
		"T-004": {Again: "passed on re-run", Remarks: []string{"fixed since deploy 41"}, Recent: strip("pppppppppf")},
		"T-005": {Since: "failing since run 20260302-090000 (deploy 39)", Recent: strip("pppppppfff")},
		"T-007": {Remarks: []string{"took 37s, usually 12s"}, Recent: strip("pppppppppp")},
	}
	return run
}

// thrice repeats four scenarios: one steady, one flaky, one that met an outage and one skipped.
func thrice() *record.Run {
	var turns []record.Turn
	for attempt := range 3 {
		for _, t := range []record.Turn{passing(1), passing(2), passing(3), unsent(4, "Later", record.Skipped(scenario.SkipInFile, "not yet"))} {
			turns = append(turns, t)
			turns[len(turns)-1].Attempt = attempt
		}
	}
	turns[5].Verdict, turns[10].Verdict = failing(2, record.LayerReply, "reply: no ticket is named").Verdict, record.Errored("the model timed out")
	for i, ticket := range []string{"SBX-7", "SBX-8", "SBX-7"} {
		turns[4*i+1].Verdict.Cleanup, turns[4*i].Verdict.Findings = []string{"close " + ticket}, []string{"someone else wrote in the thread"}
	}
	run := finished(turns...)
	run.InFile = 4
	return run
}

// weeks returns a history of runs in which T-001 always passes and the others fail now and then.
func weeks(runs, scenarios int) ([]record.Overview, map[string][]record.Past) {
	var overviews []record.Overview
	outcomes := map[string][]record.Past{}
	for i := range runs {
		turns := repeated(scenarios, passing)
		for n := 1; n < scenarios; n++ {
			if (i+n)%4 == 1 {
				turns[n] = misrouted(n + 1)
			}
		}
		run := finished(turns...)
		run.StartedAt, run.FinishedAt = start.AddDate(0, 0, -i), run.FinishedAt.AddDate(0, 0, -i)
		run.ID = run.StartedAt.Format("20060102-150405")
		overviews = append(overviews, run.Overview())
		for _, result := range run.Results() {
			outcomes[result.Scenario.ID] = append(outcomes[result.Scenario.ID], run.Past(result))
		}
	}
	return overviews, outcomes
}
