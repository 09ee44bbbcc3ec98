package doctor

import (
	"fmt"
	"slices"
	"time"

	"navismoke/internal/agent"
	"navismoke/internal/config"
	"navismoke/internal/evidence"
	"navismoke/internal/text/inert"
)

// The checks of one watched turn.
const (
	liveReaction    = "live reaction"
	liveReply       = "live reply"
	livePlaceholder = "live placeholder"
	livePause       = "live pause"
	liveTrace       = "live trace"
)

// wrongSetUp starts the remedy for an agent that works, under settings that do not fit it.
const wrongSetUp = "that is a wrong set-up, and no fault of the agent: "

// diagnosis compares a watched turn with the settings.
type diagnosis struct {
	cfg  config.Config
	seen observation
	// name is the agent's.
	name string
	// change collects the settings that would fit.
	change settings
}

// diagnose reports the reaction, the reply and the trace apart. None passes for
// want of evidence, and only a turn that went well is taken to show the agent's habits.
func diagnose(cfg config.Config, seen observation) ([]Check, settings) {
	d := diagnosis{cfg: cfg, seen: seen, name: cfg.Agent.Name()}
	if len(seen.views) == 0 {
		return []Check{d.silence()}, settings{}
	}
	reply := d.reply()
	healthy := reply.Status == OK && cfg.Trace.Statuses.Of(seen.tree.Root().Status) != evidence.StateFailed
	checks := []Check{d.reaction(healthy), reply}
	traced := d.trace(healthy)
	if healthy {
		checks = append(checks, d.placeholder()...)
		checks = append(checks, d.pause()...)
	}
	return append(checks, traced), d.change
}

func (d *diagnosis) readLogs() string { return "look at " + d.name + "'s logs for that message" }

func (d *diagnosis) byReply() bool { return d.cfg.Agent.FinishesByReply() || d.change.byReply }

func (d *diagnosis) silence() Check {
	detail := "no reaction and no reply in the thread within " + seconds(d.seen.watched)
	switch {
	case d.seen.outsideThread:
		return fail(liveReply, detail+", but "+d.name+" wrote in the channel", "have it answer in the thread of the message that mentions it")
	case d.seen.tree != nil:
		return fail(liveReply, detail+", though there is a trace", d.readLogs())
	}
	return fail(liveReaction, detail, "if "+d.name+" answers a message that you type, it drops posts that carry bot_id, "+
		"as all that are sent with a user token do: have it accept the test user's id (docs/slack-setup.md). "+
		"Letting the test user through the first filter is not enough if it takes any message with bot_id for its own when it builds a thread's history. "+
		"If it does not answer you either, it is down. If it is only slow to start, raise run.pickup_timeout")
}

func (d *diagnosis) reaction(healthy bool) Check {
	known := d.cfg.Agent.Reactions.OrDefault()
	working, end, endedAt := d.seen.reactionRoles(known)
	shown := "none"
	if working != "" {
		shown = working + ", and none that ends the turn"
	}
	if end != "" {
		shown = end + " after " + seconds(endedAt)
	}
	switch {
	case d.cfg.Agent.FinishesByReply() && end != "":
		return pass(liveReaction, "%s, which decides nothing, as agent.finishes is reply", shown)
	case d.cfg.Agent.FinishesByReply():
		return pass(liveReaction, "%s ends a turn with its reply, as agent.finishes says", d.name)
	case end == "" && healthy:
		d.change.byReply = true
		return fail(liveReaction, shown+": "+d.name+" ends a turn with its reply", wrongSetUp+
			"set agent.finishes to reply. If it should have reacted, see that its app has the scope reactions:write")
	case end == "":
		return fail(liveReaction, shown, d.readLogs())
	case end != known.Success && slices.Contains([]string{known.Error, agent.Failed}, end):
		return fail(liveReaction, shown+", which shows an error", d.readLogs())
	case end != known.Success && slices.Contains([]string{known.Cancelled, agent.Cancelled}, end):
		return fail(liveReaction, shown+", which shows that the turn was cancelled", d.readLogs())
	case end != known.Success && !healthy:
		return fail(liveReaction, shown+", which is not in agent.reactions", d.readLogs())
	}
	if working != known.Working && !slices.Contains(known.Terminal(), working) {
		d.change.reactions.Working = working
	}
	switch {
	case end != known.Success:
		d.change.reactions.Success = end
		return fail(liveReaction, shown+", where the settings expect "+known.Success, wrongSetUp+
			"set agent.reactions as below, and add its error and cancelled, which a good turn does not show")
	case d.change.reactions.Working != "":
		return warn(liveReaction, fmt.Sprintf("%s, but %s shows that it is working with %s", shown, d.name, working), "set agent.reactions as below")
	}
	return pass(liveReaction, "%s", shown)
}

