package turn

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"navismoke/internal/evidence"
)

// TraceRead is the outcome of a read of the traces.
type TraceRead struct {
	Began time.Time
	// Roots are the traces that are new since the send, oldest first.
	Roots []string
	// Tree is that of State.TraceID or, if there is none yet, of the first root.
	Tree evidence.Tree
	// DropClaim says that State.TraceID has proved not to be the turn's.
	DropClaim bool
	Err       error
}

func (read TraceRead) apply(s *State, now time.Time) {
	previous, was := s.trace.readAt, s.ending()
	s.noteRead(&s.trace, read.Began, read.Err, now)
	if read.Err != nil {
		s.Evidence.TraceError = s.trace.failure
		return
	}

	// The new tree may bring the deadline forward, which must not make the tree itself late.
	deadline := s.traceDeadline()
	if s.roots = read.Roots; read.DropClaim {
		s.TraceID = ""
	}
	if s.TraceID == "" && !read.Tree.Root().Unlinked && s.doubtAboutRoots() == "" {
		s.TraceID = read.Tree.Root().ID
	}
	if s.TraceID == "" {
		read.Tree = nil
	}
	changed := !reflect.DeepEqual(read.Tree, s.Evidence.Tree)
	if changed {
		s.Evidence.Tree, s.trace.changedAt = read.Tree, now
	}
	s.checkClaim()
	if s.ending() != was {
		s.beginGrace(now, read.Began)
	}
	s.checkTraceDeadline(changed && !previous.Before(deadline) && !previous.Before(s.traceDeadline()))
}

// checkClaim says in the evidence why the trace may not be this turn's, or not the only one.
func (s *State) checkClaim() {
	if s.trace.failure != "" || s.trace.readAt.IsZero() {
		return
	}
	s.Evidence.TraceError = cmp.Or(s.doubtAboutRoots(), s.Evidence.Tree.Root().Gap)
	if s.Evidence.TraceError == "" && s.TraceID == "" && len(s.roots) > 0 {
		s.Evidence.TraceError = fmt.Sprintf("the trace %s of this thread is no root and is linked to nothing, so it was not judged",
			s.roots[0])
	}
}

// doubtAboutRoots counts the new traces. One is ours, and each message by which someone else addressed the agent explains one more.
func (s *State) doubtAboutRoots() string {
	roots := s.roots
	if s.TraceID != "" && !slices.Contains(roots, s.TraceID) {
		roots = append([]string{s.TraceID}, roots...)
	}
	switch n := len(roots); {
	case n > 1+s.others.Addressed:
		return fmt.Sprintf("%d root traces could be this turn's (%s); %s may have handled the message twice, "+
			"or left a trace that is linked to nothing", n, strings.Join(roots[:2], ", "), s.rules.Agent.Name())
	case n > 0 && n <= s.others.Served && !s.claimSure:
		return fmt.Sprintf("the trace %s may be for the message of %s, and not for ours", roots[0], s.others.FirstToAddress)
	}
	return ""
}

// checkTraceDeadline decides what the read just made means for the deadline.
func (s *State) checkTraceDeadline(changedLate bool) {
	late := !s.trace.readAt.Before(s.traceDeadline())
	if s.trace.final || s.ending() == working || !changedLate && (!late || s.traceReady()) {
		return
	}
	s.trace.final = true
	seen := &s.Evidence
	running := s.ending() != paused && !s.rules.Statuses.Stopped(seen.Tree)
	seen.Overdue = seen.Overdue || seen.Tree != nil && seen.TraceError == "" && (changedLate || running)
}
