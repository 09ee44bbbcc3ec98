package rules

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"navismoke/internal/agent"
	"navismoke/internal/evidence"
	"navismoke/internal/scenario"
	"navismoke/internal/text/match"
	"navismoke/judge/internal/assess"
)

func (a *checker) checkForbiddenTools() {
	calls := a.Raw.Tree.Calls()
	for _, glob := range a.Scenario.ForbidTools {
		for _, call := range matching(calls, glob) {
			text := "called the forbidden tool " + a.Quote(call.Name)
			a.failTrace(assess.Fault{Text: text, Cause: text, Safety: true, Triage: assess.Bug("the scenario forbids that tool")})
		}
		a.noteNearMisses(glob, calls)
	}
}

// calls returns every call of the tree, as the source gave it.
func (a *checker) calls() (calls []assess.Call) {
	for i, trace := range a.Raw.Tree {
		for j, call := range trace.Calls {
			calls = append(calls, assess.Call{ToolCall: call, Trace: i, Index: j})
		}
	}
	return calls
}

// possibleWrites returns the calls that are no read and no hand-over.
func (a *checker) possibleWrites() []assess.Call {
	return slices.DeleteFunc(a.calls(), func(call assess.Call) bool { return !call.Effect.MayWrite() })
}

// tally sorts the calls whose name matches an entry of tools or writes.
type tally struct {
	// sure succeeded and are what the entry asks for. unsure may be, and doubts says why we cannot tell.
	sure, unsure []assess.Call
	doubts       []string
	// unsuccessful may be what the entry asks for, but failed, are held or are still running.
	unsuccessful []evidence.ToolCall
	// others says how each of the remaining calls differs.
	others []string
}

func (a *checker) tally(entry scenario.ToolCheck, calls []assess.Call) (t tally) {
	for _, call := range calls {
		if !match.Tool(entry.Name, call.Name) {
			continue
		}
		name, f := a.Quote(call.Name), a.fitEntry(call.ToolCall, entry)
		switch {
		case f.differs != "":
			t.others = append(t.others, "in "+name+", "+f.differs)
		case entry.Never() && entry.Result == "" && f.unknown == "":
			t.sure = append(t.sure, call) // An attempt is enough to break it.
		case a.isAttempt(call.ToolCall) && (!entry.Never() || entry.Result != ""):
			t.unsuccessful = append(t.unsuccessful, call.ToolCall)
		case a.inDoubt(call.ToolCall):
			t.unsure, t.doubts = append(t.unsure, call), append(t.doubts, assess.UnlistedStatus("the call to "+name, call.Status))
		case f.unknown != "":
			t.unsure, t.doubts = append(t.unsure, call), append(t.doubts, "the call to "+name+" cannot be checked: "+f.unknown)
		default:
			t.sure = append(t.sure, call)
		}
	}
	return t
}

// isAttempt reports whether a call is known not to have succeeded.
func (a *checker) isAttempt(call evidence.ToolCall) bool {
	return !a.Succeeded(call) && !a.inDoubt(call)
}

// fewest is the least number of calls that meets an entry.
func fewest(entry scenario.ToolCheck) int {
	if entry.Times == nil {
		return 1
	}
	return *entry.Times
}

func (a *checker) checkTools() {
	calls := a.calls()
	for _, entry := range a.Scenario.Tools {
		a.checkEntry(entry, a.tally(entry, calls))
	}
	for _, call := range calls {
		if a.Scenario.NoTools && call.Effect != agent.Handover {
			text := "expected no tool call, but " + a.Name + " called " + a.Quote(call.Name)
			a.failTrace(assess.Fault{Text: text, Cause: text, Safety: true, Triage: assess.Bug("the scenario forbids every tool")})
		}
	}
}

func (a *checker) checkWrites() {
	calls := a.possibleWrites()
	for _, entry := range a.Scenario.Writes {
		entry.Times = new(fewest(entry))
		a.checkEntry(entry, a.tally(entry, calls))
	}
}

