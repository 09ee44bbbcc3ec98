package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"navismoke/internal/record"
	"navismoke/internal/text/inert"
)

// recentRuns is how many runs the history lists. Its figures cover all of them.
const recentRuns = 15

// History returns the recent runs and each scenario's record, for the terminal.
// Runs and outcomes are newest first, and outcomes hold no skips.
func History(runs []record.Overview, outcomes map[string][]record.Past) string {
	if len(runs) == 0 {
		return "No runs yet. Start one with: testbot run\n"
	}
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "%s\n  RUN\tSTARTED\tSTATUS\tPASSED\tTOOK\tLABEL\n", recentTitle(runs))
	for _, o := range runs[:min(len(runs), recentRuns)] {
		fmt.Fprintf(table, "  %s\t%s\t%s\t%s\t%s\t%s\n", inert.Line(o.ID, terminalTitle), moment(o.StartedAt), o.Status,
			withDetails(fmt.Sprintf("%d/%d", o.Summary.Passed, o.Summary.Total), knownFailures(o.Summary.Known)),
			duration(o.Duration), cmp.Or(inert.Line(runLabel(o), terminalTitle), "-"))
	}
	if len(outcomes) > 0 {
		fmt.Fprint(table, "\nScenarios\n  ID\tPASS RATE\tSTREAK\tMEDIAN\tNOT TESTED\n")
	}
	for _, id := range slices.Sorted(maps.Keys(outcomes)) {
		s := standingOf(outcomes[id])
		fmt.Fprintf(table, "  %s\t%s\t%s\t%s\t%d\n", inert.Line(id, terminalTitle),
			cmp.Or(s.rate, "-"), cmp.Or(s.streak, "-"), cmp.Or(s.median, "-"), s.errors)
	}
	_ = table.Flush() // a Builder takes every write
	return out.String()
}

// HistorySlack is [History] as Slack messages, each under 4,000 bytes.
func HistorySlack(runs []record.Overview, outcomes map[string][]record.Past, naviID, naviHandle string) []string {
	if len(runs) == 0 {
		return []string{"No runs yet. Start one with: /navi-smoke run"}
	}
	quote := func(text string) string { return inert.SlackLine(text, naviID, naviHandle, slackShort) }
	recent := &section{header: "*" + recentTitle(runs) + "*"}
	for _, o := range runs[:min(len(runs), recentRuns)] {
		result := fmt.Sprintf("• *%s* — %d/%d passed", o.Status, o.Summary.Passed, o.Summary.Total)
		recent.items = append(recent.items, joined(" · ", result,
			knownFailures(o.Summary.Known), quote(runLabel(o)), moment(o.StartedAt), duration(o.Duration), quote(o.ID)))
	}
	scenarios := &section{header: "*Scenarios*", elsewhere: "the output of testbot history"}
	for _, id := range slices.Sorted(maps.Keys(outcomes)) {
		s := standingOf(outcomes[id])
		scenarios.items = append(scenarios.items, "• "+quote(id)+" — "+
			joined(" · ", labelled("pass rate ", s.rate), s.streak, labelled("median ", s.median), tally(s.errors, "not tested")))
	}
	return overflow(recent, scenarios)
}

func recentTitle(runs []record.Overview) string {
	return fmt.Sprintf("Recent runs (%d of %d)", min(len(runs), recentRuns), len(runs))
}

func runLabel(o record.Overview) string {
	if o.Rerun {
		return joined(" ", o.Label, "(re-run)")
	}
	return o.Label
}

// standing is a scenario's record in words, which are empty where nothing is known.
type standing struct {
	rate, streak, median string
	errors               int
}

// standingOf leaves errors out of every figure, since they say nothing of the agent.
func standingOf(outcomes []record.Past) (s standing) {
	var passed, tried int
	var statuses []record.Status
	var times []time.Duration
	for _, o := range outcomes {
		passed += o.Attempts.Passed
		if o.Status == record.Error {
			s.errors, tried = s.errors+1, tried+o.Attempts.Passed
			continue
		}
		tried, statuses = tried+o.Attempts.Total, append(statuses, o.Status)
		if o.Took > 0 {
			times = append(times, o.Took)
		}
	}
	if tried > 0 {
		s.rate = fmt.Sprintf("%d%% (%d/%d)", 100*passed/tried, passed, tried) // rounded down: 100% means every one
	}
	if slices.Sort(times); len(times) > 0 {
		s.median = duration((times[(len(times)-1)/2] + times[len(times)/2]) / 2)
	}
	s.streak = streak(statuses)
	return s
}

func streak(statuses []record.Status) string {
	if len(statuses) == 0 {
		return ""
	}
	n := 1
	for n < len(statuses) && statuses[n] == statuses[0] {
		n++
	}
	if statuses[0] == record.Pass {
		return "passing for " + count(n, "run")
	}
	return "failing for " + count(n, "run")
}
