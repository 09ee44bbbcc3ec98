package draft

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"navismoke/internal/agent"
	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/slackchat"
	"navismoke/internal/trace"
)

// maxTurns bounds the traces that one draft reads.
const maxTurns = 100

// thread is what was observed of a conversation with the agent.
type thread struct {
	root    evidence.TS
	mention *regexp.Regexp
	// turns have Sent as Slack stores it, and a Tree only if it is certainly theirs.
	turns []evidence.Turn
	// requests has the message that began each turn.
	requests []evidence.Message
	// others counts the messages that belong to no turn.
	others int
	// unpaired says why the turns have no trees.
	unpaired error
}

func (d Drafter) read(ctx context.Context, link string) (*thread, error) {
	messages, err := d.messages(ctx, link)
	if err != nil {
		return nil, err
	}
	bot, err := d.findAgent(ctx)
	if err != nil {
		return nil, err
	}
	if d.Config.Agent.AnswersIn == agent.InChannel {
		if messages, err = d.withChannelAnswers(ctx, messages, bot); err != nil {
			return nil, err
		}
	}
	t := d.split(messages, bot)
	switch {
	case len(t.turns) == 0:
		return nil, fmt.Errorf("no message in that thread mentions %s (%s); link to a thread in which one does", d.name(), bot.ID)
	case len(t.turns) > maxTurns:
		return nil, fmt.Errorf("that thread has %d messages to %s, and the limit is %d; link to a shorter one",
			len(t.turns), d.name(), maxTurns)
	}
	t.unpaired = d.pair(ctx, t)
	return t, ctx.Err()
}

// withChannelAnswers adds what the agent posted at the top level, up to the next message there that mentions it.
func (d Drafter) withChannelAnswers(ctx context.Context, thread []evidence.Message, bot slackchat.User) ([]evidence.Message, error) {
	top, err := d.Bot.History(ctx, d.Config.Slack.TestChannel, thread[0].TS)
	for _, m := range top {
		if byAgent(bot, m) {
			thread = append(thread, m)
		} else if m.Mentions(bot.ID) {
			break
		}
	}
	slices.SortFunc(thread, func(a, b evidence.Message) int { return a.TS.Compare(b.TS) })
	return thread, err
}

func byAgent(bot slackchat.User, m evidence.Message) bool {
	return record.Setup{AgentID: bot.ID, AgentBotID: bot.BotID}.ByAgent(m)
}

func (d Drafter) findAgent(ctx context.Context) (slackchat.User, error) {
	if id := d.Config.Agent.UserID; id != "" {
		return d.Bot.User(ctx, id)
	}
	return d.Bot.FindBot(ctx, d.Config.Agent.Handle)
}

func (d Drafter) messages(ctx context.Context, link string) ([]evidence.Message, error) {
	post, err := ParseLink(link)
	if err != nil {
		return nil, err
	}
	if test := d.Config.Slack.TestChannel; post.Channel != test {
		return nil, fmt.Errorf("that message is in %s, and only the test channel (%s) is read; hold the conversation there",
			post.Channel, test)
	}
	messages, err := d.Bot.Thread(ctx, post.Channel, post.TS)
	if err == nil && messages[0].ThreadTS != "" && messages[0].ThreadTS != messages[0].TS {
		// Asked for a reply, Slack gives that reply alone.
		messages, err = d.Bot.Thread(ctx, post.Channel, messages[0].ThreadTS)
	}
	if slackchat.HasCode(err, "thread_not_found", "message_not_found") {
		return nil, errors.New("the test channel has no such message; copy its link again")
	}
	return messages, err
}

func (d Drafter) split(messages []evidence.Message, bot slackchat.User) *thread {
	profile := d.Config.Agent
	t := &thread{root: messages[0].TS, mention: regexp.MustCompile(`<@` + regexp.QuoteMeta(bot.ID) + `(?:\|[^<>]*)?> ?`)}
	// aside is set once someone has written without a mention. An agent that finishes by reply may be answering them.
	aside := false
	for _, m := range messages {
		switch {
		case !byAgent(bot, m) && t.mention.MatchString(m.Source):
			aside, t.requests = false, append(t.requests, m)
			t.turns = append(t.turns, evidence.Turn{
				TS: m.TS, Sent: m.Source, Reactions: m.ReactionsBy(bot.ID),
				ByReply: profile.FinishesByReply(), Meanings: profile.Reactions,
			})
		case byAgent(bot, m) && len(t.turns) > 0 && !aside:
			m.Placeholder = profile.IsPlaceholder(m.Text)
			last := &t.turns[len(t.turns)-1]
			last.Reply = append(last.Reply, m)
		default:
			t.others++
			aside = len(t.turns) > 0 && profile.FinishesByReply() && t.turns[len(t.turns)-1].HasAnswer()
		}
	}
	return t
}

// pair gives each turn its tree, or none to any.
func (d Drafter) pair(ctx context.Context, t *thread) error {
	if d.Traces == nil {
		return nil
	}
	var refs []trace.Ref
	for _, turn := range t.turns {
		refs = append(refs, trace.Ref{Thread: t.root, Message: turn.TS, Text: turn.Sent})
	}
	trees, err := d.Traces.Trees(ctx, refs)
	_, notKept := errors.AsType[trace.NotKept](err)
	switch {
	case notKept:
		return fmt.Errorf("%w; run this draft, and explain will show its agents and tools", err)
	case err != nil:
		return err
	case slices.ContainsFunc(t.turns, func(turn evidence.Turn) bool { return !turn.ByReply && len(turn.Reactions) == 0 }):
		return fmt.Errorf("a message has no reaction from %s, so a trace may belong to another", d.name())
	case slices.ContainsFunc(t.turns, func(turn evidence.Turn) bool { return turn.ByReply && len(turn.Reply) == 0 }):
		return fmt.Errorf("a message has no reply from %s, so a trace may belong to another", d.name())
	}
	for i, tree := range trees {
		t.turns[i].Tree = tree
	}
	return nil
}
