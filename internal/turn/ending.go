package turn

import (
	"slices"
	"time"

	"navismoke/internal/agent"
	"navismoke/internal/evidence"
	"navismoke/internal/text/match"
)

// ending is how the agent has ended the turn, by the last read of Slack.
type ending int

const (
	working  ending = iota // it has not
	reacted                // with a terminal reaction
	answered               // with a finished answer, if it finishes by reply
	paused                 // with the approval button
	limited                // with its rate limiter's answer and nothing else
	silent                 // by showing nothing for long enough, if it must
)

func (s *State) ending() ending {
	seen := &s.Evidence
	_, asks := seen.Button(s.rules.Agent.ApprovalButton)
	switch {
	case seen.Wait == evidence.Reacted || s.endedBadly() || seen.Reaction() != "" && !s.lacksWaitFor:
		return reacted
	case asks && (s.rules.MayPause || seen.ByReply):
		return paused
	case s.limiterAlone && len(s.roots) == 0 && s.TraceID == "":
		return limited
	case s.answerMayEnd() && s.answerFinished() && !s.lacksWaitFor:
		return answered
	case s.keptSilent():
		return silent
	}
	return working
}

func (s *State) answerMayEnd() bool { return s.Evidence.ByReply || s.rules.AnswerEndsAfter > 0 }

func (s *State) keptSilent() bool {
	seen := &s.Evidence
	longEnough := seen.Wait == evidence.Quiet || !s.chat.readAt.Before(s.sentAt.Add(s.rules.Silence))
	return s.rules.Silence > 0 && longEnough && seen.Unanswered()
}

// endedBadly reports the reaction for an error or a cancellation.
func (s *State) endedBadly() bool {
	reaction := s.Evidence.Reaction()
	return reaction != "" && reaction != s.Evidence.Meanings.OrDefault().Success
}

func onlyLimiterAnswered(profile agent.Profile, seen *evidence.Turn) bool {
	if len(seen.Reply) == 0 || ShowsWork(profile, seen.Reactions, seen.Reply) {
		return false
	}
	return !match.Contains(seen.Sent, profile.RateLimitText) // a real answer may repeat our own words
}

// ShowsWork reports whether the agent has done more with a message than have its rate limiter turn it away.
func ShowsWork(profile agent.Profile, reactions []string, reply []evidence.Message) bool {
	return len(reactions) > 0 || slices.ContainsFunc(reply, func(m evidence.Message) bool { return !profile.SaysRateLimited(m.Text) })
}

func (s *State) answerFinished() bool {
	seen := &s.Evidence
	if seen.Streams(evidence.StreamInProgress) {
		return false
	}
	// With no trace to say that the work is done, "On it." and then "Searching…" is an agent still at work.
	atWork := seen.HasCard(evidence.CardInProgress) || (seen.Untraced || s.rightlyUntraced()) && s.endsInPlaceholder()
	return seen.Streams(evidence.StreamErrored) || seen.HasAnswer() && !atWork
}

func (s *State) replyWhole() bool {
	seen := &s.Evidence
	return (seen.HasAnswer() || seen.Streams(evidence.StreamErrored)) && !seen.Streams(evidence.StreamInProgress)
}

// endedBadlyInSilence reports an error or a cancellation with no reply, which may be all that the agent has to say.
func (s *State) endedBadlyInSilence() bool {
	seen := &s.Evidence
	return s.endedBadly() && !seen.HasAnswer() && !seen.Streams(evidence.StreamInProgress)
}

func (s *State) endsInPlaceholder() bool {
	reply := s.Evidence.Reply
	return len(reply) > 0 && reply[len(reply)-1].Placeholder
}

// chatWhole reports whether Slack shows all that the ending calls for.
func (s *State) chatWhole() bool {
	if s.ending() == reacted {
		return s.replyWhole() && s.Evidence.Reaction() != ""
	}
	return s.ending() != working
}

