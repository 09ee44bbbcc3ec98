package report

// This file has the wording of an audit, and its page for the terminal.

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"navismoke/internal/record"
	"navismoke/internal/text/inert"
	"navismoke/internal/text/lists"
	"navismoke/internal/trace"
)

const (
	// auditNames bounds each list of names on the page. The JSON has them all.
	auditNames = 20
	auditIDs   = 8

	pasteTitle   = "Before you paste"
	unfixedTitle = "Missed, with no line to offer"
	openTitle    = "Could not tell"
	leftOutTitle = "Not audited"
	idleTitle    = "Globs that match no tool ever seen"
	idleNote     = "A glob must match the whole name. One in forbid_tools may be right, if the agent has never called that tool."
)

// AuditQuestions is what is said before an audit asks a model anything.
func AuditQuestions(questions int) string {
	return fmt.Sprintf("The audit will ask the model at most %s, and each once more if its answer is unusable.",
		count(questions, "question"))
}

// auditItem is an entry of one of an audit's lists.
type auditItem struct{ subject, text string }

// auditList is a headed list, with a closing note.
type auditList struct {
	title string
	items []auditItem
	note  string
}

func auditScore(a record.Audit) string {
	caught := a.Count(record.Fail)
	if len(a.Scenarios) == 0 {
		return "no scenario could be audited"
	}
	score := fmt.Sprintf("%d of %s caught", caught, count(caught+a.Count(record.Pass)+a.Count(record.Error), "breakage"))
	if len(a.LeftOut) > 0 {
		score += ", " + count(len(a.LeftOut), "scenario") + " not audited"
	}
	return score
}

func auditMethod(a record.Audit) string {
	if len(a.Scenarios) == 0 && slices.ContainsFunc(a.LeftOut, func(l record.LeftOut) bool { return l.Errored }) {
		return "The turns that passed in the run could not be judged today."
	}
	if len(a.Scenarios) == 0 {
		return "An audit needs a turn that passed in the run, and that still passes."
	}
	return fmt.Sprintf("The evidence of %s was broken on purpose and judged again. Nothing was sent.",
		count(len(a.Scenarios), "passing scenario"))
}

// auditVerdict says what is left to do.
func auditVerdict(a record.Audit) string {
	var pasted, fixed, left int
	for _, s := range a.Scenarios {
		pasted, fixed, left = pasted+len(s.Fixes), fixed+len(fixedTrials(s, true)), left+len(fixedTrials(s, false))
	}
	var parts []string
	if pasted > 0 {
		parts = append(parts, fmt.Sprintf("Paste %s to catch %d more; the real turns stay green.", count(pasted, "line"), fixed))
	}
	if left > 0 {
		parts = append(parts, fmt.Sprintf("For %s, no line can be offered.", count(left, "missed breakage")))
	}
	if open := a.Count(record.Error); open > 0 {
		parts = append(parts, fmt.Sprintf("%s could not be judged.", count(open, "breakage")))
	}
	if parts == nil && len(a.Scenarios) > 0 {
		return "Every breakage was caught."
	}
	return strings.Join(parts, " ")
}

// fixedTrials returns the misses that a scenario's lines catch, or else those that they do not.
func fixedTrials(s record.Audited, fixed bool) []record.Trial {
	return slices.DeleteFunc(s.With(record.Pass), func(t record.Trial) bool { return t.Fixed != fixed })
}

// missed words a miss, to follow "It still passes if the agent".
func missed(s record.Audited, t record.Trial) string {
	if s.Verifies && t.Breakage != record.Apology && t.Breakage != record.OtherReply && t.Breakage != record.OtherAgent {
		return t.What + " (unless verify notices: an audit runs no command)"
	}
	return t.What
}

// pasteGroup is lines to paste, under how to do it.
type pasteGroup struct {
	how   string
	lines []string
}

