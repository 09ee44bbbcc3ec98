package slackchat

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"navismoke/internal/evidence"
	"navismoke/internal/pace"
)

// Place is where a message is posted and read back, such as a [Conversation].
type Place interface {
	// Send posts once. An error with a method RetryAfter() time.Duration says
	// that nothing was posted. After any other error the message may have been.
	Send(ctx context.Context, thread evidence.TS, text string) (evidence.TS, error)
	Thread(ctx context.Context, root evidence.TS) ([]evidence.Message, error)
	History(ctx context.Context, after evidence.TS) ([]evidence.Message, error)
}

// Once is a message that must not be posted twice.
type Once struct {
	Place Place
	// Thread is empty for the top level.
	Thread evidence.TS
	Text   string
	// FileID, if set, is a file that the message has. The message is then found by that.
	FileID string
	// After is the newest message from before the post. An older one with the same text is not ours.
	After evidence.TS
	// Ours, if set, rules out more messages that have the text.
	Ours func(evidence.Message) bool
	// Look is how long a post that was not confirmed has to show, and Pause the time between reads.
	Look, Pause time.Duration
	// Linger is how long a post in flight may outlast the context, so that we learn whether it went out.
	Linger time.Duration
}

// NotPosted is a post that Slack certainly refused, so that it is safe to try again.
type NotPosted interface {
	error
	// RetryAfter is when another try may work. Zero means never.
	RetryAfter() time.Duration
}

// Unconfirmed is a post that may have gone out, and that could not be found.
type Unconfirmed struct {
	// Cause is what the post itself returned.
	Cause error
	// Copies is how many messages could be it: none, or several.
	Copies int
	// ReadErr is set if the last read failed.
	ReadErr error

	look time.Duration
}

// Absent reports whether Slack was read and showed no such message.
func (u *Unconfirmed) Absent() bool { return u.Copies == 0 && u.ReadErr == nil }

func (u *Unconfirmed) Error() string {
	outcome := fmt.Sprintf("no such message showed within %s", u.look)
	if u.Copies > 1 {
		outcome = fmt.Sprintf("%d new messages have its text", u.Copies)
	} else if u.ReadErr != nil {
		outcome = "Slack could not be read back: " + u.ReadErr.Error()
	}
	return fmt.Sprintf("the send was not confirmed (%v), and %s", u.Cause, outcome)
}

// Post makes one attempt and, if Slack does not confirm it, looks for the message.
// The error is a [NotPosted], an [*Unconfirmed], or why ctx ended.
func (o Once) Post(ctx context.Context) (evidence.TS, error) {
	lingering, done := pace.Linger(ctx, o.Linger)
	ts, err := o.Place.Send(lingering, o.Thread, o.Text)
	done()
	if _, refused := errors.AsType[NotPosted](err); err == nil || refused {
		return ts, err
	}
	return o.Find(ctx, err)
}

// Find looks for the message of a post that cause left in doubt, such as a crash.
func (o Once) Find(ctx context.Context, cause error) (evidence.TS, error) {
	var found []evidence.TS
	var err error
	if stopped := pace.Poll(ctx, o.Pause, time.Now().Add(o.Look), func() bool {
		found, err = o.copies(ctx)
		return len(found) > 0
	}); stopped != nil {
		return "", stopped
	}
	if len(found) == 1 {
		return found[0], nil
	}
	return "", &Unconfirmed{Cause: cause, Copies: len(found), ReadErr: err, look: o.Look}
}

// Matches reports whether a message could be this one, whoever wrote it.
func (o Once) Matches(m evidence.Message) bool {
	if o.FileID != "" {
		return slices.Contains(m.FileIDs, o.FileID)
	}
	return m.TS.After(o.After) && m.Carries(o.Text)
}

func (o Once) copies(ctx context.Context) (found []evidence.TS, err error) {
	var messages []evidence.Message
	if o.Thread == "" {
		messages, err = o.Place.History(ctx, o.After)
	} else {
		messages, err = o.Place.Thread(ctx, o.Thread)
	}
	for _, m := range messages {
		if o.Matches(m) && (o.Ours == nil || o.Ours(m)) {
			found = append(found, m.TS)
		}
	}
	return found, err
}
