package slacksim

import (
	"errors"
	"slices"
	"unicode/utf8"
)

// Status returns what an agent shows under a thread: its line of text, such as "is thinking...", and the state of its
// session, such as "processing". Neither is a message.
func (s *Server) Status(channel, threadTS string) (text, session string) {
	defer s.read()()
	root := must(must(s.channels, channel).byTS, threadTS)
	return root.status.text, root.status.session
}

// Title returns what an agent has named a thread.
func (s *Server) Title(channel, threadTS string) string {
	defer s.read()()
	return must(must(s.channels, channel).byTS, threadTS).status.title
}

type threadStatus struct {
	title   string
	text    string
	by      string // the bot user whose next reply clears the text
	session string
}

func (s *Server) statusThread(r *request) (*message, error) {
	if r.token.kind != BotToken {
		return nil, errors.New("not_allowed_token_type")
	}
	c, err := s.joined(r, r.Get("channel_id"))
	if err != nil {
		return nil, err
	}
	root := c.byTS[r.Get("thread_ts")]
	if root == nil || root.root != nil {
		return nil, errors.New("invalid_thread_ts")
	}
	return root, nil
}

func (s *Server) setThreadStatus(r *request) (object, error) {
	if !r.token.has("assistant:write") && !r.token.has("chat:write") {
		return nil, missingScope("chat:write")
	}
	root, err := s.statusThread(r)
	if err != nil {
		return nil, err
	}
	root.status.text, root.status.by = r.Get("status"), r.token.user
	return object{}, nil
}

// setSessionStatus raises a message_changed for the root, whose text stays the same.
func (s *Server) setSessionStatus(r *request) (object, error) {
	root, err := s.statusThread(r)
	if err != nil {
		return nil, err
	}
	state := r.Get("status")
	if !slices.Contains([]string{"active", "processing", "suspended", "closed"}, state) {
		return nil, errors.New("invalid_arguments")
	}
	if root.status.session != state {
		root.status.session = state
		s.announceChange(root, s.wire(root))
	}
	return object{"status": state, "agent_status": state}, nil
}

func (s *Server) setTitle(r *request) (object, error) {
	root, err := s.statusThread(r)
	if err != nil {
		return nil, err
	}
	if n := utf8.RuneCountInString(r.Get("title")); n == 0 || n > 200 {
		return nil, errors.New("invalid_arguments")
	}
	root.status.title = r.Get("title")
	return object{}, nil
}

// setSuggestedPrompts only checks the call, since nobody here can pick a prompt.
func (s *Server) setSuggestedPrompts(r *request) (object, error) {
	if _, err := s.joined(r, r.Get("channel_id")); err != nil {
		return nil, err
	}
	if prompts, err := r.array("prompts"); err != nil || prompts == nil {
		return nil, errors.New("invalid_arguments")
	}
	return object{}, nil
}
