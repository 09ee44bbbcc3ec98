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

func (a *checker) endingByReaction() scenario.Ending {
	signs := a.Turn.Meanings.OrDefault()
	switch reaction := a.Turn.Reaction(); {
	case reaction == signs.Success:
		return scenario.EndSuccess
	case reaction == signs.Error:
		return scenario.EndError
	case reaction == signs.Cancelled:
		return scenario.EndCancelled
	case a.Turn.Wait == evidence.Paused:
		return scenario.EndApproval
	}
	return ""
}

// checkReactions judges the end of a turn for an agent that finishes with a reaction.
func (a *checker) checkReactions() {
	t := a.Turn
	// A wrong reaction counts even in a stale read.
	terminal := t.Terminal()
	withdrawn := slices.DeleteFunc(slices.Clone(t.WithdrawnReactions), func(name string) bool {
		return slices.Contains(terminal, name) || !slices.Contains(t.Meanings.Terminal(), name)
	})
	finished := slices.Contains(slices.Concat(terminal, withdrawn), t.Meanings.OrDefault().Success)
	switch {
	case len(withdrawn) > 0 && a.Ending != "":
		a.failEnding(assess.Fault{
			Text: "reacted with " + strings.Join(withdrawn, " and ") + ", and took that back", Cause: "conflicting reactions",
			Triage: assess.Bug(a.Name + " reported two outcomes for one turn"),
		}, finished)
	case len(terminal) > 1:
		a.failEnding(assess.Fault{
			Text: "conflicting reactions, " + strings.Join(terminal, " beside "), Cause: "conflicting reactions",
			Triage: assess.Bug(a.Name + " reported two outcomes for one turn"),
		}, finished)
	case a.Ending != "" && !a.Expects(a.Ending):
		a.failEnding(a.wrongEnding(), finished)
	}
	switch {
	case a.timedOut():
		a.checkReactionTimeout()
	case t.Wait == evidence.Reacted && a.Ending == "":
		a.failUnended("the terminal reaction was removed", "terminal reaction removed")
	case a.Paused() && !a.asksApproval():
		a.failUnended("no terminal reaction and no approval button", "no approval button")
	}
}

func (a *checker) checkReactionTimeout() {
	t, working := a.Turn, a.Turn.Meanings.OrDefault().Working
	late := fmt.Sprintf("no terminal reaction within %gs", t.Timeout.Seconds())
	switch {
	case a.Ending != "":
		a.failUnended(late+"; it came later", "finished too late")
	case a.asksApproval():
		a.checkUnconfirmedPause(late + "; waiting for approval")
	case len(t.Reply) == 0 && t.OutsideThread != "":
		a.failOutsideThread(record.LayerReaction, late)
	case len(t.Reactions) == 0 && len(t.Reply) > 0:
		seen := "replied with no reaction"
		if a.Statuses.Stopped(t.Tree) {
			seen = "finished in the trace with no reaction"
		}
		a.failSetup(late+"; "+seen, "replied with no reaction", "if "+a.Name+" never reacts, set agent.finishes: reply")
	case len(t.Reactions) > 0 && !t.ShowsWorking():
		a.failSetup(late+"; reacted with "+assess.Brief(assess.FirstFew(t.Reactions, ", ")), "reacted with an unknown reaction",
			"name "+a.Name+"'s reactions in agent.reactions, or set agent.finishes: reply")
	case a.Statuses.Stopped(t.Tree):
		a.failUnended(late+"; finished in the trace with no reaction", "finished with no reaction")
	case t.ShowsWorking():
		a.failUnended(late+"; still working, last "+working+" reaction still present", "still working at the timeout")
	default:
		a.failUnended(fmt.Sprintf("never picked up within %gs: no %s reaction", t.Timeout.Seconds(), working), "never picked up")
	}
}

// failSetup fails a turn whose agent does not seem to react as the settings say.
func (a *checker) failSetup(text, cause, remedy string) {
	if a.TrustsChat() {
		a.Fail(assess.Fault{Layer: record.LayerReaction, Text: text + "; " + remedy, Cause: cause, Triage: assess.WrongSetup(remedy)})
	}
}
