// Package store reads an agent's spans from where a team already keeps them: Jaeger, Phoenix or Langfuse.
//
// A store finds spans by their start, holds a span only once it has ended, and never says that a trace is complete.
// So each poll reads again all that began since the oldest turn that is still asked about, and gives what is new
// to a [spans.Pool], which decides whose it is. One turn:
//
//	0 s  Begin and Sent. Nothing is read until someone asks.
//	2 s  Roots polls. Other turns that ask within the store's interval share that poll.
//	6 s  A poll brings the last spans. Tree fetches the trace once more by its id, in case a span lay outside the window.
//	end  Forget. Spans were held in memory alone.
//
// While the latest poll has failed or was not read whole, every answer is an error.
package store

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"navismoke/internal/evidence"
	"navismoke/internal/pace"
	"navismoke/internal/trace"
	"navismoke/internal/trace/spans"
)

const (
	// clockSkew is how far the agent's clock may be behind Slack's. A trace that began earlier
	// than that before a message is not its trace, and may be that of an earlier run.
	clockSkew = 2 * time.Second
	// margin widens a window at both ends.
	margin = 30 * time.Second
	// traceMargin is the same when one trace is fetched by its id.
	traceMargin = time.Hour
	// slowPoll is the longest that a poll can take and still count as showing the store as it was at the poll's end.
	slowPoll = 2 * time.Second
)

// Options configure a Source.
type Options struct {
	// Agent and Statuses are as in [spans.Options].
	Agent    string
	Statuses evidence.Statuses
	// Delay is the longest time from a span's end until a poll has it. The default is the store's own delay and one interval.
	Delay time.Duration
}

// Source is a store as a trace source. It starts no goroutine, and is safe for concurrent use.
type Source struct {
	*spans.Pool
	client  *Client
	options spans.Options

	// polling is held while the store is read for a run, and guards latest. It is a channel so that a wait for it can end.
	polling chan struct{}
	latest  poll

	mu sync.Mutex // guards run
	// run is replaced by Forget.
	run *run
}

var (
	_ trace.Listener = (*Source)(nil)
	_ trace.Archive  = (*Source)(nil)
)

// poll is the outcome of reading one window.
type poll struct {
	run *run
	// from is the earliest send that it covers.
	from         time.Time
	began, ended time.Time
	err          error
}

// asOf is the moment at which the store held what the poll has seen.
func (p poll) asOf() time.Time {
	return p.began.Add(min(p.ended.Sub(p.began), slowPoll))
}

// run is what is remembered of one run's reads.
type run struct {
	// oldestAsked is the earliest send that has been asked about since the last poll began.
	oldestAsked time.Time
	seen        seen
	// fetched has the traces that have been read by their id.
	fetched map[string]bool
}

func newRun() *run { return &run{seen: seen{}, fetched: map[string]bool{}} }

// New returns a source. It does no I/O.
func New(client *Client, options Options) *Source {
	s := &Source{client: client, polling: make(chan struct{}, 1), run: newRun()}
	s.options = spans.Options{
		Agent: options.Agent, Statuses: options.Statuses, ClockSkew: clockSkew,
		Delay: cmp.Or(options.Delay, client.delay+client.interval),
		Silence: func(time.Time) error {
			return fmt.Errorf("%s has no span since the run began; check trace.project, and that the agent exports there", client)
		},
	}
	s.Pool = spans.New(s.options)
	return s
}

// String names the store and the project.
func (s *Source) String() string { return s.client.String() }

// Forget ends the run, and drops every span.
func (s *Source) Forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.run = newRun()
	s.Pool.Forget()
}

// Roots polls the store unless a recent poll covers the send, and returns the traces that match it.
func (s *Source) Roots(ctx context.Context, ref trace.Ref) ([]string, error) {
	if began, inRun := s.Began(); inRun {
		sentAt := began
		if ref.Message != "" {
			sentAt = ref.Message.Time()
		}
		if err := s.refresh(ctx, sentAt); err != nil {
			return nil, err
		}
	}
	return s.Pool.Roots(ctx, ref)
}

// Tree returns a trace as of the latest poll, or nil if it is not kept.
func (s *Source) Tree(ctx context.Context, id string) (evidence.Tree, error) {
	tree, err := s.Pool.Tree(ctx, id)
	if err != nil || tree == nil || tree.Root().Gap != "" {
		return tree, err
	}
	if err := s.fetchOnce(ctx, id); err != nil {
		return nil, err
	}
	tree, err = s.Pool.Tree(ctx, id)
	s.mu.Lock()
	defer s.mu.Unlock()
	if tree != nil && s.run.seen.unfinished(id) {
		tree[0].Gap = fmt.Sprintf("the trace %s is not whole: one of its spans has not ended", id)
	}
	return tree, err
}

// refresh sees to it that a recent poll covers a send, and returns that poll's error.
func (s *Source) refresh(ctx context.Context, sentAt time.Time) error {
	run, askedAt := s.ask(sentAt), time.Now()
	select {
	case s.polling <- struct{}{}:
		defer func() { <-s.polling }()
	case <-ctx.Done():
		return s.client.unread(context.Cause(ctx))
	}
	covers := s.latest.run == run && !s.latest.from.After(sentAt)
	if covers && askedAt.Sub(s.latest.asOf()) < s.client.interval {
		return s.latest.err
	}
	if err := pace.Sleep(ctx, time.Until(s.latest.ended.Add(s.client.interval))); err != nil {
		return s.client.unread(err)
	}

	p := poll{run: run, from: s.takeOldestAsked(run, sentAt), began: time.Now()}
	// Slack's clock may be ahead of ours.
	to := latest(time.Now(), sentAt).Add(margin)
	p.err = s.client.read(ctx, query{from: p.from.Add(-margin), to: to}, func(batch ptrace.Traces) bool { return s.add(run, batch) })
	p.ended = time.Now()
	if ctx.Err() == nil { // One caller's deadline is no fault of the store's, to be passed on to the others.
		s.latest = p
	}
	return p.err
}

// ask notes that the next poll must reach back to a send.
func (s *Source) ask(sentAt time.Time) *run {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.run.oldestAsked.IsZero() || sentAt.Before(s.run.oldestAsked) {
		s.run.oldestAsked = sentAt
	}
	return s.run
}

func (s *Source) takeOldestAsked(run *run, sentAt time.Time) time.Time {
	s.ask(sentAt)
	s.mu.Lock()
	defer s.mu.Unlock()
	oldest := cmp.Or(run.oldestAsked, sentAt)
	run.oldestAsked = time.Time{}
	return oldest
}

// add gives the pool what is new in a batch. It reports whether the run is still on.
func (s *Source) add(run *run, batch ptrace.Traces) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if run != s.run {
		return false
	}
	if run.seen.keepNew(batch); batch.SpanCount() > 0 {
		s.Add(batch)
	}
	return true
}

func (s *Source) fetchOnce(ctx context.Context, id string) error {
	s.mu.Lock()
	run, done := s.run, s.run.fetched[id]
	s.mu.Unlock()
	if done {
		return nil
	}
	began, _ := s.Began()
	q := query{from: began.Add(-traceMargin), to: time.Now().Add(traceMargin), trace: id}
	err := s.client.read(ctx, q, func(batch ptrace.Traces) bool { return s.add(run, batch) })
	s.mu.Lock()
	defer s.mu.Unlock()
	run.fetched[id] = err == nil
	return err
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
