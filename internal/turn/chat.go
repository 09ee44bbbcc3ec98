package turn

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"time"

	"navismoke/internal/evidence"
	"navismoke/internal/text/match"
)

// ChatRead is the outcome of a read of Slack.
type ChatRead struct {
	Began time.Time
	Part  evidence.Part
	Err   error
}

func (read ChatRead) apply(s *State, now time.Time) {
	previous, was, before := s.chat.readAt, s.ending(), s.Evidence
	reactedAt := s.heard.reactedAt
	s.heard.reactedAt = time.Time{}
	s.noteRead(&s.chat, read.Began, read.Err, now)
	if s.Evidence.ChatError = s.chat.failure; read.Err != nil {
		return
	}

	s.take(read.Part)
	s.keepWithdrawn(before)
	changed := !slices.Equal(s.Evidence.Terminal(), before.Terminal()) || !reflect.DeepEqual(s.Evidence.Reply, before.Reply)
	// A read that waited out the quiet period after an event dates what it finds by that event.
	if changed && !s.heard.waitedOut {
		s.chat.changedAt = now
	}
	if changed {
		s.time(previous)
	}
	if changed || !read.Began.Before(s.timeoutAt()) {
		s.awaitsMore = false
	}
	if changed && s.grewInTime(before.Reply, now) {
		s.Grew, s.trace.final, s.Evidence.Overdue = s.look.begun, false, false
	}
	if s.ending() != was {
		s.beginGrace(cmp.Or(reactedAt, now), now) // a read that had to wait its turn shows a later moment than its start
	}
	s.checkOthers()
	s.checkChatDeadline(changed && !previous.Before(s.chatDeadline()))
}

// time dates a change: it came after the previous read, with its event, and no sooner than Slack's clock says.
func (s *State) time(previousRead time.Time) {
	took := s.tookBySlack()
	switch {
	case s.look.begun && !s.Evidence.ByReply:
		return // the turn ended with its reaction
	case s.heard.waitedOut && !s.heard.pending():
		took = max(took, s.chat.changedAt.Sub(s.sentAt))
	case !previousRead.IsZero():
		took = max(took, previousRead.Sub(s.sentAt)+time.Millisecond)
	}
	s.Evidence.Took = max(s.Evidence.Took, took)
}

func (s *State) take(part evidence.Part) {
	seen := &s.Evidence
	seen.Reactions, seen.Reply, seen.Bystanders = part.Reactions, part.Reply, part.Others.Writers
	seen.Masked, seen.Cut = false, false
	s.lacksWaitFor = s.rules.WaitFor != "" && !match.Says(seen.WithoutPlaceholders().ReplyText(), s.rules.WaitFor)
	// Many agents that finish by reply also answer a thread's messages that do not mention them.
	seen.MayAnswerOthers = seen.ByReply && part.Others.Between
	s.others, s.lastWrite, s.limiterAlone = part.Others, part.LastWrite, onlyLimiterAnswered(s.rules.Agent, seen)
}

// noteRead does the bookkeeping of a read of either kind.
func (s *State) noteRead(r *reading, began time.Time, err error, now time.Time) {
	r.busy, r.triedAt, r.failure = false, began, ""
	if err != nil {
		r.failure = err.Error()
		return
	}
	if r.readAt.IsZero() && s.look.begun {
		// The time that the last look waited for this read was not the agent's.
		r.giveUpAt = now.Add(s.rules.Grace)
		if s.Evidence.Wait.Ended() {
			s.look.graceEnd = r.giveUpAt
		}
	}
	r.readAt = began
}

// beginGrace starts the time for the rest of the evidence, now that the ending is another.
func (s *State) beginGrace(shownAt, readAt time.Time) {
	if s.look.closed {
		return
	}
	s.graceEnd, s.chat.final, s.trace.final = shownAt.Add(s.rules.Grace), false, false
	s.unwatched = s.unwatched || s.Evidence.Wait == "" && !readAt.Before(s.timeoutAt())
	if s.ending() == reacted {
		s.Evidence.Wait = evidence.Reacted
	}
}

// checkOthers ends the wait if someone else addressed the agent before it had answered us.
func (s *State) checkOthers() {
	if s.others.Addressed == 0 || !s.EndedAt.IsZero() && s.look.closed {
		s.claimSure = s.TraceID != ""
		return
	}
	s.claimSure = s.claimSure || s.TraceID != "" && s.others.Served == 0
	s.checkClaim()
	if s.EndedAt.IsZero() && (s.ending() == working || len(s.Evidence.Reply) == 0) {
		s.cutShort(s.others.FirstToAddress + " addressed " + s.rules.Agent.Name() +
			" in the thread before our turn had ended, so the two answers cannot be told apart")
	}
}

// cutShort stops the waiting. The trace is still read once, since it may show a breach.
func (s *State) cutShort(why string) {
	s.Evidence.Wait, s.look.closed = evidence.CutShort, true
	s.Evidence.Doubts = append(slices.Clip(s.Evidence.Doubts), why)
	s.stopWaiting()
}

func (s *State) stopWaiting() {
	s.chat.final, s.trace.final, s.trace.needed = true, true, true
}

// checkChatDeadline decides what the read just made means for the deadline.
func (s *State) checkChatDeadline(changedLate bool) {
	late := !s.chat.readAt.Before(s.chatDeadline())
	switch ending := s.ending(); {
	case s.chat.final:
	case ending == working:
		if late || s.agentDown && s.Evidence.Unanswered() {
			s.stopWaiting()
		}
	case changedLate:
		s.chat.final, s.Evidence.ReplyOverdue = true, true
	case late && !s.chatReady():
		s.chat.final, s.Evidence.ReplyOverdue = true, !s.replyWhole() && !s.endedBadlyInSilence()
	}
}

// grewInTime reports whether an agent that finishes by reply has only added to its answer, within the timeout.
func (s *State) grewInTime(before []evidence.Message, now time.Time) bool {
	if !s.Evidence.ByReply || s.look.closed || len(s.others.Writers) > 0 {
		return false
	}
	for _, old := range before {
		stillThere := func(m evidence.Message) bool { return m.TS == old.TS && strings.HasPrefix(m.Text, old.Text) }
		if !old.Placeholder && !slices.ContainsFunc(s.Evidence.Reply, stillThere) {
			return false
		}
	}
	return now.Before(s.timeoutAt()) || s.tookBySlack() <= s.Evidence.Timeout
}

// tookBySlack is the time from our message to the reply's latest post or edit, on Slack's clock.
func (s *State) tookBySlack() time.Duration {
	if s.lastWrite == "" {
		return 0
	}
	return s.lastWrite.Time().Sub(s.Evidence.TS.Time())
}
