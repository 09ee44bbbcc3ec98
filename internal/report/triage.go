package report

import (
	"cmp"
	"fmt"
	"slices"

	"navismoke/internal/record"
	"navismoke/internal/text/lists"
)

const (
	// maxLeads keeps the list of what to investigate short.
	maxLeads = 5
	// maxLeadIDs is how many scenarios one lead names.
	maxLeadIDs = 4
)

func class(v record.Verdict) record.Class { return cmp.Or(v.Triage.Class, record.Unclassified) }

// failures counts the failures by whose fault they are.
func failures(run *record.Run) string {
	failed := unexcused(run)
	n := map[record.Class]int{}
	for _, t := range failed {
		n[class(t.Verdict)]++
	}
	if n[record.Unclassified] == len(failed) {
		return tally(len(failed), "failed, unclassified")
	}
	if n[record.WrongSetup] == len(failed) {
		return tally(len(failed), "failed because of the set-up")
	}
	bugs := "are real bugs"
	if n[record.RealBug] == 1 {
		bugs = "is a real bug"
	}
	return joined(", ", fmt.Sprintf("%d failed, %d %s vs %d scenario drift", len(failed), n[record.RealBug], bugs, n[record.Drift]),
		tally(n[record.WrongSetup], "because of the set-up"), tally(n[record.Unclassified], "unclassified"))
}

func faultClass(v record.Verdict) string {
	if v.Safety {
		return "safety breach, " + string(class(v))
	}
	return string(class(v))
}

func triage(v record.Verdict) string { return joined(": ", faultClass(v), v.Triage.Reason) }

func remedy(v record.Verdict) string { return labelled("if that routing is right, paste: ", v.Paste) }

// triages lists the failures whose triage has more to say than its class.
func triages(run *record.Run) remarks {
	list := remarks{title: "Triage"}
	for _, t := range unexcused(run) {
		if v := t.Verdict; v.Triage.Reason != "" || v.Paste != "" {
			list.items = append(list.items, joined(" — ", t.Scenario.ID, triage(v), remedy(v)))
		}
	}
	return list
}

// lead is one thing to investigate. Since and Remedy may be empty.
type lead struct{ Text, Since, Remedy string }

// leads lists what to investigate, one cause each, most urgent first.
func leads(run *record.Run) []lead {
	groups := byCause(run)
	var items []lead
	for i, group := range groups {
		if i == maxLeads {
			return append(items, lead{Text: count(len(groups)-i, "more cause") + ": " + someIDs(slices.Concat(groups[i:]...))})
		}
		v := group[0].Verdict
		text := someIDs(group) + " — " + joined(": ", faultClass(v), cmp.Or(v.Cause, v.Diverged))
		items = append(items, lead{text, since(run, group), nextStep(v)})
	}
	return items
}

// nextStep is what would mend a failure, if we know. For a wrong set-up, the triage's reason names the setting.
func nextStep(v record.Verdict) string {
	if class(v) == record.WrongSetup {
		return v.Triage.Reason
	}
	return remedy(v)
}

// since is the history of a group's first failure, with its id unless all share it.
func since(run *record.Run, group []*record.Turn) string {
	id := group[0].Scenario.ID
	text := run.Changes[id].Since
	if slices.ContainsFunc(group, func(t *record.Turn) bool { return run.Changes[t.Scenario.ID].Since != text }) {
		return labelled(id+": ", text)
	}
	return text
}

// byCause groups the failures of which one lead would be wholly true, and orders
// the groups by urgency, then new before old, then by size. It takes every
// attempt and try of a scenario that failed, since it may fail in more than one way.
func byCause(run *record.Run) [][]*record.Turn {
	type cause struct {
		text, blame, paste string
		age                int
	}
	age := func(t *record.Turn) int {
		if run.Changes[t.Scenario.ID].New {
			return 0
		}
		return 1
	}
	var groups [][]*record.Turn
	index, failed := map[cause]int{}, map[string]bool{}
	for _, r := range unexcused(run) {
		failed[r.Scenario.ID] = true
	}
	for i := range run.Turns {
		t := &run.Turns[i]
		if shownStatus(t) != record.Fail || !failed[t.Scenario.ID] {
			continue
		}
		key := cause{cmp.Or(t.Verdict.Cause, t.Verdict.Diverged), faultClass(t.Verdict), t.Verdict.Paste, age(t)}
		if _, seen := index[key]; !seen {
			index[key], groups = len(groups), append(groups, nil)
		}
		sameAttempt := func(other *record.Turn) bool { return other.Scenario.ID == t.Scenario.ID && other.Attempt == t.Attempt }
		if group := groups[index[key]]; t.Try == 0 || !slices.ContainsFunc(group, sameAttempt) { // A retry makes no cause larger.
			groups[index[key]] = append(group, t)
		}
	}
	slices.SortStableFunc(groups, func(a, b []*record.Turn) int {
		return cmp.Or(urgency(b[0].Verdict)-urgency(a[0].Verdict), age(a[0])-age(b[0]), len(b)-len(a))
	})
	return groups
}

func urgency(v record.Verdict) int {
	switch {
	case v.Safety:
		return 4
	case class(v) == record.WrongSetup: // It may be behind the other failures too.
		return 3
	case class(v) == record.RealBug:
		return 2
	case class(v) == record.Drift:
		return 0
	}
	return 1
}

func someIDs(turns []*record.Turn) string {
	ids := make([]string, len(turns))
	for i, t := range turns {
		ids[i] = t.Scenario.ID
	}
	return lists.Some(lists.Distinct(ids), maxLeadIDs, ", ")
}
