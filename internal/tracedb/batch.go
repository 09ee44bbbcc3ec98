package tracedb

import (
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// Reads of one kind begin batchEvery apart, once batchBurst have begun at once.
const (
	batchEvery = 20 * time.Millisecond
	batchBurst = 4
)

// batcher keeps a crowd of turns from loading Navi's database: it paces the
// reads of one kind, and those that have to wait share a transaction. Each
// still gets a snapshot that began after it was asked for.
type batcher[T any] struct {
	// fetch returns a value for each key, in order.
	fetch func(ctx context.Context, keys []string) ([]T, error)
	pace  *rate.Limiter

	mu   sync.Mutex // guards open, and the keys of a batch while it is open
	open *batch[T]
}

type batch[T any] struct {
	keys []string
	// values and err are set before done is closed.
	values []T
	err    error
	done   chan struct{}
}

func newBatcher[T any](fetch func(context.Context, []string) ([]T, error)) *batcher[T] {
	return &batcher[T]{fetch: fetch, pace: rate.NewLimiter(rate.Every(batchEvery), batchBurst)}
}

func (b *batcher[T]) get(ctx context.Context, key string) (value T, err error) {
	joined, place := b.join(key)
	if place == 0 {
		b.lead(ctx, joined)
	}
	select {
	case <-joined.done:
	case <-ctx.Done():
		return value, ctx.Err()
	}
	values, err := joined.values, joined.err
	if err != nil && len(joined.keys) > 1 {
		// The fault may be another's: a tree past the limits, or a caller who gave up.
		place = 0
		values, err = b.fetch(ctx, []string{key})
	}
	if err != nil {
		return value, err
	}
	return values[place], nil
}

func (b *batcher[T]) join(key string) (joined *batch[T], place int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.open == nil {
		b.open = &batch[T]{done: make(chan struct{})}
	}
	b.open.keys = append(b.open.keys, key)
	return b.open, len(b.open.keys) - 1
}

// lead is the part of a batch's first caller: it waits for its turn, and reads for all.
func (b *batcher[T]) lead(ctx context.Context, joined *batch[T]) {
	defer close(joined.done)
	time.Sleep(b.pace.Reserve().Delay())
	b.mu.Lock()
	b.open = nil
	b.mu.Unlock()
	joined.values, joined.err = b.fetch(ctx, joined.keys)
}
