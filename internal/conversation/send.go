package conversation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"time"

	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
	"navismoke/internal/slackchat"
)

// Turn is one send: a message, with or without files, or the press of a button.
type Turn struct {
	Scenario scenario.Scenario
	// Intent is from [Conversation.Prepare]. After a restart it is the stored one.
	Intent record.Intent
	// Index tells the turn from the run's others.
	Index int
}

// Restore takes in what the journal has of a turn from before a restart.
func (c *Conversation) Restore(t Turn, stored record.Turn) {
	c.slack.ledger.add(stored.Limited...)
	c.slack.ledger.add(stored.Intent.ThreadTS)
	if stored.Evidence.TS != "" {
		c.noteSent(t, stored.Evidence.TS)
	} else if stored.Evidence.Sent != "" {
		c.noteUnsure(t)
	}
}

// Prepare does all that comes before a send and is harmless to repeat. Thread is empty for a family's first turn,
// and earlier is what its turns so far have shown.
//
// It notes what is already there. Without that, our message could not be told from an older one.
func (c *Conversation) Prepare(ctx context.Context, s scenario.Scenario, thread evidence.TS, earlier []evidence.Turn) (
	intent record.Intent, err error,
) {
	intent = record.Intent{Text: s.Text(c.slack.Setup.AgentID), ThreadTS: thread}
	if s.Press != "" {
		intent.Press, err = findButton(s.Press, earlier)
		return intent, err
	}
	if intent.Files, err = c.upload(ctx, s); err != nil {
		return intent, err
	}
	if c.needsOpening && thread == "" {
		if intent.ThreadTS, err = c.openThread(ctx); err != nil {
			return intent, fmt.Errorf("open a thread in the DM: %w", err)
		}
	}
	intent.After = c.slack.ledger.see("")
	return intent, nil
}

// Reach makes sure that the place can be read, and notes its newest message. It must succeed before [Conversation.Prepare].
func (c *Conversation) Reach(ctx context.Context) error {
	l := &c.slack.ledger
	var listed bool
	if l.with(func() { listed = slices.Contains(l.listed, c.channel) }); listed {
		return nil
	}
	newest, err := c.chat(c.reader).Newest(ctx)
	if err == nil {
		l.see(newest)
		l.with(func() { l.listed = append(l.listed, c.channel) })
	}
	return err
}

// Refusal says why a scenario cannot be sent here, or is nil.
func (c *Conversation) Refusal(s scenario.Scenario) error {
	switch {
	case c.slack.userOf(s.As) == "":
		return fmt.Errorf("slack.users has no %s", s.As)
	case c.private && c.channel == "":
		return errors.New("there is no DM with " + c.slack.Setup.AgentName())
	}
	return nil
}

func (c *Conversation) upload(ctx context.Context, s scenario.Scenario) (ids []string, err error) {
	contents, err := s.ReadFiles()
	if err != nil {
		return nil, err
	}
	for i, content := range contents {
		id, err := c.chat(s.As).Upload(ctx, path.Base(s.Files[i]), content)
		if err != nil {
			return nil, fmt.Errorf("upload %s: %w", s.Files[i], err)
		}
		ids = append(ids, id)
	}
	return ids, nil
}

// Send makes one attempt. The error is a [slackchat.NotPosted] if it is safe to try again.
func (c *Conversation) Send(ctx context.Context, t Turn) (evidence.TS, error) {
	return c.deliver(ctx, t, c.once(t).Post)
}

// Find is Send for a turn that may have gone out before a crash. It repeats nothing.
func (c *Conversation) Find(ctx context.Context, t Turn) (evidence.TS, error) {
	return c.deliver(ctx, t, func(ctx context.Context) (evidence.TS, error) {
		return c.once(t).Find(ctx, errors.New("the bot stopped while sending"))
	})
}

func (c *Conversation) deliver(ctx context.Context, t Turn, post func(context.Context) (evidence.TS, error)) (ts evidence.TS, err error) {
	if t.Scenario.Press != "" {
		ts, err = c.press(ctx, t)
	} else {
		ts, err = post(ctx)
	}
	if _, unconfirmed := errors.AsType[*slackchat.Unconfirmed](err); unconfirmed {
		c.noteUnsure(t)
		return "", fmt.Errorf("%w; it was not repeated, since %s may have acted on it", err, c.slack.Setup.AgentName())
	}
	if err == nil {
		c.noteSent(t, ts)
	}
	return ts, err
}

func (c *Conversation) noteSent(t Turn, ts evidence.TS) {
	l := &c.slack.ledger
	if l.add(ts); t.Scenario.Press != "" {
		l.with(func() { l.presses = append(l.presses, ts) })
	}
}

func (c *Conversation) noteUnsure(t Turn) {
	l, post := &c.slack.ledger, c.once(t)
	l.with(func() { l.unsure = append(l.unsure, post) })
}

func (c *Conversation) once(t Turn) slackchat.Once {
	s, chat := c.slack, c.chat(t.Scenario.As)
	once := slackchat.Once{
		Place: chat, Thread: t.Intent.ThreadTS, Text: t.Intent.Text, After: t.Intent.After,
		Ours: func(m evidence.Message) bool { return m.User == s.userOf(t.Scenario.As) && !s.ledger.has(m.TS) },
		Look: s.Look, Pause: s.Pause, Linger: 3 * time.Second,
	}
	if ids := t.Intent.Files; len(ids) > 0 {
		once.Place, once.FileID, once.Pause = withFiles{chat, ids}, ids[0], min(s.Pause, time.Second)
	}
	return once
}

// withFiles is a chat whose sends carry files.
type withFiles struct {
	Chat
	ids []string
}

var errSharedLater = errors.New("Slack posts a message with files a moment later") //nolint:staticcheck // a name

func (w withFiles) Send(ctx context.Context, thread evidence.TS, text string) (evidence.TS, error) {
	return "", cmp.Or(w.Share(ctx, thread, text, w.ids), errSharedLater)
}

func (c *Conversation) chat(person string) Chat { return c.slack.Chats(c.channel, person) }
