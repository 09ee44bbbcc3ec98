package doctor

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"navismoke/internal/slackchat"
)

const reinstall = "add what is missing under OAuth & Permissions, as in manifest.yaml, and reinstall the app"

// checks judges what the survey found.
func (w *workspace) checks() []Check {
	checks := []Check{w.botCheck, w.testerCheck}
	checks = append(checks, appVariable(w.target.Secrets, w.target.Socket).faults()...)
	if w.testerCheck.Status == OK {
		checks = append(checks, checkScopes("test user scopes", w.tester.Scopes, []string{"chat:write"}))
	}
	if w.botCheck.Status != OK {
		return checks
	}
	checks = append(checks, w.checkBotScopes())
	if w.testerCheck.Status == OK {
		checks = append(checks, w.checkWorkspace())
	}
	found := w.checkAgent()
	checks = append(checks, found)
	if id := w.target.Config.Slack.TestChannel; id != "" { // else the settings are at fault
		checks = append(checks, w.checkChannel("test channel", "slack.test_channel", id, w.test, w.testErr))
	}
	if w.testErr == nil {
		checks = append(checks, w.checkMembers(found.Status != Fail)...)
	}
	if w.reportsElsewhere() {
		checks = append(checks, w.checkReportChannel())
	}
	return checks
}

// checkBotScopes asks only for what this command needs in this kind of channel.
func (w *workspace) checkBotScopes() Check {
	const name = "bot scopes"
	needed := []string{"chat:write", "users:read"}
	switch {
	case w.testErr != nil: // the channel's own check says why its kind is unknown
	case w.test.Private:
		needed = append(needed, "groups:history", "groups:read")
	default:
		needed = append(needed, "channels:history", "channels:read")
	}
	if w.target.Socket {
		needed = append(needed, serveScopes()...)
	}
	check := checkScopes(name, w.bot.Scopes, needed)
	var losses []string
	for _, optional := range []struct{ scope, loss string }{
		{"reactions:write", "a red report gets no re-run hint"},
		{"files:write", "a red report gets no HTML file"},
		{"files:read", "the files in a reply cannot be read"},
	} {
		if !slices.Contains(w.bot.Scopes, optional.scope) {
			losses = append(losses, "without "+optional.scope+", "+optional.loss)
		}
	}
	if check.Status == OK && losses != nil {
		return warn(name, strings.Join(losses, ", and "), reinstall)
	}
	return check
}

func serveScopes() []string { return []string{"commands", "reactions:read"} }

func checkScopes(name string, granted, needed []string) Check {
	if granted == nil {
		return warn(name, "Slack did not list the token's scopes", "see that it has "+strings.Join(needed, ", "))
	}
	missing := slices.DeleteFunc(slices.Clone(needed), func(scope string) bool { return slices.Contains(granted, scope) })
	if len(missing) > 0 {
		return fail(name, "missing "+strings.Join(missing, ", "), reinstall)
	}
	return pass(name, "%s", strings.Join(needed, ", "))
}

func (w *workspace) checkWorkspace() Check {
	const name = "workspace"
	if w.bot.TeamID != w.tester.TeamID {
		detail := fmt.Sprintf("%s is for %s (%s), but %s is for %s (%s)",
			botToken, w.bot.Workspace, w.bot.TeamID, userToken, w.tester.Workspace, w.tester.TeamID)
		return fail(name, detail, "take both tokens from one installation of the app")
	}
	return pass(name, "%s", w.bot.Workspace)
}

func (w *workspace) checkAgent() Check {
	found, settings := who(w.agent.Name, w.agent.ID), w.target.Config.Agent
	name := settings.Name()
	remedy := "set agent.user_id to the id of " + name + "'s bot user"
	switch {
	case errors.Is(w.agentErr, slackchat.ErrHandle):
		return failure(name, w.agentErr, "")
	case w.agentErr != nil && settings.UserID != "":
		return slackFailure(name, "agent.user_id "+settings.UserID, w.agentErr)
	case w.agentErr != nil:
		return slackFailure(name, "agent.handle "+settings.Handle, w.agentErr)
	case w.agent.ID == w.bot.UserID:
		return fail(name, found+" is the user of "+botToken, "give navi-smoke a Slack app of its own, and "+remedy)
	case w.agent.ID == w.tester.UserID:
		return fail(name, found+" is the test user", remedy)
	case w.agent.Deleted:
		return fail(name, found+" is deactivated", "reinstall "+name+"'s app, or "+remedy)
	case !w.agent.IsBot:
		return warn(name, found+" is a person's account", "unless "+name+" runs as that person, "+remedy)
	}
	return pass(name, "%s", found)
}

// checkChannel checks that a channel is open, and that the bot is in it.
func (w *workspace) checkChannel(name, setting, id string, channel slackchat.Channel, err error) Check {
	where := fmt.Sprintf("#%s (%s)", channel.Name, id)
	switch {
	case slackchat.HasCode(err, "channel_not_found"):
		return fail(name, "the bot sees no channel "+id, "check "+setting+"; if the channel is private, "+invite(w.bot.Name))
	case err != nil:
		return slackFailure(name, setting+" "+id, err)
	case channel.Archived:
		return fail(name, where+" is archived", "unarchive it, or change "+setting)
	case !channel.Joined:
		return fail(name, "the bot is not in "+where, invite(w.bot.Name))
	}
	return pass(name, "the bot is in %s", where)
}

func (w *workspace) checkMembers(agentKnown bool) []Check {
	if w.membersErr != nil {
		return []Check{slackFailure("test channel members", "#"+w.test.Name, w.membersErr)}
	}
	var checks []Check
	if w.testerCheck.Status == OK && w.tester.TeamID == w.bot.TeamID {
		checks = append(checks, w.checkMember("test user in channel", w.tester.Name, w.tester.UserID))
	}
	if agentKnown {
		checks = append(checks, w.checkMember(w.target.Config.Agent.Name()+" in channel", w.agent.Name, w.agent.ID))
	}
	return checks
}

func (w *workspace) checkMember(name, user, id string) Check {
	if !slices.Contains(w.members, id) {
		return fail(name, who(user, id)+" is not in #"+w.test.Name, invite(user))
	}
	return pass(name, "%s is in #%s", who(user, id), w.test.Name)
}

func (w *workspace) checkReportChannel() Check {
	const name, setting = "report channel", "slack.report_channel"
	id, user := w.target.Config.Slack.ReportChannel, w.reportUser
	switch {
	case strings.HasPrefix(id, "D"):
		return fail(name, id+" is a direct message's id", "set "+setting+" to the person's user id")
	case !isUserID(id):
		return w.checkChannel(name, setting, id, w.report, w.reportErr)
	case w.reportErr != nil:
		return slackFailure(name, setting+" "+id, w.reportErr)
	case user.IsBot || user.Deleted:
		return fail(name, who(user.Name, id)+" is a bot or deactivated, and takes no direct message", "set "+setting+" to a channel or an active person")
	}
	return pass(name, "a direct message to %s", who(user.Name, id))
}

func invite(user string) string { return "type /invite @" + user + " there" }
