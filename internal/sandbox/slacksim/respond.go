package slacksim

import (
	"encoding/json"
	"net/http"
	"slices"
	"time"
)

// responseURL counts the uses of the address at which an app answers a command or a press.
type responseURL struct {
	issued time.Time
	uses   int
}

// use takes one of the five uses that Slack allows in 30 minutes, or writes the refusal.
func (u *responseURL) use(w http.ResponseWriter) bool {
	switch {
	case time.Since(u.issued) > 30*time.Minute:
		http.Error(w, "expired_url", http.StatusNotFound)
		return false
	case u.uses == 5:
		http.Error(w, "used_url", http.StatusNotFound)
		return false
	}
	u.uses++
	return true
}

// response is what an app posts to a response URL.
type response struct {
	Text         string          `json:"text"`
	Blocks       json.RawMessage `json:"blocks"`
	Attachments  json.RawMessage `json:"attachments"`
	ResponseType string          `json:"response_type"`
	ThreadTS     string          `json:"thread_ts"`
	// Slack takes these two as booleans or as strings.
	ReplaceOriginal any `json:"replace_original"`
	DeleteOriginal  any `json:"delete_original"`
}

// content is the response as a message of the app's bot. It reports false if there is nothing to show.
func (r response) content(a *app) (Message, bool) {
	m := Message{Text: escapeStrays(r.Text), ThreadTS: r.ThreadTS}
	if len(decode(r.Blocks)) > 0 {
		m.Blocks = linkNamesIn(r.Blocks)
	}
	if len(decode(r.Attachments)) > 0 {
		m.Attachments = r.Attachments
	}
	return a.bot.stamp(m), m.Text != "" || m.Blocks != nil || m.Attachments != nil
}

// show posts a response, for which the app needs no membership. By default only user sees it.
func (s *Server) show(c *channel, user, responseType string, content Message) {
	if responseType == "in_channel" {
		s.post(c, content)
	} else {
		s.whisper(c, user, content)
	}
}

// servePressResponse replaces the message that showed the button, unless the app says otherwise.
func (s *Server) servePressResponse(w http.ResponseWriter, hr *http.Request) {
	var r response
	if json.NewDecoder(hr.Body).Decode(&r) != nil {
		http.Error(w, "invalid_payload", http.StatusBadRequest)
		return
	}
	defer s.write()()
	p := s.presses[hr.PathValue("trigger")]
	if p == nil {
		http.Error(w, "expired_url", http.StatusNotFound)
		return
	}
	if !p.use(w) {
		return
	}
	content, shows := r.content(p.app)
	switch {
	case r.DeleteOriginal == true || r.DeleteOriginal == "true":
		if s.deleteOriginal(p); shows {
			s.show(p.channel, p.user, r.ResponseType, content)
		}
	case !shows:
		http.Error(w, "no_text", http.StatusBadRequest)
		return
	case r.ReplaceOriginal == false || r.ReplaceOriginal == "false":
		s.show(p.channel, p.user, r.ResponseType, content)
	default:
		s.replaceOriginal(p, content)
	}
	writeJSON(w, object{"ok": true})
}

func (s *Server) deleteOriginal(p *press) {
	if m := p.channel.byTS[p.ts]; m != nil && !m.Tombstone {
		s.remove(m)
	} else if i := s.ephemeralAt(p.channel, p.ts); i >= 0 {
		s.keepButtons(s.asMessage(s.ephemerals[i]), p.user)
		s.ephemerals = slices.Delete(s.ephemerals, i, i+1)
	}
}

func (s *Server) replaceOriginal(p *press, content Message) {
	if m := p.channel.byTS[p.ts]; m != nil && !m.Tombstone {
		if content.Attachments == nil && m.Attachments != nil { // Unlike chat.update, it replaces the whole message.
			content.Attachments = json.RawMessage("[]")
		}
		s.edit(m, content)
	} else if i := s.ephemeralAt(p.channel, p.ts); i >= 0 {
		e := &s.ephemerals[i]
		s.keepButtons(s.asMessage(*e), p.user)
		content.storeEmoji()
		e.Text, e.Blocks, e.Attachments, e.EditedTS = content.Text, content.Blocks, content.Attachments, s.newTS()
	}
}
