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
	navi := w.checkAgent()
	checks = append(checks, navi)
	if id := w.target.Config.Slack.TestChannel; id != "" { // else the settings are at fault
		checks = append(checks, w.checkChannel("test channel", "slack.test_channel", id, w.test, w.testErr))
	}
	if w.testErr == nil {
		checks = append(checks, w.checkMembers(navi.Status != Fail)...)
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
	navi, settings := who(w.navi.Name, w.navi.ID), w.target.Config.Agent
	name := settings.Name()
	remedy := "set agent.user_id to the id of " + name + "'s bot user"
	switch {
	case errors.Is(w.naviErr, slackchat.ErrHandle):
		return fail(name, strings.TrimSuffix(w.naviErr.Error(), ": "+slackchat.ErrHandle.Error()), slackchat.ErrHandle.Error())
	case w.naviErr != nil && settings.UserID != "":
		return slackFailure(name, "agent.user_id "+settings.UserID, w.naviErr)
	case w.naviErr != nil:
		return slackFailure(name, "agent.handle "+settings.Handle, w.naviErr)
	case w.navi.ID == w.bot.UserID:
		return fail(name, navi+" is the user of "+botToken, "give navi-smoke a Slack app of its own, and "+remedy)
	case w.navi.ID == w.tester.UserID:
		return fail(name, navi+" is the test user", remedy)
	case w.navi.Deleted:
		return fail(name, navi+" is deactivated", "reinstall "+name+"'s app, or "+remedy)
	case !w.navi.IsBot:
		return warn(name, navi+" is a person's account", "unless "+name+" runs as that person, "+remedy)
	}
	return pass(name, "%s", navi)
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

func (w *workspace) checkMembers(naviKnown bool) []Check {
	if w.membersErr != nil {
		return []Check{slackFailure("test channel members", "#"+w.test.Name, w.membersErr)}
	}
	var checks []Check
	if w.testerCheck.Status == OK && w.tester.TeamID == w.bot.TeamID {
		checks = append(checks, w.checkMember("test user in channel", w.tester.Name, w.tester.UserID))
	}
	if naviKnown {
		checks = append(checks, w.checkMember(w.target.Config.Agent.Name()+" in channel", w.navi.Name, w.navi.ID))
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
