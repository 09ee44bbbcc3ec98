package rules

import (
	"cmp"
	"slices"
	"strings"

	"navismoke/judge/internal/assess"
)

// orderedEntry is an entry of tools, with the calls that may stand for it.
type orderedEntry struct {
	// count is how many of the calls must come after the entry before.
	count          int
	sure, possible []assess.Call
}

// checkToolOrder passes only on an order that the trace proves, and fails only on one that it rules out.
func (a *checker) checkToolOrder() {
	var (
		entries []orderedEntry
		names   []string
		all     []assess.Call
	)
	for _, entry := range a.Scenario.Tools {
		t := a.tally(entry, a.calls())
		if len(t.sure) < fewest(entry) {
			return // checkTools has reported it.
		}
		if fewest(entry) > 0 {
			possible := slices.Concat(t.sure, t.unsure)
			entries, names, all = append(entries, orderedEntry{fewest(entry), t.sure, possible}), append(names, entry.Name), append(all, possible...)
		}
	}
	if !a.WholeTree() {
		return
	}
	compare := startOrder(all)
	switch {
	case inOrder(entries, compare, true):
	case inOrder(entries, compare, false):
		a.BlocksFollowUps = true
		a.Doubt("tools_in_order cannot be checked: the trace does not show which of the calls to %s began first", assess.FirstFew(names, " and "))
	default:
		slices.SortStableFunc(all, func(x, y assess.Call) int { return cmp.Or(compare(x, y), x.Trace-y.Trace, x.Index-y.Index) })
		var seen []string
		for _, call := range slices.Compact(all) {
			seen = append(seen, a.Quote(call.Name))
		}
		expected := strings.Join(names, ", then ")
		a.failTrace(assess.Fault{
			Text:  "expected calls in the order " + expected + ", but saw " + assess.Brief(strings.Join(seen, ", then ")),
			Cause: "calls not in the order " + expected, Triage: assess.Bug(a.Name + " made its calls in the wrong order"),
			MayFollowToolError: true,
		})
	}
}

// startOrder returns the comparison that the trace supports for these calls.
// Times count only if every call has one, and rounds only within one trace.
func startOrder(calls []assess.Call) func(x, y assess.Call) int {
	timed := !slices.ContainsFunc(calls, func(c assess.Call) bool { return c.Offset == 0 })
	byRound := !slices.ContainsFunc(calls, func(c assess.Call) bool { return c.Round == 0 || c.Trace != calls[0].Trace })
	return func(x, y assess.Call) int {
		switch {
		case timed && x.Offset != y.Offset:
			return cmp.Compare(x.Offset, y.Offset)
		case byRound:
			return cmp.Compare(x.Round, y.Round)
		}
		return 0
	}
}

// inOrder gives each entry its earliest calls that follow those of the entry
// before. For a proof, a tie does not follow and only sure calls count.
func inOrder(entries []orderedEntry, compare func(x, y assess.Call) int, proof bool) bool {
	used := map[assess.Call]bool{}
	var last *assess.Call
	for _, s := range entries {
		calls := s.possible
		if proof {
			calls = s.sure
		}
		calls = slices.DeleteFunc(slices.SortedStableFunc(slices.Values(calls), compare), func(c assess.Call) bool {
			return last != nil && (used[c] || compare(c, *last) < 0 || proof && compare(c, *last) == 0)
		})
		if len(calls) < s.count {
			return false
		}
		for _, call := range calls[:s.count] {
			used[call] = true
		}
		last = &calls[s.count-1]
	}
	return true
}
