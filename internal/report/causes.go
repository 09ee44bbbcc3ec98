package report

import (
	"fmt"

	"navismoke/internal/text/inert"
)

// maxSharedItem leaves room in a message for the section's header.
const maxSharedItem = inert.MaxMessage - slackShort

// byToolError groups the failures that have one tool error behind them. Any other
// failure, and every safety breach, is a group of its own. The order is kept.
func byToolError(failed []scenarioReport) [][]scenarioReport {
	var groups [][]scenarioReport
	index := map[string]int{}
	for _, s := range failed {
		v := s.Verdict
		shared := v.ToolError != "" && v.Cause != "" && !v.Safety
		if at, seen := index[v.Cause]; shared && seen {
			groups[at] = append(groups[at], s)
			continue
		}
		if shared {
			index[v.Cause] = len(groups)
		}
		groups = append(groups, []scenarioReport{s})
	}
	return groups
}

// sharedFailure heads a group with its tool error, and gives each scenario a line.
// It returns more than one item only if a message cannot hold them all.
func (r slackRun) sharedFailure(group []scenarioReport) []string {
	head := fmt.Sprintf("*%d scenarios, one tool error*", len(group))
	quoted := "\n• error: " + r.quote(group[0].Verdict.ToolError, slackLong)
	items := []string{head + quoted}
	for _, s := range group {
		diverged := r.quote(s.Verdict.Diverged, slackLong)
		if v := s.Verdict; len(v.Failures) == 1 && v.ToolError == group[0].Verdict.ToolError {
			diverged = string(v.Failures[0].Layer) + " failed" // The rest would repeat the error.
		}
		line := "\n• " + withDetails(joined(" — ", r.linkedID(s.Turn), r.quote(s.Scenario.Title, slackShort), diverged),
			attempts(s.Result), r.quote(s.MarkNote, slackShort), r.link(s.TraceLink, "trace"))
		if len(items[len(items)-1])+len(line) > maxSharedItem {
			items = append(items, head+" continued"+quoted)
		}
		items[len(items)-1] += line
	}
	return items
}
