package bot

import (
	"context"
	"errors"
	"strings"

	"github.com/slack-go/slack/slackutilsx"

	"navismoke/internal/record/history"
	"navismoke/internal/report"
	"navismoke/internal/scenario"
	"navismoke/internal/text/inert"
)

func (b onTarget) list() []string {
	file, err := scenario.Load(b.target.Config.Scenarios)
	if err != nil {
		return []string{b.errorMessage("The scenario file cannot be used", err)}
	}
	for i, s := range file.Scenarios {
		file.Scenarios[i] = scenario.Step{Scenario: s}.Mask(b.suite.Mask).Scenario
	}
	return report.List(file.Scenarios, b.setup.AgentID, b.setup.AgentHandle)
}

func (b onTarget) history() []string {
	runs, err := b.suite.HistoryOf(b.target).Recent(b.target.Config.KeepRuns)
	outcomes, outcomesErr := b.suite.HistoryOf(b.target).Outcomes()
	if err = errors.Join(err, outcomesErr); err != nil {
		return []string{b.errorMessage("The history cannot be read", err)}
	}
	return report.HistorySlack(runs, outcomes, b.setup.AgentID, b.setup.AgentHandle)
}

func (b onTarget) explain(ctx context.Context, user string, words []string) []string {
	if len(words) != 1 && len(words) != 2 {
		return []string{"Name one scenario, as in /navi-smoke explain T-012. A run's id may follow it."}
	}
	run, err := b.suite.HistoryOf(b.target).WithResult(words[0], strings.Join(words[1:], ""))
	switch {
	case errors.Is(err, history.ErrNoResult), errors.Is(err, history.ErrNotFound):
		asked := b.listIDs([]string{strings.Join(words, " in run ")})
		return []string{"The history has no result for " + asked + ". /navi-smoke history lists what has run."}
	case err != nil:
		return []string{b.errorMessage("The history cannot be read", err)}
	}
	if ranOn := b.suite.TargetOf(run); ranOn != b.target {
		if refusal := b.on(ranOn).refusal(ctx, user); refusal != "" {
			return []string{refusal}
		}
	}
	return report.ExplainSlack(run, words[0])
}

// codeText keeps YAML whole within a code block. With every < escaped it can
// mention no one, and with its runs of backticks broken up it cannot close the block.
func codeText(yaml string) string {
	return strings.ReplaceAll(slackutilsx.EscapeMessage(yaml), "```", "`\u2060`\u2060`")
}

func (b onTarget) draft(ctx context.Context, words []string) []string {
	if len(words) == 0 {
		return []string{"Give a link to the thread, from Copy link on one of its messages."}
	}
	yaml, err := b.target.Draft(ctx, strings.Join(words, " "))
	if err != nil {
		return []string{b.errorMessage("Nothing was drafted", err)}
	}
	parts := inert.Split(codeText(yaml), inert.MaxMessage)
	for i, part := range parts {
		parts[i] = "```\n" + strings.TrimRight(part, "\n") + "\n```"
	}
	return parts
}
