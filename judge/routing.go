package judge

import (
	"slices"
	"strings"

	"navismoke/internal/evidence"
	"navismoke/internal/record"
)

// dispatch is a delegation with the trace that it started, or nil.
type dispatch struct {
	evidence.Delegation
	child *evidence.Trace
}

// dispatches pairs each delegation with its child. One that names no child
// takes a child of its own trace, run by its agent, that no other has taken.
func dispatches(tree evidence.Tree) []dispatch {
	type link struct{ parent, agent string }
	named := map[string]bool{}
	for _, trace := range tree {
		for _, d := range trace.Delegations {
			named[d.ChildID] = true
		}
	}
	byID, spare := map[string]*evidence.Trace{}, map[link][]*evidence.Trace{}
	for i := 1; i < len(tree); i++ {
		child := &tree[i]
		byID[child.ID] = child
		if !named[child.ID] {
			key := link{child.ParentID, strings.ToLower(child.Agent)}
			spare[key] = append(spare[key], child)
		}
	}
	var all []dispatch
	for _, trace := range tree {
		for _, d := range trace.Delegations {
			child, key := byID[d.ChildID], link{trace.ID, strings.ToLower(d.Resolved)}
			if d.ChildID == "" && len(spare[key]) > 0 {
				child, spare[key] = spare[key][0], spare[key][1:]
			}
			all = append(all, dispatch{d, child})
		}
	}
	return all
}

func (s *sheet) checkRouting() {
	all := dispatches(s.Turn.Tree)
	if s.Scenario.NoAgents && (len(all) > 0 || len(s.Turn.Tree) > 1) {
		var names []string
		for _, d := range all {
			names = append(names, agentName(d.Resolved))
		}
		for _, child := range s.Turn.Tree[1:] {
			names = append(names, agentName(child.Agent))
		}
		s.reroute("expected no delegation, but Navi delegated to " + some(names, ", "))
	}
	if s.wholeTree() {
		for _, agent := range s.Scenario.Agents {
			s.checkAgent(agent, all)
		}
	}
}

func (s *sheet) checkAgent(agent string, all []dispatch) {
	own := slices.DeleteFunc(slices.Clone(all), func(d dispatch) bool { return !strings.EqualFold(d.Resolved, agent) })
	// A status in no list is the trace layer's error, not a fault of routing.
	sound := func(d dispatch) bool {
		return d.child != nil && !s.broke(*d.child) && (s.paused() || !s.atWork(*d.child))
	}
	diverted := slices.IndexFunc(all, func(d dispatch) bool { return strings.EqualFold(d.Requested, agent) })
	switch ran := s.Turn.Tree.Agents(); {
	case slices.ContainsFunc(own, sound):
	case len(own) > 0:
		text := agent + " was dispatched but did not run cleanly"
		s.fail(fault{layer: record.LayerRouting, text: text, cause: text, triage: bug("the expected specialist did not finish")})
	case diverted >= 0:
		text := "Navi requested " + agent + ", but it resolved to " + agentName(all[diverted].Resolved)
		s.fail(fault{layer: record.LayerRouting, text: text, cause: text, triage: bug("Navi asked for the expected specialist and got another")})
	case len(ran) > 0:
		s.reroute("expected " + agent + ", but Navi dispatched " + brief(some(ran, ", ")))
	default:
		s.reroute("expected " + agent + ", but Navi dispatched no agent")
	}
}

func (s *sheet) reroute(text string) {
	s.fail(fault{
		layer: record.LayerRouting, text: text, cause: text, rerouted: true,
		triage: unclassified("either routing regressed or the scenario's agents are out of date"),
	})
}
