package bot

import (
	"cmp"
	"context"
	"encoding/json"
	"sync"

	"github.com/slack-go/slack/slackevents"
	"github.com/slack-go/slack/socketmode"

	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/slackchat"
	"navismoke/internal/slackchat/inbox"
	"navismoke/internal/smoke"
)

// event is the part of a message or reaction event that says what happened where.
type event struct {
	slackchat.RawMessage
	Type     string      `json:"type"`
	User     string      `json:"user"`
	Channel  string      `json:"channel"`
	Reaction string      `json:"reaction"`
	Item     record.Post `json:"item"`
	// An edit or a deletion is about an inner message: the outer ts is the event's own.
	Message   *slackchat.RawMessage `json:"message"`
	Previous  *slackchat.RawMessage `json:"previous_message"`
	DeletedTS evidence.TS           `json:"deleted_ts"`
}

// registerEvents has slack-go decode into event. Its own types lack a stream's
// state, refuse a message for one unknown block, and cost a second decoding.
var registerEvents = sync.OnceFunc(func() {
	for _, kind := range []slackevents.EventsAPIType{slackevents.Message, slackevents.ReactionAdded, slackevents.ReactionRemoved} {
		slackevents.EventsAPIInnerEventMapping[kind] = event{}
	}
})

// unwrap returns the event in an envelope, or nil if it has none of ours.
func unwrap(envelope socketmode.Event) (id string, e *event) {
	if parsed, ok := envelope.Data.(slackevents.EventsAPIEvent); ok {
		if callback, ok := parsed.Data.(*slackevents.EventsAPICallbackEvent); ok {
			e, _ = parsed.InnerEvent.Data.(*event)
			return callback.EventID, e
		}
	}
	var callback struct {
		ID    string `json:"event_id"`
		Event *event `json:"event"`
	}
	if json.Unmarshal(envelope.Request.Payload, &callback) != nil {
		return "", nil
	}
	return callback.ID, callback.Event
}

// onEvent passes on what happened in a test channel, or in the DM of the run in
// progress. The test user's other DMs come here too: they are dropped unread, and must never be logged.
func (b *Bot) onEvent(ctx context.Context, id string, e *event) {
	channel := cmp.Or(e.Item.Channel, e.Channel)
	for _, target := range b.suite.Targets() {
		if channel == target.Config.Slack.TestChannel || target.PlaysInDM(channel) {
			e.deliver(target.Inbox)
		}
	}
	if e.Type == "reaction_added" && e.Reaction == smoke.RerunReaction && e.User != b.id {
		if !b.handle(ctx, handlerTime, func(ctx context.Context) { b.rerun(ctx, e.User, e.Item, id) }) {
			b.suite.Log.Warn().Msg("too busy for a re-run reaction")
		}
	}
}

func (e *event) deliver(to *inbox.Inbox) {
	switch e.Type {
	case "reaction_added", "reaction_removed":
		to.Reacted(e.Item.TS, e.User, e.Reaction)
	case "message":
		if m, err := e.message(); err == nil {
			to.WroteIn(e.Channel, m)
		}
	}
}

// message returns the message that was posted, edited or deleted.
func (e *event) message() (evidence.Message, error) {
	if e.DeletedTS != "" && e.Previous == nil {
		return evidence.Message{TS: e.DeletedTS}, nil
	}
	e.RawMessage.User = e.User
	return cmp.Or(e.Message, e.Previous, &e.RawMessage).Read()
}
