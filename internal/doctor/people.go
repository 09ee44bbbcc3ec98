package doctor

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"navismoke/internal/record"
	"navismoke/internal/scenario"
	"navismoke/internal/slackchat"
)

const (
	dmName    = "direct messages"
	filesName = "files"
)

// speaker is the test user, or a person from slack.users, with the turns that a plan has them send.
type speaker struct {
	// name is empty for the test user.
	name  string
	turns []scenario.Scenario

	client   *slackchat.Client
	identity slackchat.Identity
	// signedIn is the check of their token.
	signedIn Check
}

func (s speaker) String() string {
	if s.name == "" {
		return "the test user"
	}
	return s.name
}

// idsWhere returns the ids of the speaker's turns that fit.
func (s speaker) idsWhere(fit func(scenario.Scenario) bool) (ids []string) {
	for _, turn := range s.turns {
		if fit(turn) {
			ids = append(ids, turn.ID)
		}
	}
	return ids
}

func anyTurn(scenario.Scenario) bool      { return true }
func inDM(s scenario.Scenario) bool       { return s.InDM }
func inChannel(s scenario.Scenario) bool  { return !s.InDM }
func sendsFiles(s scenario.Scenario) bool { return len(s.Files) > 0 }

// turnsToSend returns the scenarios that a plan would send here. Outside the sandbox, a press and what follows it are skipped.
func (w *workspace) turnsToSend(plan scenario.Plan) (turns []scenario.Scenario) {
	skipped := map[string]bool{}
	for _, step := range plan.Steps {
		s := step.Scenario
		skipped[s.ID] = step.Skip != "" || skipped[s.InThreadOf] || s.Press != "" && !w.bot.InSandbox()
		if !skipped[s.ID] && step.Attempt == 0 {
			turns = append(turns, s)
		}
	}
	return turns
}

// signInSpeakers returns all who have a turn in the plan, the test user first.
func (w *workspace) signInSpeakers(ctx context.Context, plan scenario.Plan) (speakers []speaker, signOut func()) {
	turns := map[string][]scenario.Scenario{}
	for _, s := range w.turnsToSend(plan) {
		turns[s.As] = append(turns[s.As], s)
	}
	var opened []*slackchat.Client
	for _, name := range slices.Sorted(maps.Keys(turns)) {
		s := speaker{name: name, turns: turns[name], client: w.target.Tester, identity: w.tester, signedIn: w.testerCheck}
		if name != "" {
			s.client = slackchat.New(w.target.Config.Slack.APIURL, w.target.Secrets.People[name])
			opened = append(opened, s.client)
			s.identity, s.signedIn = w.signIn(ctx, s, speakers)
		}
		speakers = append(speakers, s)
	}
	return speakers, func() {
		for _, client := range opened {
			client.Close()
		}
	}
}

// signIn checks that a person's token works, and is not that of the test user or of one of the others.
func (w *workspace) signIn(ctx context.Context, s speaker, others []speaker) (slackchat.Identity, Check) {
	cfg := w.target.Config
	name, listed := cfg.Slack.Users[s.name]
	if !listed {
		detail := fmt.Sprintf("%s would be sent as %.40q, whom the settings do not name", some(s.idsWhere(anyTurn)), s.name)
		return slackchat.Identity{}, fail("slack.users", detail, "add that name, with the variable that holds the person's user token")
	}
	source := "the User OAuth Token (xoxp-) that " + s.name + " gets by installing the app, to send " + some(s.idsWhere(anyTurn))
	id, check := identify(ctx, s.client, variable{name, w.target.Secrets.People[s.name], userPrefix, source})
	if check.Status != OK {
		return id, check
	}
	for _, other := range append(slices.Clip(others), speaker{identity: w.tester}) {
		if other.identity.UserID == id.UserID {
			return id, fail(name, "belongs to "+other.String()+", who is no second person", "set it to "+source)
		}
	}
	if w.botCheck.Status == OK && id.TeamID != w.bot.TeamID {
		return id, fail(name, "is for "+id.Workspace+", and not for "+w.bot.Workspace, "set it to "+source)
	}
	return id, check
}

