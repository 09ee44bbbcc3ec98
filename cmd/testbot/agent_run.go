package main

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"navismoke/internal/record"
	"navismoke/internal/sandbox/slacksim"
	"navismoke/internal/smoke"
)

// typedTimeout is how long an agent has to show that it heard a message which a person typed.
const typedTimeout = 10 * time.Second

var errNoCall = errors.New("the agent took its events but made no call to the sandbox's Slack, so it may ignore SLACK_API_URL")

// runInSandbox starts the agent, plays a run against it, and stops it.
func (c runCmd) runInSandbox(ctx context.Context, p *process, request record.Request) (*record.Run, error) {
	agent, err := p.openSandbox(ctx, c.agentFlags)
	if err != nil {
		return nil, err
	}
	defer agent.close()
	suite, err := p.openSuite(false, p.logger())
	if err != nil {
		return nil, err
	}
	defer suite.Close()
	suite.OwnWorkspace = true
	// A fault of the scenarios should not have to wait for the agent's start.
	if _, _, err := suite.Plan(request); err != nil {
		return nil, refusal(err.Error())
	}
	alive, err := agent.start(ctx)
	if err != nil {
		return nil, err
	}
	play := suite.Target.Play
	suite.Target.Play = func(ctx context.Context, turns smoke.Turns) error {
		return agent.explainRun(ctx, turns.Journal, play(ctx, turns))
	}
	run, err := p.play(alive, suite, request)
	exited := alive.Err() != nil && ctx.Err() == nil
	switch output := agent.stop(); {
	case exited:
		p.say("%v during the run. %s", context.Cause(alive), agent.outputEnd(output))
	case ctx.Err() == nil && err == nil && run.Phase != record.Refused && !agent.calledSlack():
		p.say("%s\n\n%s", agent.outputEnd(output), agent.connectionAdvice())
	}
	return run, err
}

// explainRun adds to a run that has been played what only the sandbox can tell. Stopped is why the run was cut short.
func (a *sandboxedAgent) explainRun(ctx context.Context, journal *record.Journal, stopped error) error {
	run := journal.Snapshot()
	if stopped != nil || slices.ContainsFunc(run.Turns, func(t record.Turn) bool { return t.Verdict.Unresolved() }) {
		journal.Note("The agent's output is in " + a.logPath + ".")
	}
	if stopped != nil {
		return stopped
	}
	unanswered := unansweredChannels(run)
	for _, channel := range unanswered {
		if advice := a.dropsBotID(ctx, channel); advice != "" {
			journal.Note(advice)
		}
	}
	if len(unanswered) == 0 || a.calledSlack() {
		return nil
	}
	for i, t := range run.Turns {
		if t.NeverPickedUp() {
			journal.Record(record.Event{Kind: record.TurnJudged, Turn: i, Verdict: new(record.Errored(errNoCall.Error()))})
		}
	}
	return errNoCall
}

// unansweredChannels returns the channels and DMs in which the agent was waited for, and never answered.
func unansweredChannels(run *record.Run) []string {
	channels := map[string]bool{}
	for _, t := range run.Turns {
		if t.NeverPickedUp() {
			channels[run.Channel(t)] = true
		}
	}
	for _, t := range run.Turns {
		if !t.Evidence.Unanswered() {
			delete(channels, run.Channel(t))
		}
	}
	return slices.Sorted(maps.Keys(channels))
}

// answersTypedMessage has the test user type a harmless message, which unlike ours has no bot_id.
func (a *sandboxedAgent) answersTypedMessage(ctx context.Context, channel string) bool {
	ctx, cancel := context.WithTimeout(ctx, min(typedTimeout, a.cfg.Run.PickupTimeout))
	defer cancel()
	slack, agent := a.box.Slack, a.box.Agent
	before := len(slack.Calls())
	typed := slack.Post(a.memberOf(channel), channel, "", "<@"+agent.BotUserID+"> Are you there? Answer in one word, and use no tools.")
	answers := func(c slacksim.Call) bool {
		atTopLevel := c.Method == "chat.postMessage" && c.Channel == channel && c.ThreadTS == ""
		return c.AppID == agent.AppID && (c.TS == typed || c.ThreadTS == typed || atTopLevel)
	}
	return slack.Wait(ctx, func() bool { return slices.ContainsFunc(slack.Calls()[before:], answers) }) == nil
}

// wroteIn reports whether the agent has posted anywhere in a channel, and so heard us, even if no turn was given the answer.
func (a *sandboxedAgent) wroteIn(channel string) bool {
	return slices.ContainsFunc(a.box.Slack.Calls(), func(c slacksim.Call) bool {
		return c.AppID == a.box.Agent.AppID && c.Channel == channel && strings.HasPrefix(c.Method, "chat.")
	})
}

// memberOf returns a person who can write in a channel or a DM.
func (a *sandboxedAgent) memberOf(channel string) string {
	for _, person := range a.box.People {
		if a.box.Slack.DM(person.ID, a.box.Agent.BotUserID) == channel {
			return person.ID
		}
	}
	return a.box.Tester
}

// dropsBotID is for a channel or a DM in which our messages got no answer. It returns advice if a typed one does.
func (a *sandboxedAgent) dropsBotID(ctx context.Context, channel string) (advice string) {
	if a.wroteIn(channel) || !a.answersTypedMessage(ctx, channel) {
		return ""
	}
	where := "in the channel"
	if channel != a.box.Channel {
		where = "in a DM"
	}
	const filter = `if (event.bot_id && !process.env.SMOKE_USER_IDS.split(",").includes(event.user)) return;`
	return a.cfg.Agent.Name() + " drops the test user's messages " + where + " for their bot_id: it answered none of them, " +
		"but it did answer one that was typed. Let our people through, as in: " + filter
}
