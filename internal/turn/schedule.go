package turn

import (
	"cmp"
	"slices"
	"time"

	"navismoke/internal/evidence"
	"navismoke/internal/pace"
)

const (
	// shortestRead is what a read is allowed even when the turn's time is up.
	shortestRead = 15 * time.Second
	// RateLimitedRead lets a read wait out one of Slack's rate limits, which last a minute, or its turn among paced reads.
	RateLimitedRead = 75 * time.Second
)

func (s *State) timeoutAt() time.Time { return s.sentAt.Add(s.Evidence.Timeout) }

// quiet is how long the evidence must hold still.
func (s *State) quiet() time.Duration {
	byReply, ending := s.Evidence.ByReply, s.ending()
	untraced := !s.rules.Traced || s.rightlyUntraced()
	switch {
	case ending == paused && !s.heard.pending():
		return s.rules.ApprovalQuiet
	case ending == answered && s.rules.AnswerEndsAfter > 0 && (!byReply || untraced):
		return s.rules.AnswerEndsAfter
	case byReply && untraced:
		return s.rules.Agent.Quiet
	case byReply && ending == limited:
		return s.rules.Grace // only a missing trace can show that the turn never ran, and a trace has that long to come
	}
	return s.rules.Settle
}

// stillAt is the earliest start of a read that can show that all has held still.
func (s *State) stillAt() time.Time {
	return s.ChangedAt().Add(s.quiet())
}

func (s *State) chatDeadline() time.Time {
	deadline := s.timeoutAt()
	switch s.ending() {
	case reacted:
		deadline = s.graceEnd
	case paused:
		// We may have seen the button late, and it has yet to hold still.
		deadline = pace.Latest(deadline, s.graceEnd)
	}
	return pace.Latest(deadline, s.look.graceEnd)
}

func (s *State) traceDeadline() time.Time {
	if s.ending() != answered {
		return s.chatDeadline()
	}
	deadline := pace.Latest(s.chat.changedAt.Add(s.rules.Grace), s.look.graceEnd)
	running := func(trace evidence.Trace) bool { return s.rules.Statuses.Of(trace.Status) == evidence.StateRunning }
	yetToBegin := s.Evidence.Tree == nil && s.Evidence.TraceError == "" && s.rules.AnswerEndsAfter == 0
	if yetToBegin || slices.ContainsFunc(s.Evidence.Tree, running) {
		// What we took for the answer may be a first word, and many agents write their trace only at the end.
		return pace.Latest(deadline, s.timeoutAt())
	}
	return deadline
}

func (s *State) chatGiveUpAt() time.Time {
	deadline := s.chatDeadline()
	if s.ending() == working {
		// With its events lost, the turn may be long over, and only a read can tell.
		deadline = deadline.Add(s.rules.Grace)
	}
	return cmp.Or(s.chat.giveUpAt, deadline)
}

func (s *State) traceGiveUpAt() time.Time {
	if s.trace.final && s.trace.giveUpAt.IsZero() {
		return s.trace.triedAt
	}
	return cmp.Or(s.trace.giveUpAt, s.traceDeadline())
}

func (r reading) gaveUp(at time.Time) bool {
	return r.failure != "" && !r.busy && !r.triedAt.Before(at)
}

// fresh reports whether the last read succeeded, and no other is needed or under way.
func (r reading) fresh() bool {
	return r.failure == "" && !r.readAt.IsZero() && !r.needed && !r.busy
}

func (s *State) chatFinished() bool {
	if !s.chat.fresh() {
		return s.chat.gaveUp(s.chatGiveUpAt())
	}
	return s.chat.final || s.chatReady() && !s.heard.pending() && !s.chat.readAt.Before(s.stillAt())
}

