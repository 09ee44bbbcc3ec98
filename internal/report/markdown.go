package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"navismoke/internal/record"
	"navismoke/internal/text/inert"
)

const (
	// maxMarkdown fits a comment on a pull request, at 65,536 characters, and so a job summary, at 1 MiB.
	maxMarkdown = 64_000
	// markdownReserve is kept for the headings, and for saying what was cut.
	markdownReserve = 4000
	// maxFolded bounds what is folded away under one failure.
	maxFolded = 8000

	markdownElsewhere = "The JSON and HTML reports have everything."
)

// markdownSection is a heading with its items, of which only the first may fit.
type markdownSection struct {
	title string
	items []markdownItem
	// blocks is set if the items are paragraphs and not a list.
	blocks bool
	shown  int
}

// markdownItem is shown whole or not at all, and so is its folded part.
type markdownItem struct {
	text, folded string
	foldedFits   bool
}

// Markdown returns the report for a pull request or a job summary on GitHub. If
// it would be too long, passes are left out first, then evidence, and failures last.
// It is made to be published, so it has the text of a DM only from the sandbox.
func Markdown(run *record.Run) []byte {
	if !run.Setup.Sandbox {
		run = withoutDMs(run)
	}
	all := scenarioReports(run)
	findings, cleanup, notes := closingRemarks(run)
	notes.items = notesOfFile(run)
	urgent := []*markdownSection{
		markdownProblems("Failed", shownAs(all, record.Fail)), markdownProblems("Could not test", shownAs(all, record.Error)),
		markdownPaste(all), markdownList(cleanup), markdownList(notes), markdownList(changes(run)), markdownList(retried(run)),
	}
	others := []*markdownSection{
		markdownResults("Known failures", shownAs(all, known)), markdownResults("Skipped", shownAs(all, record.Skip)),
		markdownList(uncheckedClaims(run)), markdownList(findings), markdownResults("Passed", shownAs(all, record.Pass)),
	}
	parts := []string{markdownHead(run)}
	room := fitItems(urgent, maxMarkdown-markdownReserve-len(parts[0]))
	fitItems(others, fitFolded(urgent, room))
	for _, s := range slices.Concat(urgent, others) {
		parts = append(parts, s.String())
	}
	return []byte(joined("\n\n", parts...) + "\n")
}

func markdownText(text string) string { return inert.MarkdownLine(text, slackRemark) }

func markdownHead(run *record.Run) string {
	mark := "⚠️"
	switch {
	case allGreen(run):
		mark = "✅"
	case run.Status() == record.Fail:
		mark = "❌"
	}
	return joined("\n\n",
		fmt.Sprintf("## %s %s smoke test — %s", mark, inert.MarkdownLine(run.Setup.AgentName(), slackName), score(run)),
		"**Verdict:** "+markdownText(verdict(run)),
		"Run "+markdownText(about(run)+" · "+duration(run.Duration())))
}

// markdownProblems puts the most urgent first.
func markdownProblems(title string, results []scenarioReport) *markdownSection {
	slices.SortStableFunc(results, func(a, b scenarioReport) int { return urgency(b.Verdict) - urgency(a.Verdict) })
	section := &markdownSection{title: title, blocks: true}
	for _, s := range results {
		facts := nonEmpty(fact{"Reason", s.Verdict.Diverged})
		if s.Verdict.Status == record.Fail {
			facts = nonEmpty(fact{"Diverged", s.Verdict.Diverged}, fact{"Triage", triage(s.Verdict)})
		}
		item := markdownItem{text: "#### " + markdownText(withDetails(s.Scenario.ID+" — "+s.Scenario.Title, attempts(s.Result))) + "\n"}
		for _, f := range append(facts, nonEmpty(fact{"Mark", s.MarkNote})...) {
			item.text += "\n- **" + f.Label + ":** " + markdownText(f.Text)
		}
		if s.Evidence.TS != "" {
			item.folded = folded(s)
		}
		section.items = append(section.items, item)
	}
	return section
}

func folded(s scenarioReport) string {
	text := explanation(s)
	if len(text) > maxFolded {
		text = inert.Cut(text, maxFolded) + "\n(Cut here. " + markdownElsewhere + ")"
	}
	return "\n\n<details><summary>Reply and trace</summary>\n\n" + inert.MarkdownBlock("text", text) + "\n\n</details>"
}

func markdownPaste(all []scenarioReport) *markdownSection {
	var routings []pasteLine
	for _, s := range all {
		if s.Verdict.Paste != "" {
			line := record.Line{File: record.InScenario, Text: s.Verdict.Paste, When: "if that routing is right"}
			routings = append(routings, pasteLine{line, []string{s.Scenario.ID}})
		}
	}
	section := &markdownSection{title: pasteLinesTitle, blocks: true}
	for _, line := range append(pasteLines(all), routings...) {
		text := markdownText(line.whose()+" — "+line.Advice()) + ":\n\n" + inert.MarkdownBlock("yaml", line.Text)
		section.items = append(section.items, markdownItem{text: text})
	}
	return section
}

func markdownResults(title string, results []scenarioReport) *markdownSection {
	list := remarks{title: title}
	for _, s := range results {
		gist := cmp.Or(knownReason(s.Turn), s.Verdict.Diverged)
		list.add(s.Scenario.ID, withDetails(s.Scenario.Title, gist, attempts(s.Result), s.Change.Again, s.MarkNote))
	}
	return markdownList(list)
}

func markdownList(list remarks) *markdownSection {
	section := &markdownSection{title: list.title}
	for _, item := range list.items {
		section.items = append(section.items, markdownItem{text: "- " + markdownText(item)})
	}
	return section
}

// fitItems shows each section's items for as long as they fit, and returns the room that is left.
func fitItems(sections []*markdownSection, room int) int {
	for _, s := range sections {
		for ; s.shown < len(s.items) && len(s.items[s.shown].text)+len("\n\n") <= room; s.shown++ {
			room -= len(s.items[s.shown].text) + len("\n\n")
		}
	}
	return room
}

func fitFolded(sections []*markdownSection, room int) int {
	for _, s := range sections {
		for i := range s.shown {
			if item := &s.items[i]; len(item.folded) <= room {
				item.foldedFits, room = true, room-len(item.folded)
			}
		}
	}
	return room
}

func (s *markdownSection) String() string {
	if len(s.items) == 0 {
		return ""
	}
	var texts []string
	bare := 0
	for _, item := range s.items[:s.shown] {
		if item.foldedFits {
			item.text += item.folded
		} else if item.folded != "" {
			bare++
		}
		texts = append(texts, item.text)
	}
	gap := "\n"
	if s.blocks {
		gap = "\n\n"
	}
	cut := joined(", and ", tally(len(s.items)-s.shown, "more"), labelled("the reply and trace of ", tally(bare, "above")))
	if cut != "" {
		cut = "_Left out for want of room: " + cut + ". " + markdownElsewhere + "_"
	}
	return joined("\n\n", fmt.Sprintf("### %s (%d)", s.title, len(s.items)), strings.Join(texts, gap), cut)
}
