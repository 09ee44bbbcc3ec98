package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/trace"
)

// ref says to a source which send of turn i is meant. Send counts those that the limiter turned away.
func (f *family) ref(i, send int, seen evidence.Turn) trace.Ref {
	return trace.Ref{
		Key: fmt.Sprint(i, ".", send), Thread: seen.ThreadTS, Message: seen.TS,
		Text: f.requestOf(i), Press: f.journal.Turn(i).Scenario.Press != "",
	}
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

var errSameText = errors.New("not sent: an earlier message with the same text has no trace yet, and a late one would be taken for this one's")

// claim waits until no turn is in flight whose evidence could be taken for that of turn i: another press, or
// the same text where traces are matched by that. The caller must call release when its turn is over.
func (f *family) claim(ctx context.Context, i int) (release func(), err error) {
	releasePress := func() {}
	if f.journal.Turn(i).Scenario.Press != "" {
		if releasePress, err = f.take(ctx, i, "press"); err != nil {
			return nil, err
		}
	}
	if f.listener() == nil {
		return releasePress, nil
	}
	releaseText, err := f.take(ctx, i, "text "+f.listener().Plain(f.requestOf(i)))
	if err != nil {
		releasePress()
		return nil, err
	}
	return func() { releaseText(); releasePress() }, nil
}

// take waits for the token of that name. The token carries why no later turn may be sent with it.
func (f *family) take(ctx context.Context, i int, name string) (release func(), err error) {
	f.mu.Lock()
	if f.tokens[name] == nil {
		f.tokens[name] = make(chan error, 1)
		f.tokens[name] <- nil
	}
	free := f.tokens[name]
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
		t := f.journal.Turn(i)
		if f.listener() != nil && t.Stage != record.Pending && t.TraceID == "" && !t.Scenario.TraceOptional() && name != "press" {
			err = errSameText
		}
		free <- err
	}, nil
}
