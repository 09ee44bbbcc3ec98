package slacksim

import (
	"crypto/rand"
	"fmt"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// A window is one person's view of one channel.
type window struct{ user, channel string }

// OpenWindow returns a URL through which another process acts as a person: GET gives the channel's Transcript, and
// POST types its body, as a slash command if it starts with one. The URL cannot be guessed, so a web page cannot type there.
func (s *Server) OpenWindow(user, channel string) string {
	defer s.write()()
	key := rand.Text()
	s.windows[key] = &window{must(s.users, user).id, must(s.channels, channel).id}
	return "http://" + s.host + "/window/" + key
}

func (s *Server) serveWindow(w http.ResponseWriter, r *http.Request) {
	unlock := s.read()
	view := s.windows[r.PathValue("key")]
	unlock()
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	switch {
	case view == nil:
		http.NotFound(w, r)
	case r.Method == http.MethodPost:
		s.typeLine(w, r, view)
	default:
		fmt.Fprint(w, s.Transcript(view.channel))
	}
}

func (s *Server) typeLine(w http.ResponseWriter, r *http.Request, view *window) {
	body, err := io.ReadAll(r.Body)
	line := strings.TrimSpace(string(body))
	if err != nil || line == "" {
		http.Error(w, "post a message or a slash command as the body", http.StatusBadRequest)
		return
	}
	if !strings.HasPrefix(line, "/") {
		s.Post(view.user, view.channel, "", s.linkNames(line))
		fmt.Fprintln(w, "Posted.")
		return
	}
	ack, err := s.Slash(r.Context(), view.user, view.channel, line)
	if err != nil {
		http.Error(w, printable(err.Error()), http.StatusBadGateway)
		return
	}
	fmt.Fprintln(w, printable(ack.Text))
}

// linkNames turns each @name into a mention, as Slack's own client does. The longest name wins.
func (s *Server) linkNames(text string) string {
	defer s.read()()
	users := slices.SortedFunc(maps.Values(s.users), func(a, b *user) int { return len(b.name) - len(a.name) })
	for _, u := range users {
		text = regexp.MustCompile(`(?i)\B@`+regexp.QuoteMeta(u.name)+`\b`).ReplaceAllLiteralString(text, "<@"+u.id+">")
	}
	return text
}
