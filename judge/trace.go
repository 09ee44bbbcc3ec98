package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
)

func (a *assessment) checkTrace() {
	if len(a.Turn.Tree) == 0 && a.ended() && a.trustsTrace() {
		a.failNoTrace()
	}
	for i, trace := range a.Turn.Tree {
		a.checkStatus(trace, i == 0)
	}
	if a.wholeTree() {
		a.checkStopped()
		a.checkChildren()
	}
	a.doubtUnseenBreach()
}

// doubtUnseenBreach keeps a failure from being excused if something forbidden may be in a part of the trace that we lack.
func (a *assessment) doubtUnseenBreach() {
	sc, tree := a.Scenario, a.Turn.Tree
	forbids := len(sc.ForbidTools)+len(sc.ForbidAgents) > 0 ||
		slices.ContainsFunc(sc.Tools, func(entry scenario.ToolCheck) bool { return fewest(entry) == 0 })
	sawAll := a.wholeTree() && !tree.LacksChild() && (a.paused() || !slices.ContainsFunc(tree, a.stillRunning))
	if forbids && !sawAll && len(a.faults) > 0 && len(a.doubts) == 0 {
		a.doubt("what the scenario forbids cannot be ruled out without a whole trace")
	}
}

// failNoTrace gives the cause by which the runner counts the turns that have no trace.
func (a *assessment) failNoTrace() {
	a.addFinding("no trace was found, which may itself be a logging or wiring regression")
	a.failTrace(fault{text: "no trace was found", cause: record.NoTrace, triage: bug(a.name + " answered without leaving a trace")})
}

// failTrace records a fault after which the thread cannot be relied on.
func (a *assessment) failTrace(f fault) {
	f.layer, a.blocksFollowUps = record.LayerTrace, true
	a.fail(f)
}

func (a *assessment) broke(trace evidence.Trace) bool {
	return a.statuses.Of(trace.Status) == evidence.StateFailed || strings.TrimSpace(trace.Error) != ""
}

func (a *assessment) unlisted(trace evidence.Trace) bool {
	return a.statuses.Of(trace.Status) == evidence.StateUnknown
}

func (a *assessment) checkStatus(trace evidence.Trace, root bool) {
	name := "the root trace"
	if !root {
		name = "the child trace of " + agentName(trace.Agent)
	}
	switch {
	case a.broke(trace) && !a.failureIsExpected():
		f := fault{text: fmt.Sprintf("%s has status %q", name, brief(trace.Status)), triage: bug("the trace records a failure")}
		f.cause = f.text
		if message := brief(trace.Error); message != "" {
			f.text += " and the error " + message
			f.cause, f.root = "trace error: "+withoutIDs(message), true
			if call, ok := a.failedCall(a.Turn.Tree.Calls()); ok && strings.Contains(message, a.errorOf(call)) {
				f = a.blame(f, call)
			}
		}
		a.failTrace(f)
	case a.unlisted(trace) && a.ended() && !a.paused():
		a.doubtStatus(name, trace.Status)
	}
}

// checkStopped requires a tree that has stopped or, at an approval stop, one with no call in flight.
func (a *assessment) checkStopped() {
	tree := a.Turn.Tree
	unfinished := func(text string) {
		a.failTrace(fault{text: text, cause: "trace did not finish", triage: bug(a.name + " was still at work after the turn had ended")})
	}
	if a.paused() {
		for _, call := range a.statuses.Unfinished(tree) {
			if a.running(call) {
				unfinished("the call to " + brief(call.Name) + " is unfinished at the stop for approval")
			} else {
				a.doubtCall(call)
			}
		}
	}
	grace, end := a.Turn.Grace.Seconds(), "the reaction"
	if a.Turn.ByReply {
		end = "the answer"
	}
	switch {
	case !a.paused() && slices.ContainsFunc(tree, a.stillRunning):
		unfinished(fmt.Sprintf("the trace was still running %gs after %s", grace, end))
	case a.Turn.Overdue && (a.paused() || !slices.ContainsFunc(tree, a.unlisted)):
		unfinished(fmt.Sprintf("the trace had not settled %gs after the turn ended", grace))
	}
}

func (a *assessment) stillRunning(trace evidence.Trace) bool {
	return !a.unlisted(trace) && !a.statuses.Stopped(evidence.Tree{trace})
}

func (a *assessment) checkChildren() {
	for _, d := range a.Turn.Tree.Dispatches() {
		if d.Child == nil && !a.failureIsExpected() {
			text := "the delegation to " + agentName(d.Resolved) + " has no child trace"
			a.failTrace(fault{text: text, cause: text, triage: bug("a specialist was scheduled and never ran")})
		}
	}
}

// outcome classifies a call. An error message outweighs its status.
func (a *assessment) outcome(call evidence.ToolCall) evidence.State {
	if strings.TrimSpace(call.Error) != "" {
		return evidence.StateFailed
	}
	return a.statuses.Of(call.Status)
}

func (a *assessment) succeeded(call evidence.ToolCall) bool {
	return a.outcome(call) == evidence.StateClean
}

func (a *assessment) inDoubt(call evidence.ToolCall) bool {
	return a.outcome(call) == evidence.StateUnknown
}

func (a *assessment) running(call evidence.ToolCall) bool {
	return a.statuses.Of(call.Status) == evidence.StateRunning
}

func (a *assessment) doubtCall(call evidence.ToolCall) {
	a.doubtStatus("the call to "+brief(call.Name), call.Status)
}

func (a *assessment) doubtStatus(subject, status string) {
	a.blocksFollowUps = true
	a.doubts = append(a.doubts, unlistedStatus(subject, status))
}

func unlistedStatus(subject, status string) string {
	has := fmt.Sprintf("the status %q", brief(status))
	if status == "" {
		has = "a null status"
	}
	return fmt.Sprintf("%s has %s, which is in no list: add %q to trace.clean_statuses, trace.running_statuses or trace.failed_statuses",
		subject, has, brief(status))
}

func agentName(name string) string { return cmp.Or(brief(name), "an unnamed agent") }
