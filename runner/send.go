package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"navismoke/internal/conversation"
	"navismoke/internal/evidence"
	"navismoke/internal/pace"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
	"navismoke/internal/slackchat"
	"navismoke/internal/slackchat/inbox"
	"navismoke/internal/trace"
)

// send gets a turn into Slack exactly once, from whatever stage the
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
		ts, err = f.place.Find(ctx, f.sendOf(i, t))
	} else {
		ts, err = f.post(ctx, sending, i, t.Expectation)
	}
	if err != nil {
		return nil, err
	}
	f.journal.Record(record.Event{Kind: record.TurnSent, Turn: i, TS: ts})
	if listener := f.listener(); listener != nil && t.Stage == record.Pending {
		listener.Sent(f.currentRef(i, f.journal.Turn(i).Evidence))
	}
	return f.open(i), nil
}

// post sends a turn, and again only after a definite refusal.
func (f *family) post(ctx, sending context.Context, i int, expectation record.Expectation) (evidence.TS, error) {
	for {
		ts, err := f.postOnce(ctx, sending, i, expectation)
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

// postOnce makes one attempt. A send is written to disk before it is made.
func (f *family) postOnce(ctx, sending context.Context, i int, expectation record.Expectation) (evidence.TS, error) {
	if err := f.stillTurnedAway(sending, i); err != nil {
		return "", err
	}
	t := f.journal.Turn(i)
	intent, err := f.newIntent(sending, i, t)
	if err != nil {
		return "", cmp.Or(context.Cause(sending), fmt.Errorf("not sent: %w", err))
	}
	if err := f.journal.Append(record.Event{Kind: record.TurnSending, Turn: i, Intent: intent, Expectation: expectation}); err != nil {
		f.journal.Record(record.Event{Kind: record.TurnUnsent, Turn: i})
		return "", fmt.Errorf("not sent, since the history could not record it first: %w", err)
	}
	if listener := f.listener(); listener != nil {
		listener.Begin(f.currentRef(i, evidence.Turn{ThreadTS: intent.ThreadTS}))
	}
	return f.place.Send(ctx, conversation.Turn{Scenario: f.scenarioOf(t), Intent: intent, Index: i})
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
func (f *family) newIntent(ctx context.Context, i int, t record.Turn) (record.Intent, error) {
	if err := f.retryRead(ctx, func() error { return f.place.Reach(ctx) }); err != nil {
		return record.Intent{}, err
	}
	intent, err := f.place.Prepare(ctx, f.scenarioOf(t), cmp.Or(f.thread, t.Intent.ThreadTS), f.earlier(i))
	if err != nil || intent.ThreadTS == "" || !f.traced() || f.listener() != nil {
		return intent, err
	}
	err = f.retryRead(ctx, func() (err error) {
		intent.Traces, err = f.Source.Roots(ctx, trace.Ref{Thread: intent.ThreadTS})
		return err
	})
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

// sendOf returns the recorded send of turn i, with the text as it was sent.
func (r *run) sendOf(i int, t record.Turn) conversation.Turn {
	s := r.scenarioOf(t)
	t.Intent.Text = s.Text(r.setup.AgentID)
	return conversation.Turn{Scenario: s, Intent: t.Intent, Index: i}
}

// sentAs returns the evidence of a message that has just been sent.
func sentAs(intent record.Intent, ts evidence.TS) evidence.Turn {
	return evidence.Turn{Sent: intent.Text, TS: ts, ThreadTS: cmp.Or(intent.ThreadTS, ts)}
}

// retryDelay is the pause before a failed read is tried again.
func (r Runner) retryDelay() time.Duration { return min(r.Config.Run.PollInterval, 2*time.Second) }
