package report_test

import (
	"strings"
	"testing"

	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/report"
	"navismoke/internal/scenario"
)

func forms(run *record.Run) map[string]string {
	return map[string]string{
		"slack": strings.Join(slackMessages(run), "\n"), "terminal": report.Terminal(run), "json": string(report.JSON(run)),
		"junit": string(report.JUnit(run)), "html": string(report.HTML(run)),
		"explain": report.Explain(run, "T-001"), "explain in slack": strings.Join(report.ExplainSlack(run, "T-001"), "\n"),
	}
}

func wantIn(t *testing.T, form, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s lacks %q:\n%s", form, part, text)
		}
	}
}

func TestAnAgentWithNoReactionsOrTraces(t *testing.T) {
	turn := failing(1, record.LayerReply, "reply: no 391")
	turn.Scenario.Expect, turn.Verdict.Unchecked = "It is 391.", []string{"files a ticket"}
	e := &turn.Evidence
	e.ByReply, e.Untraced, e.Tree = true, true, nil
	e.Reply[0].Cards, e.Reply[0].Files = []evidence.Card{{Title: "Searching", Status: "error"}}, []evidence.File{{Name: "log.txt"}}
	run := finished(turn)
	run.Setup.AgentHandle, run.Setup.ByReply, run.Setup.Untraced = "Ada", true, true
	all := forms(run)
	for form, text := range all {
		wantIn(t, form, text, "files a ticket")
		if !strings.HasPrefix(form, "explain") {
			wantIn(t, form, text, "traces were not checked (1 claim about actions not checked)")
		}
		for _, unwanted := range []string{"Navi", "reaction:", "trace:", "routing:", "none found", "<h3>Reaction", "<h3>Trace"} {
			if strings.Contains(text, unwanted) {
				t.Errorf("%s holds %q:\n%s", form, unwanted, text)
			}
		}
	}
	for _, form := range []string{"explain", "explain in slack", "html"} {
		wantIn(t, form, all[form], "Searching (error)", "log.txt")
	}
	wantIn(t, "slack", all["slack"], "*Ada smoke test")
}

func TestCustomReactionsAndAWrongSetUp(t *testing.T) {
	turn := failing(1, record.LayerReaction, "reaction: error")
	turn.Evidence.Meanings.Error, turn.Evidence.Reactions = "boom", []string{"boom", "x"}
	turn.Verdict.Triage = record.Triage{Class: record.WrongSetup, Reason: "set agent.finishes: reply"}
	all := forms(finished(turn))
	for _, form := range []string{"slack", "terminal", "html"} {
		wantIn(t, form, all[form], "boom (error)", "1 failed because of the set-up", "set agent.finishes: reply")
	}
}

func TestADelegationWithNoChildIDIsShownOnce(t *testing.T) {
	turn := misrouted(1)
	turn.Evidence.Tree[0].Delegations[0].ChildID, turn.Evidence.Tree[1].ParentID = "", "tr-1"
	for form, text := range forms(finished(turn)) {
		if strings.Contains(text, "no child trace") {
			t.Errorf("%s:\n%s", form, text)
		}
	}
}

func TestEveryFormPrintsTheLinesToPaste(t *testing.T) {
	unasked, unknown, allowed := failing(1, record.LayerTrace, "trace: create_epic was not asked for"), passing(1), passing(1)
	unasked.Scenario.Tools = []scenario.ToolCheck{{Name: "get_*epic*"}}
	unknown.Verdict = record.Errored("nobody knows what weather does")
	for _, turn := range []record.Turn{unasked, unknown, allowed} {
		turn.Verdict.Lines = []record.Line{
			{File: record.InScenario, Text: "writes: [create_*]"},
			{File: record.InSettings, Text: "agent.read_tools: [weather]", When: "if it cannot write"},
		}
		all := forms(finished(turn))
		for form, text := range all {
			wantIn(t, form, text, "writes: [create_*]", "agent.read_tools: [weather]", "if it cannot write")
		}
		wantIn(t, "slack", all["slack"], "• T-001 — put in the scenario: `writes: [create_*]`")
	}
	wantIn(t, "slack", forms(finished(unasked))["slack"], "• expected: Navi lists the open tickets. (tools: get＿∗epic∗)\n")
}

func TestNoFormHoldsACommandForACIRunner(t *testing.T) {
	turn := failing(1, record.LayerReply, "reply: ##[error]a")
	turn.Evidence.Reply[0].Text = "a\n::error::b"
	all := forms(finished(turn))
	for _, form := range []string{"terminal", "explain", "json"} {
		if strings.Contains(all[form], "##[") || strings.Contains(all[form], " ::error") {
			t.Errorf("%s:\n%s", form, all[form])
		}
	}
}
