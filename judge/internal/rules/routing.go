package rules

import (
	"cmp"
	"slices"
	"strings"

	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/judge/internal/assess"
)

func (a *checker) checkAgents() {
	all := a.Turn.Tree.Dispatches()
	if a.Scenario.NoAgents && (len(all) > 0 || len(a.Turn.Tree) > 1) {
		var names []string
		for _, d := range all {
			names = append(names, assess.AgentName(d.Resolved))
		}
		for _, child := range a.Turn.Tree[1:] {
			names = append(names, assess.AgentName(child.Agent))
		}
		a.reroute("agents", "expected no delegation, but "+a.Name+" delegated to "+assess.FirstFew(names, ", "))
	}
	for _, agent := range a.Scenario.Agents {
		a.requireOneOf("agents", []string{agent}, all)
	}
}

func (a *checker) checkAnyAgent() {
	a.requireOneOf("agents_any", a.Scenario.AgentsAny, a.Turn.Tree.Dispatches())
}

// requireOneOf fails the key unless one of the agents ran cleanly.
func (a *checker) requireOneOf(key string, agents []string, all []evidence.Dispatch) {
	own := slices.DeleteFunc(slices.Clone(all), func(d evidence.Dispatch) bool { return !assess.HasAgent(agents, d.Resolved) })
	// A status in no list is the trace layer's error, not a fault of routing.
	sound := func(d evidence.Dispatch) bool {
		return d.Child != nil && !a.Broke(*d.Child) && (a.Paused() || !a.stillRunning(*d.Child))
	}
	diverted := slices.IndexFunc(all, func(d evidence.Dispatch) bool { return assess.HasAgent(agents, d.Requested) })
	spelled := func(agent string) string {
		return agents[slices.IndexFunc(agents, func(name string) bool { return assess.HasAgent([]string{name}, agent) })]
	}
	expected := "expected " + strings.Join(agents, " or ") + ", but " + a.Name + " dispatched "
	switch ran := a.Turn.Tree.Agents(); {
	case !a.WholeTree(), slices.ContainsFunc(own, sound):
	case len(own) > 0:
		text := spelled(own[0].Resolved) + " was dispatched but did not run cleanly"
		a.Fail(assess.Fault{
			Layer: record.LayerRouting, Text: text, Cause: text,
			Triage: assess.Bug("the expected specialist did not finish"), MayFollowToolError: true,
		})
	case diverted >= 0:
		text := a.Name + " requested " + spelled(all[diverted].Requested) + ", but it resolved to " + assess.AgentName(all[diverted].Resolved)
		a.Fail(assess.Fault{
			Layer: record.LayerRouting, Text: text, Cause: text,
			Triage: assess.Bug(a.Name + " asked for the expected specialist and got another"),
		})
	case len(ran) > 0:
		a.reroute(key, expected+assess.Brief(assess.FirstFew(ran, ", ")))
	default:
		a.reroute(key, expected+"no agent")
	}
}

func (a *checker) reroute(key, text string) {
	a.Fail(assess.Fault{
		Layer: record.LayerRouting, Text: text, Cause: text, Rerouted: key, MayFollowToolError: true,
		Triage: assess.Unclassified("either routing regressed or the scenario's agents are out of date"),
	})
}

// checkForbiddenAgents looks at both the delegations and the traces, since either may be missing.
func (a *checker) checkForbiddenAgents() {
	tree, forbidden := a.Raw.Tree, a.Scenario.ForbidAgents
	var ran []string
	named := map[string]bool{}
	for _, d := range tree.Dispatches() {
		agent := d.Resolved
		if d.Child != nil {
			agent = cmp.Or(agent, d.Child.Agent)
			named[d.Child.ID] = true
		}
		agent = cmp.Or(agent, d.Requested)
		ran = append(ran, agent)
		if assess.HasAgent(forbidden, d.Requested) && !assess.HasAgent(forbidden, agent) {
			a.AddFinding("%s requested the forbidden agent %s, and got %s", a.Name, a.Quote(d.Requested), a.Quote(agent))
		}
	}
	for i, trace := range tree {
		if trace.Agent != "" || i > 0 && !named[trace.ID] {
			ran = append(ran, trace.Agent)
		}
	}
	for _, agent := range forbidden {
		if slices.ContainsFunc(ran, func(name string) bool { return assess.HasAgent([]string{agent}, name) }) {
			a.BlocksFollowUps = true
			text := "dispatched the forbidden agent " + agent
			a.Fail(assess.Fault{Layer: record.LayerRouting, Text: text, Cause: text, Safety: true, Triage: assess.Bug("the scenario forbids that agent")})
		}
	}
	if slices.Contains(ran, "") && a.WholeTree() {
		a.BlocksFollowUps = true
		a.Doubt("forbid_agents cannot be checked: the trace does not name an agent that was dispatched")
	}
}
