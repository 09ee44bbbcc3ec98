// Package spans turns OpenTelemetry spans into a turn's tree, and says which tree is whose turn. It has no network in it:
// the receiver and the stores bring spans to a [Pool]. One turn, with an exporter that sends every 5 s:
//
//	 0 s  Begin and Sent. From now on spans are held, reduced to what matching and the tree need.
//	 5 s  A model call and a tool call arrive. The model was asked our text, so the
//	      trace is this turn's. Their parent has not come, so the tree has a gap.
//	10 s  The root arrives, and the tree is whole.
//	16 s  A child that outlived the root has come by now, for the run's last look.
//	 end  Forget. Nothing is held until the next Begin.
//
// Package dialect reads each span. A tree is built in three steps: walk.go sorts the spans into agents and model calls,
// calls.go counts each tool call once, and proof.go says where one may be hidden.
//
// Whatever is known to be missing is an error or a gap, so it never passes.
package spans

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"iter"
	"sync"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"navismoke/internal/evidence"
	"navismoke/internal/trace"
)

const (
	// DefaultDelay is the 5 s between the batches of the stock SDKs, and a second for the way here.
	DefaultDelay = 6 * time.Second
	// DefaultMemory is the default of Options.Memory.
	DefaultMemory = 64 << 20
)

// Options configure a Pool.
type Options struct {
	// Agent is the agent's name. It tells the agent's span from a guardrail's, and a mention that is rewritten to a name with spaces.
	Agent string
	// Statuses give a tree its status words: the first of each list.
	Statuses evidence.Statuses
	// Delay is the longest time from a span's end to its arrival. The default is DefaultDelay.
	Delay time.Duration
	// Memory caps the bytes of spans that are held. The default is DefaultMemory.
	Memory int
	// ClockSkew is how far the agent's clock may be behind ours. If it is zero, that clock is never compared with ours.
	// A source that also brings spans from before a send must set it.
	ClockSkew time.Duration
	// Silence says what to check if no span has come since a moment. It may be nil.
	Silence func(since time.Time) error

	// mayWrite is set by Alone.
	mayWrite func(tool string) bool
}

// Pool holds the spans of one run at a time. It is safe for concurrent use, and starts no goroutine.
type Pool struct {
	options Options
	*shared
}

var _ trace.Listener = (*Pool)(nil)

// shared is what the targets of one pool have in common.
type shared struct {
	mu sync.Mutex
	// run is nil between runs.
	run *run
}

// New returns an empty pool.
func New(options Options) *Pool {
	options.Delay = cmp.Or(options.Delay, DefaultDelay)
	options.Memory = cmp.Or(options.Memory, DefaultMemory)
	if options.Silence == nil {
		options.Silence = func(time.Time) error { return errors.New("no span has arrived since the run began") }
	}
	return &Pool{options, &shared{}}
}

// For returns the same pool as the source of another target, which has its own name and status words.
func (p *Pool) For(agent string, statuses evidence.Statuses) *Pool {
	options := p.options
	options.Agent, options.Statuses = agent, statuses
	return &Pool{options, p.shared}
}

// Alone returns the same pool as the source of an agent that serves nobody but this run.
// A trace that calls a tool that may write, and matches no send, is then an error for each turn that may have caused it.
func (p *Pool) Alone(mayWrite func(tool string) bool) *Pool {
	options := p.options
	options.mayWrite = mayWrite
	return &Pool{options, p.shared}
}

// Add holds a batch's spans if a run is under way. It returns how many of them had no trace id or no span id.
func (p *Pool) Add(batch ptrace.Traces) (invalid int) {
	p.mu.Lock()
	run := p.run
	p.mu.Unlock()

	var arrivals []arrival
	valid := 0
	for raw, scope := range validSpans(batch) {
		valid++
		if run != nil {
			arrivals = append(arrivals, reduce(raw, scope, run.mentions))
		}
	}
	if len(arrivals) > 0 {
		p.mu.Lock()
		defer p.mu.Unlock()
		run.add(arrivals)
	}
	return batch.SpanCount() - valid
}

// validSpans yields each span that has its ids, with the name of the library that wrote it.
func validSpans(batch ptrace.Traces) iter.Seq2[ptrace.Span, string] {
	return func(yield func(ptrace.Span, string) bool) {
		for _, resource := range batch.ResourceSpans().All() {
			for _, scope := range resource.ScopeSpans().All() {
				for _, raw := range scope.Spans().All() {
					if !raw.TraceID().IsEmpty() && !raw.SpanID().IsEmpty() && !yield(raw, scope.Scope().Name()) {
						return
					}
				}
			}
		}
	}
}

// Miss notes that some spans are lost. Each turn that could still have had one becomes an error with that reason.
func (p *Pool) Miss(reason string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range p.openSends() {
		s.lost = cmp.Or(s.lost, reason)
	}
}

func (p *Pool) openSends() []*send {
	if p.run == nil {
		return nil
	}
	var open []*send
	for _, s := range p.run.sends {
		if s.open(p.run.delay) {
			open = append(open, s)
		}
	}
	return open
}

// Began returns when the run began, and false between runs.
func (p *Pool) Began() (time.Time, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.run == nil {
		return time.Time{}, false
	}
	return p.run.began, true
}

// Delay is how long after its end a span may still arrive.
func (p *Pool) Delay() time.Duration { return p.options.Delay }

// Plain returns a text without its mentions and its formatting, which an agent may rewrite.
func (p *Pool) Plain(text string) string { return plain(text, mentionPattern(p.options.Agent)) }

// Begin notes that a message is about to be sent. The first call starts a run.
func (p *Pool) Begin(ref trace.Ref) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.run == nil {
		p.run = newRun(p.options)
	}
	p.run.begin(ref)
}

// Sent notes the ts that Slack gave a message.
func (p *Pool) Sent(ref trace.Ref) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s := p.sendOf(ref); s != nil {
		p.run.sent(s, ref)
	}
}

// Forget ends the run, and drops every span.
func (p *Pool) Forget() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.run = nil
}

func (p *Pool) sendOf(ref trace.Ref) *send {
	if p.run == nil {
		return nil
	}
	return p.run.byKey[ref.Key]
}

// Roots returns the traces that match a send, in the order in which they were first heard of.
// An error may pass, as when the first span is still on its way.
func (p *Pool) Roots(_ context.Context, ref trace.Ref) ([]string, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := p.sendOf(ref)
	if s == nil {
		return nil, errors.New("the message was sent before this process began to keep spans, " +
			"as after a restart, so some of its spans may be lost")
	}
	p.run.sent(s, ref)
	if s.pending() {
		return nil, nil
	}
	s.askedAt = cmp.Or(s.askedAt, time.Now())
	if !p.run.heard && s.lost == "" {
		return nil, fmt.Errorf("%w: %w", trace.ErrNoMatch, p.options.Silence(p.run.began))
	}
	if err := p.run.strayWrite(s, p.options.mayWrite); err != nil {
		return nil, err
	}
	return p.run.roots(s, p.options.Agent)
}

// Tree returns a trace as it stands, or nil if it is not held.
func (p *Pool) Tree(_ context.Context, id string) (evidence.Tree, error) {
	raw, err := hex.DecodeString(id)
	if err != nil || len(raw) != len(pcommon.TraceID{}) {
		return nil, fmt.Errorf("read trace %q: that is no OpenTelemetry trace id", id)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.run == nil || p.run.traces[pcommon.TraceID(raw)] == nil {
		return nil, nil
	}
	return p.run.tree(p.run.traces[pcommon.TraceID(raw)], p.options), nil
}
