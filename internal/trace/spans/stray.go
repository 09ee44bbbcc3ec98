package spans

import (
	"fmt"
	"slices"

	"navismoke/internal/trace/spans/dialect"
)

// strayWrite returns an error if a trace that is no turn's may have changed something since a send. MayWrite is nil
// where the agent has other users, since the trace may then be theirs.
func (r *run) strayWrite(s *send, mayWrite func(tool string) bool) error {
	if mayWrite == nil {
		return nil
	}
	// Until its root has come, a trace may yet prove to be that of a turn that has none.
	awaitsTrace := slices.ContainsFunc(r.sends, func(other *send) bool { return len(other.traces) == 0 && other.open(r.delay) })
	for e := r.unclaimed.Front(); e != nil; e = e.Next() {
		t := e.Value.(*held)
		if !t.showsCall || !s.mayHaveCaused(t) || awaitsTrace && !t.rooted() || r.isLinkedToTurn(t) {
			continue
		}
		for _, c := range newWork([]*held{t}, "").calls.all {
			if !c.held() && mayWrite(c.Name) && !r.isServedForTurn(c) {
				return fmt.Errorf("the trace %s calls %q and matches no message, so it may be this turn's work; "+
					"link it to the turn's trace, or %s", t.id, c.shownName(), addTS)
			}
		}
	}
	return nil
}

// isServedForTurn reports whether c is an MCP server's own record of a call that a turn's trace has, with no context passed on.
func (r *run) isServedForTurn(c *call) bool {
	if c.spans == nil || !c.spans[0].MCP {
		return false
	}
	for _, t := range r.traces {
		for _, s := range t.spans {
			sameTool := s.Role == dialect.Tool && (s.toolName() == c.Name || isPrefixed(s.toolName(), c.Name))
			if t.owner != nil && sameTool && s.overlaps(c.spans[0]) {
				return true
			}
		}
	}
	return false
}
