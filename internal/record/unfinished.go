package record

import "navismoke/internal/evidence"

// MayGoOn reports whether the agent may still be at work on a turn of which this was seen.
func MayGoOn(seen evidence.Turn) bool {
	return seen.Sent != "" && !seen.Complete && (!seen.Wait.Ended() || seen.Overdue || seen.ReplyOverdue)
}
