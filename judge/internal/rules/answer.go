package rules

import (
	"fmt"
	"slices"

	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
	"navismoke/judge/internal/assess"
)

func (a *checker) endingByReply() scenario.Ending {
	answered := a.Turn.Wait == evidence.Answered
	switch {
	case a.errorSign() != "":
		return scenario.EndError
	case a.Turn.Wait == evidence.Paused, answered && a.asksApproval():
		return scenario.EndApproval
	case answered:
		return scenario.EndSuccess
	}
	return ""
}

// errorSign says what shows that the turn ended in an error, or is "" if nothing does.
func (a *checker) errorSign() string {
	if a.Turn.Streams(evidence.StreamErrored) {
		return "the stream errored"
	}
	textDecides := a.Expects(scenario.EndError) || !a.Allows(scenario.ErrorText)
	if textDecides && slices.ContainsFunc(a.Raw.Reply, a.hasErrorText) {
		return "the reply has one of agent.error_texts"
	}
	if len(a.Turn.Tree) > 0 && a.Broke(a.Turn.Tree.Root()) {
		return "the root trace failed"
	}
	if a.Turn.Tree.Root().ModelError != "" {
		return "its last model call failed"
	}
	return ""
}

// checkAnswer judges the end of a turn for an agent that finishes by reply.
func (a *checker) checkAnswer() {
	switch err := RefuseCancellation(a.Expectation.Ends); {
	case err != nil:
		a.BlocksFollowUps = true
		a.Doubt("%v", err)
	case a.Ending == "" || a.Expects(a.Ending):
	case a.Ending == scenario.EndError:
		f := a.wrongEnding()
		f.Text += " (" + a.errorSign() + ")"
		a.failEnding(f, false)
	case a.Paused():
		a.failUnexpectedPause(a.wrongEnding().Text)
	case a.surelySucceeded():
		a.failEnding(a.wrongEnding(), true)
	}
	if a.Turn.MayAnswerOthers {
		a.Doubt("%s wrote again after someone else had written in the thread, so part of the reply may be an answer to them", a.Name)
	}
	switch {
	case a.timedOut():
		a.checkAnswerTimeout()
	case a.Paused() && !a.asksApproval():
		a.failUnended("the approval button is gone", "no approval button")
	}
}

// surelySucceeded reports whether a button or an error would have been seen.
// Success has no sign of its own here: it is an answer with neither. Where this
// is false, another check has raised a doubt.
func (a *checker) surelySucceeded() bool {
	rootInDoubt := !a.TrustsTrace() || len(a.Turn.Tree) > 0 && a.unlisted(a.Turn.Tree.Root())
	return a.TrustsChat() && (!rootInDoubt || !a.Expects(scenario.EndError))
}

// checkAnswerTimeout says what there was in place of a whole answer.
func (a *checker) checkAnswerTimeout() {
	t := a.Turn
	late := fmt.Sprintf("no whole answer within %gs", t.Timeout.Seconds())
	placeholder := slices.IndexFunc(t.Reply, func(m evidence.Message) bool { return m.Placeholder })
	last := len(t.Reply) - 1
	unlisted := slices.IndexFunc(t.Tree, a.unlisted)
	switch {
	case a.asksApproval():
		a.checkUnconfirmedPause(late + "; waiting for approval")
	case t.Streams(evidence.StreamInProgress):
		a.failUnended(late+"; the reply's stream was still in progress", "still working at the timeout")
	case t.HasCard(evidence.CardInProgress):
		a.failUnended(late+"; a task card was still in progress", "still working at the timeout")
	case !t.HasAnswer() && placeholder >= 0:
		a.failUnended(fmt.Sprintf("%s; there was only the placeholder %q", late, assess.Brief(t.Reply[placeholder].Text)), "only a placeholder")
	case t.Untraced && last >= 0 && t.Reply[last].Placeholder:
		a.failUnended(fmt.Sprintf("%s; the last message was the placeholder %q", late, assess.Brief(t.Reply[last].Text)), "still working at the timeout")
	case !t.HasAnswer() && len(t.Reply) > 0:
		a.failUnended(late+"; the reply had no words and no file", "empty reply")
	case !t.HasAnswer() && t.OutsideThread != "":
		a.failOutsideThread(record.LayerReply, fmt.Sprintf("no answer in the thread within %gs", t.Timeout.Seconds()))
	case !t.HasAnswer():
		a.failUnended(fmt.Sprintf("no answer within %gs: nothing was posted", t.Timeout.Seconds()), "no answer")
	case t.ReplyOverdue:
		a.failUnended(late+"; the answer never held still", "the answer never held still")
	case t.Untraced, a.Statuses.Stopped(t.Tree) && !t.Overdue && a.TrustsTrace():
		a.failUnended(late+"; it came later", "finished too late")
	case !a.TrustsTrace():
		// Only the trace could say that the answer was whole, and it is already a doubt.
	case len(t.Tree) == 0:
		a.failNoTrace()
	case unlisted >= 0:
		a.doubtStatus("the trace", t.Tree[unlisted].Status)
	default:
		a.failUnended(late+"; there was an answer, but its trace never stopped", "still working at the timeout")
	}
}
