package slacksim

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// A window is one person's view of one channel.
type window struct{ user, channel string }

// OpenWindow returns a URL through which another process acts as a person: GET gives the channel's Transcript, and
// POST types its body as a slash command. The URL cannot be guessed, so a web page cannot type there.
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
		s.typeCommand(w, r, view)
	default:
		fmt.Fprint(w, s.Transcript(view.channel))
	}
}

func (s *Server) typeCommand(w http.ResponseWriter, r *http.Request, view *window) {
	line, err := io.ReadAll(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	ack, err := s.Slash(r.Context(), view.user, view.channel, strings.TrimSpace(string(line)))
	if err != nil {
		http.Error(w, printable(err.Error()), http.StatusBadGateway)
		return
	}
	fmt.Fprintln(w, printable(ack.Text))
}
