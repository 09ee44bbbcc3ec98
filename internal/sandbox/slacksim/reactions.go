package slacksim

import (
	"errors"
	"regexp"
	"slices"
)

var emojiName = regexp.MustCompile(`^[a-z0-9_+'-]+(::skin-tone-[2-6])?$`)

func (s *Server) addReaction(r *request) (object, error)    { return s.serveReaction(r, true) }
func (s *Server) removeReaction(r *request) (object, error) { return s.serveReaction(r, false) }

func (s *Server) serveReaction(r *request, on bool) (object, error) {
	m, err := s.target(r, "timestamp")
	switch {
	case err != nil:
		return nil, err
	case !emojiName.MatchString(r.Get("name")):
		return nil, errors.New("invalid_name")
	case s.react(m, r.token.user, r.Get("name"), on):
		return object{}, nil
	case on:
		return nil, errors.New("already_reacted")
	}
	return nil, errors.New("no_reaction")
}

func (s *Server) getReactions(r *request) (object, error) {
	m, err := s.target(r, "timestamp")
	if err != nil {
		return nil, err
	}
	return object{"type": "message", "channel": m.channel.id, "message": s.wire(m)}, nil
}

// react turns a user's reaction on or off, and reports whether that changed anything.
func (s *Server) react(m *message, user, name string, on bool) bool {
	reactions := slices.Clone(m.Reactions)
	i := slices.IndexFunc(reactions, func(r Reaction) bool { return r.Name == name })
	if i < 0 {
		i, reactions = len(reactions), append(reactions, Reaction{Name: name})
	}
	if slices.Contains(reactions[i].Users, user) == on {
		return false
	}
	kind := "reaction_removed"
	users := slices.DeleteFunc(slices.Clone(reactions[i].Users), func(u string) bool { return u == user })
	if on {
		kind, users = "reaction_added", append(users, user)
	}
	reactions[i].Users = users
	m.Reactions = slices.DeleteFunc(reactions, func(r Reaction) bool { return len(r.Users) == 0 })
	s.broadcast(m.channel, kind, "reactions:read", Event{Type: kind, Channel: m.channel.id, TS: m.TS, User: user, Reaction: name}, object{
		"type": kind, "user": user, "reaction": name, "item_user": m.User, "event_ts": s.newTS(),
		"item": object{"type": "message", "channel": m.channel.id, "ts": m.TS},
	})
	return true
}
