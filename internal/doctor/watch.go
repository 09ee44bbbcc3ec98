package doctor

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"time"

	"navismoke/internal/agent"
	"navismoke/internal/config"
	"navismoke/internal/evidence"
	"navismoke/internal/pace"
	"navismoke/internal/record"
	"navismoke/internal/slackchat"
	"navismoke/internal/trace"
)

const (
	// readEvery is often enough to see most placeholders, and under Slack's 50 reads a minute.
	readEvery = 1250 * time.Millisecond
	// quietPeriods is how many times agent.quiet an answer is watched, to see whether that is too short.
	quietPeriods = 3
)

// view is what the agent showed in Slack, from a time after the send.
type view struct {
	at time.Duration
	// reactions are the agent's own on our message, in the order of their adding.
	reactions []string
	reply     []evidence.Message
}

// answered reports whether the reply would be taken for a whole answer.
func (v view) answered(profile agent.Profile) bool {
	turn := evidence.Turn{Reply: slices.Clone(v.reply)}
	for i, m := range turn.Reply {
		turn.Reply[i].Placeholder = len(m.Files) == 0 && profile.IsPlaceholder(m.Text)
	}
	return turn.HasAnswer() && !turn.Streams(evidence.StreamInProgress) && !turn.HasCard(evidence.CardInProgress)
}

func (v view) streamFailed() bool {
	return evidence.Turn{Reply: v.reply}.Streams(evidence.StreamErrored)
}
func (v view) text() string { return evidence.Turn{Reply: v.reply}.ReplyText() }

// observation is all that was seen of one turn.
type observation struct {
	thread evidence.TS
	// views has one for each change. It is empty if the agent did nothing.
	views []view
	// watched is how long the watch lasted, and timedOut is set if the turn had not ended by then.
	watched  time.Duration
	timedOut bool
	// outsideThread is set if the agent wrote in the channel, and not in the thread.
	outsideThread bool

	// traced is set if traces were read, and databaseDown if they should have been and could not.
	traced, databaseDown bool
	roots                []string
	tree                 evidence.Tree
	traceErr             error
	bySender             bool
}

func (o observation) last() view {
	if len(o.views) == 0 {
		return view{}
	}
	return o.views[len(o.views)-1]
}

// watcher follows one message. Unlike a run, it does not trust the settings to
// say how a turn ends: an answer that holds still ends it too.
type watcher struct {
	cfg   config.Config
	setup record.Setup
	chat  slackchat.Place
	// traces is nil if there are none to read.
	traces trace.Source
	mask   func(string) string
	ref    trace.Ref

	// senderRoots are the test user's traces from before the send, if senders is set.
	senders     trace.Senders
	senderRoots []evidence.Root

	seen observation
}

// watch returns an error if Slack could not be read, since what was seen then proves nothing.
func (w *watcher) watch(ctx context.Context) (observation, error) {
	w.seen.thread, w.seen.traced = w.ref.Thread, w.traces != nil
	run, sent := w.cfg.Run, time.Now()
	var readErr error
	stopped := pace.Poll(ctx, min(run.PollInterval, readEvery), sent.Add(run.Timeout+run.Grace), func() bool {
		now := time.Since(sent)
		if readErr = w.readSlack(ctx, now); readErr != nil {
			return now-w.seen.watched >= run.Grace
		}
		w.readTrace(ctx)
		w.seen.watched, w.seen.timedOut = now, !w.over(now)
		return !w.seen.timedOut || now >= run.Timeout && !w.reacted() && !w.seen.last().answered(w.cfg.Agent)
	})
	if err := cmp.Or(stopped, readErr); err != nil {
		return observation{}, err
	}
	if len(w.seen.last().reply) == 0 {
		beside, _ := w.chat.History(ctx, w.ref.Thread) // only a hint rests on it
		w.seen.outsideThread = slices.ContainsFunc(beside, w.setup.ByAgent)
	}
	if len(w.seen.roots) == 0 && w.seen.traceErr == nil && w.senders != nil {
		w.findBySender(ctx)
	}
	return w.seen, nil
}

