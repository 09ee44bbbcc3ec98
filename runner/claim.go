package runner

import (
	"context"
	"errors"

	"navismoke/internal/record"
)

var errSameText = errors.New("not sent: an earlier message with the same text has no trace yet, " +
	"and a late one would be taken for this one's")

// A token is held by one turn at a time. It carries why no later turn may be sent with it, or nil.
type token chan error

func newToken() token {
	free := make(token, 1)
	free <- nil
	return free
}

// claim waits until no turn is in flight whose evidence could be taken for that of turn i: another press, or
// the same text where traces are matched by that. The caller must call release when its turn is over.
func (f *family) claim(ctx context.Context, i int) (release func(), err error) {
	pressing, text := newToken(), f.textToken(i)
	if f.journal.Turn(i).Scenario.Press != "" {
		pressing = f.pressing
	}
	if _, err := f.take(ctx, pressing); err != nil {
		return nil, err
	}
	refusal, err := f.take(ctx, text)
	if err != nil {
		pressing <- nil
		return nil, err
	}
	release = func() {
		if t := f.journal.Turn(i); t.Stage != record.Pending && t.TraceID == "" && !t.Scenario.TraceOptional() {
			refusal = errSameText
		}
		text <- refusal
		pressing <- nil
	}
	if refusal != nil && f.journal.Turn(i).Stage == record.Pending {
		release()
		return nil, refusal
	}
	return release, nil
}

// textToken returns the token of turn i's text. Where texts are not matched, it is the turn's own.
func (f *family) textToken(i int) token {
	if f.listener() == nil {
		return newToken()
	}
	text := f.listener().Plain(f.requestOf(i))
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.texts[text] == nil {
		f.texts[text] = newToken()
	}
	return f.texts[text]
}

// take waits for a token, and lets other families go first meanwhile.
func (f *family) take(ctx context.Context, t token) (carried, stopped error) {
	if len(t) == 0 {
		f.queued()
	}
	select {
	case carried = <-t:
		return carried, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
