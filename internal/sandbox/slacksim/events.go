package slacksim

import (
	"encoding/json"
	"maps"
	"slices"
	"time"
)

// Event describes an event to a hook.
type Event struct {
	Type     string // message, message_changed, message_deleted, app_mention, reaction_added or reaction_removed
	Channel  string
	TS       string // of the message concerned
	User     string
	Reaction string
}

// Unacked counts the events sent to an app that it has not acknowledged: those on their way, awaiting a retry, or
// given up on.
func (s *Server) Unacked(appID string) int {
	defer s.read()()
	return s.app(appID).unacked
}

func (m *message) event(kind string) Event {
	return Event{Type: kind, Channel: m.channel.id, TS: m.TS, User: m.User}
}

// announce raises the events of a new message. A reply also changes its root's counters.
func (s *Server) announce(m *message) {
	s.broadcastMessage(m.channel, m.event("message"), s.wire(m), m.TS)
	s.announceMentions(m)
	if m.root != nil {
		s.announceChange(m.root, s.wire(m.root))
	}
}

func (s *Server) announceChange(m *message, before object) {
	ts := s.newTS()
	s.broadcastMessage(m.channel, m.event("message_changed"), object{
		"type": "message", "subtype": "message_changed", "hidden": true, "ts": ts,
		"message": s.wire(m), "previous_message": before,
	}, ts)
}

func (s *Server) broadcastMessage(c *channel, e Event, body object, ts string) {
	body["channel"], body["channel_type"], body["event_ts"] = c.id, c.eventType, ts
	s.broadcast(c, "message."+c.family, c.family+":history", e, body)
}

// announceMentions spares an app its own bot's posts, but not those made with its user token.
func (s *Server) announceMentions(m *message) {
	for _, a := range s.apps {
		if a.hears(m.channel, "app_mention") && !m.channel.direct() && m.User != a.bot.user && m.mentions(a.bot.user) {
			body := s.wire(m)
			body["type"], body["channel"], body["event_ts"] = "app_mention", m.channel.id, m.TS
			s.emit(a, a.bot.user, m.event("app_mention"), body)
		}
	}
}

// broadcast sends an event once to each app that may see it, as its bot or else as a person who authorized it.
func (s *Server) broadcast(c *channel, subscription, scope string, e Event, body object) {
	for _, a := range s.apps {
		person := slices.IndexFunc(a.authorizers, func(user string) bool { return c.members[user] })
		switch {
		case a.hears(c, subscription) && a.bot.has(scope):
			s.emit(a, a.bot.user, e, body)
		case person >= 0 && slices.Contains(a.UserEvents, subscription) && slices.Contains(a.UserScopes, scope):
			s.emit(a, a.authorizers[person], e, body)
		}
	}
}

func (a *app) hears(c *channel, subscription string) bool {
	return c.members[a.bot.user] && slices.Contains(a.Events, subscription)
}

// emit gives one app one event, as its faults allow. viewer is the user on whose behalf the app may see it.
func (s *Server) emit(a *app, viewer string, e Event, body object) {
	fault := a.eventHooks.decide(e)
	if fault.Lost {
		return
	}
	if fault.Unparseable {
		body = garbled(body)
	}
	payload := encode(object{
		"type": "event_callback", "team_id": TeamID, "api_app_id": a.id,
		"event_id": s.newID("Ev"), "event_time": time.Now().Unix(), "event": body,
		"authorizations": []object{{"team_id": TeamID, "user_id": viewer, "is_bot": viewer == a.bot.user, "is_enterprise_install": false}},
	})
	first := 0
	if fault.RetryOnly {
		first = 1
	}
	deliver := func() {
		for repeat := range 1 + fault.Repeats {
			a.unacked++
			if a.EventsURL != "" {
				s.attemptPost(a, payload, first+repeat, "http_timeout")
			} else {
				s.attempt(a, payload, first+repeat)
			}
		}
	}
	switch {
	case fault.Delay > 0:
		s.after(fault.Delay, deliver)
	case fault.Reordered:
		a.overtaken = append(a.overtaken, deliver)
		s.after(s.opts.AckTimeout, a.release)
	default:
		deliver()
		a.release()
	}
}

// release sends the events that were held back, newest first.
func (a *app) release() {
	for _, deliver := range slices.Backward(a.overtaken) {
		deliver()
	}
	a.overtaken = nil
}

// garbled adds a table cell of an unknown type to a message, and gives any other event an unknown type.
func garbled(body object) object {
	body = maps.Clone(body)
	switch {
	case body["message"] != nil:
		body["message"] = garbled(child(body, "message"))
	case body["type"] == "message":
		body["blocks"] = json.RawMessage(`[{"type":"table","rows":[[{"type":"cell_from_the_future"}]]}]`)
	default:
		body["type"] = str(body, "type") + "_from_the_future"
	}
	return body
}

// attempt sends an event, and again after each timeout while retries remain. Having no socket counts as a timeout.
func (s *Server) attempt(a *app, payload json.RawMessage, retry int) {
	envelope := object{
		"type": "events_api", "accepts_response_payload": false, "payload": payload,
		"retry_attempt": retry, "retry_reason": "",
	}
	if retry > 0 {
		envelope["retry_reason"] = "timeout"
	}
	s.send(a, envelope, &delivery{
		onAck: func(json.RawMessage) { a.unacked-- },
		onTimeout: func() {
			if retry < len(s.opts.RetryDelays) {
				s.after(s.opts.RetryDelays[retry], func() { s.attempt(a, payload, retry+1) })
			}
		},
	})
}