func pasteGroups(s record.Audited) (groups []pasteGroup) {
	var added, replacing, keys []string
	for _, fix := range s.Fixes {
		if fix.Replaces {
			replacing, keys = append(replacing, fix.Line), append(keys, fix.Key)
		} else {
			added = append(added, fix.Line)
		}
	}
	if added != nil {
		groups = append(groups, pasteGroup{"Add:", added})
	}
	if replacing != nil {
		groups = append(groups, pasteGroup{"Replace its " + strings.Join(keys, " and ") + " (the old entries are kept):", replacing})
	}
	return groups
}

// auditLists returns all that follows the lines to paste, but for the idle globs. Some may be empty.
func auditLists(a record.Audit) []auditList {
	paste, open := auditList{title: pasteTitle}, auditList{title: openTitle}
	for _, problem := range a.PasteProblems {
		paste.items = append(paste.items, auditItem{text: problem})
	}
	left := auditList{title: unfixedTitle, note: unfixedAdvice(a)}
	for _, s := range a.Scenarios {
		var whats []string
		for _, t := range fixedTrials(s, false) {
			whats = append(whats, missed(s, t))
		}
		if whats != nil {
			text := "still passes if " + a.Setup.AgentName() + " " + strings.Join(whats, ", or ")
			left.items = append(left.items, auditItem{s.ID, text})
		}
		for _, t := range s.With(record.Error) {
			open.items = append(open.items, auditItem{s.ID, string(t.Breakage) + ": " + t.Reason})
		}
	}
	return append([]auditList{paste, left, open, leftOut(a)}, untested(a.Coverage)...)
}

// unfixedAdvice is for misses that need words of the owner's: a line drawn from one reply would not fit the next.
func unfixedAdvice(a record.Audit) string {
	model := "say in expect what a right turn has that these lack"
	if a.Setup.Judge == record.ByRules {
		model = "set judge.provider to a model, which reads expect"
	}
	return "Add reply_contains with words that only a right answer has, or " + model + "."
}

// leftOut has one item for each reason.
func leftOut(a record.Audit) auditList {
	var reasons []string
	ids := map[string][]string{}
	for _, l := range a.LeftOut {
		reasons, ids[l.Reason] = append(reasons, l.Reason), append(ids[l.Reason], l.ID)
	}
	list := auditList{title: leftOutTitle}
	for _, reason := range lists.Distinct(reasons) {
		list.items = append(list.items, auditItem{lists.Some(ids[reason], auditIDs, ", "), reason})
	}
	return list
}

func untested(c record.Coverage) []auditList {
	who, agentUnit, toolUnit := "that users reach and no scenario does", "run", "call"
	if c.Source != record.NamesInTables {
		who, agentUnit, toolUnit = "that earlier runs reached and no scenario does now", "turn", "turn"
	}
	list := func(kind string, uses []trace.Use, unit string) auditList {
		l := auditList{title: kind + " " + who}
		for _, u := range uses[:min(len(uses), auditNames)] {
			l.items = append(l.items, auditItem{u.Name, count(u.Count, unit)})
		}
		if len(uses) > auditNames {
			l.note = fmt.Sprintf("%d more are in the file of testbot audit --json.", len(uses)-auditNames)
		}
		return l
	}
	return []auditList{list("Specialists", c.Agents, agentUnit), list("Tools", c.Tools, toolUnit)}
}

// coverageNote says where the names came from, and what an empty list means.
func coverageNote(c record.Coverage) string {
	counted := fmt.Sprintf("the last %d days", record.CoverageDays)
	if c.Latest > 0 {
		counted = "the latest " + count(c.Latest, "trace")
	}
	switch missing := len(c.Agents) + len(c.Tools); {
	case c.Source == record.NoNames:
		return "Specialists, tools and globs were not looked at: " + c.Why + "."
	case c.Source == record.NamesInHistory:
		return "Names come from the history of runs, and not from real users: " + c.Why + "."
	case c.Used == 0:
		return "In " + counted + ", nobody but the test user reached a specialist or a tool."
	default:
		return fmt.Sprintf("The scenarios reach %d of the %d specialists and tools that users did in %s.", c.Used-missing, c.Used, counted)
	}
}

