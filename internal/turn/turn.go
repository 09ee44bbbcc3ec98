// Package turn is the life of one message to the agent, as a state machine. It
// does no I/O and reads no clock, and it owns every deadline of the wait.
//
// The runner posts a message and calls [Start]. It then calls [Step] with
// whatever happens, and does what the returned [Next] asks. Evidence is judged
// only once it has "held still": not changed for the time in run.settle. Here is
// one turn, with a settle of 1 s:
//
//	 0 s  Start. The agent is working. Next: wake in 30 s, in case events are lost.
//	10 s  The events for a reply and for the success reaction come. An event proves
//	      nothing. Next: read the trace now, and Slack after settle.
//	10 s  TraceRead: the trace has stopped.
//	11 s  Tick. Next: read Slack and the trace.
//	11 s  ChatRead shows the reaction and a whole reply, and TraceRead shows no
//	      change. Both have held still, so Next is Done and the turn is judged.
//	 end  LastLook, before the report. Both are read once more. If either has
//	      changed, it must hold still again, and the turn is judged again.
//
// Slack and the trace are read side by side, and each has its own deadline, so
// a slow database never gives a reply more time. After a deadline we read once
// more, and anything that is still unfinished is late. After a crash, [Restart]
// reads both immediately, and the turn is timed by Slack's clock instead of ours.
package turn

import (
	"time"

	"navismoke/internal/agent"
	"navismoke/internal/evidence"
	"navismoke/internal/pace"
)

// Rules are what is fixed for a turn before it is sent.
type Rules struct {
	Agent    agent.Profile
	Statuses evidence.Statuses
	// Traced is false if traces are not checked. TraceOptional is set if the turn may rightly have none.
	Traced, TraceOptional bool
	// WaitFor, if set, is a text that the reply must hold before the turn is over.
	WaitFor string
	// Silence, if set, is how long the agent must show nothing. That ends the turn.
	Silence time.Duration
	// AnswerEndsAfter, if set, is how long an answer must hold still to end the turn with no final reaction.
	AnswerEndsAfter time.Duration
	// MayPause is set if the scenario expects a stop for approval.
	MayPause bool

	// Timeout is the agent's time to end the turn. Grace is its time after that for the reply and the trace.
	Timeout, Grace time.Duration
	// MaxTime is the scenario's max_time, or zero. Slack is read then, so that we know on which side of it the turn ended.
	MaxTime time.Duration
	// Settle is how long evidence must hold still, and ApprovalQuiet the same for a stop for approval.
	Settle, ApprovalQuiet time.Duration
	// ChatPoll is the longest that Slack goes unread, and TracePoll the pause between reads of an unfinished trace.
	ChatPoll, TracePoll time.Duration
	// Retry is the pause after a failed read of Slack.
	Retry time.Duration
}

// State is all that is known of a turn. The exported fields are its result once Next says Done.
type State struct {
	Evidence evidence.Turn
	// TraceID is the root trace that the turn has claimed.
	TraceID string
	// EndedAt is when the wait was first over.
	EndedAt time.Time
	// TurnedAway is set if the agent's rate limiter answered, and nothing shows that the turn ran.
	TurnedAway bool
	// Grew is set if the last look found more of an answer that came within the timeout.
	Grew bool

	rules *Rules
	done  bool

	sentAt time.Time
	// graceEnd is the time of the agent's latest ending, plus Grace.
	graceEnd time.Time
	// recheckAt, if set, is when Slack is read again after [TraceArrived].
	recheckAt time.Time
	// unwatched is set if we cannot say when the turn ended, as after a restart.
	unwatched bool
	// agentDown is set once nothing in the whole run has been picked up.
	agentDown bool
	// awaitsMore is set from [AwaitMore] until the reply changes or its time is up.
	awaitsMore bool
	look       lastLook

	chat, trace reading
	heard       heard
	others      evidence.Others
	// limiterAlone is set if Slack shows the rate limiter's answer and nothing else.
	limiterAlone bool
	// lacksWaitFor is set while the reply does not hold Rules.WaitFor.
	lacksWaitFor bool
	// lastWrite is the ts of the reply's latest post or edit.
	lastWrite evidence.TS
	// roots are the traces that could be this turn's.
	roots []string
	// claimSure is set once TraceID cannot be the trace of someone else's message.
	claimSure bool
}

// reading is how far the reads of Slack, or of the trace, have come.
type reading struct {
	busy bool
	// triedAt is the start of the last read, and readAt of the last that succeeded.
	triedAt, readAt time.Time
	// needed asks for another read at once.
	needed    bool
	changedAt time.Time
	// failure is the error of the last read, if it failed.
	failure string
	// final is set once waiting can add nothing, so that the next read stands as it is.
	final bool
	// giveUpAt, if set, is when a failing read is no longer tried again.
	giveUpAt time.Time
}

