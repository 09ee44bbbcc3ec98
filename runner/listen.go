package runner

import (
	"fmt"
	"slices"

	"navismoke/internal/evidence"
	"navismoke/internal/trace"
)

// ref says to a source which send of turn i is meant. Send counts those that the limiter turned away.
func (f *family) ref(i, send int, seen evidence.Turn) trace.Ref {
	return trace.Ref{
		Key: fmt.Sprint(i, ".", send), Thread: seen.ThreadTS, Message: seen.TS,
		Text: f.requestOf(i), Press: f.journal.Turn(i).Scenario.Press != "",
	}
}

// currentRef is ref for the latest send.
func (f *family) currentRef(i int, seen evidence.Turn) trace.Ref {
	return f.ref(i, len(f.journal.Turn(i).Limited), seen)
}

// requestOf returns the text that a trace of turn i would hold. For a press it is that of the latest message before it.
func (f *family) requestOf(i int) string {
	for _, t := range slices.Backward(f.lineage(i)) {
		if t.Scenario.Press == "" {
			return f.scenarioOf(t).Text(f.setup.AgentID)
		}
	}
	return ""
}

// listener returns the source if traces are sent to it, and otherwise nil.
func (r Runner) listener() trace.Listener {
	listener, _ := r.Source.(trace.Listener)
	return listener
}
