package bot

import (
	"time"
)

// recent remembers event ids for as long as Slack may redeliver them, in two
// generations, so that memory stays flat. Only the socket loop uses it.
type recent struct {
	young, old map[string]bool
	turnedAt   time.Time
}

func (r *recent) has(id string) bool {
	if id == "" {
		return false
	}
	if r.young[id] || r.old[id] {
		return true
	}
	if time.Since(r.turnedAt) > 10*time.Minute || len(r.young) >= 10_000 {
		r.young, r.old, r.turnedAt = map[string]bool{}, r.young, time.Now()
	}
	r.young[id] = true
	return false
}
