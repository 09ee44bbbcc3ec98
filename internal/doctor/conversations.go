package doctor

import (
	"context"
	"slices"

	"navismoke/internal/scenario"
)

const (
	dmName = "direct messages"
	// The shipped manifest has none of this, since it opens all of the test user's DMs to the app.
	addUserScopes = "add that under User Token Scopes, which lets the app read all of the test user's DMs, and reinstall the app as the test user"
)

// scenariosThat returns the ids of the scenarios that a plan would send and that fit.
func scenariosThat(plan scenario.Plan, fit func(scenario.Scenario) bool) (ids []string) {
	for _, step := range plan.Steps {
		if step.Skip == "" && step.Attempt == 0 && fit(step.Scenario) {
			ids = append(ids, step.Scenario.ID)
		}
	}
	return ids
}

func inDM(s scenario.Scenario) bool { return s.InDM }

// checkDM checks the scopes that a plan's DM needs, if it has one. Slack does not tell which events an app has.
func (w *workspace) checkDM(plan scenario.Plan) []Check {
	ids := scenariosThat(plan, inDM)
	if ids == nil || w.testerCheck.Status != OK {
		return nil
	}
	scopes := checkScopes(dmName, w.tester.Scopes, []string{"im:write", "im:history"})
	scopes.Detail = "for " + some(ids) + ", the test user's token: " + scopes.Detail
	if scopes.Status == Fail {
		scopes.Remedy = addUserScopes + ". For serve, also subscribe to the event message.im on behalf of users"
		return []Check{scopes}
	}
	checks := []Check{scopes, pass(dmName, "not checked: %s needs its Messages tab on, the scope im:history and the event message.im", w.target.Config.Agent.Name())}
	switch {
	case !w.target.Socket:
		return checks
	case w.target.Config.Agent.FinishesByReply():
		return append(checks, pass(dmName, "not checked: serve needs the user event message.im, or it sees an answer up to 30 s late"))
	case slices.Contains(w.tester.Scopes, "reactions:read"):
		return append(checks, pass(dmName, "not checked: serve needs the user events message.im and reaction_added, or it sees a turn's end up to 30 s late"))
	}
	return append(checks, warn(dmName, "without the user scope reactions:read, serve sees a turn's end in a DM up to 30 s late",
		"add it, subscribe to message.im and reaction_added on behalf of users, and reinstall the app"))
}

// checkUnmentioned says what a message with no mention needs of the agent's app, which we cannot look into.
func (w *workspace) checkUnmentioned(plan scenario.Plan) []Check {
	ids := scenariosThat(plan, func(s scenario.Scenario) bool { return s.NoMention && !s.InDM })
	if ids == nil {
		return nil
	}
	kind := "channels"
	if w.test.Private {
		kind = "groups"
	}
	return []Check{pass("mention: false", "not checked: to hear %s, %s needs the scope %s:history and the event message.%s",
		some(ids), w.target.Config.Agent.Name(), kind, kind)}
}

// openDM adds the test user's DM with the agent to a report, if the plan needs it and nothing has failed.
func (w *workspace) openDM(ctx context.Context, report Report) Report {
	if scenariosThat(w.target.Plan, inDM) == nil || report.Err() != nil {
		return report
	}
	var err error
	if report.Setup.DMChannel, err = w.target.Tester.OpenDM(ctx, w.navi.ID); err != nil {
		report.Checks = append(report.Checks, slackFailure(dmName, "no DM could be opened with "+who(w.navi.Name, w.navi.ID), err))
	}
	return report
}
