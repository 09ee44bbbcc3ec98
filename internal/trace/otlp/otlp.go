// Package otlp receives an agent's OpenTelemetry spans, over HTTP and gRPC on one address, and brings them to a [spans.Pool].
package otlp

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"time"

	"google.golang.org/grpc"

	"navismoke/internal/evidence"
	"navismoke/internal/trace/spans"
)

const (
	// Path ends the path to which exporters post spans. A vendor's SDK puts a prefix before it.
	Path = "/v1/traces"
	// TokenVariable names the environment variable that holds the bearer token.
	TokenVariable = "NAVI_SMOKE_OTLP_TOKEN"
	// DefaultDelay is the default of Options.Delay.
	DefaultDelay = spans.DefaultDelay
)

// Options configure a Receiver.
type Options struct {
	// Address is where the caller listens. It is used in messages only.
	Address string
	// Token is the bearer token that exporters must send. If it is empty, none is asked for.
	Token string
	// Delay is the longest time from a span's end to its arrival.
	Delay time.Duration
}

// Receiver is a trace source that spans are sent to.
type Receiver struct {
	*spans.Pool
	*endpoint
}

// endpoint is what the targets of one receiver have in common.
type endpoint struct {
	options Options
	grpc    *grpc.Server
	// reading, large and decoding limit the requests in each stage.
	reading, large, decoding slots
	arrived                  chan struct{}
	noteArrival              func()

	mu sync.Mutex
	// refusal is why the latest request was turned down, at refusedAt.
	refusal   string
	refusedAt time.Time
}

// New returns a receiver. The caller runs its [Receiver.Server] on an address that [CheckListen] accepts.
func New(options Options) *Receiver {
	e := &endpoint{
		options: options, arrived: make(chan struct{}),
		reading: make(slots, maxReading), large: make(slots, maxLarge), decoding: make(slots, maxDecoding),
	}
	e.noteArrival = sync.OnceFunc(func() { close(e.arrived) })
	silence := func(since time.Time) error { return e.silence(" since the run began", since) }
	r := &Receiver{spans.New(spans.Options{Delay: options.Delay, Silence: silence}), e}
	e.grpc = r.newGRPCServer()
	return r
}

// For returns the same receiver as the source of another target, which has its own name and status words.
func (r *Receiver) For(agent string, statuses evidence.Statuses) *Receiver {
	return &Receiver{r.Pool.For(agent, statuses), r.endpoint}
}

// Server returns a server for the receiver that also speaks HTTP/2 without TLS, as gRPC needs.
func (r *Receiver) Server() *http.Server {
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	protocols.SetUnencryptedHTTP2(true)
	// Streams that wait for their turn must not fill their connection's buffer, or they would hold up the one that has it.
	const streams, buffer = 16, 128 << 10
	return &http.Server{
		Handler: r, Protocols: &protocols, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 16 << 10,
		HTTP2: &http.HTTP2Config{
			MaxConcurrentStreams: streams, MaxReceiveBufferPerStream: buffer, MaxReceiveBufferPerConnection: (streams + 4) * buffer,
		},
	}
}

// CheckListen refuses an address that is malformed, or that other machines could reach with no token.
func CheckListen(address, token string) error {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return fmt.Errorf("trace.listen must be a host and a port, such as 127.0.0.1:4318: %w", err)
	}
	ip, _ := netip.ParseAddr(host)
	if strings.TrimSpace(token) == "" && !ip.IsLoopback() && !strings.EqualFold(host, "localhost") {
		return fmt.Errorf("trace.listen is %q, which other machines can reach; set %s, or listen on 127.0.0.1", address, TokenVariable)
	}
	return nil
}

// Silence returns nil once any span has come. Until then it says what to check.
func (r *Receiver) Silence() error {
	select {
	case <-r.arrived:
		return nil
	default:
		return r.silence("", time.Time{})
	}
}

func (e *endpoint) silence(period string, since time.Time) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	remedy := "check that the agent or its collector exports OTLP to that address"
	if e.refusal != "" && !e.refusedAt.Before(since) {
		remedy = "a request was refused: " + e.refusal
	}
	return fmt.Errorf("no span has arrived at http://%s%s%s; %s", e.options.Address, Path, period, remedy)
}

// noteRefusal records why a request was turned down. If it may have held the agent's spans, the open turns have lost them.
func (r *Receiver) noteRefusal(p *problem) {
	switch p.status {
	case http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusUnauthorized:
	default:
		r.Miss("a batch of spans was refused while this turn was open, and may have held some of its own: " + p.reason)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	// SDKs also post metrics and logs here. Their 404 must not hide why the traces are refused.
	if p.status != http.StatusNotFound || r.refusal == "" {
		r.refusal, r.refusedAt = p.reason, time.Now()
	}
}
