package report

import (
	"regexp"
	"strings"

	"navismoke/internal/record"
	"navismoke/internal/text/inert"
	"navismoke/internal/text/lists"
)

const pasteLinesTitle = "Lines to paste"

// pasteText gives the lines that a verdict carries, one below the other.
func pasteText(s scenarioReport) string {
	lines := []string{s.Verdict.Paste}
	for _, line := range s.Lines {
		lines = append(lines, line.String())
	}
	return joined("\n", lines...)
}

// pasteLine is a line with the scenarios that lack it.
type pasteLine struct {
	record.Line
	ids []string
}

func (l pasteLine) whose() string { return lists.Some(l.ids, maxLeadIDs, ", ") }

// pasteLines returns the lines of these scenarios. One for the settings is given once.
func pasteLines(all []scenarioReport) (lines []pasteLine) {
	index := map[record.Line]int{}
	for _, s := range all {
		for _, line := range s.Lines {
			if at, seen := index[line]; seen && line.File == record.InSettings {
				lines[at].ids = append(lines[at].ids, s.Scenario.ID)
				continue
			}
			index[line], lines = len(lines), append(lines, pasteLine{line, []string{s.Scenario.ID}})
		}
	}
	return lines
}

// linesOfPasses lists the lines of scenarios that passed, which have no block of their own to show them in.
func linesOfPasses(all []scenarioReport) remarks {
	list := remarks{title: pasteLinesTitle}
	for _, line := range pasteLines(shownAs(all, record.Pass)) {
		list.add(line.whose(), line.String())
	}
	return list
}

// showableLine matches a line that can stand as code in Slack with no change.
var showableLine = regexp.MustCompile(`^[\pL\pN _./?*:,"'()\[\]{}^$+=|\\-]+$`)

// linesToPaste shows each line as code, since only there does Slack leave * and _ alone. A line is never changed or cut.
func (r slackRun) linesToPaste(all []scenarioReport) *section {
	s := &section{header: "*" + pasteLinesTitle + "*", elsewhere: "the terminal and JSON reports"}
	for _, line := range pasteLines(all) {
		code := "`" + line.Text + "`"
		namesAgent := r.Setup.AgentID != "" && strings.Contains(line.Text, r.Setup.AgentID)
		if namesAgent || !showableLine.MatchString(line.Text) || len(line.Text) > slackRemark || inert.Terminal(line.Text) != line.Text {
			code = "a line that only the terminal and JSON reports can show"
		}
		s.items = append(s.items, "• "+r.quote(line.whose(), slackShort)+" — "+r.quote(line.Advice(), slackShort)+": "+code)
	}
	return s
}
