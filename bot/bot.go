// Package bot is the Slack side of the product: one Socket Mode connection that
// takes commands and re-run reactions, and wakes the runner with the test
// channel's events. Every envelope is acknowledged at once.
package bot

import (
	"context"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"navismoke/internal/record"
	"navismoke/internal/report"
	"navismoke/internal/slackchat/inbox"
	"navismoke/internal/smoke"
)

const (
	// maxHandlers bounds the commands and reactions worked on at once.
	maxHandlers = 32
	// handlerTime is the deadline for one of them.
	handlerTime = 2 * time.Minute
)

// Bot serves one suite.
type Bot struct {
	suite *smoke.Suite
	queue *smoke.Queue
	out   io.Writer

	// setups and id are known once Serve has checked the prerequisites.
	setups map[*smoke.Target]record.Setup
	id     string

	connected atomic.Bool
	seen      seenEvents
	handlers  sync.WaitGroup
	slots     chan struct{}
	// auditing is held during an audit, so that a second does not double the questions to the model.
	auditing sync.Mutex
}

// New returns a bot that plays the queue's runs and prints their terminal reports to out.
func New(suite *smoke.Suite, queue *smoke.Queue, out io.Writer) *Bot {
	for _, target := range suite.Targets() {
		target.Inbox = inbox.New()
	}
	return &Bot{suite: suite, queue: queue, out: out, slots: make(chan struct{}, maxHandlers)}
}

// Connected reports whether the socket is up.
func (b *Bot) Connected() bool { return b.connected.Load() }

// Serve runs until ctx ends, which is no error, or until Slack refuses the app token.
func (b *Bot) Serve(ctx context.Context) error {
	err := b.checkTargets(ctx)
	if ctx.Err() != nil {
		return nil //nolint:nilerr // being told to stop is not a failure
	}
	if err != nil {
		return err
	}

	ctx, stop := context.WithCancel(ctx)
	defer b.handlers.Wait()
	defer stop()
	b.handlers.Go(func() { b.queue.Work(ctx, func(run *record.Run) { b.ended(ctx, run) }) })
	return b.listen(ctx)
}

// ended tells the terminal of a run, and Slack too if there is no report to do it.
func (b *Bot) ended(ctx context.Context, run *record.Run) {
	log := b.suite.Log.With().Str("run", run.ID).Logger()
	if run.Phase == record.Reported {
		fmt.Fprintln(b.out, report.Terminal(run))
		log.Info().Str("status", string(run.Status())).Msg("run finished")
		return
	}
	log.Error().Str("why", run.Stopped).Msg("run refused")
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	target := b.suite.TargetOf(run)
	run.Setup = b.on(target).setup // so that quoted text cannot mention the agent
	text := report.Progress(run, time.Now())
	err := b.suite.Say(ctx, record.Post{Channel: target.Config.Slack.ReportChannel}, text)
	if err != nil && run.Request.User != "" {
		err = b.suite.Say(ctx, record.Post{Channel: run.Request.User}, text)
	}
	if err != nil {
		log.Error().Err(err).Msg("refusal not posted")
	}
}

// handle runs work beside the socket loop. It reports false if too many handlers are running already.
func (b *Bot) handle(ctx context.Context, limit time.Duration, work func(context.Context)) bool {
	select {
	case b.slots <- struct{}{}:
	default:
		return false
	}
	b.handlers.Go(func() {
		defer func() { <-b.slots }()
		ctx, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		work(ctx)
	})
	return true
}
