package sandbox

import (
	"maps"
	"slices"
	"strings"
)

// Person is someone beside the test user who is in the test channel and has installed the bot's app.
type Person struct {
	ID, Token string
	// Variable is the name of the token in the bot's environment.
	Variable string
}

// addPeople takes the Variable of each person by their name.
func (s *Sandbox) addPeople(variables map[string]string) {
	s.People = map[string]Person{}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		id := s.Slack.AddUser(name)
		s.Slack.Join(s.Channel, id)
		s.People[name] = Person{ID: id, Token: s.Slack.Authorize(s.Bot.AppID, id), Variable: variables[name]}
	}
}

// peopleEnv tells an agent who is who, so that it can let them past a bot_id filter and give each their rights.
func (s *Sandbox) peopleEnv() map[string]string {
	env := map[string]string{"SMOKE_TEST_USER_ID": s.Tester, "SMOKE_USER_IDS": s.Tester}
	for _, name := range slices.Sorted(maps.Keys(s.People)) {
		env["SMOKE_USER_ID_"+strings.ToUpper(strings.ReplaceAll(name, "-", "_"))] = s.People[name].ID
		env["SMOKE_USER_IDS"] += "," + s.People[name].ID
	}
	return env
}
