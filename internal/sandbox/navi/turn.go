package navi

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"
)

// lateness is how late the late faults are.
const lateness = 300 * time.Millisecond

// turn is the stand-in at work on one message. After a failure it does no more.
type turn struct {
	*Navi
	Turn
	mention mention
	index   int
	failure error
}

func (t *turn) play(ctx context.Context) {
	switch {
	case t.Fault == "deaf" && t.mention.Event.BotID != "":
		return
	case t.Fault == "rate-limit":
		t.slack(ctx, "chat.postMessage", map[string]string{"text": "You're sending messages too fast. Please wait a moment."})
		return
	}
	finishAt := time.Now().Add(workingTime(t.Request))
	t.react(ctx, "reactions.add", "eyes")
	w := t.think(t.Request, t.Thread)
	w.spoil(t.Fault, t.options.UserID)
	if t.Fault != "late-trace" {
		t.beginTrace(ctx)
	}
	if t.pause(ctx, time.Until(finishAt)); t.Fault == "hang" {
		return
	}
	switch {
	case w.asks:
		t.endTrace(ctx, w)
		t.ask(ctx, w.reply)
	case t.Fault == "late-trace":
		t.reply(ctx, w.reply, func() {})
		t.conclude(ctx)
		t.pause(ctx, lateness)
		t.beginTrace(ctx)
		t.endTrace(ctx, w)
	case t.Fault == "early-check":
		t.endTrace(ctx, w)
		t.reply(ctx, w.reply, func() { t.conclude(ctx); t.pause(ctx, lateness) })
	default:
		t.endTrace(ctx, w)
		t.reply(ctx, w.reply, func() {})
		t.conclude(ctx)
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
		arguments["channel"], arguments["thread_ts"] = t.mention.Event.Channel, t.Thread
		ts, t.failure = t.call(ctx, method, arguments)
	}
	return ts
}

func (t *turn) react(ctx context.Context, method, name string) {
	t.slack(ctx, method, map[string]string{"timestamp": t.TS, "name": name})
}

// reply streams text in two halves, and calls midway between them.
func (t *turn) reply(ctx context.Context, text string, midway func()) {
	switch t.Fault {
	case "no-reply":
		return
	case "plain-reply", "hostile-text":
		t.slack(ctx, "chat.postMessage", map[string]string{"text": text})
		return
	}
	runes := []rune(text)
	half := min(len(runes)/2, 1000)
	ts := t.slack(ctx, "chat.startStream", map[string]string{
		"markdown_text": string(runes[:half]), "recipient_user_id": t.mention.Event.User, "recipient_team_id": t.mention.Team,
	})
	midway()
	stop := map[string]string{"ts": ts, "markdown_text": string(runes[half:])}
	switch t.Fault {
	case "stream-never-ends":
		return
	case "stream-error":
		if t.failure == nil {
			t.options.EndStream(t.mention.Event.Channel, ts, "errored")
		}
		return
	case "odd-block":
		stop["blocks"] = `[{"type":"table","rows":[[{"type":"sparkline","points":[1,2]},null]]}]`
	}
	t.slack(ctx, "chat.stopStream", stop)
	if t.Fault == "huge-reply" {
		for part := range slices.Chunk([]byte(filler()), 40_000) {
			t.slack(ctx, "chat.postMessage", map[string]string{"text": string(part)})
		}
	}
}

func (t *turn) ask(ctx context.Context, text string) {
	quoted, _ := json.Marshal(text)
	const button = `{"type":"button","action_id":"plan_%s","text":{"type":"plain_text","text":"%s"}}`
	t.slack(ctx, "chat.postMessage", map[string]string{"text": text, "blocks": fmt.Sprintf(
		`[{"type":"section","text":{"type":"mrkdwn","text":%s}},{"type":"actions","elements":[`+button+`,`+button+`]}]`,
		quoted, "approve", "Approve", "reject", "Reject")})
}

func (t *turn) conclude(ctx context.Context) {
	if t.Fault == "no-reaction" {
		return
	}
	t.react(ctx, "reactions.remove", "eyes")
	if t.Fault == "both-reactions" {
		t.react(ctx, "reactions.add", "x")
	}
	t.mu.Lock()
	t.turns[t.index].EndedAt = time.Now()
	t.mu.Unlock()
	t.react(ctx, "reactions.add", cmp.Or(map[Fault]string{"error-reaction": "x", "cancelled": "no_entry_sign"}[t.Fault], "white_check_mark"))
}
