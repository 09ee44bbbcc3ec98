package assess

import (
	"cmp"
	"slices"

	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
)

// Bug blames the agent.
func Bug(reason string) record.Triage { return record.Triage{Class: record.RealBug, Reason: reason} }

// Drift blames a scenario that is out of date.
func Drift(reason string) record.Triage { return record.Triage{Class: record.Drift, Reason: reason} }

// WrongSetup blames settings that do not fit the agent.
func WrongSetup(reason string) record.Triage {
	return record.Triage{Class: record.WrongSetup, Reason: reason}
}

// Unclassified blames nobody.
func Unclassified(reason string) record.Triage {
	return record.Triage{Class: record.Unclassified, Reason: reason}
}

// weight ranks faults. Drift is lightest, so a turn is drift only if all its faults are.
func (f Fault) weight() int {
	switch {
	case f.Safety:
		return 6
	case f.Root && f.ToolError != "":
		return 5
	case f.Root:
		return 4
	case f.ToolError != "":
		return 3
	case f.Triage.Class == record.RealBug:
		return 2
	case f.Triage.Class == record.Unclassified, f.Triage.Class == record.WrongSetup:
		return 1
	}
	return 0
}

func (a *Assessment) triage(v *record.Verdict) {
	worst := slices.MaxFunc(a.Faults, func(f, g Fault) int { return cmp.Compare(f.weight(), g.weight()) })
	v.Triage, v.Cause, v.Safety = worst.Triage, Clip(worst.Cause, 120), worst.Safety
	v.ToolError = worst.ToolError
	if len(a.Doubts) > 0 && v.Triage.Class == record.Drift {
		v.Triage = Unclassified("it looks like drift, but a part of the turn could not be judged")
	}
	if len(a.Doubts) > 0 || slices.ContainsFunc(a.Faults, func(f Fault) bool { return f.Rerouted == "" }) {
		return
	}
	v.Paste = a.routingLine()
	switch {
	case len(a.Rulings) > 0:
		v.Triage = Drift("everything in expect held, and only the routing differs")
	case len(a.Turn.Tree) == 1 && slices.ContainsFunc(a.Turn.Tree.Calls(), a.Succeeded):
		v.Triage = Drift(a.Name + " used a tool itself instead of delegating, and every other rule held")
	case a.choseAnother():
		v.Triage = Drift(a.Name + " chose another specialist, which ran cleanly, and every other rule held")
	}
}

// choseAnother reports whether a specialist that the scenario does not list ran to a clean end.
func (a *Assessment) choseAnother() bool {
	return !a.Scenario.NoAgents && slices.ContainsFunc(a.Turn.Tree.Dispatches(), func(d evidence.Dispatch) bool {
		listed := HasAgent(a.Scenario.Agents, d.Resolved) || HasAgent(a.Scenario.AgentsAny, d.Resolved)
		return !listed && d.Child != nil && !a.Broke(*d.Child) && a.Statuses.Of(d.Child.Status) == evidence.StateClean
	})
}

// routingLine returns the one line that would accept this routing, or "" if no
// single line would. It is asked only when routing is all that failed, so no
// forbidden agent has run.
func (a *Assessment) routingLine() string {
	key, ran := a.Faults[0].Rerouted, a.Turn.Tree.Agents()
	switch {
	case slices.ContainsFunc(a.Faults, func(f Fault) bool { return f.Rerouted != key }):
		return ""
	case key == "agents":
		return scenario.Scenario{Agents: ran, NoAgents: len(a.Turn.Tree) == 1 && len(ran) == 0}.YAML(key)
	}
	// Leave out those under "agents", or the line would always pass.
	if ran = slices.DeleteFunc(ran, func(name string) bool { return HasAgent(a.Scenario.Agents, name) }); len(ran) == 0 {
		return ""
	}
	return scenario.Scenario{AgentsAny: slices.Concat(a.Scenario.AgentsAny, ran)}.YAML(key)
}