func (d *diagnosis) reply() Check {
	profile, last := d.cfg.Agent, d.seen.last()
	quoted := fmt.Sprintf("%q", inert.Line(last.text(), 120))
	succeeded := !profile.FinishesByReply() && slices.Contains(last.reactions, profile.Reactions.OrDefault().Success)
	switch {
	case len(last.reply) == 0 && d.seen.outsideThread:
		return fail(liveReply, "no reply in the thread, but "+d.name+" wrote in the channel", "have it answer in the thread of the message that mentions it")
	case len(last.reply) == 0:
		return fail(liveReply, "no reply in the thread within "+seconds(d.seen.watched), d.readLogs())
	case last.streamFailed():
		return fail(liveReply, "its stream ended in an error, at "+quoted, d.readLogs())
	case !last.answered(profile):
		return fail(liveReply, "still unfinished after "+seconds(d.seen.watched)+", at "+quoted, d.readLogs()+". If that is the whole answer, set agent.placeholders")
	case d.seen.timedOut:
		return fail(liveReply, "it had not settled after "+seconds(d.seen.watched)+", at "+quoted, d.readLogs())
	case !succeeded && profile.SaysRateLimited(last.text()):
		return fail(liveReply, "the answer of its rate limiter, "+quoted, "wait a minute, and run doctor --live again")
	case !succeeded && slices.ContainsFunc(last.reply, func(m evidence.Message) bool { return profile.SaysError(m.Text) }):
		return fail(liveReply, "an error, "+quoted, d.readLogs())
	case last.text() == "":
		return pass(liveReply, "a file")
	}
	return pass(liveReply, "%s", quoted)
}

func (d *diagnosis) placeholder() []Check {
	profile, found := d.cfg.Agent, d.seen.placeholders()
	if found == nil {
		return nil
	}
	missed := slices.IndexFunc(found, func(p placeholder) bool { return !profile.IsPlaceholder(p.text) })
	shown, then := found[max(missed, 0)], "edits it"
	if shown.deleted {
		then = "deletes it"
	}
	detail := fmt.Sprintf("%s posts %q, and then %s", d.name, inert.Line(shown.text, 120), then)
	if missed < 0 {
		return []Check{pass(livePlaceholder, "%s", detail)}
	}
	// A list replaces the default rule, so it must also cover what that rule knew.
	globs := slices.Clone(profile.Placeholders)
	for _, p := range found {
		if globs == nil || !(agent.Profile{Placeholders: globs}).IsPlaceholder(p.text) {
			globs = append(globs, p.glob(d.seen.last().text()))
		}
	}
	d.change.placeholders = globs
	check := warn(livePlaceholder, detail+", but a run would take that for the answer", wrongSetUp+"set agent.placeholders as below")
	if d.byReply() {
		check.Status = Fail
	}
	return []Check{check}
}

// pause matters only where nothing but stillness says that the answer is whole.
func (d *diagnosis) pause() []Check {
	profile := d.cfg.Agent
	if d.change.placeholders != nil {
		profile.Placeholders = d.change.placeholders
	}
	longest := d.seen.longestPause(profile)
	if !d.byReply() || d.seen.tree != nil || longest*4 < profile.Quiet*3 {
		return nil
	}
	d.change.quiet = (2 * longest).Truncate(time.Second) + time.Second
	detail := fmt.Sprintf("the answer paused for %s and went on, but a run takes it as whole after %s", seconds(longest), seconds(profile.Quiet))
	return []Check{warn(livePause, detail, "set agent.quiet as below")}
}

func (d *diagnosis) trace(healthy bool) Check {
	seen, statuses := d.seen, d.cfg.Trace.Statuses
	switch {
	case receivesSpans(d.cfg):
		if check, whole := d.spans(); !whole {
			return check
		}
	case !readsDatabase(d.cfg):
		return pass(liveTrace, "%s", untraced.Detail)
	case seen.databaseDown:
		return fail(liveTrace, "not checked, as the trace database cannot be read", "see to that or, if "+d.name+" keeps no traces, set trace.source to none")
	case !seen.traced:
		d.change.untraced = true
		return fail(liveTrace, "not checked, as "+databaseVariableName(d.cfg)+" is not set", wrongSetUp+"set it or, if "+d.name+" keeps no trace tables, set trace.source to none")
	case seen.traceErr != nil:
		return failure(liveTrace, seen.traceErr, databaseRemedy(d.cfg))
	case len(seen.roots) > 1:
		return fail(liveTrace, "the one message has several traces, "+some(seen.roots), "have "+d.name+" write one root trace for a message, and link each child to its parent")
	case seen.tree == nil:
		d.change.untraced = healthy
		return fail(liveTrace, "none for the thread "+string(seen.thread),
			"see that "+databaseVariableName(d.cfg)+" is the database of this very deployment or, if "+d.name+" keeps no traces, set trace.source to none")
	case seen.tree.Root().Unlinked:
		return fail(liveTrace, seen.tree.Root().ID+" is no root, and has no parent", "have "+d.name+" write a trace whose trace_role is root for each message")
	}
	for _, t := range seen.tree {
		switch state := statuses.Of(t.Status); {
		case state == evidence.StateFailed || t.Error != "":
			return fail(liveTrace, fmt.Sprintf("%s and the error %q", hasStatus(t), inert.Line(t.Error, 200)), d.readLogs())
		case state == evidence.StateUnknown:
			return fail(liveTrace, hasStatus(t)+", which no list knows", addStatus)
		}
	}
	found := hasStatus(seen.tree.Root())
	switch {
	case !statuses.Stopped(seen.tree):
		return fail(liveTrace, found+", and part of its tree is still running after "+seconds(seen.watched), d.readLogs())
	case seen.bySender:
		return warn(liveTrace, found+", but was found only by its sender", "have "+d.name+" record the thread's ts in thread_ts")
	}
	return pass(liveTrace, "%s", found)
}

func hasStatus(t evidence.Trace) string { return fmt.Sprintf("%s has status %.40q", t.ID, t.Status) }

func seconds(d time.Duration) string { return fmt.Sprintf("%.1fs", d.Seconds()) }
