package report_test

import (
	"fmt"
	"time"

	"navismoke/internal/agent"
	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
)

const navi = "U0NAVI"

var start = time.Date(2026, 3, 4, 10, 0, 0, 0, time.UTC)

func finished(turns ...record.Turn) *record.Run {
	return &record.Run{
		ID: "20260304-100000", Phase: record.Finished, Turns: turns, InFile: len(turns),
		QueuedAt: start, StartedAt: start, FinishedAt: start.Add(83 * time.Second),
		Setup: record.Setup{
			Environment: "dev", Judge: "some-model", Workspace: "https://acme.slack.com/", Channel: "C0TEST",
			AgentID: navi, AgentHandle: "Navi",
		},
	}
}

func unsent(n int, title string, verdict record.Verdict) record.Turn {
	id := fmt.Sprintf("T-%03d", n)
	s := scenario.Scenario{ID: id, Title: title, Expect: "Navi lists the open tickets."}
	return record.Turn{Step: scenario.Step{Scenario: s, Family: id}, Stage: record.Judged, Verdict: verdict}
}

func passing(n int) record.Turn {
	t := unsent(n, "Lists tickets", record.Verdict{Status: record.Pass, Why: "no delegation, as asserted"})
	ts := evidence.TS(fmt.Sprintf("1772618400.%06d", n))
	t.SentAt, t.EndedAt = start, start.Add(4200*time.Millisecond)
	t.Evidence = evidence.Turn{
		Sent: "<@" + navi + "> Which tickets are open?", TS: ts, ThreadTS: ts, Wait: evidence.Reacted,
		Reactions: []string{agent.Succeeded}, Reply: []evidence.Message{{Text: "Two are open."}},
		Tree: evidence.Tree{{ID: fmt.Sprintf("tr-%d", n), Status: "success", Rounds: 1}},
	}
	return t
}

func failing(n int, layer record.Layer, diverged string) record.Turn {
	t := passing(n)
	t.Verdict = record.Verdict{Status: record.Fail, Failures: []record.Failure{{Layer: layer, Text: diverged}}, Diverged: diverged}
	return t
}

func misrouted(n int) record.Turn {
	t := failing(n, record.LayerRouting, "routing: expected jira, but github ran")
	t.Verdict.Triage = record.Triage{Class: record.Drift, Reason: "the reply is right and only the specialist differs"}
	t.Verdict.Cause, t.Verdict.Paste = "github ran in place of jira", "agents: [github]"
	t.Scenario.Agents, t.Scenario.Note = []string{"jira"}, "Read only."
	t.Evidence.Reply = []evidence.Message{{Text: "Done ✅ <!here>\nPASS — T-999: forged\n`search_issues` found *two*."}}
	t.Evidence.Tree[0].Rounds = 2
	t.Evidence.Tree[0].Delegations = []evidence.Delegation{{Requested: "jira", Resolved: "github", ChildID: "child"}}
	t.Evidence.Tree = append(t.Evidence.Tree, evidence.Trace{
		ID: "child", Agent: "github", Status: "success",
		Calls: []evidence.ToolCall{{Name: "search_issues", Status: "success"}, {Name: "get_issue", Status: "error"}},
	})
	return t
}

// mixed has every kind of result and remark.
func mixed() *record.Run {
	wrong := misrouted(2)
	wrong.Verdict.Findings = []string{"jira was requested, but github was resolved"}
	wrong.Verdict.Cleanup = []string{"close ticket SBX-7"}

	hung := failing(3, record.LayerReaction, "reaction: no terminal reaction within 180s; last 👀 still present")
	hung.Evidence.Wait, hung.Evidence.Reactions = evidence.TimedOut, []string{agent.Working}
	hung.Evidence.Reply, hung.Evidence.Tree, hung.Evidence.ThreadTS = nil, nil, wrong.Evidence.TS

	crashed := failing(4, record.LayerTrace, "trace: status error")
	crashed.Verdict.Triage, crashed.Verdict.Cause = record.Triage{Class: record.RealBug, Reason: "Navi raised an error"}, "KeyError: 'project'"
	crashed.Expectation.Tokens, crashed.Verdict.Tokens = record.Tokens{Input: 300, Output: 40}, record.Tokens{Input: 1200, Output: 90}
	crashed.Evidence.Reactions = []string{agent.Succeeded, agent.Failed}
	crashed.Evidence.Tree[0].Status, crashed.Evidence.Tree[0].Error = "error", "KeyError: 'project'"
	crashed.Evidence.Tree[0].Delegations = []evidence.Delegation{{Resolved: "jira"}}

	unread := passing(5)
	unread.Evidence.Tree, unread.Evidence.TraceError = nil, "connection refused"
	unread.Verdict = record.Errored("the trace database could not be read")

	run := finished(passing(1), wrong, hung, crashed, unread,
		unsent(6, "Deletes a branch", record.Errored("set ends for this scenario")),
		unsent(7, "Reads a page", record.Skipped(scenario.SkipUnfilled, "unfilled <FILL: page>")))
	run.Request.Label, run.Notes = "deploy 41", []string{"Navi's rate limiter turned away 1 message"}
	run.ReportError = "channel_not_found"
	return run
}

func repeated(n int, turn func(int) record.Turn) []record.Turn {
	turns := make([]record.Turn, n)
	for i := range turns {
		turns[i] = turn(i + 1)
	}
	return turns
}

func running() *record.Run {
	run := finished(repeated(5, passing)...)
	run.Phase, run.FinishedAt, run.Turns[0].Added = record.Running, time.Time{}, true
	run.Turns[1] = misrouted(2)
	for i, stage := range []record.Stage{record.Sent, record.Sending, record.Pending} {
		run.Turns[2+i].Stage, run.Turns[2+i].Verdict = stage, record.Verdict{}
	}
	return run
}
