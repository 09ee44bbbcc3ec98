package bot

import (
	"time"
)

// seenEvents remembers event ids for as long as Slack may redeliver them, in two
// generations, so that memory stays flat. Only the socket loop uses it.
type seenEvents struct {
	newer, older map[string]bool
	newerSince   time.Time
}

// add remembers an id, and reports whether it is new. The empty id always is.
func (s *seenEvents) add(id string) bool {
	if id == "" {
		return true
	}
	if s.newer[id] || s.older[id] {
		return false
	}
	if time.Since(s.newerSince) > 10*time.Minute || len(s.newer) >= 10_000 {
		s.newer, s.older, s.newerSince = map[string]bool{}, s.newer, time.Now()
	}
	s.newer[id] = true
	return true
}
