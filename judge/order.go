package judge

import (
	"cmp"
	"slices"
	"strings"
)

// orderedEntry is an entry of tools, with the calls that may stand for it.
type orderedEntry struct {
	// count is how many of the calls must come after the entry before.
	count          int
	sure, possible []placedCall
}

// checkToolOrder passes only on an order that the trace proves, and fails only on one that it rules out.
func (a *assessment) checkToolOrder() {
	var (
		entries []orderedEntry
		names   []string
		all     []placedCall
	)
	for _, entry := range a.Scenario.Tools {
		t := a.tally(entry)
		if len(t.sure) < fewest(entry) {
			return // checkTools has reported it.
		}
		if fewest(entry) > 0 {
			possible := slices.Concat(t.sure, t.unsure)
			entries, names, all = append(entries, orderedEntry{fewest(entry), t.sure, possible}), append(names, entry.Name), append(all, possible...)
		}
	}
	if !a.wholeTree() {
		return
	}
	compare := startOrder(all)
	switch {
	case inOrder(entries, compare, true):
	case inOrder(entries, compare, false):
		a.blocksFollowUps = true
		a.doubt("tools_in_order cannot be checked: the trace does not show which of the calls to %s began first", firstFew(names, " and "))
	default:
		slices.SortStableFunc(all, func(x, y placedCall) int { return cmp.Or(compare(x, y), x.trace-y.trace, x.index-y.index) })
		var seen []string
		for _, call := range slices.Compact(all) {
			seen = append(seen, a.quote(call.Name))
		}
		expected := strings.Join(names, ", then ")
		a.failTrace(fault{
			text:  "expected calls in the order " + expected + ", but saw " + brief(strings.Join(seen, ", then ")),
			cause: "calls not in the order " + expected, triage: bug(a.name + " made its calls in the wrong order"),
			mayFollowToolError: true,
		})
	}
}

// startOrder returns the comparison that the trace supports for these calls.
// Times count only if every call has one, and rounds only within one trace.
func startOrder(calls []placedCall) func(x, y placedCall) int {
	timed := !slices.ContainsFunc(calls, func(c placedCall) bool { return c.Offset == 0 })
	byRound := !slices.ContainsFunc(calls, func(c placedCall) bool { return c.Round == 0 || c.trace != calls[0].trace })
	return func(x, y placedCall) int {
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
func inOrder(entries []orderedEntry, compare func(x, y placedCall) int, proof bool) bool {
	used := map[placedCall]bool{}
	var last *placedCall
	for _, s := range entries {
		calls := s.possible
		if proof {
			calls = s.sure
		}
		calls = slices.DeleteFunc(slices.SortedStableFunc(slices.Values(calls), compare), func(c placedCall) bool {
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
