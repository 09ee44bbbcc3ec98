// Package conversation is where a family of scenarios takes place: a thread in
// the test channel, the channel itself, a DM, or a thread in a DM. It knows who
// speaks there, how to send a turn once and find it again, and which messages
// belong to a turn. Its callers never learn which kind of place it is.
//
// A run has one [Slack], and each family a [Conversation]. To send a turn:
//
//	intent, err := c.Prepare(ctx, s, thread, earlier) // all that is safe to repeat
//	…                                                 // write the intent to disk
//	ts, err := c.Send(ctx, Turn{s, intent, index})    // or, after a crash, c.Find
package conversation

import (
	"context"
	"time"

	"navismoke/internal/agent"
	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
	"navismoke/internal/slackchat"
)

// Chat is a channel or a DM as one person writes to it. See [slackchat.Conversation].
type Chat interface {
	slackchat.Place
	Files
	Buttons
	// Newest returns the ts of the newest top-level message.
	Newest(ctx context.Context) (evidence.TS, error)
	// OpenDM returns the id of the person's DM with a user.
	OpenDM(ctx context.Context, user string) (string, error)
}

// Files sends a message with files.
type Files interface {
	// Upload returns the id of a file that no one can see yet.
	Upload(ctx context.Context, name string, content []byte) (string, error)
	// Share posts the message. Its errors are those of a send, and it has no ts yet.
	Share(ctx context.Context, thread evidence.TS, text string, ids []string) error
}

// Buttons is what only the sandbox can do.
type Buttons interface {
	// Press presses a message's button, unless it was given the key before, and returns the moment of the press.
	Press(ctx context.Context, message evidence.TS, button, key string) (evidence.TS, error)
	// Ephemerals returns what the person alone was shown after a moment.
	Ephemerals(ctx context.Context, after evidence.TS) ([]evidence.Message, error)
}

// Chats opens a channel or a DM for a name from slack.users. The empty name is the test user.
type Chats func(channel, person string) Chat

// Slack is the workspace as one run uses it. Only one send may be in flight at a time.
type Slack struct {
	Chats Chats
	Setup record.Setup
	Agent agent.Profile
	// Look is how long a send that Slack did not confirm has to show, and Pause the time between reads.
	Look, Pause time.Duration

	ledger ledger
}

// Conversation is the place of one family.
type Conversation struct {
	slack   *Slack
	channel string
	// reader is the person through whom the place is read.
	reader string
	// private is set in a DM.
	private bool
	// topLevel is set if an answer need not be in our thread.
	topLevel bool
	// needsOpening is set if even the first turn must be inside a thread.
	needsOpening bool
}

// For returns the conversation of the family that begins with a scenario.
func (s *Slack) For(first scenario.Scenario) *Conversation {
	c := &Conversation{slack: s, channel: s.Setup.ChannelOf(first), private: first.InDM, needsOpening: first.DMThread}
	if c.private {
		c.reader, c.topLevel = first.As, !first.DMThread
	} else {
		c.topLevel = s.Agent.AnswersIn == agent.InChannel
	}
	return c
}

// Lane is equal for families that must go one at a time, since their answers could not be told apart.
// It is empty for a family that can go beside any other.
func (c *Conversation) Lane() string {
	switch {
	case c.slack.Agent.AnswersIn == agent.InChannel:
		return c.slack.Setup.Channel // the DMs too, or an answer that strayed from one would count for a turn in the channel
	case c.private:
		return c.channel
	}
	return ""
}

// Spills reports whether a late answer here would be taken for that of the lane's next family.
func (c *Conversation) Spills() bool { return c.topLevel }

// Private reports whether what is said here must not show in the test channel.
func (c *Conversation) Private() bool { return c.private }

// Harmless returns a first turn for this place that asks the agent to do nothing.
func (c *Conversation) Harmless() scenario.Scenario {
	s := scenario.Harmless()
	s.As, s.NoMention = c.reader, c.private
	return s
}

// Channel returns the test channel, as the test user has it.
func (s *Slack) Channel() Chat { return s.Chats(s.Setup.Channel, "") }

// userOf returns the Slack id of a name from slack.users.
func (s *Slack) userOf(person string) string {
	if person == "" {
		return s.Setup.TesterID
	}
	return s.Setup.People[person].ID
}
