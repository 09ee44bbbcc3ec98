package report_test

import (
	"reflect"
	"strings"
	"testing"

	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/report"
	"navismoke/internal/scenario"
)

// inDM moves a turn into a DM, and puts the word "confidential" in every text of it but its names.
func inDM(t record.Turn) record.Turn {
	id, title, family := t.Scenario.ID, t.Scenario.Title, t.Family
	t.Evidence.Verify, t.TornDown, t.TeardownBegun = &evidence.Command{}, &evidence.Command{}, true
	t.Verdict.Lines, t.Evidence.Withdrawn = []record.Line{{}}, []evidence.Message{{}}
	poison(reflect.ValueOf(&t).Elem(), func() string { return "confidential" })
	t.Scenario.ID, t.Family, t.TraceID, t.Scenario.InDM, t.Scenario.KnownFailure = id, family, "", true, ""
	t.Planned = &scenario.Scenario{ID: id, Title: title, Message: "confidential", Expect: "confidential", Files: []string{"confidential"}}
	t.Evidence.Reactions, t.Evidence.Meanings = nil, evidence.Turn{}.Meanings
	for i := range t.Evidence.Tree {
		trace := &t.Evidence.Tree[i]
		trace.ID, trace.ParentID, trace.Agent, trace.Status = "tr", "", "jira", "success"
		for j := range trace.Calls {
			trace.Calls[j].Name, trace.Calls[j].Status = "create_issue", "error"
		}
		for j := range trace.Delegations {
			trace.Delegations[j].Resolved = "jira"
		}
	}
	return t
}

func TestADMsTextReachesNoChannel(t *testing.T) {
	errored, retried, waiting := passing(3), refused(5, "search_issues"), passing(6)
	errored.Verdict, retried.Retried, waiting.Stage, waiting.Verdict = record.Errored("x"), true, record.Sent, record.Verdict{}
	run := finished(inDM(passing(1)), inDM(unfiled()), inDM(errored), inDM(unsent(4, "Later", record.Skipped(scenario.SkipBlocked, "x"))),
		inDM(retried), inDM(waiting))
	run.Changes = map[string]record.Change{"T-002": {Since: "confidential"}}
	posted := strings.Join(slackMessages(run), "\n")
	for name, text := range map[string]string{
		"the report": posted, "the page": string(report.ChannelHTML(run)), "Markdown": string(report.Markdown(run)),
	} {
		wantIn(t, name, strings.ReplaceAll(text, "\u2060", ""), "Lists tickets", "trace: it was in a DM, so see explain T-002", "may be left behind")
		if strings.Contains(text, "confidential") {
			t.Errorf("%s shows the DM:\n%s", name, text)
		}
	}
	for name, text := range map[string]string{"explain": report.Explain(run, "T-002"), "the terminal": report.Terminal(run), "the file": string(report.HTML(run))} {
		wantIn(t, name, text, "confidential")
	}
	run.Setup.Sandbox = true
	wantIn(t, "Markdown from the sandbox", string(report.Markdown(run)), "confidential")
	run.Phase = record.Running
	if progress := report.Progress(run, start); strings.Contains(progress, "confidential") || !strings.Contains(progress, "T-006") {
		t.Errorf("the progress message is:\n%s", progress)
	}
}

func TestADMCountsAsAnyOtherTurn(t *testing.T) {
	for _, run := range []*record.Run{mixed(), excused(), thrice(), deploy()} {
		want := strings.SplitN(slackMessages(run)[0], "\n", 4)[:3]
		for i := range run.Turns {
			run.Turns[i].Scenario.InDM = true
		}
		wantIn(t, "the report", slackMessages(run)[0], strings.Join(want, "\n"))
	}
}