// heard is what the events have said.
type heard struct {
	// since is the time of the first event that no read has followed yet.
	since time.Time
	// waitedOut is set if the read under way began a quiet period after the last event.
	waitedOut bool
	// reactedAt is the time of the first event for a terminal reaction since the last read.
	reactedAt time.Time
	// reaction is set by a terminal reaction, and answer while the latest message is a finished answer.
	reaction, answer bool
}

// lastLook is set from the look before the report.
type lastLook struct {
	begun bool
	// closed is set if the turn had not ended in time. Nothing later changes that.
	closed bool
	// keepsTrace is set if the trace is not read again.
	keepsTrace bool
	// graceEnd is the time that changed evidence has to hold still again.
	graceEnd time.Time
}

// Next is what the runner must do after a step.
type Next struct {
	Done bool
	// ReadChat and ReadTrace each ask for one read, to be given up at ReadBy.
	ReadChat, ReadTrace bool
	ReadBy              time.Time
	// WakeAt, if set, is when to step with a Tick if nothing comes sooner.
	WakeAt time.Time
	// AgentIdle says that the agent seems to be done, and only our own wait is
	// left. No verdict rests on it, so events are enough to set it.
	AgentIdle bool
}

// Start returns the state of a message that Slack accepted at sentAt.
func Start(rules *Rules, sent evidence.Turn, sentAt time.Time) State {
	return State{
		Evidence: evidence.Turn{
			Sent: sent.Sent, TS: sent.TS, ThreadTS: sent.ThreadTS, From: sent.From, Private: sent.Private,
			Timeout: rules.Timeout, Grace: rules.Grace,
			ByReply: rules.Agent.FinishesByReply(), Meanings: ownMeanings(rules.Agent), Untraced: !rules.Traced,
		},
		rules:  rules,
		sentAt: sentAt,
		chat:   reading{triedAt: sentAt},

		lacksWaitFor: rules.WaitFor != "",
	}
}

// ownMeanings leaves the default reactions out, so that they are not stored with every turn.
func ownMeanings(profile agent.Profile) agent.Reactions {
	if profile.Reactions.OrDefault() == agent.Default().Reactions {
		return agent.Reactions{}
	}
	return profile.Reactions
}

// Finished returns the state of a turn that was done before a restart. Only a [LastLook] wakes it.
func Finished(rules *Rules, seen evidence.Turn, traceID string, sentAt, endedAt time.Time) State {
	return State{
		Evidence: seen, TraceID: traceID, EndedAt: endedAt,
		rules: rules, sentAt: sentAt, done: true, claimSure: traceID != "", limiterAlone: onlyLimiterAnswered(rules.Agent, &seen),
		lacksWaitFor: seen.Wait == evidence.TimedOut && rules.WaitFor != "",
	}
}

// Step is the whole of waiting: it takes in what happened, and says what to do next.
func Step(s State, in Input, now time.Time) (State, Next) {
	switch in.(type) {
	case LastLook, AwaitMore:
		s.done = false
	}
	if !s.done {
		in.apply(&s, now)
	}
	if !s.done && s.chatFinished() && s.traceFinished() {
		s.finish(now)
	}
	if s.done {
		return s, Next{Done: true}
	}
	next := s.schedule(now)
	return s, next
}

// ReadFailed reports whether the last read of Slack, or of the trace, failed.
func (s *State) ReadFailed() bool { return s.chat.failure != "" || s.trace.failure != "" }

// ChangedAt is when Slack or the trace was last seen to change.
func (s *State) ChangedAt() time.Time { return pace.Latest(s.chat.changedAt, s.trace.changedAt) }

// Waited is the time from the send until the wait was first over.
func (s *State) Waited() time.Duration { return s.EndedAt.Sub(s.sentAt) }

// LimiterAnswered reports whether the turn shows the rate limiter's answer and nothing else.
func (s *State) LimiterAnswered() bool { return s.ending() == limited }

// MayGrow reports whether the turn ended only because its answer held still, with time left for more.
func (s *State) MayGrow(now time.Time) bool {
	seen := &s.Evidence
	endedOnQuiet := seen.Wait == evidence.Answered && seen.Complete && seen.Tree == nil
	return endedOnQuiet && s.rules.AnswerEndsAfter == 0 && s.others.Addressed == 0 && now.Before(s.timeoutAt())
}
