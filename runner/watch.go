package runner

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"navismoke/internal/agent"
	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
	"navismoke/internal/slackchat/inbox"
	"navismoke/internal/text/lists"
	"navismoke/internal/turn"
)

// watch runs the state machine of one sent turn, and makes the reads that it asks for.
type watch struct {
	*family
	index    int
	scenario scenario.Scenario
	state    turn.State
	// box brings the turn's events. It is nil in the last look.
	box *inbox.Mailbox
	// readThread reads the family's messages, and says when it began.
	readThread func(context.Context) (time.Time, []evidence.Message, error)
	// besideSilence is why the last look doubts a silence in the thread, if it does.
	besideSilence string
	// judged is the latest verdict that was reached while the turn was watched, if any.
	judged              *judged
	judgedBeforeRestart bool
}

// judged is a verdict with its evidence. The model is not asked about the same evidence twice, since it might change its mind.
type judged struct {
	evidence evidence.Turn
	verdict  record.Verdict
}

// watch starts the watch on turn i.
func (f *family) watch(i int, sent evidence.Turn) *watch {
	t := f.journal.Turn(i)
	s := f.scenarioOf(t)
	rules := f.rulesOf(s, t.Expectation)
	// The journal's times are on the wall clock, which may jump. This one is not.
	sentAt := time.Now().Add(time.Until(t.SentAt))
	sent.From, sent.Private = s.As, f.place.Private()
	w := &watch{family: f, index: i, scenario: s, state: turn.Start(rules, sent, sentAt)}
	if sent.Wait != "" {
		w.state, w.judgedBeforeRestart = turn.Finished(rules, sent, t.TraceID, sentAt, t.EndedAt), true
	}
	w.readThread = func(ctx context.Context) (time.Time, []evidence.Message, error) {
		began := time.Now()
		thread, err := f.place.Read(ctx, sent.ThreadTS)
		return began, thread, err
	}
	return w
}

func (r *run) rulesOf(s scenario.Scenario, expectation record.Expectation) *turn.Rules {
	cfg := r.Config
	rules := &turn.Rules{
		Agent: cfg.Agent, Statuses: cfg.Trace.Statuses, Traced: r.traced(), TraceOptional: s.TraceOptional(),
		MayPause: slices.Contains(expectation.Ends, scenario.EndApproval), WaitFor: s.WaitFor,
		Timeout: cmp.Or(s.Timeout, cfg.Run.Timeout), Grace: cfg.Run.Grace, MaxTime: s.MaxTime,
		Settle: cfg.Run.Settle, ApprovalQuiet: cfg.Run.ApprovalQuiet,
		ChatPoll: r.chatPoll, TracePoll: cfg.Trace.PollInterval, Retry: r.retryDelay(),
	}
	if s.Silent() {
		// An agent that speaks has failed already, and is given only grace to finish.
		rules.Silence, rules.Timeout = cfg.Run.Silence, cfg.Run.Silence+cfg.Run.Grace
	}
	if s.Press != "" {
		// There is no message of ours to react to or to turn away, and an ephemeral answer raises no event.
		rules.Agent.Finishes, rules.Agent.RateLimitText, rules.ChatPoll = agent.ByReply, "", r.retryDelay()
	}
	if r.Learn != nil {
		rules.AnswerEndsAfter = r.Learn.Quiet
	}
	return rules
}

// open starts to gather the events of turn i. Any from the agent is a sign of life.
func (f *family) open(i int) *inbox.Mailbox {
	t := f.journal.Turn(i)
	authors := f.place.Authors(t.Scenario)
	return f.Inbox.Open(func(e inbox.Event) (turn.Event, bool) {
		reaction := e.Reaction != ""
		if reaction && e.TS != t.Evidence.TS || !reaction && !f.place.Concerns(t.Scenario, t.Evidence, e.Channel, e.Message) {
			return turn.Other, false
		}
		byAgent := authors.ByAgent(e.Message)
		if byAgent {
			f.pickup.alive.Store(true)
		}
		switch {
		case byAgent && t.Scenario.Silent():
			return turn.Urgent, true // it may be withdrawn in a moment
		case reaction:
			return turn.Reaction, byAgent && authors.Agent.Ends(e.Reaction)
		}
		return turn.EventOf(e.Message, authors), true
	})
}

