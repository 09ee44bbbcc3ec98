package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"navismoke/internal/evidence"
	"navismoke/internal/pace"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
	"navismoke/internal/slackchat"
	"navismoke/internal/slackchat/inbox"
	"navismoke/internal/trace"
)

// send gets a turn's message into Slack exactly once, from whatever stage the
// journal has it at, and returns the mailbox for its events.
func (f *family) send(ctx, sending context.Context, i int) (box *inbox.Mailbox, err error) {
	t := f.journal.Turn(i)
	if t.Stage == record.Sent {
		return f.open(i), nil
	}
	if t.Stage == record.Pending {
		if t.Expectation, err = f.expect(ctx, i); err != nil {
			return nil, fmt.Errorf("not sent: %w", err)
		}
	}

	// The ticket is held until the message has its ts. With no other send in
	// flight, an unconfirmed one cannot be mistaken for another family's.
	ticket := f.pacer.Join(f.rank)
	defer func() { ticket.Done(f.journal.Turn(i).Stage != record.Pending) }()
	f.queued()
	if err := ticket.Wait(sending); err != nil && t.Stage == record.Pending {
		return nil, err
	}
	defer f.Inbox.Hold()()

	var ts evidence.TS
	if t.Stage == record.Sending {
		ts, err = f.postOnce(f.chat, f.intentOf(t)).Find(ctx, errors.New("the bot stopped while sending"))
	} else {
		ts, err = f.post(ctx, sending, i, t)
	}
	if _, unconfirmed := errors.AsType[*slackchat.Unconfirmed](err); unconfirmed {
		f.posts.Unsure(f.postOnce(f.chat, f.intentOf(f.journal.Turn(i))))
		return nil, fmt.Errorf("%w; it was not repeated, since %s may have acted on it", err, f.setup.AgentName())
	}
	if err != nil {
		return nil, err
	}
	f.posts.Sent(ts)
	f.journal.Record(record.Event{Kind: record.TurnSent, Turn: i, TS: ts})
	if listener := f.listener(); listener != nil && t.Stage == record.Pending {
		listener.Sent(ref(i, len(t.Limited), evidence.Turn{Sent: f.intentOf(t).Text, TS: ts, ThreadTS: cmp.Or(f.thread, ts)}))
	}
	return f.open(i), nil
}

func (r *run) postOnce(chat Chat, intent record.Intent) slackchat.Once {
	return slackchat.Once{
		Place: chat, Thread: intent.ThreadTS, Text: intent.Text, After: intent.After,
		Ours: func(m evidence.Message) bool { return m.User == r.setup.TesterID && !r.posts.Has(m.TS) },
		Look: r.Config.Run.Grace, Pause: r.retryDelay(), Linger: 3 * time.Second,
	}
}

// post sends a turn, and again only after a definite refusal. A send is written to disk before it is made.
func (f *family) post(ctx, sending context.Context, i int, t record.Turn) (evidence.TS, error) {
	for {
		if err := f.stillTurnedAway(sending, i); err != nil {
			return "", err
		}
		intent, err := f.newIntent(sending, f.scenarioOf(t).Text(f.setup.AgentID))
		if err != nil {
			return "", err
		}
		if err := f.journal.Append(record.Event{Kind: record.TurnSending, Turn: i, Intent: intent, Expectation: t.Expectation}); err != nil {
			f.journal.Record(record.Event{Kind: record.TurnUnsent, Turn: i})
			return "", fmt.Errorf("not sent, since the history could not record it first: %w", err)
		}
		if listener := f.listener(); listener != nil {
			listener.Begin(ref(i, len(t.Limited), evidence.Turn{Sent: intent.Text, ThreadTS: intent.ThreadTS}))
		}
		ts, err := f.postOnce(f.chat, intent).Post(ctx)
		refused, certain := errors.AsType[slackchat.NotPosted](err)
		if !certain {
			f.failingSince = time.Time{}
			return ts, err
		}
		f.journal.Record(record.Event{Kind: record.TurnUnsent, Turn: i})
		if err := f.backOff(sending, refused); err != nil {
			return "", err
		}
	}
}

// backOff waits out a refusal. One run.timeout serves a whole streak of them,
// so that a long outage is not sat through once for each turn.
func (f *family) backOff(ctx context.Context, refused slackchat.NotPosted) error {
	if f.failingSince.IsZero() {
		f.failingSince = time.Now()
	}
	wait := refused.RetryAfter()
	if wait <= 0 || time.Since(f.failingSince)+wait > f.Config.Run.Timeout {
		return fmt.Errorf("not sent: %w", refused)
	}
	return pace.Sleep(ctx, wait)
}

// newIntent notes what is there before a send. Without that, neither the message
// nor its trace could be told from an older one, so nothing is sent.
func (f *family) newIntent(ctx context.Context, text string) (record.Intent, error) {
	intent := record.Intent{Text: text, ThreadTS: f.thread}
	err := f.retryRead(ctx, func() (err error) {
		if !f.sawNewest[f.inDM] {
			newest, err := f.chat.Newest(ctx)
			if err != nil {
				return err
			}
			f.posts.See(newest)
			f.sawNewest[f.inDM] = true
		}
		if f.thread != "" && f.traced() && f.listener() == nil {
			intent.Traces, err = f.Source.Roots(ctx, trace.Ref{Thread: f.thread, Text: text})
		}
		return err
	})
	if intent.After = f.posts.See(""); err != nil && ctx.Err() == nil {
		err = fmt.Errorf("not sent: %w", err)
	}
	return intent, err
}

// retryRead tries a read again for as long as grace.
func (r *run) retryRead(ctx context.Context, read func() error) (err error) {
	succeeds := func() bool { err = read(); return err == nil }
	if stopped := pace.Poll(ctx, r.retryDelay(), time.Now().Add(r.Config.Run.Grace), succeeds); stopped != nil {
		return stopped
	}
	return err
}

// scenarioOf returns a turn's scenario as it was written.
func (r *run) scenarioOf(t record.Turn) scenario.Scenario {
	if t.Masked {
		return r.Unmasked[t.Scenario.ID].Fill(t.Values)
	}
	return t.Scenario
}

// intentOf returns a turn's recorded intent, with the text as it was sent.
func (r *run) intentOf(t record.Turn) record.Intent {
	t.Intent.Text = r.scenarioOf(t).Text(r.setup.AgentID)
	return t.Intent
}

// retryDelay is the pause before a failed read is tried again.
func (r *run) retryDelay() time.Duration { return min(r.Config.Run.PollInterval, 2*time.Second) }
