package runner

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
	"navismoke/internal/slackchat/inbox"
	"navismoke/internal/turn"
)

var errNotInThread = errors.New("our message is not in its thread; someone may have deleted it")

// watch runs the state machine of one sent message, and makes the reads that it asks for.
type watch struct {
	*family
	index int
	state turn.State
	// box brings the message's events. It is nil in the last look.
	box *inbox.Mailbox
	// readThread reads the message's thread, and says when it began.
	readThread func(context.Context) (time.Time, []evidence.Message, error)
	// judged is the latest verdict that was reached while the turn was watched, if any.
	judged              *judged
	judgedBeforeRestart bool
}

// judged is a verdict with its evidence. The model is not asked about the same evidence twice, since it might change its mind.
type judged struct {
	evidence evidence.Turn
	verdict  record.Verdict
}

// watch starts the watch on a message of turn i.
func (f *family) watch(i int, sent evidence.Turn) *watch {
	t, cfg := f.journal.Turn(i), f.Config
	rules := &turn.Rules{
		Agent: cfg.Agent, Statuses: cfg.Trace.Statuses, Traced: f.traced(),
		MayPause: slices.Contains(t.Expectation.Ends, scenario.EndApproval),
		Timeout:  cmp.Or(t.Scenario.Timeout, cfg.Run.Timeout), Grace: cfg.Run.Grace, MaxTime: t.Scenario.MaxTime,
		Settle: cfg.Run.Settle, ApprovalQuiet: cfg.Run.ApprovalQuiet,
		ChatPoll: f.chatPoll, TracePoll: cfg.Trace.PollInterval, Retry: f.retryDelay(),
	}
	// The journal's times are on the wall clock, which may jump. This one is not.
	sentAt := time.Now().Add(time.Until(t.SentAt))
	w := &watch{family: f, index: i, state: turn.Start(rules, sent, sentAt)}
	if sent.Wait != "" {
		w.state, w.judgedBeforeRestart = turn.Finished(rules, sent, t.TraceID, sentAt, t.EndedAt), true
	}
	w.readThread = func(ctx context.Context) (time.Time, []evidence.Message, error) {
		began := time.Now()
		thread, err := f.chat.Thread(ctx, sent.ThreadTS)
		return began, thread, err
	}
	return w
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
	down := w.pickup.down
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
		if next.AgentIdle && w.index == w.turns[len(w.turns)-1] && !w.inDM && !w.mayRetry() {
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
	part, found := w.authors(w.index).PartOf(thread, s.Evidence.TS)
	if !found {
		return turn.ChatRead{Began: began, Err: errNotInThread}
	}
	w.posts.See(thread[len(thread)-1].TS)
	w.pickup.observe(part)
	return turn.ChatRead{Began: began, Part: part}
}

func (r *run) authors(i int) evidence.Authors {
	ours := func(m evidence.Message) bool { return m.User == r.setup.TesterID && r.posts.MayHave(m) }
	return evidence.Authors{
		Agent: r.Config.Agent, AgentID: r.setup.AgentID, ByAgent: r.setup.ByAgent, Ours: ours,
		NoMentionNeeded: r.journal.Turn(i).Scenario.NoMention,
	}
}

// readPart reads turn i's part of its thread.
func (f *family) readPart(ctx context.Context, i int) (evidence.Part, error) {
	sent := f.journal.Turn(i).Evidence
	if sent.TS == "" || f.chat == nil {
		return evidence.Part{}, errNotInThread
	}
	thread, err := f.chat.Thread(ctx, sent.ThreadTS)
	part, found := f.authors(i).PartOf(thread, sent.TS)
	if err == nil && !found {
		err = errNotInThread
	}
	return part, err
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