// await steps the machine, from first on, until the turn is done or ctx has ended.
func (w *watch) await(ctx context.Context, first turn.Input) error {
	var readers sync.WaitGroup
	defer readers.Wait()
	reading, stopReading := context.WithCancel(ctx)
	defer stopReading()
	results := make(chan turn.Input, 2) // one read of each kind at most is under way
	read := func(by time.Time, read func(context.Context, *turn.State) turn.Input) {
		state := w.state
		readers.Go(func() {
			ctx, cancel := context.WithDeadline(reading, by)
			defer cancel()
			results <- read(ctx, &state)
		})
	}
	down, arrival := w.pickup.down, w.traceArrival(reading, &readers)
	for in := first; ctx.Err() == nil; {
		claimed := w.state.TraceID
		var next turn.Next
		w.state, next = turn.Step(w.state, in, time.Now())
		if w.state.TraceID != claimed {
			w.journal.Record(record.Event{Kind: record.TurnClaimed, Turn: w.index, Text: w.state.TraceID})
		}
		if next.Done {
			return nil
		}
		if next.AgentIdle && w.index == w.turns[len(w.turns)-1] && w.place.Lane() == "" && !w.mayRetry() {
			w.freeSlot()
		}
		if next.ReadChat {
			read(next.ReadBy, w.readChat)
		}
		if next.ReadTrace {
			read(next.ReadBy, w.readTrace)
		}
		var alarm <-chan time.Time
		if !next.WakeAt.IsZero() {
			alarm = time.After(time.Until(next.WakeAt))
		}
		select {
		case in = <-results:
		case <-w.box.Ready():
			in = w.Inbox.Next(w.box)
		case <-down:
			in, down = turn.AgentDown{}, nil
		case <-arrival:
			in, arrival = turn.TraceArrived{}, nil
		case <-alarm:
			in = turn.Tick{}
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}

func (w *watch) readChat(ctx context.Context, s *turn.State) turn.Input {
	began, thread, err := w.readThread(ctx)
	if err != nil {
		return turn.ChatRead{Began: began, Err: err}
	}
	part, err := w.place.Part(ctx, thread, w.scenario, s.Evidence)
	if w.pickup.observe(part); err == nil && w.Learn != nil {
		w.Learn.OnRead(part)
	}
	return turn.ChatRead{Began: began, Part: part, Err: err}
}

// doubt keeps the turn from passing.
func (w *watch) doubt(why string) {
	w.state.Evidence.Doubts = lists.Distinct(append(slices.Clip(w.state.Evidence.Doubts), why))
}

// awaitAnswer is await, and then goes on watching an answer that would fail only for what it lacks.
// With no reaction and no trace to say that the agent is done, "Let me look that up" reads like a whole answer.
func (w *watch) awaitAnswer(ctx context.Context, first turn.Input) error {
	for in := first; ; in = (turn.AwaitMore{}) {
		if err := w.await(ctx, in); err != nil || !w.state.MayGrow(time.Now()) || !w.replyLacks(ctx) {
			return cmp.Or(err, context.Cause(ctx))
		}
	}
}

// replyLacks judges the answer so far. The model is asked only if the rules find nothing lacking.
func (w *watch) replyLacks(ctx context.Context) bool {
	c := w.caseOf(w.index, w.state.Evidence)
	verifies := c.Scenario.Verify != nil
	c.Scenario.Verify = nil // it runs once, when the turn is over
	if byRules := w.Judge.Rules(c); byRules.Status == record.Fail {
		return byRules.ReplyLacks
	}
	verdict, ok := w.verdict(ctx, c)
	if ok && !verifies {
		w.judged = &judged{c.Turn, verdict}
	}
	return ok && verdict.ReplyLacks
}