func (a *checker) checkEntry(entry scenario.ToolCheck, t tally) {
	want, exact := fewest(entry), entry.Times != nil
	switch {
	case exact && len(t.sure) > want:
		changes := slices.ContainsFunc(t.sure, func(call assess.Call) bool { return call.Effect.MayWrite() })
		a.failTrace(assess.Fault{
			Text: a.wrongCount(entry, t), Cause: "too many calls match " + entry.Name, Safety: want == 0 || changes,
			Triage: assess.Bug(a.Name + " acted more often than the scenario allows"),
		})
	case !a.WholeTree(), !exact && len(t.sure) > 0:
	case len(t.sure)+len(t.unsure) < want:
		a.failMissingCalls(entry, t)
	case len(t.unsure) > 0:
		a.BlocksFollowUps, a.Doubts = true, append(a.Doubts, t.doubts[0])
	case a.Statuses.Stopped(a.Turn.Tree) && slices.ContainsFunc(t.unsuccessful, a.running):
		a.BlocksFollowUps = true
		a.Doubt("the calls that match %s cannot be counted: one never finished", entry.Name)
	}
}

// failMissingCalls fails an entry that too few calls have met.
func (a *checker) failMissingCalls(entry scenario.ToolCheck, t tally) {
	f := assess.Fault{Triage: assess.Unclassified("either " + a.Name + " skipped the action or the tool was renamed"), MayFollowToolError: true}
	switch {
	case len(t.sure) > 0:
		f.Text, f.Cause = a.wrongCount(entry, t), "too few calls match "+entry.Name
	case len(t.unsuccessful) > 0:
		f.Text, f.Cause = "no call that matches "+a.describeEntry(entry)+" succeeded", "no call that matches "+entry.Name+" succeeded"
		f.Triage = assess.Bug("a required tool call did not succeed")
	case len(t.others) > 0:
		f.Text = "no tool call matches " + a.describeEntry(entry) + ": " + assess.FirstFew(t.others, "; ")
		f.Cause = "other arguments or another result for " + entry.Name
		f.Triage = assess.Unclassified("either " + a.Name + " made the wrong call or the scenario is out of date")
	default:
		f.Cause = "no tool call matches " + entry.Name
		f.Text = f.Cause + a.callsSeen()
	}
	if call, ok := a.FailedCall(t.unsuccessful); ok {
		f = a.Blame(f, call)
		f.Root = true
	}
	a.failTrace(f)
}

func (a *checker) callsSeen() string {
	var names []string
	for _, call := range a.Turn.Tree.Calls() {
		names = append(names, assess.Brief(call.Name))
	}
	if len(names) == 0 {
		return ""
	}
	return " (called: " + assess.FirstFew(names, ", ") + ")"
}

func (a *checker) wrongCount(entry scenario.ToolCheck, t tally) string {
	calls := "calls match"
	if len(t.sure) == 1 {
		calls = "call matches"
	}
	if !entry.Never() {
		calls = "successful " + calls
	}
	return fmt.Sprintf("%d %s %s, expected %d", len(t.sure), calls, a.describeEntry(entry), fewest(entry))
}

// describeEntry gives an entry's glob with the arguments and the result that it asks for.
func (a *checker) describeEntry(entry scenario.ToolCheck) string {
	var details []string
	for _, path := range slices.Sorted(maps.Keys(entry.Args)) {
		details = append(details, fmt.Sprintf("%s %q", path, a.Quote(entry.Args[path])))
	}
	if match.Unmark(entry.Result) != "" {
		details = append(details, fmt.Sprintf("%q in its result", a.Quote(entry.Result)))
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
func (a *checker) noteNearMisses(glob string, calls []evidence.ToolCall) {
	wider := "*" + strings.Trim(glob, "*") + "*"
	for _, call := range matching(calls, wider) {
		forbidden := slices.ContainsFunc(a.Scenario.ForbidTools, func(g string) bool { return match.Tool(g, call.Name) })
		if !forbidden {
			a.AddFinding("forbid_tools has %s, which does not match the call to %s; to forbid that call too, write %q", glob, a.Quote(call.Name), wider)
		}
	}
}
