package doctor

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"navismoke/internal/agent"
	"navismoke/internal/evidence"
	"navismoke/internal/files/yamlfile"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
	"navismoke/internal/text/inert"
	"navismoke/judge"
)

// The checks of a played turn.
const (
	liveMessage     = "live message"
	liveReaction    = "live reaction"
	liveReply       = "live reply"
	livePlaceholder = "live placeholder"
	livePlace       = "live place"
	liveDM          = "live DM"
	liveDMThread    = "live DM thread"
	livePause       = "live pause"
	liveTrace       = "live trace"
)

// wrongSetUp starts the remedy for an agent that works, under settings that do not fit it.
const wrongSetUp = "that is a wrong set-up, and no fault of the agent: "

// diagnosis compares a played turn with the settings. The judge says whether the turn was good.
type diagnosis struct {
	Probe
	setup record.Setup
	// seen is the turn in the test channel.
	seen observation
	// name is the agent's.
	name string

	checks []Check
	// change collects the settings that would fit, and lines what the judge would have pasted.
	change settings
	lines  []record.Line
}

// diagnose plays the turn in the test channel, and then tries the DM. Plan says which places the scenarios need.
func (p Probe) diagnose(ctx context.Context, setup record.Setup, plan scenario.Plan) *diagnosis {
	d := &diagnosis{Probe: p, setup: setup, name: p.Config.Agent.Name()}
	cfg := p.Config
	cfg.Agent.AnswersIn = agent.InChannel // which reads the thread too
	var err error
	if d.seen, err = p.play(ctx, cfg, setup, p.scenario(), quietPeriods*cfg.Agent.Quiet); err != nil {
		d.checks = []Check{fail(liveMessage, "not followed through: "+err.Error(), tryAgain)}
		return d
	}
	if d.checks = d.checkTurn(ctx); p.Message == "" {
		d.checks = append(d.checks, d.tryDM(ctx, plan)...)
	}
	return d
}

// checkTurn reports the reaction, the reply and the trace apart. None passes for
// want of evidence, and only a turn that went well is taken to show the agent's habits.
func (d *diagnosis) checkTurn(ctx context.Context) []Check {
	if len(d.seen.views) == 0 {
		return []Check{d.silence(ctx)}
	}
	beside := d.setAsideChannelPosts()
	reply := d.reply()
	healthy := reply.Status == OK && d.Config.Trace.Statuses.Of(d.seen.Evidence.Tree.Root().Status) != evidence.StateFailed
	checks := []Check{d.reaction(healthy), reply}
	if healthy {
		checks = slices.Concat(checks, []Check{d.place(beside)}, d.placeholder(), d.pause())
		d.offerProgressLine()
	}
	return append(checks, d.trace(healthy))
}

// verdict judges a turn as one that ended with its reply, since the reactions have their own check.
func (d *diagnosis) verdict(turn evidence.Turn, allow ...string) record.Verdict {
	if turn.Wait == evidence.Reacted {
		turn.Wait = evidence.Answered
	}
	cfg := d.Config
	turn.ByReply, turn.WithdrawnReactions, cfg.Agent.Finishes = true, nil, agent.ByReply
	cfg.Judge.Allow = slices.Concat(cfg.Judge.Allow, allow)
	return d.Rules(cfg).Rules(judge.Case{Scenario: d.seen.Scenario, Expectation: d.seen.Expectation, Turn: turn})
}

// faultOf says why a verdict is no pass.
func faultOf(verdict record.Verdict) string {
	if len(verdict.Failures) == 0 {
		return verdict.Diverged
	}
	return verdict.Failures[0].Text
}

// untracedView is what Slack alone showed of a turn.
func untracedView(turn evidence.Turn) evidence.Turn {
	turn.Untraced, turn.Tree, turn.TraceError, turn.Overdue, turn.BySender = true, nil, "", false, false
	return turn
}

func (d *diagnosis) readLogs() string { return "look at " + d.name + "'s logs for that message" }

func (d *diagnosis) byReply() bool {
	return d.Config.Agent.FinishesByReply() || d.change.Agent.Finishes != ""
}

func (d *diagnosis) silence(ctx context.Context) Check {
	detail := "no reaction and no reply within " + seconds(d.seen.watched)
	if d.seen.Evidence.Tree != nil {
		return fail(liveReply, detail+", though there is a trace", d.readLogs())
	}
	if advice := d.dropsBotID(ctx, d.setup.Channel); advice != "" {
		return fail(liveReaction, detail, advice)
	}
	return fail(liveReaction, detail, "if "+d.name+" answers a message that you type, it drops posts that carry bot_id, "+
		"as all that are sent with a user token do: have it accept the test user's id (docs/slack-setup.md). "+
		"Letting the test user through the first filter is not enough "+
		"if it takes any message with bot_id for its own when it builds a thread's history. "+
		"If it does not answer you either, it is down. If it is only slow to start, raise run.pickup_timeout")
}

