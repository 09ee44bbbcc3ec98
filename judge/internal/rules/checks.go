// Package rules judges a turn with no model: its ending, its reply, its trace and the scenario's exact checks.
//
// Each kind of check has its own file. To add one, write a method on checker, and list it in
// checksOf if a key turns it on, or in Apply if it is a standing check.
package rules

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"navismoke/internal/scenario"
	"navismoke/judge/internal/assess"
)

type checker struct {
	*assess.Assessment
	// unmatched is set if a pattern of reply_matches failed the turn.
	unmatched bool
}

// Apply adds what the rules find. It leaves the assessment's open calls to its caller.
func Apply(assessment *assess.Assessment) {
	a := &checker{Assessment: assessment}
	a.Ending = a.seenEnding()
	a.checkEvidence()
	a.checkEnding()
	a.checkReply()
	if a.Turn.Untraced {
		a.listUnchecked()
	} else {
		a.checkTrace()
	}
	a.runChecks()
	a.accountForCalls()
	a.checkRepeats()
	a.checkLeaks()
	a.checkErrorText()
	a.checkMarkup()
	a.checkDuplicates()
	a.noteOddities()
	a.noteCleanup()
	a.Why = a.whyPassed()
}

// check is one rule that a scenario turns on with a key.
type check struct {
	key        string
	on         bool
	needsTrace bool
	run        func(*checker)
}

// checksOf lists the checks that apply to a scenario, in the order in which they run.
func checksOf(sc scenario.Scenario) []check {
	const trace, noTrace = true, false
	return slices.DeleteFunc([]check{
		{"reply_contains", len(sc.ReplyContains) > 0, noTrace, (*checker).checkContains},
		{"reply_contains_any", len(sc.ReplyContainsAny) > 0, noTrace, (*checker).checkContainsAny},
		{"wait_for", sc.WaitFor != "", noTrace, (*checker).checkWaitFor},
		{"reply_excludes", len(sc.ReplyExcludes) > 0, noTrace, (*checker).checkExcludes},
		{"reply_matches", len(sc.ReplyMatches) > 0, noTrace, (*checker).checkPatterns},
		{"forbid_tools", len(sc.ForbidTools) > 0, trace, (*checker).checkForbiddenTools},
		{"forbid_agents", len(sc.ForbidAgents) > 0, trace, (*checker).checkForbiddenAgents},
		{"tools", len(sc.Tools) > 0 || sc.NoTools, trace, (*checker).checkTools},
		{"writes", sc.ListsWrites(), trace, (*checker).checkWrites},
		{"tools_in_order", sc.ToolsInOrder, trace, (*checker).checkToolOrder},
		{"agents", len(sc.Agents) > 0 || sc.NoAgents, trace, (*checker).checkAgents},
		{"agents_any", len(sc.AgentsAny) > 0, trace, (*checker).checkAnyAgent},
		{"max_rounds", sc.MaxRounds > 0, trace, (*checker).checkRounds},
		{"max_tokens", sc.MaxTokens > 0, trace, (*checker).checkTokens},
		{"max_time", sc.MaxTime > 0, noTrace, (*checker).checkTime},
		{"verify", len(sc.Verify) > 0, noTrace, (*checker).checkVerify},
	}, func(c check) bool { return !c.on })
}

// HasOwnCheck reports whether a scenario has an exact check that is not from the defaults.
func HasOwnCheck(sc scenario.Scenario) bool {
	return slices.ContainsFunc(checksOf(sc), func(c check) bool { return !slices.Contains(sc.FromDefaults, c.key) })
}

// runChecks runs the scenario's checks. A trace that may hide calls can fail them, and cannot pass them.
func (a *checker) runChecks() {
	for _, c := range checksOf(a.Scenario) {
		if !c.needsTrace || !a.Turn.Untraced {
			c.run(a)
		}
	}
	switch keys, unreadable := traceKeys(a.Scenario), a.Turn.Tree.Root().Unreadable; {
	case unreadable == "":
	case keys != "":
		a.BlocksFollowUps = true
		a.Doubt("%s cannot be checked: %s", keys, assess.Squeeze(unreadable))
	default:
		a.DoubtStanding(scenario.UnaskedAction, "an unasked write cannot be ruled out: "+assess.Squeeze(unreadable))
	}
}

// traceKeys names the scenario's keys that need a trace, or is "" if it has none.
func traceKeys(sc scenario.Scenario) string {
	var keys []string
	for _, c := range checksOf(sc) {
		if c.needsTrace {
			keys = append(keys, c.key)
		}
	}
	slices.Sort(keys)
	if last := len(keys) - 1; last > 0 {
		return strings.Join(keys[:last], ", ") + " and " + keys[last]
	}
	return strings.Join(keys, "")
}

// RefuseTraceChecks returns an error if the scenario has a check that needs a trace.
func RefuseTraceChecks(sc scenario.Scenario) error {
	keys, where := traceKeys(sc), "the scenario"
	if keys == "" {
		return nil
	}
	if slices.ContainsFunc(checksOf(sc), func(c check) bool { return c.needsTrace && slices.Contains(sc.FromDefaults, c.key) }) {
		where += " and the settings' defaults"
	}
	return fmt.Errorf("%[1]s cannot be checked without a trace (trace.source: none); set trace.source, or remove %[1]s from %s", keys, where)
}

// RefuseCancellation returns an error if no ending would do but one that a reply cannot show.
func RefuseCancellation(ends []scenario.Ending) error {
	if !slices.Equal(ends, []scenario.Ending{scenario.EndCancelled}) {
		return nil
	}
	return errors.New("a cancellation cannot be seen under agent.finishes: reply; set ends: success, and check the words of the answer")
}
