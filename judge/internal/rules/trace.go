package rules

import (
	"fmt"
	"slices"
	"strings"

	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
	"navismoke/internal/text/match"
	"navismoke/judge/internal/assess"
)

func (a *checker) checkTrace() {
	if len(a.Turn.Tree) == 0 && a.Ended() && a.TrustsTrace() {
		a.checkNoTrace()
	}
	for i, trace := range a.Turn.Tree {
		a.checkStatus(trace, i == 0)
		a.checkModelCalls(trace)
	}
	if len(a.Turn.Tree) > 0 && a.Ended() && a.TrustsTrace() {
		a.checkStopped()
		a.checkChildren()
	}
	a.doubtUnseenBreach()
}

// doubtUnseenBreach keeps a failure from being excused if something forbidden may be in a part of the trace that we lack.
func (a *checker) doubtUnseenBreach() {
	sc, tree := a.Scenario, a.Turn.Tree
	limitsCalls := sc.ListsWrites() || sc.NoTools || slices.ContainsFunc(sc.Tools, scenario.ToolCheck.Never)
	forbids := limitsCalls || len(sc.ForbidTools)+len(sc.ForbidAgents) > 0
	sawAll := a.WholeTree() && !tree.LacksChild() && (a.Paused() || !slices.ContainsFunc(tree, a.stillRunning))
	rightlyNone := len(tree) == 0 && sc.TraceOptional() && a.Ended()
	if forbids && !sawAll && !rightlyNone && len(a.Faults) > 0 && len(a.Doubts) == 0 {
		a.Doubt("what the scenario forbids cannot be ruled out without a whole trace")
	}
}

// checkNoTrace judges a turn that ended and left no trace.
func (a *checker) checkNoTrace() {
	switch {
	case !a.Scenario.TraceOptional():
		a.failNoTrace()
	case a.Scenario.Press != "":
		a.AddFinding("the press left no trace, so a call that %s made outside its tracing would not be seen", a.Name)
	}
}

// failNoTrace gives the cause by which the runner counts the turns that have no trace.
func (a *checker) failNoTrace() {
	a.AddFinding("no trace was found, which may itself be a regression in logging, wiring or sampling")
	a.failTrace(assess.Fault{Text: "no trace was found", Cause: record.NoTrace, Triage: assess.Bug(a.Name + " answered without leaving a trace")})
}

// failTrace records a fault after which the thread cannot be relied on.
func (a *checker) failTrace(f assess.Fault) {
	f.Layer, a.BlocksFollowUps = record.LayerTrace, true
	a.Fail(f)
}

func (a *checker) unlisted(trace evidence.Trace) bool {
	return a.Statuses.Of(trace.Status) == evidence.StateUnknown
}

func (a *checker) checkStatus(trace evidence.Trace, root bool) {
	name := "the root trace"
	if !root {
		name = "the child trace of " + assess.AgentName(trace.Agent)
	}
	switch {
	case a.Broke(trace) && !a.FailureIsExpected():
		f := assess.Fault{Text: fmt.Sprintf("%s has status %q", name, assess.Brief(trace.Status)), Triage: assess.Bug("the trace records a failure")}
		f.Cause = f.Text
		if message := assess.Brief(trace.Error); message != "" {
			f.Text += " and the error " + message
			f.Cause, f.Root = "trace error: "+assess.WithoutIDs(message), true
			if call, ok := a.FailedCall(a.Turn.Tree.Calls()); ok && strings.Contains(message, a.ErrorOf(call)) {
				f = a.Blame(f, call)
			}
		}
		a.failTrace(f)
	case a.unlisted(trace) && a.Ended() && !a.Paused():
		a.doubtStatus(name, trace.Status)
	}
}

// checkModelCalls finds a model that failed or was cut off, in a trace whose own status may be clean.
func (a *checker) checkModelCalls(trace evidence.Trace) {
	if message := assess.Brief(trace.ModelError); message != "" && !a.Broke(trace) && !a.FailureIsExpected() {
		a.failTrace(assess.Fault{
			Text: "the last model call failed: " + message, Cause: "model error: " + assess.WithoutIDs(message), Root: true,
			Triage: assess.Bug(a.Name + "'s model call failed"),
		})
	}
	const fewestWords = 5 // fewer, such as a title's, may be in the reply by chance
	inReply := func(ending string) bool {
		return len(strings.Fields(ending)) >= fewestWords && match.Contains(a.Turn.ReplyText(), ending)
	}
	if trace.CutOff || slices.ContainsFunc(trace.CutEndings, inReply) {
		a.FailStanding(scenario.CutOff, assess.Fault{
			Layer: record.LayerReply, Text: "the model call that wrote the answer was stopped by a token limit or a content filter",
			Triage: assess.Bug("the user did not get a whole reply"),
		})
	}
}

// checkStopped requires a tree that has stopped or, at an approval stop, one with no call in flight.
func (a *checker) checkStopped() {
	tree := a.Turn.Tree
	unfinished := func(text string) {
		a.failTrace(assess.Fault{Text: text, Cause: "trace did not finish", Triage: assess.Bug(a.Name + " was still at work after the turn had ended")})
	}
	if a.Paused() {
		for _, call := range a.Statuses.Unfinished(tree) {
			if a.running(call) {
				unfinished("the call to " + assess.Brief(call.Name) + " is unfinished at the stop for approval")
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
	case !a.Paused() && slices.ContainsFunc(tree, a.stillRunning):
		unfinished(fmt.Sprintf("the trace was still running %gs after %s", grace, end))
	case a.Turn.Overdue && (a.Paused() || !slices.ContainsFunc(tree, a.unlisted)):
		unfinished(fmt.Sprintf("the trace had not settled %gs after the turn ended", grace))
	}
}

func (a *checker) stillRunning(trace evidence.Trace) bool {
	return !a.unlisted(trace) && !a.Statuses.Stopped(evidence.Tree{trace})
}

func (a *checker) checkChildren() {
	for _, d := range a.Turn.Tree.Dispatches() {
		if d.Child == nil && !a.FailureIsExpected() {
			text := "the delegation to " + assess.AgentName(d.Resolved) + " has no child trace"
			a.failTrace(assess.Fault{Text: text, Cause: text, Triage: assess.Bug("a specialist was scheduled and never ran")})
		}
	}
}

func (a *checker) inDoubt(call evidence.ToolCall) bool {
	return a.Statuses.OfCall(call) == evidence.StateUnknown
}

func (a *checker) running(call evidence.ToolCall) bool {
	return !call.Held && a.Statuses.Of(call.Status) == evidence.StateRunning
}

func (a *checker) doubtCall(call evidence.ToolCall) {
	a.doubtStatus("the call to "+assess.Brief(call.Name), call.Status)
}

func (a *checker) doubtStatus(subject, status string) {
	a.BlocksFollowUps = true
	a.Doubts = append(a.Doubts, assess.UnlistedStatus(subject, status))
}
