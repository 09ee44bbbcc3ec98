package runner

import (
	"context"
	"errors"
	"math"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"navismoke/internal/pace"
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

// inFlight lets turns go side by side, and a press alone, since only its time may tie a trace to a press.
type inFlight struct {
	room *semaphore.Weighted

	mu                    sync.Mutex // guards the rest
	lastEnd, lastPressEnd time.Time
}

const wholeRoom = math.MaxInt32

// enter waits for a turn's place in flight, and then until the spans that could be mistaken for its own have come.
func (f *family) enter(ctx context.Context, isPress bool) (leave func(), err error) {
	flight, weight := f.inFlight, int64(1)
	if isPress {
		weight = wholeRoom
	}
	if !flight.room.TryAcquire(weight) {
		if f.queued(); flight.room.Acquire(ctx, weight) != nil {
			return nil, context.Cause(ctx)
		}
	}
	flight.mu.Lock()
	since := flight.lastPressEnd
	if isPress {
		since = flight.lastEnd
	}
	flight.mu.Unlock()
	_ = pace.Sleep(ctx, time.Until(since.Add(f.traceDelay()))) // the send sees a stop too
	return func() {
		flight.mu.Lock()
		defer flight.mu.Unlock()
		if flight.lastEnd = time.Now(); isPress {
			flight.lastPressEnd = flight.lastEnd
		}
		flight.room.Release(weight)
	}, nil
}

// claim waits until no turn is in flight whose evidence could be taken for that of turn i: any beside a press, or one
// with the same text where traces are matched by that. The caller must call release when its turn is over.
func (f *family) claim(ctx context.Context, i int) (release func(), err error) {
	leave, err := f.enter(ctx, f.journal.Turn(i).Scenario.Press != "")
	if err != nil {
		return nil, err
	}
	text := f.textToken(i)
	refusal, err := f.take(ctx, text)
	if err != nil {
		leave()
		return nil, err
	}
	release = func() {
		if t := f.journal.Turn(i); t.Stage != record.Pending && t.TraceID == "" && !t.Scenario.TraceOptional() {
			refusal = errSameText
		}
		text <- refusal
		leave()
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
