package spans

import "navismoke/internal/trace"

// HasTrace reports whether a trace that matches a send has its root. Unlike Roots, it does not mean that the turn has ended.
func (p *Pool) HasTrace(ref trace.Ref) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s := p.sendOf(ref); s != nil {
		for t := range s.traces {
			if t.rooted() {
				return true
			}
		}
	}
	return false
}