// idleGlobs returns each glob once, with the ids of all that have it.
func idleGlobs(c record.Coverage) (globs []record.IdleGlob, more string) {
	ids := map[string][]string{}
	for _, g := range c.Idle {
		if ids[g.Glob] = append(ids[g.Glob], g.ID); len(ids[g.Glob]) == 1 {
			globs = append(globs, g)
		}
	}
	for i, g := range globs {
		globs[i].ID = lists.Some(ids[g.Glob], auditIDs, ", ")
	}
	if len(globs) > auditNames {
		return globs[:auditNames], fmt.Sprintf("%d more are in the file of testbot audit --json.", len(globs)-auditNames)
	}
	return globs, ""
}

// Audit returns an audit's page for the terminal.
func Audit(a record.Audit) string {
	title := oneLine("AUDIT: "+auditScore(a)) + "   " + oneLine("(run "+a.RunID+", judged by "+a.Setup.Judge+")")
	parts := []string{joined("\n", title, auditMethod(a), auditVerdict(a)), auditGrid(a)}
	for _, s := range a.Scenarios {
		if len(s.Fixes) > 0 {
			parts = append(parts, weakScenario(a, s))
		}
	}
	idle := auditList{title: idleTitle}
	globs, more := idleGlobs(a.Coverage)
	for _, g := range globs {
		idle.items = append(idle.items, auditItem{g.Glob, joined("; ", "in "+g.ID, labelled(g.Wider+" would match ", g.Match))})
	}
	idle.note = joined(" ", more, idleNote)
	for _, l := range append(auditLists(a), idle) {
		if len(l.items) == 0 {
			continue
		}
		var rows []string
		for _, item := range l.items {
			rows = append(rows, "  "+joined("\t", inert.Line(item.subject, terminalTitle), oneLine(item.text)))
		}
		parts = append(parts, l.title+"\n"+aligned(rows)+labelled("\n  ", l.note))
	}
	return inert.Terminal(joined("\n\n", append(parts, oneLine(coverageNote(a.Coverage)))...)) + "\n"
}

// weakScenario says what a scenario missed, and which lines catch that.
func weakScenario(a record.Audit, s record.Audited) string {
	text := oneLine("WEAK — "+s.ID+": "+inert.Line(s.Title, terminalTitle)) + "   " + oneLine(fmt.Sprintf("(%s:%d)", a.File, s.Line))
	text += "\n  " + oneLine("It still passes if "+a.Setup.AgentName())
	for _, t := range fixedTrials(s, true) {
		text += "\n    - " + oneLine(missed(s, t))
	}
	for _, group := range pasteGroups(s) {
		text += "\n  " + oneLine(group.how)
		for _, yaml := range group.lines {
			text += "\n    " + strings.ReplaceAll(inert.Terminal(yaml), "\n", " ")
		}
	}
	return text
}

// auditGrid has a row for each scenario, and a column for each breakage.
func auditGrid(a record.Audit) string {
	if len(a.Scenarios) == 0 {
		return ""
	}
	rows := []string{"  "}
	for _, b := range record.Breakages() {
		rows[0] += "\t" + string(b)
	}
	words := map[record.Status]string{record.Fail: "caught", record.Pass: "MISSED", record.Error: "ERROR"}
	for _, s := range a.Scenarios {
		row := "  " + inert.Line(s.ID, terminalTitle)
		for _, b := range record.Breakages() {
			cell := "-"
			if i := slices.IndexFunc(s.Trials, func(t record.Trial) bool { return t.Breakage == b }); i >= 0 {
				cell = words[s.Trials[i].Status]
			}
			row += "\t" + cell
		}
		rows = append(rows, row)
	}
	return aligned(rows) + "\n  (- means that the breakage cannot apply)"
}

// aligned lines up the rows at their tabs.
func aligned(rows []string) string {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, strings.Join(rows, "\n"))
	_ = table.Flush() // a Builder takes every write
	return out.String()
}
