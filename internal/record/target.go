package record

import (
	"cmp"
	"slices"

	"navismoke/internal/config"
)

// RanOn returns the index of the target that a run belongs to, or -1: the one that has
// the run's environment now or, for a run that is over, whose environment was renamed since.
func (r *Run) RanOn(targets []config.Config) int {
	if at := slices.IndexFunc(targets, func(t config.Config) bool { return t.Trace.Environment == r.Setup.Environment }); at >= 0 {
		return at
	}
	if r.Phase != Reported {
		return -1 // a likeness is not enough to send or tear down with
	}
	return slices.IndexFunc(targets, func(t config.Config) bool {
		sameAgent := t.Agent.Name() == r.Setup.AgentName() && cmp.Or(t.Agent.UserID, r.Setup.AgentID) == r.Setup.AgentID
		return sameAgent && t.Target == r.Request.Target && t.Slack.TestChannel == r.Setup.Channel
	})
}