func (d *diagnosis) reaction(healthy bool) Check {
	known, change := d.Config.Agent.Reactions.OrDefault(), &d.change.Agent
	working, end, endedAt := d.seen.reactionRoles(known)
	together := d.seen.cameTogether(known)
	shown := "none"
	if working != "" {
		shown = working + ", and none that ends the turn"
	}
	if end != "" {
		shown = end + " after " + seconds(endedAt)
	}
	switch {
	case d.Config.Agent.FinishesByReply() && end != "":
		return pass(liveReaction, "%s, which decides nothing, as agent.finishes is reply", shown)
	case d.Config.Agent.FinishesByReply():
		return pass(liveReaction, "%s ends a turn with its reply, as agent.finishes says", d.name)
	case end == "" && d.seen.Evidence.Wait == evidence.Paused:
		return pass(liveReaction, "%s stopped for approval", d.name)
	case end == "" && healthy:
		change.Finishes = agent.ByReply
		return fail(liveReaction, shown+": "+d.name+" ends a turn with its reply", wrongSetUp+
			"set agent.finishes to reply. If it should have reacted, see that its app has the scope reactions:write")
	case end == "":
		return fail(liveReaction, shown, d.readLogs())
	case end == known.Success:
	case end == known.Error || end == agent.Failed:
		return fail(liveReaction, shown+", which shows an error", d.readLogs())
	case end == known.Cancelled || end == agent.Cancelled:
		return fail(liveReaction, shown+", which shows that the turn was cancelled", d.readLogs())
	case !healthy:
		return fail(liveReaction, shown+", which is not in agent.reactions", d.readLogs())
	case together != nil:
		return fail(liveReaction, some(together)+" came at once, so which of them ends a turn is not known",
			wrongSetUp+"name them in agent.reactions")
	}
	if working != known.Working && !slices.Contains(known.Terminal(), working) {
		change.Reactions.Working = working
	}
	switch {
	case end != known.Success:
		change.Reactions.Success = end
		return fail(liveReaction, shown+", where the settings expect "+known.Success, wrongSetUp+
			"set agent.reactions as below, and add its error and cancelled, which a good turn does not show")
	case change.Reactions.Working != "":
		return warn(liveReaction, fmt.Sprintf("%s, but %s shows that it is working with %s", shown, d.name, working), "set agent.reactions as below")
	}
	return pass(liveReaction, "%s", shown)
}

func (d *diagnosis) reply() Check {
	turn := d.seen.Evidence
	verdict, quoted := d.verdict(untracedView(turn)), quote(turn.ReplyText())
	switch {
	case len(turn.Reply) == 0:
		return fail(liveReply, "none within "+seconds(d.seen.watched), d.readLogs())
	case verdict.Status == record.Pass && d.Message != "":
		return pass(liveReply, "%s, which was not checked against your message", quoted)
	case verdict.Status == record.Pass:
		return pass(liveReply, "%s", quoted)
	case verdict.ReplyLacks && d.Message == "":
		return fail(liveReply, quoted+": "+faultOf(verdict), d.readLogs()+
			". If more was to come, raise agent.quiet. If it does no sums, give it a task of its own with --message")
	}
	return fail(liveReply, quoted+": "+faultOf(verdict), d.readLogs())
}

func (d *diagnosis) placeholder() []Check {
	profile, found := d.Config.Agent, d.seen.placeholders()
	if found == nil {
		return nil
	}
	missed := slices.IndexFunc(found, func(p placeholder) bool { return !profile.IsPlaceholder(p.text) })
	shown, then := found[max(missed, 0)], "edits it"
	if shown.deleted {
		then = "deletes it"
	}
	detail := fmt.Sprintf("%s posts %s, and then %s", d.name, quote(shown.text), then)
	if missed < 0 {
		return []Check{pass(livePlaceholder, "%s", detail)}
	}
	d.change.Agent.Placeholders = d.globsFor(found)
	check := warn(livePlaceholder, detail+", but a run would take that for the answer", wrongSetUp+"set agent.placeholders as below")
	if d.byReply() {
		check.Status = Fail
	}
	return []Check{check}
}

// globsFor adds to agent.placeholders. A list replaces the default rule, so it must also cover what that rule knew.
func (d *diagnosis) globsFor(found []placeholder) []string {
	globs, reply := slices.Clone(d.Config.Agent.Placeholders), d.seen.Evidence.Reply
	for _, p := range found {
		if globs == nil || !(agent.Profile{Placeholders: globs}).IsPlaceholder(p.text) {
			globs = append(globs, p.glob(reply[len(reply)-1].Text))
		}
	}
	return globs
}

// offerProgressLine is for messages that stay above the last one, such as a tool's card.
// Only the user can tell whether they are part of the answer.
func (d *diagnosis) offerProgressLine() {
	reply, found := d.seen.Evidence.Reply, d.seen.placeholders()
	var texts []string
	for _, m := range reply[:len(reply)-1] {
		if text := strings.TrimSpace(m.Text); text != "" && !m.Placeholder {
			texts, found = append(texts, quote(text)), append(found, placeholder{text: text})
		}
	}
	if texts != nil && d.byReply() {
		d.lines = append(d.lines, record.Line{
			File: record.InSettings, When: "if " + some(texts) + " only showed progress",
			Text: yamlfile.Line("agent.placeholders", yamlfile.List(d.globsFor(found), yamlfile.Text)),
		})
	}
}

// pause matters only where nothing but stillness says that the answer is whole.
func (d *diagnosis) pause() []Check {
	profile := d.fitted().Agent
	longest := d.seen.longestPause(profile)
	if !d.byReply() || d.seen.Evidence.Tree != nil || longest*4 < profile.Quiet*3 {
		return nil
	}
	d.change.Agent.Quiet = (2 * longest).Truncate(time.Second) + time.Second
	detail := fmt.Sprintf("the answer paused for %s and went on, but a run takes it as whole after %s", seconds(longest), seconds(profile.Quiet))
	return []Check{warn(livePause, detail, "set agent.quiet as below")}
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.1fs", d.Seconds()) }

func quote(text string) string { return strconv.Quote(inert.Line(text, 120)) }
