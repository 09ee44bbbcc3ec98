package slacksim

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"time"
)

// press is one click on a button.
type press struct {
	responseURL
	app      *app
	channel  *channel
	user     string
	ts       string // of the message that showed the button
	actionTS string
	// settled is set once the app has acknowledged it, or the time for that is up.
	settled, acknowledged bool
}

// place locates a message, an ephemeral one included.
type place struct{ channel, ts string }

// version is a message as it stood at some moment.
type version struct {
	wire   object
	appID  string
	blocks []object
	reader string // set on an ephemeral message
}

func (s *Server) versionOf(m *message, reader string) version {
	v := version{wire: s.wire(m), appID: m.AppID, blocks: decode(m.Blocks), reader: reader}
	for _, attachment := range decode(m.Attachments) {
		v.blocks = append(v.blocks, objects(attachment["blocks"])...)
	}
	return v
}

// buttons returns them as a block_actions payload has them, but for the time.
func (v version) buttons() (all []object) {
	for _, block := range v.blocks {
		walk(block, func(o object) {
			if str(o, "type") != "button" {
				return
			}
			// Slack makes up the ids that an app leaves out.
			action := object{"type": "button", "block_id": cmp.Or(str(block, "block_id"), "auto"), "action_id": "auto"}
			for _, key := range []string{"action_id", "text", "value", "style", "url"} {
				if o[key] != nil {
					action[key] = o[key]
				}
			}
			all = append(all, action)
		})
	}
	return all
}

// named returns the buttons that have name as their id, else as their label, else as their value.
func (v version) named(name string) []object {
	for _, nameOf := range []func(object) string{
		func(b object) string { return str(b, "action_id") },
		func(b object) string { return str(child(b, "text"), "text") },
		func(b object) string { return str(b, "value") },
	} {
		if found := slices.DeleteFunc(v.buttons(), func(b object) bool { return name == "" || nameOf(b) != name }); len(found) > 0 {
			return found
		}
	}
	return nil
}

// keepButtons is called before a message changes or goes, since a person's screen may still show it.
func (s *Server) keepButtons(m *message, reader string) {
	if m.Blocks == nil && m.Attachments == nil {
		return
	}
	if v := s.versionOf(m, reader); len(v.buttons()) > 0 {
		at := place{m.channel.id, m.TS}
		s.replaced[at] = append(s.replaced[at], v)
	}
}

// findButton looks in the message as user sees it now and, if stale is set, as it was.
func (s *Server) findButton(c *channel, user, ts, name string, stale bool) (version, object, error) {
	var now []version
	if m := c.byTS[ts]; m != nil {
		now = append(now, s.versionOf(m, ""))
	} else if i := s.ephemeralAt(c, ts); i >= 0 {
		now = append(now, s.versionOf(s.asMessage(s.ephemerals[i]), s.ephemerals[i].To))
	}
	earlier := s.replaced[place{c.id, ts}]
	missing := errors.New("message_not_found")
	for i, v := range slices.Backward(slices.Concat(earlier, now)) {
		if v.reader != "" && v.reader != user {
			continue
		}
		switch found := v.named(name); {
		case len(found) == 0:
			missing = errors.New("button_not_found")
		case len(found) > 1:
			return v, nil, errors.New("button_ambiguous")
		case i < len(earlier) && !stale:
			return v, nil, errors.New("button_gone")
		default:
			return v, found[0], nil
		}
	}
	return version{}, nil, missing
}

// Press has a person press the button of a message that has the given id, label or value. It waits for the
// acknowledgement, and fails with ErrOperationTimeout if there is none.
func (s *Server) Press(ctx context.Context, user, channel, ts, button string) error {
	unlock := s.write()
	p, err := s.press(must(s.channels, channel), must(s.users, user).id, ts, button, false)
	unlock()
	if err == nil && !s.awaitPress(ctx, p) {
		return ErrOperationTimeout
	}
	return err
}

// pressButton serves sandbox.press, which Slack does not have. A key that was seen before presses nothing.
func (s *Server) pressButton(r *request) (object, error) {
	if r.token.kind != UserToken {
		return nil, errors.New("not_allowed_token_type")
	}
	p := s.pressKeys[r.Get("key")]
	if p == nil {
		c, err := s.joined(r, r.Get("channel"))
		if err != nil {
			return nil, err
		}
		if p, err = s.press(c, r.token.user, r.Get("ts"), r.Get("button"), r.flag("stale")); err != nil {
			return nil, err
		}
		if key := r.Get("key"); key != "" {
			s.pressKeys[key] = p
		}
	}
	answer := object{"action_ts": p.actionTS}
	r.finish = func(ctx context.Context) { answer["acknowledged"] = s.awaitPress(ctx, p) }
	return answer, nil
}

func (s *Server) awaitPress(ctx context.Context, p *press) (acknowledged bool) {
	_ = s.Wait(ctx, func() bool { // a wait that is cut short has seen no acknowledgement
		defer s.read()()
		acknowledged = p.acknowledged
		return p.settled
	})
	return acknowledged
}

// press sends block_actions to the app that posted the message. Slack never retries one.
func (s *Server) press(c *channel, user, ts, name string, stale bool) (*press, error) {
	shown, action, err := s.findButton(c, user, ts, name, stale)
	if err != nil {
		return nil, err
	}
	p := &press{app: s.app(shown.appID), channel: c, user: user, ts: ts, actionTS: s.newTS()}
	trigger := s.newID("trigger-")
	p.issued, action["action_ts"], s.presses[trigger] = time.Now(), p.actionTS, p
	payload := s.blockActions(p, shown, action, trigger)
	if p.app.EventsURL == "" {
		s.send(p.app, object{"type": "interactive", "accepts_response_payload": false, "payload": payload}, &delivery{
			onAck:     func(json.RawMessage) { p.settled, p.acknowledged = true, true },
			onTimeout: func() { p.settled = true },
		})
	} else if !s.closed {
		s.handlers.Go(func() { s.postPress(p, payload) })
	}
	return p, nil
}

func (s *Server) blockActions(p *press, shown version, action object, trigger string) object {
	name, channelName := s.users[p.user].name, p.channel.name
	if p.channel.direct() {
		channelName = "directmessage"
	}
	container := object{"type": "message", "message_ts": p.ts, "channel_id": p.channel.id, "is_ephemeral": shown.reader != ""}
	if thread := str(shown.wire, "thread_ts"); thread != "" {
		container["thread_ts"] = thread
	}
	payload := object{
		"type": "block_actions", "api_app_id": p.app.id, "token": "sandbox", "trigger_id": trigger,
		"team": object{"id": TeamID, "domain": "sandbox"}, "enterprise": nil, "is_enterprise_install": false,
		"user":    object{"id": p.user, "username": name, "name": name, "team_id": TeamID},
		"channel": object{"id": p.channel.id, "name": channelName}, "container": container,
		"actions": []object{action}, "state": object{"values": object{}}, "response_url": "http://" + s.host + "/actions/" + trigger,
	}
	if shown.reader == "" { // Slack does not keep an ephemeral message, so it cannot send one.
		payload["message"] = shown.wire
	}
	return payload
}

func (s *Server) postPress(p *press, payload object) {
	form := url.Values{"payload": {string(encode(payload))}}.Encode()
	_, failure := s.postSigned(p.app, []byte(form), http.Header{"Content-Type": {"application/x-www-form-urlencoded"}})
	s.tellOf(failure)
	defer s.write()()
	p.settled, p.acknowledged = true, failure == nil
}
