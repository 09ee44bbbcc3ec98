package rules

import (
	"fmt"
	"time"

	"navismoke/internal/record"
	"navismoke/internal/scenario"
	"navismoke/judge/internal/assess"
)

func (a *checker) checkRounds() {
	switch rounds, limit := a.Turn.Tree.Root().Rounds, a.Scenario.MaxRounds; {
	case rounds > limit:
		a.failBudget(record.LayerTrace, "max_rounds", fmt.Sprintf("took %d rounds", rounds), fmt.Sprint(limit))
	case rounds <= 0 && a.WholeTree():
		a.Doubt("max_rounds cannot be checked: the root trace has no count of rounds")
	}
}

func (a *checker) checkTokens() {
	total, uncounted := 0, ""
	for _, trace := range a.Turn.Tree {
		total += max(trace.Tokens, 0)
		// An agent with no round and no call only handed the work on, and needs no count.
		if trace.Tokens <= 0 && (trace.Rounds > 0 || len(trace.Calls) > 0) {
			uncounted = assess.AgentName(trace.Agent)
		}
	}
	switch limit := a.Scenario.MaxTokens; {
	case total > limit:
		a.failBudget(record.LayerTrace, "max_tokens", fmt.Sprintf("used %d tokens", total), fmt.Sprint(limit))
	case !a.WholeTree():
	case total == 0:
		a.Doubt("max_tokens cannot be checked: the trace has no count of tokens")
	case uncounted != "":
		a.Doubt("max_tokens cannot be checked: the trace of %s has no count of tokens", uncounted)
	}
}

// checkTime leaves a turn that did not end to the timeout, which has its own cause.
func (a *checker) checkTime() {
	switch took, limit := a.Turn.Took, a.Scenario.MaxTime; {
	case !a.WholeReply(), a.Ending == scenario.EndSilent:
	case took > limit:
		roundedUp := (took + time.Millisecond - 1).Truncate(time.Millisecond)
		a.failBudget(a.endingLayer(), "max_time", "took "+roundedUp.String(), limit.String())
	case took <= 0 && len(a.Faults) == 0:
		a.Doubt("max_time cannot be checked: the time that the turn took was not recorded")
	}
}

func (a *checker) failBudget(layer record.Layer, key, seen, limit string) {
	a.Fail(assess.Fault{
		Layer: layer, Text: fmt.Sprintf("%s, and %s is %s", seen, key, limit), Cause: "over " + key,
		Triage: assess.Unclassified("either " + a.Name + " does more work than before, or the budget is too tight"),
	})
}
