package doctor

import (
	"slices"
	"strings"
	"testing"

	"navismoke/internal/scenario"
)

func planOf(turns ...scenario.Scenario) (plan scenario.Plan) {
	for _, s := range turns {
		plan.Steps = append(plan.Steps, scenario.Step{Scenario: s})
	}
	return plan
}

// withIntern adds a person who has installed the app, and returns their id.
func (s *site) withIntern() string {
	id := s.slack.AddUser("ivy")
	s.slack.Join(s.smokes, id)
	s.Config.Slack.Users = map[string]string{"intern": "SLACK_INTERN_TOKEN"}
	s.Secrets.People = map[string]string{"intern": s.slack.Authorize(s.ours.AppID, id)}
	return id
}

func TestPreflightNamesWhatAPersonOrAFileLacks(t *testing.T) {
	asIntern := scenario.Scenario{ID: "T-1", As: "intern"}
	for want, change := range map[string]func(s *site, intern string){
		"SLACK_INTERN_TOKEN: not set":                     func(s *site, _ string) { s.Secrets.People = nil },
		"SLACK_INTERN_TOKEN: holds a bot token":           func(s *site, _ string) { s.Secrets.People["intern"] = s.Secrets.BotToken },
		"SLACK_INTERN_TOKEN: belongs to the test user":    func(s *site, _ string) { s.Secrets.People["intern"] = s.Secrets.UserToken },
		"SLACK_INTERN_TOKEN: could not sign in":           func(s *site, _ string) { s.Secrets.People["intern"] = "xoxp-revoked" },
		`T-1 would be sent as "intern", whom`:             func(s *site, _ string) { s.Config.Slack.Users = nil },
		"intern in channel: @ivy":                         func(s *site, intern string) { s.slack.Leave(s.smokes, intern) },
		"for T-1, intern's token: missing files:write":    func(s *site, _ string) { s.Plan.Steps[0].Scenario.Files = []string{"a.txt"} },
		"for T-1, intern's token: missing im:write, im:h": func(s *site, _ string) { s.Plan.Steps[0].Scenario.InDM = true },
		"for T-2, the test user's token: missing files:write": func(s *site, _ string) {
			s.Plan = planOf(scenario.Scenario{ID: "T-2", Files: []string{"a.txt"}})
		},
	} {
		t.Run(want, func(t *testing.T) {
			s := newSite(t)
			s.Plan = planOf(asIntern)
			change(s, s.withIntern())
			if err := s.preflight(t).Err(); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
				t.Errorf("got %v, want that one fault", err)
			}
		})
	}
}

func TestPreflightFindsEachPersonAndTheirDM(t *testing.T) {
	s := newSite(t)
	s.app.UserScopes = append(s.app.UserScopes, "im:write", "im:history")
	s.installWithout()
	intern := s.withIntern()
	s.Config.Slack.Users["unused"] = "SLACK_UNSET_TOKEN"
	s.Plan = planOf(scenario.Scenario{ID: "T-1", As: "intern", InDM: true}, scenario.Scenario{ID: "T-2"})
	r := s.preflight(t)
	if person := r.Setup.People["intern"]; r.Err() != nil || person.ID != intern || person.DMChannel != s.slack.DM(intern, s.navi) {
		t.Errorf("the intern is %+v, and the error %v", person, r.Err())
	}
	if len(r.Setup.People) != 1 || r.Setup.DMChannel != "" {
		t.Errorf("more was set up than the plan needs: %+v", r.Setup)
	}
}

func TestAPressNeedsNoTokenOutsideTheSandbox(t *testing.T) {
	plan := planOf(
		scenario.Scenario{ID: "ask"},
		scenario.Scenario{ID: "press", InThreadOf: "ask", Press: "Approve", As: "intern"},
		scenario.Scenario{ID: "after", InThreadOf: "press", As: "intern"},
	)
	if got := (speaker{turns: new(workspace).turnsToSend(plan)}).idsWhere(anyTurn); !slices.Equal(got, []string{"ask"}) {
		t.Errorf("a real workspace would be sent %v", got)
	}
}
