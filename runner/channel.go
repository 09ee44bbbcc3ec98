package runner

import (
	"context"
	"slices"
	"strings"
	"time"

	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/text/match"
	"navismoke/internal/turn"
)

// channelPosts is what the agent has posted in the test channel itself, outside any thread or reply, since the first send.
type channelPosts struct {
	posts []evidence.Message
	// latest has the latest post of each content.
	latest map[string]evidence.TS
	// err is set if the channel could not be listed.
	err error
}

func (r *run) readChannel(ctx context.Context) {
	sent := slices.DeleteFunc(r.journal.Snapshot().Turns, func(t record.Turn) bool { return t.Evidence.TS == "" })
	if len(sent) == 0 {
		return
	}
	first := slices.MinFunc(sent, func(a, b record.Turn) int { return a.Evidence.TS.Compare(b.Evidence.TS) })
	began := time.Now()
	var messages []evidence.Message
	err := r.retryRead(ctx, func() (err error) {
		ctx, cancel := context.WithTimeout(ctx, turn.RateLimitedRead)
		defer cancel()
		messages, err = r.slack.Channel().History(ctx, first.Evidence.TS)
		return err
	})
	if err != nil {
		r.outageSince.Store(&began) // so that the threads do not sit through the same outage again
	}
	r.channel = channelPosts{latest: map[string]evidence.TS{}, err: err}
	replies := r.replies()
	for _, m := range messages {
		if r.setup.ByAgent(m) && !m.Empty() && !replies[m.TS] {
			r.channel.posts, r.channel.latest[m.Content()] = append(r.channel.posts, m), m.TS
		}
	}
}

// replies returns every message that is part of a turn's reply.
func (r *run) replies() map[evidence.TS]bool {
	all := map[evidence.TS]bool{}
	for _, f := range r.families {
		for _, w := range f.watches {
			for _, m := range w.state.Evidence.Reply {
				all[m.TS] = true
			}
		}
	}
	return all
}

// markChannelPosts notes what the agent posted in the channel beside its reply, or in place of one.
func (w *watch) markChannelPosts() {
	seen := &w.state.Evidence
	if w.place.Spills() && !w.place.Private() {
		return // the channel is where it answers, and was read with the turn
	}
	if w.channel.err != nil && (len(seen.Reply) > 0 || seen.Wait == evidence.Quiet) && seen.ChatError == "" {
		w.doubt("the channel could not be listed, so an answer that was also posted there would go unseen: " + w.channel.err.Error())
	}
	for _, m := range seen.Reply {
		copied := w.channel.latest[m.Content()].After(seen.TS) || w.place.Private() && w.channel.quotes(m, seen.TS)
		if copied && !slices.Contains(seen.InChannel, m.TS) {
			seen.InChannel = append(slices.Clip(seen.InChannel), m.TS)
		}
	}
	if !seen.HasAnswer() && seen.OutsideThread == "" {
		seen.OutsideThread = firstAfter(w.channel.posts, seen.TS, w.state.Waited())
	}
}

// firstAfter returns the text of the first post within some time of a message, or "".
func firstAfter(posts []evidence.Message, ts evidence.TS, within time.Duration) string {
	for _, post := range posts {
		if post.TS.After(ts) && post.TS.Time().Sub(ts.Time()) <= within {
			return post.Text
		}
	}
	return ""
}

// quotes reports whether a post after since holds all of an answer, or a line of it that is too long to be there by chance.
func (c channelPosts) quotes(answer evidence.Message, since evidence.TS) bool {
	if answer.Empty() || answer.Placeholder {
		return false
	}
	const fewestWords = 4
	lines := slices.DeleteFunc(strings.Split(answer.Text, "\n"), func(line string) bool { return len(strings.Fields(line)) < fewestWords })
	return slices.ContainsFunc(c.posts, func(post evidence.Message) bool {
		text := match.NewText(post.Text)
		return post.TS.After(since) && (match.Says(post.Text, answer.Text) || slices.ContainsFunc(lines, text.Contains))
	})
}
