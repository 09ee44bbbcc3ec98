package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/text/inert"
)

// Limits on quoted text in the terminal, in bytes.
const (
	terminalTitle = 200
	terminalText  = 2000
)

func oneLine(text string) string { return inert.Line(text, terminalText) }

// Terminal returns the full report. Quoted text never starts a line, so it
// cannot pose as a result.
func Terminal(run *record.Run) string {
	blocks := []string{fmt.Sprintf("SUMMARY: %s   (%s)\n", score(run), duration(run.Duration()))}
	all := scenarioReports(run)
	for _, s := range slices.Concat(shownAs(all, record.Fail), shownAs(all, record.Error), shownAs(all, known)) {
		blocks = append(blocks, heading(s.Result)+"\n"+terminalDetail(s))
	}
	var brief strings.Builder
	for _, s := range shownAs(all, record.Pass) {
		brief.WriteString(heading(s.Result, s.Change.Again, s.MarkNote) + "\n")
	}
	for _, s := range shownAs(all, record.Skip) {
		brief.WriteString(heading(s.Result, s.Verdict.Diverged, s.MarkNote) + "\n")
	}
	findings, cleanup, notes := closingRemarks(run)
	if run.ReportError != "" {
		findings.items = append(findings.items, unposted(run))
	}
	blocks = append(blocks, brief.String(), terminalList(retried(run)), terminalList(changes(run)), terminalList(uncheckedClaims(run)),
		terminalList(findings), terminalList(linesOfPasses(all)), terminalList(cleanup), terminalList(notes),
		"Run: "+inert.Line(about(run), terminalText)+"\n", terminalVerdict(run))
	return joined("\n", blocks...)
}

func about(run *record.Run) string {
	return joined(" · ", run.ID, run.Request.Label, run.Setup.Environment, labelled("judge: ", run.Setup.Judge), cost(run))
}

func heading(r record.Result, details ...string) string {
	title := fmt.Sprintf("%s — %s: %s", strings.ToUpper(string(shownStatus(r.Turn))),
		inert.Line(r.Scenario.ID, terminalTitle), inert.Line(r.Scenario.Title, terminalTitle))
	return withDetails(title, attempts(r), inert.Line(joined("; ", details...), terminalText))
}

func terminalDetail(t scenarioReport) string {
	e := t.Evidence
	var text string
	if t.Verdict.Status == record.Fail || e.TS != "" {
		expect, exact, note := expected(t.Scenario)
		text = field("sent", e.Sent) +
			optionalField("how", manner(t.Scenario)) +
			optionalField("reaction", plainReaction(e)) +
			field("reply", inert.Cut(reply(e), terminalText)) +
			optionalField("trace", joined("\n", terminalTrace(e), t.TraceLink)) +
			optionalField("expected", withDetails(expect, exact, note))
	}
	diverged := inert.Line(t.Verdict.Diverged, terminalText)
	if t.Verdict.Status == record.Error {
		return text + field("reason", diverged) + optionalField("paste", pasteText(t)) + optionalField("mark", t.MarkNote)
	}
	return text + field("diverged", diverged) + field("triage", inert.Line(triage(t.Verdict), terminalText)) +
		optionalField("paste", pasteText(t)) + optionalField("known", knownReason(t.Turn)) + optionalField("mark", t.MarkNote)
}

func terminalTrace(e evidence.Turn) string {
	if e.Untraced {
		return ""
	}
	if len(e.Tree) == 0 {
		return missingTrace(e)
	}
	var tools []string
	for _, call := range e.Tree.Calls() {
		if call.Held {
			call.Status = "held"
		}
		tools = append(tools, inert.Line(call.Name+":"+call.Status, terminalTitle))
	}
	root := e.Tree.Root()
	return fmt.Sprintf("trace_id=%s status=%s rounds=%d error=%s\ntools=[%s]  delegations=[%s]",
		root.ID, cmp.Or(root.Status, "none"), root.Rounds, cmp.Or(inert.Line(root.Error, terminalText), "none"),
		strings.Join(tools, ", "), strings.Join(e.Tree.Agents(), ", "))
}

func field(label, text string) string { return hanging(fmt.Sprintf("  %-11s", label+":"), text) }

func optionalField(label, text string) string {
	if text == "" {
		return ""
	}
	return field(label, text)
}

// hanging writes text after an ASCII prefix, with its further lines indented as far.
func hanging(prefix, text string) string {
	var out strings.Builder
	for line := range strings.SplitSeq(strings.TrimSpace(inert.Terminal(text)), "\n") {
		out.WriteString(strings.TrimRight(prefix+line, " ") + "\n")
		prefix = strings.Repeat(" ", len(prefix))
	}
	return out.String()
}

func terminalList(list remarks) string {
	var out strings.Builder
	for _, item := range list.items {
		out.WriteString(hanging("  - ", item))
	}
	return labelled(list.title+":\n", out.String())
}

func terminalVerdict(run *record.Run) string {
	var items string
	for i, lead := range leads(run) {
		items += hanging(fmt.Sprintf("  %d. ", i+1), joined("\n", inert.Line(lead.Text, terminalText), lead.Since, lead.Remedy))
	}
	return "VERDICT: " + verdict(run) + "\n" + labelled("\nInvestigate first:\n", items)
}
