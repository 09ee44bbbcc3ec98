package slacksim

import (
	"errors"
	"slices"
)

// Ephemeral is a message shown to one user.
type Ephemeral struct {
	Message
	Channel  string
	To       string
	EditedTS string // when a response to a press last replaced it
}

// Ephemerals returns every ephemeral message, answers to slash commands included, oldest first.
func (s *Server) Ephemerals() []Ephemeral {
	defer s.read()()
	return slices.Clone(s.ephemerals)
}

func (s *Server) whisper(c *channel, to string, content Message) string {
	content.storeEmoji()
	content.TS = s.newTS()
	s.ephemerals = append(s.ephemerals, Ephemeral{Message: content, Channel: c.id, To: to})
	return content.TS
}

// ephemeralAt returns an index into s.ephemerals, or -1.
func (s *Server) ephemeralAt(c *channel, ts string) int {
	return slices.IndexFunc(s.ephemerals, func(e Ephemeral) bool { return e.Channel == c.id && e.TS == ts })
}

// asMessage lets an ephemeral message be put on the wire. The result is in no channel's lists.
func (s *Server) asMessage(e Ephemeral) *message {
	c := s.channels[e.Channel]
	return &message{Message: e.Message, channel: c, root: c.byTS[e.ThreadTS], editedTS: e.EditedTS}
}

// listEphemerals serves sandbox.ephemerals, which Slack does not have: what the caller alone
// was shown in a channel, if it was posted or replaced after oldest.
func (s *Server) listEphemerals(r *request) (object, error) {
	if r.token.kind != UserToken {
		return nil, errors.New("not_allowed_token_type")
	}
	c, err := s.joined(r, r.Get("channel"))
	if err != nil {
		return nil, err
	}
	oldest, err := r.bound("oldest")
	if err != nil {
		return nil, err
	}
	shown := []object{}
	for _, e := range s.ephemerals {
		if e.Channel == c.id && e.To == r.token.user && max(e.TS, e.EditedTS) > oldest {
			shown = append(shown, s.wire(s.asMessage(e)))
		}
	}
	return object{"messages": shown}, nil
}
