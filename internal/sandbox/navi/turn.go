package navi

import (
	"cmp"
	"context"
	"slices"
	"time"
)

const (
	// lateness is how late the late faults are.
	lateness = 300 * time.Millisecond
	// jobTime is how long after its turn a job reports back.
	jobTime = 2 * time.Second
)

// turn is the stand-in at work on one message. After a failure it does no more.
type turn struct {
	*Navi
	Turn
	kind     Kind
	spansURL string
	team     string
	event    event
	began    time.Time
	index    int
	failure  error
}

func (t *turn) play(ctx context.Context) {
	switch {
	case t.Fault == "deaf" && t.event.BotID != "":
		return
	case t.Fault == "rate-limit":
		t.post(ctx, "You're sending messages too fast. Please wait a moment.")
		return
	case t.Fault == "queued":
		t.post(ctx, "You're sending messages too fast. I have queued this one.")
		t.awaitRetry(ctx)
	}
	finishAt := time.Now().Add(workingTime(t.Request))
	w := t.think(t.Request, t.Thread)
	if len(t.event.Files) > 0 && t.Fault != "ignores-file" {
		w = work{reply: "It says: " + t.download(ctx)}
	}
	w.spoil(t.Fault, t.options.UserID)
	t.note(w)
	if t.kind == Reacts {
		t.finishByReaction(ctx, w, finishAt)
	} else {
		t.finishByReply(ctx, w, finishAt)
	}
	if w.later != "" {
		t.pause(ctx, jobTime)
		t.post(ctx, w.later)
	}
}

// update changes the stand-in's own record of the turn.
func (t *turn) update(change func(*Turn)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change(&t.turns[t.index])
}

// note records what the turn does to the outside world.
func (t *turn) note(w work) {
	t.update(func(own *Turn) {
		own.Trace = t.Trace
		for _, task := range w.tasks {
			for _, c := range task.calls {
				if own.Tools = append(own.Tools, c.tool); c.tool == createTool {
					own.Created = w.ticket
				}
			}
		}
	})
}

func (t *turn) finishByReaction(ctx context.Context, w work, finishAt time.Time) {
	t.react(ctx, "reactions.add", "eyes")
	if t.Fault != "late-trace" {
		t.beginTrace(ctx)
	}
	if t.pause(ctx, time.Until(finishAt)); t.Fault == "hang" {
		return
	}
	switch {
	case w.asks:
		t.endTrace(ctx, w)
		t.ask(ctx, w.reply, "")
	case t.Fault == "late-trace":
		t.reply(ctx, w.reply)
		t.conclude(ctx)
		t.pause(ctx, lateness)
		t.beginTrace(ctx)
		t.endTrace(ctx, w)
	case t.Fault == "early-check":
		t.endTrace(ctx, w)
		t.stream(ctx, w.reply, func() { t.conclude(ctx); t.pause(ctx, lateness) })
	case t.Fault == "check-on-placeholder":
		t.endTrace(ctx, w)
		ts := t.post(ctx, Placeholder)
		t.conclude(ctx)
		t.pause(ctx, lateness)
		t.edit(ctx, ts, w.reply)
	default:
		t.endTrace(ctx, w)
		ts := t.reply(ctx, w.reply)
		t.conclude(ctx)
		t.misbehaveLate(ctx, ts)
	}
}

func (t *turn) finishByReply(ctx context.Context, w work, finishAt time.Time) {
	var placeholder string
	if t.postsPlaceholder() {
		placeholder = t.post(ctx, Placeholder)
	}
	t.pause(ctx, time.Until(finishAt))
	switch t.Fault {
	case "placeholder-stays":
		return
	case "slow-answer":
		t.pause(ctx, 3*lateness)
	case "deletes-placeholder":
		t.slack(ctx, "chat.delete", map[string]string{"ts": placeholder})
		placeholder = ""
	case "stray-reaction":
		t.react(ctx, "reactions.add", "x")
	}
	switch {
	case w.asks:
		t.ask(ctx, w.reply, placeholder)
	case placeholder != "":
		t.edit(ctx, placeholder, w.reply)
	default:
		t.reply(ctx, w.reply)
	}
}

// postsPlaceholder goes by the kind, unless the fault needs one way of answering.
func (t *turn) postsPlaceholder() bool {
	switch t.Fault {
	case "placeholder-stays", "slow-answer", "deletes-placeholder":
		return true
	case "no-reply", "plain-reply", "stream-error", "stream-never-ends":
		return false
	}
	return t.kind == Edits
}

// misbehaveLate plays the faults that come after the turn has ended. The reply is at ts.
func (t *turn) misbehaveLate(ctx context.Context, ts string) {
	switch t.Fault {
	case "late-edit":
		t.pause(ctx, lateness)
		t.edit(ctx, ts, wrongReply)
	case "late-second-trace":
		t.pause(ctx, lateness)
		t.writeStrayTrace(ctx, "root", "success")
	case "endless-reply":
		for ctx.Err() == nil && t.failure == nil {
			t.post(ctx, "And another thing.")
			t.pause(ctx, 200*time.Millisecond)
		}
	}
}

// awaitRetry returns once the same request has come again and has been answered.
func (t *turn) awaitRetry(ctx context.Context) {
	answered := func(other Turn) bool { return other.Request == t.Request && other.Took > 0 }
	for ctx.Err() == nil && !slices.ContainsFunc(t.Turns()[t.index:], answered) {
		t.pause(ctx, 20*time.Millisecond)
	}
}

func (t *turn) pause(ctx context.Context, d time.Duration) {
	if d > 0 {
		select {
		case <-ctx.Done():
		case <-time.After(d):
		}
	}
}

func (t *turn) slack(ctx context.Context, method string, arguments map[string]string) (ts string) {
	if t.failure == nil {
		arguments["channel"], arguments["thread_ts"] = t.event.Channel, t.Thread
		ts, t.failure = t.call(ctx, method, arguments)
	}
	return ts
}

func (t *turn) react(ctx context.Context, method, name string) {
	t.slack(ctx, method, map[string]string{"timestamp": t.TS, "name": name})
}

func (t *turn) conclude(ctx context.Context) {
	if t.Fault == "no-reaction" {
		return
	}
	t.react(ctx, "reactions.remove", "eyes")
	if t.Fault == "both-reactions" {
		t.react(ctx, "reactions.add", "x")
	}
	wrongEndings := map[Fault]string{"error-reaction": "x", "cancelled": "no_entry_sign"}
	t.react(ctx, "reactions.add", cmp.Or(wrongEndings[t.Fault], "white_check_mark"))
}