// chatReady reports whether Slack has only to hold still. A placeholder has until the end of grace to be replaced.
func (s *State) chatReady() bool {
	awaited := s.endsInPlaceholder() && s.ending() != paused && s.ending() != limited && s.chat.readAt.Before(s.graceEnd)
	return s.chatWhole() && !awaited && !s.awaitsMore
}

// traceWhole reports whether the tree shows all that the ending calls for.
func (s *State) traceWhole() bool {
	tree, statuses := s.Evidence.Tree, s.rules.Statuses
	switch {
	case !s.rules.Traced || s.ending() == limited || s.rightlyUntraced():
		return true
	case s.ending() == paused:
		return tree != nil && len(statuses.Unfinished(tree)) == 0
	}
	// A clean trace's child may be written late, like any other row.
	childDue := statuses.Of(tree.Root().Status) == evidence.StateClean && tree.LacksChild()
	return statuses.Stopped(tree) && !childDue
}

// rightlyUntraced reports a turn that has no trace, and need not have one.
func (s *State) rightlyUntraced() bool { return s.rules.TraceOptional && s.Evidence.Tree == nil }

// traceReady reports whether the trace has only to hold still.
func (s *State) traceReady() bool {
	read := !s.trace.readAt.IsZero() || s.look.keepsTrace
	return !s.rules.Traced || read && s.Evidence.TraceError == "" && s.traceWhole()
}

// finish says in the evidence how the wait ended.
func (s *State) finish(now time.Time) {
	s.done = true
	seen := &s.Evidence
	// The limiter's words prove nothing: a turn that ran may quote them. What is missing does.
	wouldShowWork := !seen.ByReply || s.rules.Traced
	s.TurnedAway = s.ending() == limited && wouldShowWork && !s.ReadFailed() && !s.look.closed
	switch ending := s.ending(); {
	case s.look.closed || ending == reacted || s.TurnedAway:
	case ending == limited:
		s.cutShort("the rate limiter in " + s.rules.Agent.Name() + " may have answered, but we could not confirm that the turn never ran, " +
			"so it was not sent again; raise run.send_gap, or change agent.rate_limit_text if that was a real answer")
	case ending == silent:
		seen.Wait = evidence.Quiet
	case ending == answered && !seen.ReplyOverdue:
		seen.Wait = evidence.Answered
	case ending == paused && !seen.ReplyOverdue && !seen.Overdue && (s.traceWhole() || seen.TraceError != ""):
		// With the traces unread, the stop is unproven rather than late.
		seen.Wait = evidence.Paused
	case s.agentDown && s.Evidence.Unanswered():
		seen.Wait = evidence.Silent
	default:
		seen.Wait = evidence.TimedOut
	}
	if s.EndedAt.IsZero() {
		s.date(now)
	}
	seen.Complete = s.threadIsFree()
}

// date times the turn. One that ended unwatched is timed by Slack's clock and by its
// trace, so that our absence neither excuses it nor counts against it.
func (s *State) date(now time.Time) {
	seen := &s.Evidence
	if !s.unwatched || seen.Wait != evidence.Reacted && seen.Wait != evidence.Answered {
		s.EndedAt = now
		return
	}
	took := max(seen.Tree.Root().Duration, s.tookBySlack())
	s.EndedAt, seen.Took = s.sentAt.Add(took+s.quiet()), max(seen.Took, took)
	if took > seen.Timeout {
		seen.Wait = evidence.TimedOut
	}
}

// threadIsFree reports whether nothing more is due that could be credited to the thread's next turn.
func (s *State) threadIsFree() bool {
	seen := &s.Evidence
	if !seen.Wait.Ended() || seen.Wait == evidence.Paused || s.others.Waiting {
		return false
	}
	spoilt := seen.ChatError != "" || seen.ReplyOverdue || seen.Streams(evidence.StreamErrored)
	chat := !spoilt && (s.chatWhole() || s.endedBadlyInSilence())
	return chat && s.traceReady() && !seen.Overdue
}
