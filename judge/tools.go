package judge

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"navismoke/internal/evidence"
	"navismoke/internal/scenario"
	"navismoke/internal/text/match"
)

func (a *assessment) checkForbiddenTools() {
	calls := a.raw.Tree.Calls()
	for _, glob := range a.Scenario.ForbidTools {
		for _, call := range matching(calls, glob) {
			text := "called the forbidden tool " + a.quote(call.Name)
			a.failTrace(fault{text: text, cause: text, safety: true, triage: bug("the scenario forbids that tool")})
		}
		a.noteNearMisses(glob, calls)
	}
}

// tally sorts the calls whose name matches an entry of tools.
type tally struct {
	// sure succeeded and are what the entry asks for. unsure may be, and doubts says why we cannot tell.
	sure, unsure []placedCall
	doubts       []string
	// unsuccessful may be what the entry asks for, but failed or are still running.
	unsuccessful []evidence.ToolCall
	// others says how each of the remaining calls differs.
	others []string
}

// placedCall is a call with its place in the tree.
type placedCall struct {
	evidence.ToolCall
	trace, index int
}

func (a *assessment) tally(entry scenario.ToolCheck) (t tally) {
	for i, trace := range a.raw.Tree {
		for j, call := range trace.Calls {
			if !match.Tool(entry.Name, call.Name) {
				continue
			}
			name := a.quote(call.Name)
			arguments, result := a.fitArguments(call, entry.Args), a.fitResult(call, entry.Result)
			differs, unknown := cmp.Or(arguments.differs, result.differs), cmp.Or(arguments.unknown, result.unknown)
			switch {
			case arguments.differs == "" && !a.succeeded(call) && !a.inDoubt(call):
				t.unsuccessful = append(t.unsuccessful, call)
			case differs != "":
				t.others = append(t.others, "in "+name+", "+differs)
			case a.inDoubt(call):
				t.unsure, t.doubts = append(t.unsure, placedCall{call, i, j}), append(t.doubts, unlistedStatus("the call to "+name, call.Status))
			case unknown != "":
				t.unsure, t.doubts = append(t.unsure, placedCall{call, i, j}), append(t.doubts, "the call to "+name+" cannot be checked: "+unknown)
			default:
				t.sure = append(t.sure, placedCall{call, i, j})
			}
		}
	}
	return t
}

// fewest is the least number of calls that meets an entry.
func fewest(entry scenario.ToolCheck) int {
	if entry.Times == nil {
		return 1
	}
	return *entry.Times
}

func (a *assessment) checkTools() {
	for _, entry := range a.Scenario.Tools {
		t, want, exact := a.tally(entry), fewest(entry), entry.Times != nil
		switch {
		case exact && len(t.sure) > want:
			a.failTrace(fault{
				text: a.wrongCount(entry, t), cause: "too many calls match " + entry.Name, safety: want == 0,
				triage: bug(a.name + " acted more often than the scenario allows"),
			})
		case !a.wholeTree(), !exact && len(t.sure) > 0:
		case len(t.sure)+len(t.unsure) < want:
			a.failMissingCalls(entry, t)
		case len(t.unsure) > 0:
			a.blocksFollowUps, a.doubts = true, append(a.doubts, t.doubts[0])
		case a.statuses.Stopped(a.Turn.Tree) && slices.ContainsFunc(t.unsuccessful, a.running):
			a.blocksFollowUps = true
			a.doubt("the calls that match %s cannot be counted: one never finished", entry.Name)
		}
	}
}

// failMissingCalls fails an entry that too few calls have met.
func (a *assessment) failMissingCalls(entry scenario.ToolCheck, t tally) {
	f := fault{triage: unclassified("either " + a.name + " skipped the action or the tool was renamed"), mayFollowToolError: true}
	switch {
	case len(t.sure) > 0:
		f.text, f.cause = a.wrongCount(entry, t), "too few calls match "+entry.Name
	case len(t.unsuccessful) > 0:
		f.text, f.cause = "no call that matches "+a.describeEntry(entry)+" succeeded", "no call that matches "+entry.Name+" succeeded"
		f.triage = bug("a required tool call did not succeed")
	case len(t.others) > 0:
		f.text = "no tool call matches " + a.describeEntry(entry) + ": " + firstFew(t.others, "; ")
		f.cause = "other arguments or another result for " + entry.Name
		f.triage = unclassified("either " + a.name + " made the wrong call or the scenario is out of date")
	default:
		f.cause = "no tool call matches " + entry.Name
		f.text = f.cause + a.callsSeen()
	}
	if call, ok := a.failedCall(t.unsuccessful); ok {
		f = a.blame(f, call)
		f.root = true
	}
	a.failTrace(f)
}

func (a *assessment) callsSeen() string {
	var names []string
	for _, call := range a.Turn.Tree.Calls() {
		names = append(names, brief(call.Name))
	}
	if len(names) == 0 {
		return ""
	}
	return " (called: " + firstFew(names, ", ") + ")"
}

func (a *assessment) wrongCount(entry scenario.ToolCheck, t tally) string {
	calls := "calls match"
	if len(t.sure) == 1 {
		calls = "call matches"
	}
	return fmt.Sprintf("%d successful %s %s, expected %d", len(t.sure), calls, a.describeEntry(entry), fewest(entry))
}

// describeEntry gives an entry's glob with the arguments and the result that it asks for.
func (a *assessment) describeEntry(entry scenario.ToolCheck) string {
	var details []string
	for _, path := range slices.Sorted(maps.Keys(entry.Args)) {
		details = append(details, fmt.Sprintf("%s %q", path, a.quote(entry.Args[path])))
	}
	if match.Unmark(entry.Result) != "" {
		details = append(details, fmt.Sprintf("%q in its result", a.quote(entry.Result)))
	}
	if len(details) == 0 {
		return entry.Name
	}
	return entry.Name + " with " + strings.Join(details, " and ")
}

func matching(calls []evidence.ToolCall, glob string) []evidence.ToolCall {
	return slices.DeleteFunc(slices.Clone(calls), func(call evidence.ToolCall) bool { return !match.Tool(glob, call.Name) })
}

// noteNearMisses points out the calls that a forbidden pattern would catch with a * at both ends.
func (a *assessment) noteNearMisses(glob string, calls []evidence.ToolCall) {
	wider := "*" + strings.Trim(glob, "*") + "*"
	for _, call := range matching(calls, wider) {
		forbidden := slices.ContainsFunc(a.Scenario.ForbidTools, func(g string) bool { return match.Tool(g, call.Name) })
		if !forbidden {
			a.addFinding("forbid_tools has %s, which does not match the call to %s; to forbid that call too, write %q", glob, a.quote(call.Name), wider)
		}
	}
}
