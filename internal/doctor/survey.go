package doctor

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"navismoke/internal/agent"
	"navismoke/internal/slackchat"
)

// workspace is what Slack says about the tokens, the agent and the channels. Each
// value has the error that kept it from being read.
type workspace struct {
	target Target

	// bot and tester are zero unless their token's check passed.
	bot, tester           slackchat.Identity
	botCheck, testerCheck Check

	agent, reportUser slackchat.User
	test, report      slackchat.Channel
	members           []string

	agentErr, testErr, reportErr, membersErr error
}

// survey reads the workspace in two rounds of concurrent calls.
func survey(ctx context.Context, t Target) *workspace {
	w := &workspace{target: t}
	var wg sync.WaitGroup
	wg.Go(func() { w.bot, w.botCheck = identify(ctx, t.Bot, botVariable(t.Secrets)) })
	wg.Go(func() { w.tester, w.testerCheck = identify(ctx, t.Tester, userVariable(t.Secrets)) })
	wg.Wait()
	if w.botCheck.Status != OK {
		return w
	}

	slack := t.Config.Slack
	wg.Go(func() { w.agent, w.agentErr = findAgent(ctx, t.Bot, t.Config.Agent) })
	wg.Go(func() { w.test, w.testErr = t.Bot.Channel(ctx, slack.TestChannel) })
	wg.Go(func() { w.members, w.membersErr = t.Bot.Members(ctx, slack.TestChannel) })
	switch {
	case isUserID(slack.ReportChannel):
		w.reportUser, w.reportErr = t.Bot.User(ctx, slack.ReportChannel)
	case w.reportsElsewhere():
		w.report, w.reportErr = t.Bot.Channel(ctx, slack.ReportChannel)
	}
	wg.Wait()
	return w
}

func (w *workspace) reportsElsewhere() bool {
	slack := w.target.Config.Slack
	return slack.ReportChannel != "" && slack.ReportChannel != slack.TestChannel
}

func (w *workspace) knowsMembers() bool {
	return w.botCheck.Status == OK && w.testErr == nil && w.membersErr == nil
}

func isUserID(id string) bool { return strings.HasPrefix(id, "U") || strings.HasPrefix(id, "W") }

// identify checks that a token works and is of its variable's kind.
func identify(ctx context.Context, client *slackchat.Client, v variable) (slackchat.Identity, Check) {
	if faults := v.faults(); faults != nil {
		return slackchat.Identity{}, faults[0]
	}
	id, err := client.Identify(ctx)
	switch {
	case err != nil:
		return slackchat.Identity{}, slackFailure(v.name, "could not sign in", err)
	case id.UserID == "":
		return slackchat.Identity{}, fail(v.name, "belongs to no user", "set it to "+v.source)
	case v.name == botToken && id.BotID == "":
		return slackchat.Identity{}, fail(v.name, "is a person's token", "set it to "+v.source)
	case v.prefix == userPrefix && id.BotID != "":
		return slackchat.Identity{}, fail(v.name, "is a bot's token", "set it to "+v.source)
	}
	return id, pass(v.name, "belongs to %s in %s", who(id.Name, id.UserID), id.Workspace)
}

func findAgent(ctx context.Context, bot *slackchat.Client, profile agent.Profile) (slackchat.User, error) {
	if profile.UserID != "" {
		return bot.User(ctx, profile.UserID)
	}
	return bot.FindBot(ctx, profile.Handle)
}

func who(name, id string) string { return fmt.Sprintf("@%s (%s)", name, id) }
