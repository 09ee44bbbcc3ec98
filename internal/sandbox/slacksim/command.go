package slacksim

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// The ways in which a slash command or a press fails for the person who made it.
var (
	ErrDispatchFailed   = errors.New("dispatch_failed")   // no app has the command, or that app has no socket
	ErrOperationTimeout = errors.New("operation_timeout") // no acknowledgement within AckTimeout
)

// Ack is an app's immediate answer to a slash command.
type Ack struct {
	Text         string
	Blocks       json.RawMessage
	ResponseType string // ephemeral or in_channel; empty if the acknowledgement had no payload
	TriggerID    string // set even beside an error, once an app has been found
	ResponseURL  string
}

type command struct {
	responseURL
	app              *app
	channel          *channel
	user, name, text string
	trigger          string
}

// Slash types a command, such as "/navi-smoke run", and waits for the acknowledgement.
func (s *Server) Slash(ctx context.Context, user, channel, line string) (Ack, error) {
	trigger, err := s.newCommand(user, channel, line)
	if err != nil {
		return Ack{}, err
	}
	return s.Redeliver(ctx, trigger)
}

func (s *Server) newCommand(user, channel, line string) (trigger string, err error) {
	defer s.write()()
	name, text, _ := strings.Cut(line, " ")
	for _, a := range slices.Backward(s.apps) { // the newest install wins
		if slices.Contains(a.Commands, name) && a.bot.has("commands") {
			trigger = s.newID("trigger-")
			s.commands[trigger] = &command{
				app: a, channel: must(s.channels, channel), user: must(s.users, user).id,
				name: name, text: escapeStrays(text), trigger: trigger, responseURL: responseURL{issued: time.Now()},
			}
			return trigger, nil
		}
	}
	return "", fmt.Errorf("no app with the commands scope has %s: %w", name, ErrDispatchFailed)
}

// Redeliver sends an earlier command again, with the same trigger_id in a new envelope.
func (s *Server) Redeliver(ctx context.Context, triggerID string) (Ack, error) {
	ack := Ack{TriggerID: triggerID, ResponseURL: "http://" + s.host + "/commands/" + triggerID}
	outcome := make(chan error, 1)
	var answer response
	s.dispatch(ack, func(r response, err error) {
		answer = r
		outcome <- err
	})
	select {
	case err := <-outcome:
		ack.Text, ack.Blocks, ack.ResponseType = answer.Text, answer.Blocks, answer.ResponseType
		return ack, err
	case <-ctx.Done():
		return ack, ctx.Err()
	case <-s.ctx.Done():
		return ack, ErrClosed
	}
}

// dispatch sends a command and calls done once. Commands are never retried.
func (s *Server) dispatch(ack Ack, done func(response, error)) {
	defer s.write()()
	c := must(s.commands, ack.TriggerID)
	if len(c.app.sockets) == 0 {
		done(response{}, fmt.Errorf("%s has no socket for %s: %w", c.app.Name, c.name, ErrDispatchFailed))
		return
	}
	payload := object{
		"command": c.name, "text": c.text, "user_id": c.user, "user_name": s.users[c.user].name,
		"channel_id": c.channel.id, "channel_name": c.channel.name, "team_id": TeamID, "team_domain": "sandbox",
		"api_app_id": c.app.id, "is_enterprise_install": "false", "token": "sandbox",
		"trigger_id": c.trigger, "response_url": ack.ResponseURL,
	}
	s.send(c.app, object{"type": "slash_commands", "accepts_response_payload": true, "payload": payload}, &delivery{
		onTimeout: func() { done(response{}, fmt.Errorf("%s: %w", c.name, ErrOperationTimeout)) },
		onAck: func(payload json.RawMessage) {
			var r response
			if json.Unmarshal(payload, &r) == nil && r.ResponseType == "in_channel" {
				s.post(c.channel, Message{User: c.user, Text: strings.TrimSpace(c.name + " " + c.text)})
			}
			done(s.respond(c, r), nil)
		},
	})
}

// respond shows an answer to a command, and returns it with its defaults filled in.
func (s *Server) respond(c *command, r response) response {
	content, shows := r.content(c.app)
	if r.Blocks = content.Blocks; shows {
		r.ResponseType = cmp.Or(r.ResponseType, "ephemeral")
		s.show(c.channel, c.user, r.ResponseType, content)
	}
	return r
}

func (s *Server) serveCommandResponse(w http.ResponseWriter, hr *http.Request) {
	var r response
	if json.NewDecoder(hr.Body).Decode(&r) != nil {
		http.Error(w, "invalid_payload", http.StatusBadRequest)
		return
	}
	defer s.write()()
	if c := s.commands[hr.PathValue("trigger")]; c == nil {
		http.Error(w, "expired_url", http.StatusNotFound)
	} else if c.use(w) {
		s.respond(c, r)
		writeJSON(w, object{"ok": true})
	}
}
