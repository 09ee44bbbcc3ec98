package runner

import (
	"context"
	"slices"

	"navismoke/internal/evidence"
)

// sweep stands in for the events that finished turns did not get: all of them
// when there is no socket, and those lost while it was down. Like an event, it
// only marks a turn to be read. To stay within Slack's rate limit, it checks
// all single turns by the channel's list, and a longer family by one read.
func (r *run) sweep(ctx context.Context, families []*family) {
	var singles []*watch
	var err error
	for _, f := range families {
		switch unheard := f.unheard(); {
		case unheard == nil || err != nil:
		case len(f.turns) == 1:
			singles = append(singles, unheard[0])
		default:
			err = r.sweepThread(ctx, unheard)
		}
	}
	if err == nil && singles != nil {
		err = r.sweepChannel(ctx, singles)
	}
	if err != nil && ctx.Err() == nil {
		r.journal.Note("Slack could not be read once more before the report, so a reaction or a reply " +
			"that came after its turn had settled may have gone unseen: " + err.Error())
	}
}

func (f *family) unheard() (watches []*watch) {
	for _, i := range f.turns {
		if w := f.watches[i]; w != nil && !w.urgent && (f.polling || f.Inbox.missedEvents(w.box)) {
			watches = append(watches, w)
		}
	}
	return watches
}

func (r *run) sweepThread(ctx context.Context, watches []*watch) error {
	thread, err := r.Chat.Thread(ctx, watches[0].turn.ThreadTS)
	for _, w := range watches {
		seen, found := r.partOf(thread, w.turn)
		w.urgent = found && !alike(seen, w.turn)
	}
	return err
}

func (r *run) sweepChannel(ctx context.Context, watches []*watch) error {
	first := slices.MinFunc(watches, func(a, b *watch) int { return a.turn.TS.Compare(b.turn.TS) })
	messages, err := r.Chat.History(ctx, r.journal.Turn(first.index).Intent.After)
	roots := map[evidence.TS]evidence.Message{}
	for _, m := range messages {
		roots[m.TS] = m
	}
	for _, w := range watches {
		var lastReply evidence.TS
		if n := len(w.turn.Reply); n > 0 {
			lastReply = w.turn.Reply[n-1].TS
		}
		root, found := roots[w.turn.TS]
		w.urgent = found && (root.LatestReply != lastReply || !slices.Equal(root.ReactionsBy(r.setup.NaviID), w.turn.Reactions))
	}
	return err
}