// checkSpeakers checks what their turns need of each speaker. The workspace's own checks cover the test user's token.
func (w *workspace) checkSpeakers(speakers []speaker) (checks []Check) {
	for _, s := range speakers {
		if s.name != "" {
			checks = append(checks, s.signedIn)
		}
		if s.signedIn.Status != OK {
			continue
		}
		if s.name != "" {
			checks = append(checks, s.checkScopes(s.name+" scopes", anyTurn, "chat:write")...)
		}
		if s.name != "" && s.idsWhere(inChannel) != nil && w.knowsMembers() {
			checks = append(checks, w.checkMember(s.name+" in channel", s.identity.Name, s.identity.UserID))
		}
		checks = slices.Concat(checks, s.checkScopes(filesName, sendsFiles, "files:write"), w.checkDM(s))
	}
	return checks
}

// checkScopes checks the user scopes that some of a speaker's turns need. With no such turn there is no check.
func (s speaker) checkScopes(name string, fit func(scenario.Scenario) bool, needed ...string) []Check {
	ids := s.idsWhere(fit)
	if ids == nil {
		return nil
	}
	check := checkScopes(name, s.identity.Scopes, needed)
	check.Detail = fmt.Sprintf("for %s, %s's token: %s", some(ids), s, check.Detail)
	if check.Status == Fail {
		check.Remedy = "add that under User Token Scopes, and reinstall the app as " + s.String()
	}
	return []Check{check}
}

func dmScopes() []string { return []string{"im:write", "im:history"} }

// checkDM checks the scopes that a speaker's DM needs, if they have one. Slack does not tell which events an app has.
func (w *workspace) checkDM(s speaker) []Check {
	checks := s.checkScopes(dmName, inDM, dmScopes()...)
	if checks == nil {
		return nil
	}
	if checks[0].Status == Fail {
		checks[0].Remedy += ", which lets the app read all of their DMs. For serve, also subscribe to the event message.im on behalf of users"
		return checks
	}
	profile := w.target.Config.Agent
	notChecked := func(need string) []Check { return append(checks, pass(dmName, "not checked: %s", need)) }
	checks = notChecked(profile.Name() + " needs its Messages tab on, the scope im:history and the event message.im")
	switch {
	case !w.target.Socket:
		return checks
	case profile.FinishesByReply():
		return notChecked("serve needs the user event message.im, or it sees an answer up to 30 s late")
	case slices.Contains(s.identity.Scopes, "reactions:read"):
		return notChecked("serve needs the user events message.im and reaction_added, or it sees a turn's end up to 30 s late")
	}
	return append(checks, warn(dmName, "without the user scope reactions:read, serve sees a turn's end in a DM up to 30 s late",
		"add it, subscribe to message.im and reaction_added on behalf of users, and reinstall the app"))
}

// checkUnmentioned says what a message with no mention needs of the agent's app, which we cannot look into.
func (w *workspace) checkUnmentioned(plan scenario.Plan) []Check {
	ids := speaker{turns: w.turnsToSend(plan)}.idsWhere(func(s scenario.Scenario) bool { return s.NoMention && !s.InDM })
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

// addSpeakers puts each speaker into a report's set-up, with their DM with the agent if they need one.
func (w *workspace) addSpeakers(ctx context.Context, report *Report, speakers []speaker) {
	for _, s := range speakers {
		person := record.Person{ID: s.identity.UserID}
		if s.idsWhere(inDM) != nil {
			var err error
			if person.DMChannel, err = s.client.OpenDM(ctx, w.agent.ID); err != nil {
				subject := s.String() + " could open no DM with " + who(w.agent.Name, w.agent.ID)
				report.Checks = append(report.Checks, slackFailure(dmName, subject, err))
			}
		}
		switch {
		case s.name == "":
			report.Setup.DMChannel = person.DMChannel
		case report.Setup.People == nil:
			report.Setup.People = map[string]record.Person{s.name: person}
		default:
			report.Setup.People[s.name] = person
		}
	}
}
