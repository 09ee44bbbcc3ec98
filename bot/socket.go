package bot

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"
	"golang.org/x/time/rate"
)

// listen holds the socket open and drains it.
func (b *Bot) listen(ctx context.Context) error {
	registerEvents()
	// slack-go redials with no pause after a dial that succeeds, however soon that
	// connection is dropped, so the pause is made here.
	opener := throttled{rate.NewLimiter(rate.Every(2*time.Second), 3), &http.Client{Timeout: 15 * time.Second}}
	defer opener.client.CloseIdleConnections()
	socket := socketmode.New(slack.New("",
		slack.OptionAppLevelToken(b.suite.Secrets.AppToken),
		slack.OptionAPIURL(b.suite.Target.Config.Slack.APIURL),
		slack.OptionHTTPClient(opener),
	))
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer b.connected.Store(false)
	ended := make(chan error, 1)
	go func() { ended <- socket.RunContext(running) }()
	for {
		select {
		case e := <-socket.Events:
			if err := b.onSocket(running, socket, e); err != nil {
				stop(err)
			}
		case err := <-ended:
			if ctx.Err() != nil {
				return nil //nolint:nilerr // being told to stop is not a failure
			}
			if running.Err() != nil {
				err = context.Cause(running)
			}
			return fmt.Errorf("no socket could be opened with SLACK_APP_TOKEN (%w): make an app-level token "+
				"with the scope connections:write under Basic Information, and check that Socket Mode is on", err)
		}
	}
}

type throttled struct {
	limiter *rate.Limiter
	client  *http.Client
}

func (t throttled) Do(r *http.Request) (*http.Response, error) {
	if err := t.limiter.Wait(r.Context()); err != nil {
		return nil, err
	}
	return t.client.Do(r)
}

// onSocket must not block: a socket that is not drained stops answering pings.
func (b *Bot) onSocket(ctx context.Context, socket *socketmode.Client, e socketmode.Event) error {
	switch data := e.Data.(type) {
	case *slack.ConnectingEvent:
		b.connected.Store(false)
	case *slack.ConnectionErrorEvent:
		// slack-go would retry these for ever.
		if refused, ok := errors.AsType[slack.SlackErrorResponse](data.ErrorObj); ok {
			switch refused.Err {
			case "not_allowed_token_type", "token_expired", "missing_scope":
				return refused
			}
		}
		b.suite.Log.Warn().Err(data.ErrorObj).Dur("retry_in", data.Backoff).Msg("no connection to Slack")
	case *socketmode.ErrorBadMessage:
		// slack-go gives up on a whole envelope for one part that it does not know.
		e.Request = new(socketmode.Request)
		if err := json.Unmarshal(data.Message, e.Request); err != nil {
			b.suite.Log.Warn().Msg("Slack sent a frame that is not an envelope")
			return nil //nolint:nilerr // the connection is still good
		}
	}
	if e.Request != nil {
		b.onEnvelope(ctx, socket, e)
	}
	return nil
}

func (b *Bot) onEnvelope(ctx context.Context, socket *socketmode.Client, e socketmode.Event) {
	envelope := e.Request
	ack := func(answer *answer) {
		var payload any
		if answer != nil && envelope.AcceptsResponsePayload {
			payload = answer
		}
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		if err := socket.AckCtx(ctx, envelope.EnvelopeID, payload); err != nil {
			b.suite.Log.Debug().Err(err).Msg("envelope not acknowledged")
		}
	}
	switch {
	case envelope.Type == socketmode.RequestTypeHello:
		b.onHello(envelope.NumConnections)
	case envelope.Type == socketmode.RequestTypeSlashCommands:
		b.onCommand(ctx, envelope.Payload, ack)
	case envelope.EnvelopeID != "":
		ack(nil)
		if id, event := unwrap(e); event != nil && b.seen.add(id) {
			b.onEvent(ctx, id, event)
		}
	}
}

func (b *Bot) onHello(connections int) {
	b.connected.Store(true)
	for _, target := range b.suite.Targets() {
		target.Inbox.Reconnected()
	}
	b.suite.Log.Info().Msg("connected to Slack")
	if connections > 1 {
		b.suite.Log.Warn().Int("connections", connections).Msg("this Slack app has more than one connection, and each takes a share " +
			"of the events and commands; run one copy of the bot, on an app of its own")
	}
}
