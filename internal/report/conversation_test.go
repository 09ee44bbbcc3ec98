package report_test

import (
	"strings"
	"testing"

	"navismoke/internal/agent"
	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/report"
	"navismoke/internal/scenario"
)

func TestEveryReportSaysHowATurnWasSent(t *testing.T) {
	pressed, attached := failing(1, record.LayerTrace, "trace: it deleted"), failing(2, record.LayerReply, "reply: it is wrong")
	pressed.Scenario.Press, pressed.Scenario.As = "Approve", "intern"
	attached.Scenario.Files, attached.Scenario.Setup = []string{"a.csv", "b.pdf"}, []string{"jira", "seed"}
	attached.SetUp = &evidence.Command{Argv: attached.Scenario.Setup, Output: "SBX-9"}
	run := finished(pressed, attached)
	dry := report.DryRun(scenario.Plan{InFile: 2, Steps: []scenario.Step{pressed.Step, attached.Step}}, nil, nil)
	for name, text := range map[string]string{
		"terminal": report.Terminal(run), "Slack": strings.Join(slackMessages(run), "\n"), "HTML": string(report.HTML(run)),
		"Markdown": string(report.Markdown(run)), "JUnit": string(report.JUnit(run)), "dry run": dry,
		"explain": report.Explain(run, "T-001") + strings.Join(report.ExplainSlack(run, "T-002"), "\n"),
		"list":    strings.Join(report.List([]scenario.Scenario{pressed.Scenario, attached.Scenario}, navi, "Navi"), "\n"),
	} {
		wantIn(t, name, strings.ReplaceAll(text, "\u2060", ""), "a press of Approve; as intern", "with a.csv, b.pdf")
	}
	wantIn(t, "dry run", dry, "setup:     jira seed")
	wantIn(t, "JSON", string(report.JSON(run)), `"as": "intern"`, `"press": "Approve"`, `"b.pdf"`, `"output": "SBX-9"`)
	wantIn(t, "explain", report.Explain(run, "T-002"), "setup:     jira seed exited with 0\n             SBX-9")
}

func TestExplainShowsAllThatAConversationHad(t *testing.T) {
	turn, silent := passing(1), passing(2)
	turn.Scenario.InDM, turn.Scenario.DMThread = true, true
	turn.Evidence.Reply = []evidence.Message{
		{Text: "Delete it?", Buttons: []evidence.Button{{ID: "yes", Label: "Approve"}}}, {Text: "You may not.", Ephemeral: true},
	}
	turn.Evidence.Tree[0].Calls = []evidence.ToolCall{
		{Name: "get_issue", Status: "success"}, {Name: "bash", Status: "success"}, {Name: "delete_issue", Held: true},
	}
	turn.Evidence.Tree = turn.Evidence.Tree.WithEffects(agent.Profile{})
	silent.Evidence.Wait, silent.Evidence.Reactions, silent.Evidence.Reply = evidence.Quiet, nil, nil
	silent.Evidence.OutsideThread = "Something broke"
	run := finished(turn, silent)
	wantIn(t, "explain", report.Explain(run, "T-001"), "how:       in a thread of a DM", "buttons:   Approve (yes)",
		"only the presser saw: You may not.", "get_issue — success, read", "bash — success, unknown", "write, held for approval")
	wantIn(t, "explain", report.Explain(run, "T-002"), "none (stayed silent)", "posted outside the thread: Something broke")
}
