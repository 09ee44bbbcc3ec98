// Package trace is the seam between a run and the place where an agent keeps
// its traces. Only a source knows its store.
package trace

import (
	"context"
	"time"

	"navismoke/internal/evidence"
)

// Ref says whose traces are wanted.
type Ref struct {
	// Key names one send within the run. It is the same before the send and after.
	Key string
	// Thread is the ts of the thread's first message. For a top-level message it is empty before the send.
	Thread evidence.TS
	// Message is the ts of our message. It is empty before the send.
	Message evidence.TS
	// Text is our message as it is posted.
	Text string
	// Press is set for the press of a button, beside which no other turn is in flight. Text is then that of the
	// latest message before it. Its trace may also be one that has a tool call and matches no other send.
	Press bool
}

// Source reads an agent's traces. It is safe for concurrent use.
type Source interface {
	// Roots returns the ids of the traces that could be the turn's, oldest
	// first. A trace of the thread that is linked to nothing is among them.
	Roots(ctx context.Context, ref Ref) ([]string, error)
	// Tree returns a trace with all its descendants, or nil if it is gone.
	Tree(ctx context.Context, id string) (evidence.Tree, error)
}

// Delayed is a source at which spans show up late. A run waits that out once, before its last look.
type Delayed interface {
	// Delay is the longest time from a span's end until a read can show it.
	Delay() time.Duration
}

// Senders is a source that can also find traces by who wrote to the agent.
type Senders interface {
	// RootsBySender returns the root traces of an address's messages, oldest first.
	RootsBySender(ctx context.Context, email string) ([]evidence.Root, error)
}

// Listener is a source that traces are sent to. It keeps them only while a turn could claim them.
//
// It gives each trace to one send: of those that the trace matches, the latest
// that began before the trace was first heard of. So Roots lists only traces that
// are new since that send, and none of a later one. For a Key that did not begin
// here, as after a restart, Roots is an error, since spans may have been missed.
type Listener interface {
	Source
	// Plain returns a text in the form in which it is matched. The runner never has two sends in flight whose forms are equal.
	Plain(text string) string
	// Begin is called just before a send.
	Begin(ref Ref)
	// Sent is called once Slack has accepted it, with Thread and Message filled in.
	Sent(ref Ref)
	// HasTrace reports, at no cost, whether a trace of the send seems to have ended.
	HasTrace(ref Ref) bool
	// Forget is called when the run is over.
	Forget()
}
