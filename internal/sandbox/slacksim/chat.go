package slacksim

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"
	"unicode/utf8"
)

// Limits on text, in characters.
const (
	maxText     = 4000
	maxPost     = 40000
	maxMarkdown = 12000
)

// destination finds where the caller may post. A user id stands for the DM with that user.
func (s *Server) destination(r *request, id string) (*channel, error) {
	if s.users[id] != nil {
		return s.dm(r.token.user, id), nil
	}
	c, err := s.joined(r, id)
	if err == nil && c.archived {
		return nil, errors.New("is_archived")
	}
	return c, err
}

// customName is the name that a call asks to post under. An icon alone keeps the app's name. Without the scope,
// Slack ignores the wish.
func (r *request) customName() string {
	if !r.token.has("chat:write.customize") || r.Get("username")+r.Get("icon_emoji")+r.Get("icon_url") == "" {
		return ""
	}
	return cmp.Or(r.Get("username"), r.token.app.Name)
}

// content reads the message that a call describes.
func (r *request) content() (Message, error) {
	m := r.token.stamp(Message{
		ThreadTS: r.Get("thread_ts"), Text: escapeStrays(r.Get("text")), Username: r.customName(), Broadcast: r.flag("reply_broadcast"),
	})
	if r.flag("link_names") || r.Get("parse") == "full" {
		m.Text = linkNames(m.Text)
	}
	var err error
	if m.Blocks, err = r.blocks(); err != nil {
		return m, err
	}
	if m.Attachments, err = r.array("attachments"); err != nil {
		return m, err
	}
	if raw := r.Get("metadata"); raw != "" {
		if m.Metadata = json.RawMessage(raw); !json.Valid(m.Metadata) {
			return m, errors.New("invalid_metadata_format")
		}
	}
	markdown := r.Get("markdown_text")
	switch empty := m.Text == "" && m.Blocks == nil; {
	case markdown == "" && empty && m.Attachments == nil:
		return m, errors.New("no_text")
	case markdown == "":
	case !empty:
		return m, errors.New("markdown_text_conflict")
	case utf8.RuneCountInString(markdown) > maxMarkdown:
		return m, errors.New("msg_too_long")
	default:
		m.setMarkdown(markdown, nil, nil)
	}
	return m, nil
}

// array reads an argument that is a JSON array of objects. An empty one is nil.
func (r *request) array(name string) (json.RawMessage, error) {
	raw := json.RawMessage(r.Get(name))
	var items []object
	if len(raw) > 0 && json.Unmarshal(raw, &items) != nil {
		return nil, errors.New("invalid_" + name)
	}
	if len(items) == 0 {
		return nil, nil
	}
	return raw, nil
}

// postMessage answers a split post with its last part.
func (s *Server) postMessage(r *request) (object, error) {
	c, err := s.destination(r, r.Get("channel"))
	if err != nil {
		return nil, err
	}
	content, err := r.content()
	if err != nil {
		return nil, err
	}
	parts := []string{content.Text}
	if content.Blocks == nil {
		parts = split(content.Text)
	}
	var m *message
	for _, content.Text = range parts {
		m = s.post(c, content)
	}
	return object{"channel": c.id, "ts": m.TS, "message": s.wire(m)}, nil
}

// split truncates text and cuts it into messages, after a line where it can.
func split(text string) []string {
	var parts []string
	for text = head(text, maxPost); ; {
		part := head(text, maxText)
		if part == text {
			return append(parts, part)
		}
		if i := strings.LastIndexByte(part, '\n'); i > 0 {
			part = part[:i+1]
		}
		parts, text = append(parts, part), text[len(part):]
	}
}

func head(text string, characters int) string {
	for i := range text {
		if characters--; characters < 0 {
			return text[:i]
		}
	}
	return text
}

func (s *Server) postEphemeral(r *request) (object, error) {
	c, err := s.destination(r, r.Get("channel"))
	if err != nil {
		return nil, err
	}
	if !c.members[r.Get("user")] {
		return nil, errors.New("user_not_in_channel")
	}
	content, err := r.content()
	if err != nil {
		return nil, err
	}
	return object{"message_ts": s.whisper(c, r.Get("user"), content)}, nil
}

// target finds the message that the named argument points at.
func (s *Server) target(r *request, argument string) (*message, error) {
	c, err := s.joined(r, r.Get("channel"))
	if err != nil {
		return nil, err
	}
	m := c.byTS[r.Get(argument)]
	if m == nil {
		return nil, errors.New("message_not_found")
	}
	return m, nil
}

func (s *Server) update(r *request) (object, error) {
	m, err := s.target(r, "ts")
	switch {
	case err != nil:
		return nil, err
	case m.User != r.token.user:
		return nil, errors.New("cant_update_message")
	case m.stream != nil:
		return nil, errors.New("streaming_state_conflict")
	case utf8.RuneCountInString(r.Get("text")) > maxText:
		return nil, errors.New("msg_too_long")
	}
	content, err := r.content()
	if err != nil {
		return nil, err
	}
	s.edit(m, content)
	return object{"channel": m.channel.id, "ts": m.TS, "text": m.Text, "message": s.wire(m)}, nil
}

// edit replaces the text and blocks. Attachments and metadata stay unless content has its own.
func (s *Server) edit(m *message, content Message) {
	before := s.wire(m)
	s.keepButtons(m, "")
	content.storeEmoji()
	m.Text, m.Blocks = content.Text, content.Blocks
	if content.Attachments != nil {
		m.Attachments = content.Attachments
	}
	if content.Metadata != nil {
		m.Metadata = content.Metadata
	}
	m.Edits++
	m.editedTS = s.newTS()
	s.announceChange(m, before)
	s.announceMentions(m)
}
