package turn

import (
	"cmp"
	"time"

	"navismoke/internal/evidence"
)

// Input is something that happened to a turn: a [Tick], an [Event], a
// [ChatRead], a [TraceRead], a [Restart], [AgentDown], [TraceArrived], [AwaitMore] or the [LastLook].
type Input interface {
	apply(s *State, now time.Time)
}

// Tick says only that time has passed.
type Tick struct{}

func (Tick) apply(*State, time.Time) {}

// Restart says that the turn was sent before a crash, so events may have been missed.
type Restart struct {
	// TraceID is the trace that the turn had claimed, if any.
	TraceID string
}

func (r Restart) apply(s *State, _ time.Time) {
	s.TraceID, s.unwatched = r.TraceID, true
	s.chat.busy, s.trace.busy, s.chat.needed = false, false, true
}

// AgentDown says that nothing in the whole run has drawn a reaction or a reply.
type AgentDown struct{}

func (AgentDown) apply(s *State, _ time.Time) {
	if s.rules.Silence == 0 {
		s.agentDown, s.chat.needed = true, true
	}
}

// TraceArrived stands in for Slack's events where there are none: the agent has sent its trace, so it may be done.
type TraceArrived struct{}

func (TraceArrived) apply(s *State, now time.Time) {
	if s.ending() == working {
		// Its answer may follow its trace by a moment.
		s.chat.needed, s.recheckAt = true, now.Add(s.rules.Settle)
	}
}

// AwaitMore opens a turn again whose answer lacks something, until the answer changes or the time is up. See [State.MayGrow].
type AwaitMore struct{}

func (AwaitMore) apply(s *State, _ time.Time) {
	s.awaitsMore, s.Evidence.Wait, s.Evidence.Complete, s.EndedAt = true, "", false, time.Time{}
}

// LastLook has a turn that is done read once more, before the report.
type LastLook struct {
	// OutageSince, if set, is since when other turns' reads have been failing. One grace serves them all.
	OutageSince time.Time
	// BySender, if set, is a trace that was matched to the turn by its sender.
	BySender string
	// KeepTrace says that the source has lost what it knew, as a receiver has after a restart. The tree stays as it was judged.
	KeepTrace bool
}

func (l LastLook) apply(s *State, now time.Time) {
	seen := &s.Evidence
	// A timeout that was declared while Slack could not be read says nothing of when the turn ended.
	if seen.Wait == evidence.TimedOut && seen.ChatError != "" {
		seen.Wait, s.EndedAt, s.unwatched = "", time.Time{}, true
	}
	s.heard = heard{}
	s.look = lastLook{begun: true, closed: seen.Wait != "" && !seen.Wait.Ended(), keepsTrace: l.KeepTrace}
	if l.BySender != "" {
		s.TraceID, s.claimSure, seen.BySender = l.BySender, true, true
	}
	again := func(r reading, final bool) reading {
		giveUpAt := cmp.Or(l.OutageSince, now).Add(s.rules.Grace)
		return reading{needed: true, changedAt: r.changedAt, final: final || s.look.closed, giveUpAt: giveUpAt}
	}
	// What had used up its time gets no more.
	s.chat = again(s.chat, seen.ChatError == "" && (seen.ReplyOverdue || !s.chatWhole() || s.endsInPlaceholder()))
	s.trace = again(s.trace, seen.TraceError == "" && l.BySender == "" && s.ending() != working && (seen.Overdue || !s.traceWhole()))
}

// Event is what a Slack event may mean. It only ever causes a read.
type Event int

// The kinds of event.
const (
	// Other is a change that cannot end the turn, such as someone else's message.
	Other Event = iota
	// Unfinished is a message of the agent's that is not yet an answer.
	Unfinished
	// Answer is a finished message of the agent's.
	Answer
	// Stop is the approval button, or the rate limiter's answer.
	Stop
	// Reaction is a terminal reaction of the agent's.
	Reaction
	// Urgent has Slack read at once: events were lost, or someone else addressed the agent.
	Urgent
)

func (e Event) apply(s *State, now time.Time) {
	if s.chat.final || !s.chat.readAt.Before(s.chatDeadline()) {
		return // from the deadline on, reads alone decide, so that no flood of events keeps a turn open
	}
	mayEnd := e == Stop || e == Reaction || e == Answer && (s.answerMayEnd() || s.lacksWaitFor)
	switch e {
	case Urgent:
		s.chat.needed = true
		return
	case Reaction:
		s.heard.reaction, s.heard.reactedAt = true, cmp.Or(s.heard.reactedAt, now)
	case Answer, Unfinished:
		s.heard.answer = e == Answer
	}
	// While the agent is at work, its messages are not worth a read.
	if mayEnd || s.heard.pending() || s.chat.busy || s.ending() != working {
		s.heard.since, s.chat.changedAt = cmp.Or(s.heard.since, now), now
	}
}

func (h heard) pending() bool { return !h.since.IsZero() }

// EventOf says what a message that was posted, changed or deleted in a turn's thread may mean.
func EventOf(m evidence.Message, authors evidence.Authors) Event {
	_, asks := m.Button(authors.Agent.ApprovalButton)
	switch byAgent := authors.ByAgent(m); {
	case !byAgent && authors.Addresses(m):
		return Urgent
	case !byAgent:
		return Other
	case asks || authors.Agent.SaysRateLimited(m.Text):
		return Stop
	case authors.IsAnswer(m):
		return Answer
	}
	return Unfinished
}
