package slacksim

import (
	"encoding/json"
	"slices"
	"strings"
)

// Message is a message as Slack stores it.
type Message struct {
	TS             string
	ThreadTS       string // empty on a top-level message, even one with replies
	User           string // set here even where Username keeps it off the wire
	Username       string // a custom name; such a post goes out as a bot_message, with no user
	AppID, BotID   string // set on whatever a token posted, a user token included
	Text           string // mrkdwn, entity-escaped
	Blocks         json.RawMessage
	Attachments    json.RawMessage
	Metadata       json.RawMessage
	Files          []File
	Reactions      []Reaction
	StreamingState string // in_progress, completed, errored, or empty if it was not streamed
	Edits          int
	Broadcast      bool // a reply that was also sent to the channel
	Tombstone      bool // what is left of a deleted root that has replies
}

// slackbot is the user of a tombstone.
const slackbot = "USLACKBOT"

// Reaction is one emoji on a message.
type Reaction struct {
	Name  string
	Users []string
}

type message struct {
	Message
	channel  *channel
	root     *message   // nil on a top-level message
	replies  []*message // oldest first
	editedTS string
	status   threadStatus
	stream   *stream // nil unless the message is being streamed
}

// Messages returns everything in a channel, replies included, oldest first.
func (s *Server) Messages(channel string) []Message {
	defer s.read()()
	var all []Message
	for _, root := range must(s.channels, channel).roots {
		all = append(all, root.thread()...)
	}
	slices.SortFunc(all, byTS)
	return all
}

// Thread returns the message at ts, then its replies, or nil if there is no such message.
// Unlike Messages, its cost does not grow with the channel.
func (s *Server) Thread(channel, ts string) []Message {
	defer s.read()()
	if m := must(s.channels, channel).byTS[ts]; m != nil {
		return m.thread()
	}
	return nil
}

func byTS(a, b Message) int { return strings.Compare(a.TS, b.TS) }

// thread copies shallowly: the slices in a Message are replaced, never changed in place.
func (m *message) thread() []Message {
	thread := []Message{m.Message}
	for _, reply := range m.replies {
		thread = append(thread, reply.Message)
	}
	return thread
}

// store adds a message without telling anyone. A reply to a reply joins the same thread, and a reply to nothing
// lands in the channel.
func (s *Server) store(c *channel, content Message) *message {
	content.storeEmoji()
	m := &message{Message: content, channel: c, root: c.byTS[content.ThreadTS]}
	if m.root != nil && m.root.root != nil {
		m.root = m.root.root
	}
	m.TS, m.ThreadTS = s.newTS(), ""
	c.byTS[m.TS] = m
	if m.root == nil {
		c.roots = append(c.roots, m)
	} else {
		m.ThreadTS = m.root.TS
		m.root.replies = append(m.root.replies, m)
		if m.root.status.by == m.User {
			m.root.status.text = ""
		}
	}
	if m.Broadcast = m.Broadcast && m.root != nil; m.root == nil || m.Broadcast {
		c.timeline = append(c.timeline, m)
	}
	return m
}

func (s *Server) post(c *channel, content Message) *message {
	m := s.store(c, content)
	s.announce(m)
	return m
}

// stamp marks content as posted with t.
func (t *token) stamp(content Message) Message {
	content.User, content.BotID, content.AppID = t.user, t.botID, t.app.id
	return content
}

// wire is the message as the Web API and events carry it.
func (s *Server) wire(m *message) object {
	o := object{"type": "message", "ts": m.TS, "user": m.User, "text": m.Text, "team": TeamID}
	switch {
	case m.Tombstone:
		o["subtype"], o["hidden"] = "tombstone", true
	case m.AppID == "":
		o["client_msg_id"] = "typed-" + m.TS
	case m.Username != "":
		o["subtype"], o["username"], o["bot_id"], o["app_id"] = "bot_message", m.Username, m.BotID, m.AppID
		delete(o, "user")
	default:
		o["bot_id"], o["app_id"] = m.BotID, m.AppID
		o["bot_profile"] = object{"id": m.BotID, "app_id": m.AppID, "name": s.app(m.AppID).Name}
	}
	if m.root != nil {
		o["thread_ts"], o["parent_user_id"] = m.root.TS, m.root.User
	}
	if n := len(m.replies); n > 0 {
		o["thread_ts"], o["reply_count"], o["latest_reply"] = m.TS, n, m.replies[n-1].TS
	}
	for key, raw := range map[string]json.RawMessage{"blocks": m.Blocks, "attachments": m.Attachments, "metadata": m.Metadata} {
		if raw != nil {
			o[key] = raw
		}
	}
	if m.StreamingState != "" {
		o["streaming_state"] = m.StreamingState
	}
	if m.editedTS != "" {
		o["edited"] = object{"user": m.User, "ts": m.editedTS}
	}
	if len(m.Files) > 0 {
		o["subtype"], o["files"] = "file_share", each(m.Files, s.wireFile)
	}
	if m.Broadcast {
		o["subtype"], o["root"] = "thread_broadcast", s.wire(m.root)
	}
	if len(m.Reactions) > 0 {
		o["reactions"] = each(m.Reactions, func(r Reaction) object {
			return object{"name": r.Name, "users": r.Users, "count": len(r.Users)}
		})
	}
	return o
}