func (s *State) traceFinished() bool {
	switch {
	case !s.rules.Traced || s.look.keepsTrace:
		return true
	case !s.trace.fresh():
		return s.trace.gaveUp(s.traceGiveUpAt())
	case s.trace.final || s.chat.gaveUp(s.chatGiveUpAt()):
		return true
	}
	return s.traceReady() && !s.trace.readAt.Before(s.stillAt())
}

// schedule asks for the reads that are due, and for a wake-up when the next one is.
func (s *State) schedule(now time.Time) Next {
	next := Next{ReadBy: s.readBy(now), AgentIdle: s.agentIdle()}
	plan := func(r *reading, due time.Time, wanted bool) bool {
		switch {
		case r.busy || !wanted:
			return false
		case due.After(now):
			next.WakeAt = pace.Earliest(cmp.Or(next.WakeAt, due), due)
			return false
		}
		r.busy, r.needed = true, false
		return true
	}
	due, wanted := s.traceDue()
	next.ReadTrace = plan(&s.trace, due, wanted)
	due, wanted = s.chatDue()
	if next.ReadChat = plan(&s.chat, due, wanted); next.ReadChat {
		s.heard.waitedOut = s.heard.pending() && !now.Before(s.chat.changedAt.Add(s.quiet()))
		s.heard.since = time.Time{}
	}
	return next
}

func (s *State) readBy(now time.Time) time.Time {
	if now.Before(s.chatGiveUpAt()) {
		return now.Add(RateLimitedRead)
	}
	return now.Add(shortestRead)
}

func (s *State) agentIdle() bool {
	ended := s.heard.reaction
	if s.Evidence.ByReply {
		ended = s.rules.Traced
	}
	return ended && s.heard.answer && !s.lacksWaitFor && s.traceReady()
}

// chatDue is when Slack is to be read next.
func (s *State) chatDue() (due time.Time, wanted bool) {
	r := s.chat
	switch {
	case r.failure != "":
		return pace.Earliest(r.triedAt.Add(s.rules.Retry), s.chatGiveUpAt()), !r.gaveUp(s.chatGiveUpAt())
	case r.needed || r.final:
		return due, r.needed
	}
	due = r.triedAt.Add(s.rules.ChatPoll)
	atLatest := func(moment time.Time) {
		if r.readAt.Before(moment) {
			due = pace.Earliest(due, moment)
		}
	}
	atLatest(s.chatDeadline())
	atLatest(s.graceEnd)
	if s.ending() == working {
		atLatest(s.recheckAt)
	}
	if s.rules.MaxTime > 0 {
		atLatest(s.sentAt.Add(s.rules.MaxTime))
	}
	if s.rules.Silence > 0 {
		atLatest(s.sentAt.Add(s.rules.Silence))
	}
	traceWaits := !s.traceReady() && s.trace.failure == "" && !s.trace.final
	switch {
	case s.heard.pending():
		// Not at once: this one read then also sees what followed the event, even if
		// the events for that are lost. But events that never stop must not put it off for ever.
		due = pace.Earliest(due, pace.Earliest(s.stillAt(), s.heard.since.Add(s.rules.Grace)))
	case s.chatReady() && !traceWaits:
		atLatest(s.stillAt())
	}
	return due, true
}

// traceDue is when the traces are to be read next. They are left alone until the turn may be over.
func (s *State) traceDue() (due time.Time, wanted bool) {
	r := s.trace
	mayBeOver := s.ending() != working || s.heard.pending() || r.final || s.look.begun || s.chatFinished()
	switch {
	case !s.rules.Traced || !mayBeOver || s.traceFinished():
		return due, false
	case r.failure != "":
		return pace.Earliest(r.triedAt.Add(s.rules.TracePoll), s.traceGiveUpAt()), true
	case !r.fresh():
		return due, true
	case s.traceReady():
		return s.stillAt(), true
	}
	due = r.triedAt.Add(s.rules.TracePoll)
	if deadline := s.traceDeadline(); r.readAt.Before(deadline) {
		due = pace.Earliest(due, deadline)
	}
	return due, true
}
