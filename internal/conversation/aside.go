package conversation

import (
	"context"
	"slices"

	"navismoke/internal/evidence"
	"navismoke/internal/scenario"
	"navismoke/internal/slackchat"
)

// withEphemerals adds to a thread what one person alone was shown in it.
func (c *Conversation) withEphemerals(ctx context.Context, thread []evidence.Message, person string, sent evidence.Turn) (
	[]evidence.Message, error,
) {
	shown, err := c.chat(person).Ephemerals(ctx, sent.TS)
	all := slices.Concat(thread, slices.DeleteFunc(shown, func(m evidence.Message) bool { return m.ThreadTS != sent.ThreadTS }))
	sortByTS(all)
	return all, err
}

// Aside returns what the agent has told a turn's sender alone since a moment, outside any thread:
// in their DM if the run may read that, and in the sandbox also what only they were shown.
func (c *Conversation) Aside(ctx context.Context, s scenario.Scenario, since evidence.TS) (aside []evidence.Message, err error) {
	setup := c.slack.Setup
	dm := setup.ChannelOf(scenario.Scenario{InDM: true, As: s.As})
	if setup.Sandbox {
		if aside, err = c.chat(s.As).Ephemerals(ctx, since); err != nil {
			return nil, err
		}
	}
	if setup.Sandbox && dm == "" {
		if dm, err = c.chat(s.As).OpenDM(ctx, setup.AgentID); err != nil && !slackchat.HasCode(err, "missing_scope") {
			return nil, err
		}
	}
	if readWithTurn := dm == c.channel && c.topLevel; dm != "" && !readWithTurn {
		direct, err := c.slack.Chats(dm, s.As).History(ctx, since)
		if err != nil {
			return nil, err
		}
		aside = append(aside, direct...)
	}
	return slices.DeleteFunc(aside, func(m evidence.Message) bool { return m.InThread() || !setup.ByAgent(m) }), nil
}
