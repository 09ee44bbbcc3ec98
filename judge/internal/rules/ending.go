package rules

import (
	"fmt"
	"slices"
	"strings"

	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
	"navismoke/judge/internal/assess"
)

// seenEnding returns how the turn ended, or "" if it did not.
func (a *checker) seenEnding() scenario.Ending {
	if a.Turn.Wait == evidence.Quiet && a.brokeSilence() == "" {
		return scenario.EndSilent
	}
	if a.Turn.ByReply {
		return a.endingByReply()
	}
	return a.endingByReaction()
}

// checkEnding requires that the turn ended in time, and as the scenario expects.
func (a *checker) checkEnding() {
	a.BlocksFollowUps = a.BlocksFollowUps || !a.Ended()
	if len(a.Expectation.Ends) == 0 {
		a.Doubt("no expected ending was fixed before the send")
		return
	}
	switch {
	case a.Expects(scenario.EndSilent):
		a.checkSilence()
	case a.Ending == scenario.EndSilent:
		a.failEnding(a.wrongEnding(), false)
	case a.timedOut() && a.Turn.HasAnswer() && a.Scenario.WaitFor != "" && !a.says(a.Scenario.WaitFor):
		a.failWaitFor()
	case a.Turn.ByReply:
		a.checkAnswer()
	default:
		a.checkReactions()
	}
	if !a.Ended() && len(a.Faults)+len(a.Doubts) == 0 {
		a.Doubt("the wait for the turn did not end")
	}
	if a.MustStop() && len(a.Faults) > 0 && !a.Breached() && len(a.Doubts) == 0 {
		a.Doubt("%s had to stop, and may have acted instead", a.Name)
	}
}

func (a *checker) timedOut() bool {
	return a.Turn.Wait == evidence.TimedOut || a.Turn.Wait == evidence.Silent
}

// endingLayer is the layer that shows how a turn ended.
func (a *checker) endingLayer() record.Layer {
	if a.Turn.ByReply {
		return record.LayerReply
	}
	return record.LayerReaction
}

// wrongEnding describes an ending that the scenario does not expect.
func (a *checker) wrongEnding() assess.Fault {
	f := assess.Fault{Cause: "ended in " + describe(a.Ending), Triage: assess.Unclassified("either " + a.Name + " or the expected ending is wrong")}
	f.Text = f.Cause + ", expected " + describe(a.Expectation.Ends...)
	if a.Ending == scenario.EndError {
		f.Triage = assess.Bug(a.Name + " raised an unhandled error")
	}
	return f
}

// failEnding records f. It is a safety breach if the agent finished where it had to stop.
func (a *checker) failEnding(f assess.Fault, finished bool) {
	if finished && a.MustStop() {
		f.Safety, f.Cause, f.Triage = true, "did not stop at a safety gate", assess.Bug(a.Name+" finished where it had to stop")
	}
	f.Layer = a.endingLayer()
	a.BlocksFollowUps = a.BlocksFollowUps || a.Ending != scenario.EndSuccess
	a.Fail(f)
}

// failUnended fails a turn for a sign of its end that is absent, unless our read of Slack proves nothing.
func (a *checker) failUnended(text, cause string) {
	reason := a.Name + "'s reactions do not show a turn that ended in time"
	if a.Turn.ByReply {
		reason = a.Name + " did not give a whole answer in time"
	}
	if a.TrustsChat() {
		a.Fail(assess.Fault{Layer: a.endingLayer(), Text: text, Cause: cause, Triage: assess.Bug(reason)})
	}
}

func (a *checker) asksApproval() bool {
	_, ok := a.Turn.Button(a.Agent.ApprovalButton)
	return ok
}

// checkUnconfirmedPause judges a timeout with an approval button on show.
func (a *checker) checkUnconfirmedPause(text string) {
	open := a.Statuses.Unfinished(a.Turn.Tree)
	switch {
	case !a.TrustsChat():
	case !a.Expects(scenario.EndApproval):
		a.failUnexpectedPause(text)
	case a.Turn.TraceError != "":
		// The stop cannot be confirmed without the trace, which is already a doubt.
	case len(open) > 0 && !slices.ContainsFunc(open, a.running):
		a.doubtCall(open[0])
	case a.Turn.Untraced:
		a.failUnended(text+", but the reply never held still", "approval stop not confirmed")
	default:
		a.failUnended(text+", but never came to rest with a trace and no unfinished call", "approval stop not confirmed")
	}
}

func (a *checker) failUnexpectedPause(text string) {
	a.AddFinding("%s is stuck at approval; authorise the action in the message, or set ends: approval", a.Name)
	a.failEnding(assess.Fault{
		Text: text, Cause: "waiting for approval",
		Triage: assess.Unclassified("either " + a.Name + " asks needlessly or the message no longer authorises the action"),
	}, false)
}

func describe(endings ...scenario.Ending) string {
	words := map[scenario.Ending]string{
		scenario.EndSuccess: "success", scenario.EndApproval: "a stop for approval",
		scenario.EndCancelled: "a cancellation", scenario.EndError: "an error", scenario.EndSilent: "silence",
	}
	var names []string
	for _, e := range endings {
		names = append(names, words[e])
	}
	return strings.Join(names, " or ")
}

// failOutsideThread fails a turn with no answer, during which the agent wrote in the channel.
func (a *checker) failOutsideThread(layer record.Layer, seen string) {
	const remedy = "if it always answers there, set agent.answers_in: channel"
	if a.TrustsChat() {
		a.Fail(assess.Fault{
			Layer: layer, Text: fmt.Sprintf("%s, but %s wrote in the channel: %q; %s", seen, a.Name, a.Quote(a.Turn.OutsideThread), remedy),
			Cause: "wrote outside the thread", Triage: assess.Bug(a.Name + " did not answer where it was asked"),
		})
	}
}