// over reports whether there is nothing more to wait for.
func (w *watcher) over(now time.Duration) bool {
	run, last := w.cfg.Run, w.seen.last()
	if len(w.seen.views) == 0 {
		return now >= run.PickupTimeout && (w.seen.tree == nil || w.cfg.Trace.Statuses.Stopped(w.seen.tree))
	}
	still, answered := now-last.at, last.answered(w.cfg.Agent) || last.streamFailed()
	needed := quietPeriods * w.cfg.Agent.Quiet
	switch {
	case w.reacted() && answered:
		needed = run.Settle
	case w.reacted():
		needed = run.Grace
	case !answered:
		return false
	}
	if w.traces != nil && (w.seen.traceErr != nil || w.seen.tree.Root().Gap != "" || !w.cfg.Trace.Statuses.Stopped(w.seen.tree)) {
		needed = max(needed, run.Grace)
	}
	return still >= needed
}

// reacted reports whether the turn has ended with a reaction that the settings expect.
func (w *watcher) reacted() bool {
	return evidence.Turn{Reactions: w.seen.last().reactions, Meanings: w.cfg.Agent.Reactions, ByReply: w.cfg.Agent.FinishesByReply()}.Reaction() != ""
}

func (w *watcher) readSlack(ctx context.Context, now time.Duration) error {
	thread, err := w.chat.Thread(ctx, w.ref.Thread)
	if err != nil {
		return err
	}
	v := view{at: now}
	for _, m := range thread {
		if m.TS == w.ref.Message {
			for _, r := range m.Reactions {
				if slices.Contains(r.Users, w.setup.AgentID) {
					v.reactions = append(v.reactions, r.Name)
				}
			}
		} else if w.setup.ByAgent(m) {
			v.reply = append(v.reply, evidence.Message{TS: m.TS, Text: w.mask(m.Text), Stream: m.Stream, Cards: m.Cards, Files: m.Files})
		}
	}
	if last := w.seen.last(); !slices.Equal(v.reactions, last.reactions) || !reflect.DeepEqual(v.reply, last.reply) {
		w.seen.views = append(w.seen.views, v)
	}
	return nil
}

func (w *watcher) readTrace(ctx context.Context) {
	if w.traces == nil {
		return
	}
	seen := &w.seen
	seen.tree = nil
	if seen.roots, seen.traceErr = w.traces.Roots(ctx, w.ref); len(seen.roots) == 1 {
		w.readTree(ctx, seen.roots[0])
	}
}

func (w *watcher) readTree(ctx context.Context, id string) {
	w.seen.tree, w.seen.traceErr = w.traces.Tree(ctx, id)
	for i, t := range w.seen.tree {
		w.seen.tree[i].Error = w.mask(t.Error)
	}
}

// noteSenderRoots prepares findBySender. It is called before the send.
func (w *watcher) noteSenderRoots(ctx context.Context) {
	if senders, ok := w.traces.(trace.Senders); ok && w.cfg.Trace.SenderEmail != "" {
		if roots, err := senders.RootsBySender(ctx, w.cfg.Trace.SenderEmail); err == nil {
			w.senders, w.senderRoots = senders, roots
		}
	}
}

// findBySender takes the test user's one new trace, as a run would in the end.
func (w *watcher) findBySender(ctx context.Context) {
	old := map[string]bool{}
	for _, root := range w.senderRoots {
		old[root.ID] = true
	}
	roots, err := w.senders.RootsBySender(ctx, w.cfg.Trace.SenderEmail)
	roots = slices.DeleteFunc(roots, func(root evidence.Root) bool { return old[root.ID] })
	if w.seen.traceErr = err; len(roots) == 1 {
		w.seen.bySender = true
		w.readTree(ctx, roots[0].ID)
	}
}
