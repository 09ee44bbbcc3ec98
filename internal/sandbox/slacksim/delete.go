package slacksim

import (
	"errors"
	"slices"
)

// Delete has the author of a message delete it. A root with replies leaves a tombstone, and the replies stay.
func (s *Server) Delete(channel, ts string) {
	defer s.write()()
	s.remove(must(must(s.channels, channel).byTS, ts))
}

func (s *Server) deleteMessage(r *request) (object, error) {
	m, err := s.target(r, "ts")
	switch {
	case err != nil:
		return nil, err
	case m.Tombstone:
		return nil, errors.New("message_not_found")
	case m.User != r.token.user:
		return nil, errors.New("cant_delete_message")
	}
	s.remove(m)
	return object{"channel": m.channel.id, "ts": m.TS}, nil
}

func (s *Server) remove(m *message) {
	before, c := s.wire(m), m.channel
	s.keepButtons(m, "")
	if len(m.replies) > 0 {
		m.Message, m.editedTS = Message{TS: m.TS, User: slackbot, Text: "This message was deleted.", Tombstone: true}, ""
		s.announceChange(m, before)
		return
	}
	same := func(other *message) bool { return other == m }
	delete(c.byTS, m.TS)
	c.roots, c.timeline = slices.DeleteFunc(c.roots, same), slices.DeleteFunc(c.timeline, same)
	ts := s.newTS()
	s.broadcastMessage(c, m.event("message_deleted"), object{
		"type": "message", "subtype": "message_deleted", "hidden": true, "ts": ts, "deleted_ts": m.TS, "previous_message": before,
	}, ts)
	if root := m.root; root != nil {
		counted := s.wire(root)
		root.replies = slices.DeleteFunc(root.replies, same)
		s.announceChange(root, counted)
	}
}
