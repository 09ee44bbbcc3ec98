package doctor

import (
	"context"
	"time"

	"navismoke/internal/agent"
	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
)

// dmPatience is how much longer than twice its time in the channel an agent is given in a DM, which many never answer.
const dmPatience = 10 * time.Second

// setAsideChannelPosts takes the agent's top-level posts out of the turn if its thread holds a good answer, and returns them.
func (d *diagnosis) setAsideChannelPosts() (beside []evidence.Message) {
	turn := d.seen.Evidence
	turn.Reply, beside = splitByPlace(turn.Reply)
	if beside == nil || d.verdict(untracedView(turn)).Status != record.Pass {
		return nil
	}
	d.seen.Evidence = turn
	for i, v := range d.seen.views {
		d.seen.views[i].reply, _ = splitByPlace(v.reply)
	}
	return beside
}

func splitByPlace(reply []evidence.Message) (inThread, topLevel []evidence.Message) {
	for _, m := range reply {
		if m.InThread() {
			inThread = append(inThread, m)
		} else {
			topLevel = append(topLevel, m)
		}
	}
	return inThread, topLevel
}

// place compares where a good answer came with agent.answers_in. Beside is what was posted in the channel as well.
func (d *diagnosis) place(beside []evidence.Message) Check {
	_, topLevel := splitByPlace(d.seen.Evidence.Reply)
	switch setToChannel := d.Config.Agent.AnswersIn == agent.InChannel; {
	case topLevel != nil && setToChannel:
		return pass(livePlace, "%s answers in the channel, as agent.answers_in says", d.name)
	case topLevel != nil:
		d.change.Agent.AnswersIn = agent.InChannel
		return fail(livePlace, d.name+" answers in the channel, but a run reads only the thread", wrongSetUp+"set agent.answers_in as below")
	case beside != nil:
		return warn(livePlace, d.name+" answers in the thread, and also posted "+quote(beside[0].Text)+" in the channel", d.readLogs())
	case setToChannel:
		d.change.Agent.AnswersIn = agent.InThread
		return warn(livePlace, d.name+" answers in the thread, so families need not go one at a time", "set agent.answers_in as below")
	}
	return pass(livePlace, "%s answers in the thread", d.name)
}

// tryDM asks the harmless question in the test user's DM, and then in a thread there.
// Silence is a fault only in a place that the plan needs.
func (d *diagnosis) tryDM(ctx context.Context, plan scenario.Plan) []Check {
	if d.setup.DMChannel == "" {
		return []Check{pass(liveDM, "not tried; that takes the user scopes %s", some(dmScopes()))}
	}
	dm, thread := d.askInDM(ctx, liveDM, false), d.askInDM(ctx, liveDMThread, true)
	remedy := "see that " + d.name + " has its Messages tab on, takes the event message.im, and lets the test user's bot_id through"
	switch {
	case dm.silent && thread.silent:
		if advice := d.dropsBotID(ctx, d.setup.DMChannel); advice != "" {
			remedy, dm.Status, dm.Remedy = advice, Warn, advice
		}
	case dm.silent && thread.Status == OK:
		remedy = "give them via: dm_thread"
	case thread.silent && dm.Status == OK:
		remedy = "give them via: dm"
	}
	return []Check{dm.neededBy(plan, remedy), thread.neededBy(plan, remedy)}
}

// dmTry is the outcome of one question in a DM.
type dmTry struct {
	Check
	inThread, silent bool
}

func (d *diagnosis) askInDM(ctx context.Context, name string, inThread bool) dmTry {
	s := scenario.Harmless()
	s.InDM, s.DMThread, s.NoMention = true, inThread, true

	// Only Slack is read, and only the reply counts.
	probe, cfg := d.Probe, d.fitted()
	probe.Source, cfg.Agent.Finishes = nil, agent.ByReply
	cfg.Run.Timeout = min(cfg.Run.Timeout, dmPatience+2*d.seen.last().at)
	cfg.Run.PickupTimeout = min(cfg.Run.PickupTimeout, cfg.Run.Timeout)
	seen, err := probe.play(ctx, cfg, d.setup, s, cfg.Agent.Quiet)

	try, via := dmTry{inThread: inThread}, "via: dm"
	if inThread {
		via = "via: dm_thread"
	}
	switch {
	case err != nil:
		try.Check = fail(name, "not followed through: "+err.Error(), tryAgain)
	case len(seen.Evidence.Reply) == 0:
		try.Check, try.silent = pass(name, "no reply within %s, so %s does not reach %s", seconds(seen.watched), via, d.name), true
	case seen.Verdict.Status != record.Pass:
		try.Check = warn(name, quote(seen.Evidence.ReplyText())+": "+faultOf(seen.Verdict), d.readLogs())
	default:
		try.Check = pass(name, "%s, so %s reaches %s", quote(seen.Evidence.ReplyText()), via, d.name)
	}
	return try
}

// neededBy fails a silence in a place where the plan has scenarios.
func (t dmTry) neededBy(plan scenario.Plan, remedy string) Check {
	var ids []string
	for _, step := range plan.Steps {
		if s := step.Scenario; step.Skip == "" && s.InDM && s.DMThread == t.inThread && !s.Silent() {
			ids = append(ids, s.ID)
		}
	}
	if !t.silent || ids == nil {
		return t.Check
	}
	return fail(t.Name, t.Detail+", and "+some(ids)+" would fail", remedy)
}
