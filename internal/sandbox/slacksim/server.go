// Package slacksim is one Slack workspace served on loopback: the Web API, with events by Socket Mode or signed HTTP.
// It enforces tokens, scopes and membership, keeps Slack's quirks, and can misbehave towards one app at a time.
// Two methods of its own stand in for a person's screen: sandbox.press and sandbox.ephemerals.
//
// Every method is safe for concurrent use. The methods that arrange the workspace or act as a person take ids that
// the Server handed out, and panic on any other, since that is a mistake in the calling program.
package slacksim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"time"
)

// TeamID is the id of the workspace.
const TeamID = "T0SANDBOX"

// ErrClosed ends a wait that was cut short by Close.
var ErrClosed = errors.New("the Slack simulator is closed")

// Options tunes a Server. The zero value has Slack's own timing.
type Options struct {
	Addr         string              // a loopback IP and port; default 127.0.0.1:0
	PingInterval time.Duration       // default 10s
	AckTimeout   time.Duration       // default 3s
	RetryDelays  []time.Duration     // the pause before each retry of an unacknowledged event; nil means 0, 1m, 5m
	OnUnknown    func(method string) // told of the first call of each method that is not served; must not call the server
	OnPostError  func(error)         // told of each event or press that an app's EventsURL did not accept
}

// Server is a running workspace.
type Server struct {
	opts     Options
	host     string
	http     *http.Server
	methods  map[string]method
	ctx      context.Context // of every request, served or sent; ends with Close
	cancel   context.CancelFunc
	handlers sync.WaitGroup

	mu         sync.Mutex // guards the fields below and everything that they point to
	closed     bool
	changed    chan struct{} // closed at the next change; nil while nobody waits
	serial     int
	unknown    []string // the methods that OnUnknown was told of
	clock      int64    // the newest ts, in microseconds
	users      map[string]*user
	userIDs    []string
	channels   map[string]*channel
	dms        map[[2]string]*channel
	apps       []*app
	tokens     map[string]*token
	tickets    map[string]*app     // socket URLs not yet used
	commands   map[string]*command // by trigger id
	presses    map[string]*press   // by trigger id
	pressKeys  map[string]*press   // by the key that sandbox.press was given
	replaced   map[place][]version // the earlier versions of messages that had buttons
	uploads    map[string]*upload
	shares     map[string]*message // by file id
	windows    map[string]*window
	files      []File
	ephemerals []Ephemeral
	calls      []Call
	counts     map[[2]string]int // by app and method
	raised     []*delivery       // the events sent during the present hold of mu
}

// Start serves an empty workspace until Close.
func Start(opts Options) (*Server, error) {
	opts.Addr = cmp.Or(opts.Addr, "127.0.0.1:0")
	opts.PingInterval = cmp.Or(opts.PingInterval, 10*time.Second)
	opts.AckTimeout = cmp.Or(opts.AckTimeout, 3*time.Second)
	if opts.RetryDelays == nil {
		opts.RetryDelays = []time.Duration{0, time.Minute, 5 * time.Minute}
	}
	if addr, err := netip.ParseAddrPort(opts.Addr); err != nil || !addr.Addr().IsLoopback() {
		return nil, fmt.Errorf("start the Slack simulator: %q is not a loopback IP and port, such as 127.0.0.1:0", opts.Addr)
	}
	listener, err := net.Listen("tcp", opts.Addr)
	if err != nil {
		return nil, fmt.Errorf("start the Slack simulator: %w", err)
	}
	s := &Server{
		opts: opts, host: listener.Addr().String(), methods: methods(),
		users: map[string]*user{}, channels: map[string]*channel{}, dms: map[[2]string]*channel{},
		tokens: map[string]*token{}, tickets: map[string]*app{}, commands: map[string]*command{},
		presses: map[string]*press{}, pressKeys: map[string]*press{}, replaced: map[place][]version{},
		uploads: map[string]*upload{}, shares: map[string]*message{}, windows: map[string]*window{}, counts: map[[2]string]int{},
	}
	mux := http.NewServeMux()
	mux.Handle("/api/{method}", s.owned(s.serveAPI))
	mux.Handle("GET /socket/{ticket}", s.owned(s.serveSocket))
	mux.Handle("POST /upload/{file}", s.owned(s.serveUpload))
	mux.Handle("GET /files-pri/{file}/", s.owned(s.serveDownload))
	mux.HandleFunc("GET /signin", serveSignIn)
	mux.Handle("POST /commands/{trigger}", s.owned(s.serveCommandResponse))
	mux.Handle("POST /actions/{trigger}", s.owned(s.servePressResponse))
	mux.Handle("/window/{key}", s.owned(s.serveWindow))
	s.ctx, s.cancel = context.WithCancel(context.Background())
	s.http = &http.Server{Handler: mux, ReadHeaderTimeout: time.Minute, BaseContext: func(net.Listener) context.Context { return s.ctx }}
	s.handlers.Go(func() { _ = s.http.Serve(listener) }) // ends with Close
	return s, nil
}

// URL is the base of the Web API, with a trailing slash.
func (s *Server) URL() string { return "http://" + s.host + "/api/" }

// Close drops every connection and waits for the handlers. The workspace can still be inspected.
func (s *Server) Close() {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.cancel()
	_ = s.http.Close()
	s.handlers.Wait()
}

// Wait blocks until cond holds, checking it again after every change to the workspace, its calls or its sockets.
// cond may inspect the Server.
func (s *Server) Wait(ctx context.Context, cond func() bool) error {
	for {
		changed := s.nextChange()
		if cond() {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		case <-s.ctx.Done():
			return ErrClosed
		}
	}
}

func (s *Server) nextChange() <-chan struct{} {
	defer s.read()()
	if s.changed == nil {
		s.changed = make(chan struct{})
	}
	return s.changed
}

// read locks the workspace and returns the unlock.
func (s *Server) read() (unlock func()) {
	s.mu.Lock()
	return s.mu.Unlock
}

// write is read with an unlock that also wakes Wait.
func (s *Server) write() (unlock func()) {
	s.mu.Lock()
	return func() {
		if s.changed != nil {
			close(s.changed)
			s.changed = nil
		}
		s.raised = nil
		s.mu.Unlock()
	}
}

// after runs f under the lock once d has passed, unless the Server has closed by then.
func (s *Server) after(d time.Duration, f func()) *time.Timer {
	return time.AfterFunc(d, func() {
		defer s.write()()
		if !s.closed {
			f()
		}
	})
}

// owned makes Close wait for h, which http.Server.Close does not do.
func (s *Server) owned(h http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		if s.closed {
			s.mu.Unlock()
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		s.handlers.Add(1)
		s.mu.Unlock()
		defer s.handlers.Done()
		r.Body = http.MaxBytesReader(w, r.Body, 64<<20)
		h(w, r)
	}
}

// newID returns ids that sort in the order of their making.
func (s *Server) newID(prefix string) string {
	s.serial++
	return fmt.Sprintf("%s%010d", prefix, s.serial)
}

// newTS returns rising timestamps of one width, so that they sort as strings.
func (s *Server) newTS() string {
	s.clock = max(s.clock+1, time.Now().UnixMicro())
	return fmt.Sprintf("%010d.%06d", s.clock/1e6, s.clock%1e6)
}

func must[T any](known map[string]*T, id string) *T {
	if known[id] == nil {
		panic(fmt.Sprintf("slacksim: unknown id %q", id))
	}
	return known[id]
}
