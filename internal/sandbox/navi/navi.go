// Package navi is a stand-in for the agent under test: a real Slack app with
// faults that can be switched on. By default it behaves as Navi does: it reacts,
// streams its reply and writes traces to PostgreSQL. As another [Kind] it only
// replies. It sees only the request, never a scenario, and keeps its own record
// of its turns.
package navi

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"
)

// Options say where the stand-in lives.
type Options struct {
	APIURL, BotToken, AppToken, UserID string
	DatabaseURL, SenderEmail           string
	// EndStream has Slack end a stream in a state, which no call of the Web API can ask for.
	EndStream func(channel, ts, state string)
}

// Kind is how the stand-in shows that a turn is over.
type Kind string

const (
	// Reacts is the default: 👀, a trace, a streamed reply, then ✅.
	Reacts Kind = ""
	// Edits posts a placeholder and edits it into the answer, with no reaction and no trace.
	Edits Kind = "edits"
	// Streams streams its answer, with no reaction and no trace.
	Streams Kind = "streams"
)

// Turn is the stand-in's own record of one message or press.
type Turn struct {
	TS, Thread, Request string
	Fault               Fault
	// Trace is the id of its root trace, should it write one.
	Trace string
	// Created is the key of the ticket that it made, if any.
	Created string
	// Tools are those that it called, and Exported is set if a receiver took its spans.
	Tools    []string
	Exported bool
	// Took is how long it worked, and zero until it has stopped.
	Took time.Duration
	// Abandoned is set if a redeploy caught it at work.
	Abandoned bool
}

// Navi is a running stand-in.
type Navi struct {
	options Options
	db      *pgxpool.Pool
	http    *http.Client
	api     *slack.Client
	stop    context.CancelFunc
	running sync.WaitGroup

	mu      sync.Mutex // guards the rest
	kind    Kind
	choose  func(request string) Fault
	turns   []Turn
	seen    map[string]bool
	tickets map[string]string
	plans   map[string]*plan
	// spansURL is where traces go, if not to the database.
	spansURL string
	// inFlight has the means to abandon each unfinished turn.
	inFlight map[int]context.CancelFunc
	err      error
}

// Start connects the stand-in. It returns before the socket is up.
func Start(options Options) (*Navi, error) {
	ctx, stop := context.WithCancel(context.Background())
	db, err := pgxpool.New(ctx, options.DatabaseURL)
	if err != nil {
		stop()
		return nil, err
	}
	n := &Navi{
		options: options, db: db, stop: stop, http: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}},
		seen: map[string]bool{}, tickets: map[string]string{}, plans: map[string]*plan{}, inFlight: map[int]context.CancelFunc{},
	}
	n.api = slack.New(options.BotToken, slack.OptionAppLevelToken(options.AppToken),
		slack.OptionAPIURL(options.APIURL), slack.OptionHTTPClient(n.http))
	socket := socketmode.New(n.api)
	n.running.Go(func() { _ = socket.RunContext(ctx) })
	n.running.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case e := <-socket.Events:
				switch e.Type {
				case socketmode.EventTypeEventsAPI:
					_ = socket.AckCtx(ctx, e.Request.EnvelopeID, nil)
					n.onEvent(ctx, e.Request.Payload)
				case socketmode.EventTypeInteractive:
					_ = socket.AckCtx(ctx, e.Request.EnvelopeID, nil)
					n.onPress(ctx, e.Request.Payload)
				default:
				}
			}
		}
	})
	return n, nil
}

// Close stops the stand-in, and returns any trouble that it had with Slack or the database.
func (n *Navi) Close() error {
	n.stop()
	n.running.Wait()
	n.db.Close()
	n.http.CloseIdleConnections()
	return n.err
}

// SetKind sets how the stand-in answers from now on.
func (n *Navi) SetKind(kind Kind) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.kind = kind
}

// Choose sets the function that picks each request's fault. Nil mends the stand-in.
func (n *Navi) Choose(choose func(request string) Fault) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.choose = choose
}

// Break applies a fault to the requests that hold match: to the next times of them, or with zero to all.
func (n *Navi) Break(fault Fault, match string, times int) {
	used := 0
	n.Choose(func(request string) Fault {
		if !strings.Contains(request, match) || times > 0 && used == times {
			return ""
		}
		used++
		return fault
	})
}

// Redeploy abandons the turns in flight, as a restart would. New ones are served.
func (n *Navi) Redeploy() {
	n.mu.Lock()
	defer n.mu.Unlock()
	for i, abandon := range n.inFlight {
		n.turns[i].Abandoned = true
		abandon()
	}
}

// Turns returns every message that the stand-in has been sent, in order.
func (n *Navi) Turns() []Turn {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.turns)
}
