package bot

import (
	"context"
	"encoding/json"
	"time"

	"navismoke/internal/record"
	"navismoke/internal/slackchat"
	"navismoke/internal/smoke"
)

// event is the part of an Events API event that says what happened where.
type event struct {
	Type     string          `json:"type"`
	User     string          `json:"user"`
	Channel  string          `json:"channel"`
	Reaction string          `json:"reaction"`
	Item     record.Post     `json:"item"`
	Message  json.RawMessage `json:"message"`
	Previous json.RawMessage `json:"previous_message"`
}

func (b *Bot) onEvent(ctx context.Context, payload []byte) {
	var callback struct {
		ID    string          `json:"event_id"`
		Event json.RawMessage `json:"event"`
	}
	var e event
	if json.Unmarshal(payload, &callback) != nil || json.Unmarshal(callback.Event, &e) != nil || b.seen.has(callback.ID) {
		return
	}
	switch e.Type {
	case "reaction_added", "reaction_removed":
		if e.Item.Channel == b.setup.Channel {
			b.suite.Inbox.Reacted(e.Item.TS, e.User, e.Reaction)
		}
		if e.Type == "reaction_added" && e.Reaction == smoke.RerunReaction && e.User != b.id {
			if !b.handle(ctx, func(ctx context.Context) { b.rerun(ctx, e.User, e.Item, callback.ID) }) {
				b.suite.Log.Warn().Msg("too busy for a re-run reaction")
			}
		}
	case "message":
		if e.Channel == b.setup.Channel && e.User != b.id {
			b.onMessage(callback.Event, e)
		}
	}
}

// onMessage passes on the message that an event is about. For an edit or a
// deletion that is an inner one: the outer ts is the event's own.
func (b *Bot) onMessage(raw []byte, e event) {
	if e.Message != nil {
		raw = e.Message
	} else if e.Previous != nil {
		raw = e.Previous
	}
	if m, err := slackchat.DecodeMessage(raw); err == nil && m.ThreadTS != "" {
		b.suite.Inbox.Wrote(m)
	}
}

// recent remembers event ids for as long as Slack may redeliver them, in two
// generations, so that memory stays flat. Only the socket loop uses it.
type recent struct {
	young, old map[string]bool
	turnedAt   time.Time
}

func (r *recent) has(id string) bool {
	if id == "" {
		return false
	}
	if r.young[id] || r.old[id] {
		return true
	}
	if time.Since(r.turnedAt) > 10*time.Minute || len(r.young) >= 10_000 {
		r.young, r.old, r.turnedAt = map[string]bool{}, r.young, time.Now()
	}
	r.young[id] = true
	return false
}
