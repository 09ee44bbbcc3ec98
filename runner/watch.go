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
	"navismoke/internal/trace"
	"navismoke/internal/turn"
)

// watch runs the state machine of one sent message, and makes the reads that it asks for.
type watch struct {
	*family
	index int
	state turn.State
	// box brings the message's events. It is nil in the last look.
	box *inbox.Mailbox
	// readThread reads the message's thread, and says when it began.
	readThread func(context.Context) (time.Time, []evidence.Message, error)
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
		w.state = turn.Finished(rules, sent, t.TraceID, sentAt, t.EndedAt)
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
		return turn.ChatRead{Began: began, Err: errors.New("our message is not in its thread; someone may have deleted it")}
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

func (w *watch) readTrace(ctx context.Context, s *turn.State) turn.Input {
	read := turn.TraceRead{Began: time.Now()}
	source := w.source(s.Evidence.ThreadTS)
	read.Roots, read.Err = source.Roots(ctx, ref(w.index, len(w.journal.Turn(w.index).Limited), s.Evidence))
	if w.listener() == nil {
		read.Roots = w.ownRoots(read.Roots)
	}
	if ids := append([]string{s.TraceID}, read.Roots...); read.Err == nil && cmp.Or(ids...) != "" {
		read.Tree, read.Err = source.Tree(ctx, cmp.Or(ids...))
	}
	return read
}

// ownRoots keeps the traces that came after this turn's send and before the family's next.
func (w *watch) ownRoots(roots []string) []string {
	before := w.journal.Turn(w.index).Intent.Traces
	roots = slices.DeleteFunc(slices.Clone(roots), func(id string) bool { return slices.Contains(before, id) })
	for _, i := range w.turns[slices.Index(w.turns, w.index)+1:] {
		if next := w.journal.Turn(i); next.Evidence.Sent != "" {
			return slices.DeleteFunc(roots, func(id string) bool { return !slices.Contains(next.Intent.Traces, id) })
		}
	}
	return roots
}

// source returns the traces to read for a thread.
func (r Runner) source(thread evidence.TS) trace.Source {
	if r.Source != nil {
		return r.Source
	}
	return threadTraces{r.Traces, thread}
}

// threadTraces makes a source of Traces.
type threadTraces struct {
	Traces
	thread evidence.TS
}

func (t threadTraces) Roots(ctx context.Context, ref trace.Ref) ([]string, error) {
	return t.Traces.Roots(ctx, ref.Thread)
}

func (t threadTraces) Tree(ctx context.Context, id string) (evidence.Tree, error) {
	_, tree, err := t.Look(ctx, t.thread, id, nil)
	return tree, err
}
