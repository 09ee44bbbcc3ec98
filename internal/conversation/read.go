package conversation

import (
	"context"
	"errors"
	"slices"
	"strings"

	"navismoke/internal/evidence"
	"navismoke/internal/scenario"
)

var errNotInThread = errors.New("our message is not in its thread; someone may have deleted it")

// Read returns the messages of the family whose thread begins at root, oldest first.
// Where an answer need not be in the thread, they include the top level, up to our next message there.
func (c *Conversation) Read(ctx context.Context, root evidence.TS) ([]evidence.Message, error) {
	chat := c.chat(c.reader)
	messages, err := chat.Thread(ctx, root)
	if err != nil || !c.topLevel {
		return messages, err
	}
	top, err := chat.History(ctx, root)
	if err != nil {
		return nil, err
	}
	authors := c.Authors(scenario.Scenario{})
	for _, m := range top {
		if authors.Ours(m) {
			break
		}
		// What a channel's members say to each other is no part of our turn.
		if c.private || authors.ByAgent(m) || authors.Addresses(m) {
			messages = append(messages, m)
		}
	}
	sortByTS(messages)
	return messages, nil
}

func sortByTS(messages []evidence.Message) {
	slices.SortFunc(messages, func(a, b evidence.Message) int { return a.TS.Compare(b.TS) })
}

// Part returns what belongs to one turn, of the messages from [Conversation.Read].
func (c *Conversation) Part(ctx context.Context, thread []evidence.Message, s scenario.Scenario, sent evidence.Turn) (
	part evidence.Part, err error,
) {
	if s.Press != "" {
		thread, err = c.afterPress(ctx, thread, s.As, sent)
	} else if s.Silent() && c.slack.Setup.Sandbox {
		thread, err = c.withEphemerals(ctx, thread, s.As, sent)
	}
	if err != nil {
		return part, err
	}
	part, found := c.Authors(s).PartOf(thread, sent.TS)
	if !found {
		return part, errNotInThread
	}
	c.slack.ledger.see(thread[len(thread)-1].TS)
	return part, nil
}

// ReadPart is Read and then Part.
func (c *Conversation) ReadPart(ctx context.Context, s scenario.Scenario, sent evidence.Turn) (evidence.Part, error) {
	if sent.TS == "" {
		return evidence.Part{}, errNotInThread
	}
	thread, err := c.Read(ctx, sent.ThreadTS)
	if err != nil {
		return evidence.Part{}, err
	}
	return c.Part(ctx, thread, s, sent)
}

// Authors tells who wrote a message, during the turn of a scenario.
func (c *Conversation) Authors(s scenario.Scenario) evidence.Authors {
	setup := c.slack.Setup
	ours := func(m evidence.Message) bool {
		// Two of our messages are no turns, so after a restart only their words tell them.
		noTurn := m.Source == opening || strings.HasSuffix(m.Source, scenario.Harmless().Message)
		return c.slack.isOurPerson(m.User) && (noTurn || c.slack.ledger.mayHave(m))
	}
	return evidence.Authors{
		Agent: c.slack.Agent, AgentID: setup.AgentID, ByAgent: setup.ByAgent, Ours: ours,
		NoMentionNeeded: s.NoMention && !s.Silent(),
	}
}

func (s *Slack) isOurPerson(user string) bool {
	for _, person := range s.Setup.People {
		if person.ID == user {
			return true
		}
	}
	return user == s.Setup.TesterID
}

// Concerns reports whether a message that was posted, changed or deleted in a channel could be part of a turn.
func (c *Conversation) Concerns(s scenario.Scenario, sent evidence.Turn, channel string, m evidence.Message) bool {
	inPlace := m.ThreadTS == sent.ThreadTS || c.topLevel && !m.InThread()
	return channel == c.channel && inPlace && (m.TS.After(sent.TS) || s.Press != "")
}
