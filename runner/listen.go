package runner

import (
	"context"
	"errors"
	"fmt"

	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/trace"
)

// ref says to a source which send of turn i is meant. Send counts those that the limiter turned away.
func ref(i, send int, seen evidence.Turn) trace.Ref {
	return trace.Ref{Key: fmt.Sprint(i, ".", send), Thread: seen.ThreadTS, Message: seen.TS, Text: seen.Sent}
}

// listener returns the source if traces are sent to it, and otherwise nil.
func (r Runner) listener() trace.Listener {
	listener, _ := r.Source.(trace.Listener)
	return listener
}

var errSameText = errors.New("not sent: an earlier message with the same text has no trace yet, and a late one would be taken for this one's")

// claimText waits until no other turn with the same text is in flight, if traces
// may be matched by their text. The caller must call release when its turn is over.
func (f *family) claimText(ctx context.Context, i int) (release func(), err error) {
	if f.listener() == nil {
		return func() {}, nil
	}
	text := f.listener().Plain(f.scenarioOf(f.journal.Turn(i)).Text(f.setup.AgentID))
	f.mu.Lock()
	if f.texts[text] == nil {
		f.texts[text] = make(chan error, 1)
		f.texts[text] <- nil
	}
	free := f.texts[text]
	f.mu.Unlock()

	if len(free) == 0 {
		f.queued()
	}
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case err = <-free:
	}
	if err != nil && f.journal.Turn(i).Stage == record.Pending {
		free <- err
		return nil, err
	}
	return func() {
		if t := f.journal.Turn(i); t.Stage != record.Pending && t.TraceID == "" {
			err = errSameText
		}
		free <- err
	}, nil
}
