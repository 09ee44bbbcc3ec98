package otlp

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
)

const (
	// maxBody limits a request, before and after decompression.
	maxBody = 20 << 20
	// Many requests are read at once, so that a few slow senders hold up nobody. Only maxLarge of them may go past smallBody.
	maxReading, maxLarge, maxDecoding = 64, 1, 2
	smallBody                         = 256 << 10
	// busyWait is how long a request waits for its turn. An exporter gives up after 10 s.
	busyWait = 8 * time.Second
	// readTime is how long a body may take.
	readTime = 30 * time.Second
)

// problem is why a request is refused.
type problem struct {
	status int
	reason string
}

func (p *problem) Error() string { return p.reason }

func tooLarge(what string) *problem {
	return &problem{http.StatusRequestEntityTooLarge, "the batch has more than " + what + "; send smaller batches"}
}

func tooLong() *problem { return tooLarge(fmt.Sprintf("%d MiB", maxBody>>20)) }

// problemOf names the cause of an error in reading or decoding.
func problemOf(err error) *problem {
	if p, ok := errors.AsType[*problem](err); ok {
		return p
	}
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return tooLong()
	}
	// A decoder's own message may quote the body, which holds real users' words.
	return &problem{http.StatusBadRequest, "the body is not a whole OTLP export of traces in the encoding that its headers name"}
}

// slots is a semaphore.
type slots chan struct{}

func (s slots) acquire() error {
	select {
	case s <- struct{}{}:
		return nil
	case <-time.After(busyWait):
		return busy()
	}
}

func (s slots) release() { <-s }

func busy() *problem { return &problem{http.StatusServiceUnavailable, "too many batches came at once"} }

// rationed reads a body, and waits for a slot before it goes past the bytes that are free. Close gives the slot back.
type rationed struct {
	body    io.Reader
	free    int
	slots   slots
	hasSlot bool
}

func (r *rationed) Read(into []byte) (int, error) {
	if r.free <= 0 && !r.hasSlot {
		if err := r.slots.acquire(); err != nil {
			return 0, err
		}
		r.hasSlot = true
	}
	n, err := r.body.Read(into)
	r.free -= n
	return n, err
}

func (r *rationed) Close() error {
	if r.hasSlot {
		r.slots.release()
	}
	return nil
}
