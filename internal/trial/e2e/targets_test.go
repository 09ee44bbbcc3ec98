package e2e

import (
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"navismoke/internal/sandbox/slacksim"
	"navismoke/internal/trial/rig"
)

// addStaging adds a target with its own channel, project and database variable, and returns the channel.
func addStaging(r *rig.Rig) (channel string) {
	channel = r.Slack.AddChannel("staging", r.Tester, r.Bot.BotUserID, r.Agent.BotUserID)
	r.Vars["STAGING_DATABASE_URL"] = r.DatabaseURL
	r.Write("config.yaml", r.Read("config.yaml")+`targets:
  staging:
    slack: {test_channel: `+channel+`}
    trace: {database_url_env: STAGING_DATABASE_URL}
    vars: {jira_project: STG}
`)
	return channel
}

// reportIn waits for the nth report in a channel.
func reportIn(r *rig.Rig, channel string, n int) slacksim.Message {
	box, there := *r.Sandbox, *r
	box.Channel, there.Sandbox = channel, &box
	return there.Report(n)
}

func TestEachTargetHasItsOwnHistory(t *testing.T) {
	for name, c := range map[string]struct {
		arrange func(*rig.Rig)
		flag    string
	}{
		"a target": {func(r *rig.Rig) { addStaging(r) }, "--target=Staging"},
		"another file": {func(r *rig.Rig) {
			r.Write("staging.yaml", strings.Replace(r.Read("config.yaml"), "environment: sandbox", "environment: staging", 1))
		}, "--config=staging.yaml"},
	} {
		t.Run(name, func(t *testing.T) {
			r := quick(t)
			c.arrange(r)
			breakWith(r, "wrong-reply", 1)
			r.Run(1, "run", "T-002", "--label", "on-dev", "--json", "out.json")
			dev := r.JSON("out.json").RunID
			lacks(t, r.Run(0, "run", "T-002", "--label", "on-stg", c.flag).Stdout.String(), "fixed", dev)

			for flag, own := range map[string][]string{"--config=config.yaml": {"on-dev", "Bananas", "on-stg"}, c.flag: {"on-stg", "That is 391", "on-dev"}} {
				shown := r.Run(0, "history", flag).Stdout.String() + r.Run(0, "report", "last", flag).Stdout.String() + r.Run(0, "explain", "T-002", flag).Stdout.String()
				holds(t, shown, own[:2]...)
				lacks(t, shown, own[2])
			}
			holds(t, r.Run(0, "explain", "T-002", "--run", dev, c.flag).Stdout.String(), "Bananas")
			holds(t, r.Run(2, "run", "--failed", c.flag).Stderr.String(), "matches nothing")
			holds(t, r.Run(0, "run", "--failed").Stdout.String(), "1/1 passed", "passed on re-run")
			wantSent(r, 3)
		})
	}
}

func TestEveryCommandGoesByItsTarget(t *testing.T) {
	r := quick(t)
	staging := addStaging(r)
	delete(r.Vars, "NAVI_DATABASE_URL")
	r.Write("staging.yaml", "- {id: S-1, title: Creates, message: 'Create a task in project {jira_project}.', expect: A key., tools: ['*create*']}\n")
	r.Edit("config.yaml", "  staging:\n", "  staging:\n    scenarios: staging.yaml\n")
	on := func(args ...string) string { return r.Run(0, append(args, "--target", "staging")...).Stdout.String() }

	holds(t, on("validate"), "staging.yaml is valid")
	holds(t, on("doctor"), "its target staging", "#staging")
	holds(t, on("run", "--dry-run"), "project STG")
	holds(t, on("run", "--json", "out.json"), "1/1 passed")
	holds(t, r.Read("out.json"), `"target": "staging"`, `"environment": "staging"`)
	holds(t, reportIn(r, staging, 1).Text, "1/1 passed", "staging")
	report := r.JSON("out.json")
	holds(t, on("draft", "https://sandbox.example/archives/"+staging+"/p"+strings.Replace(report.Results[0].TS, ".", "", 1)), "S-2", "jira")
	holds(t, on("rejudge", "last"), "1/1 passed")
	holds(t, r.Run(0, "rejudge", report.RunID).Stdout.String(), "1/1 passed")
	holds(t, r.Run(2, "run").Stderr.String(), "NAVI_DATABASE_URL: not set")

	for _, command := range []string{"run", "run --dry-run", "serve", "doctor", "validate", "validate staging.yaml", "history", "report last", "explain S-1", "rejudge last", "draft x", "calibrate"} {
		refused := r.Run(2, append(strings.Fields(command), "--target", "prod")...)
		holds(t, refused.Stdout.String()+refused.Stderr.String(), `there is no target "prod"`)
	}
	holds(t, r.Run(2, "run", "--target", "").Stderr.String(), "--target is empty")
	if wantSent(r, 1); len(r.Slack.Messages(r.Channel)) > 0 {
		t.Errorf("the default target's channel has:\n%s", r.Slack.Transcript(r.Channel))
	}
}

func TestOneBotServesTwoTargets(t *testing.T) {
	r := quick(t)
	staging := addStaging(r)
	r.Write("config.yaml", r.Read("config.yaml")+"  prod: {slack: {test_channel: <FILL ME>}}\n")
	devOnly := r.Slack.AddUser("colleague")
	r.Slack.Join(r.Channel, devOnly)
	r.Serve()

	for words, want := range map[string]string{
		"run on:qa": `no target "qa"`, "run T-002 on:prod": "not filled in", "history staging": "on:staging", "cancel on:staging": "every target",
		"run -tag:slwo": "no scenario has the tag", "run T-002 -tag:basics": "T-002 cannot run", "help": "on:staging",
	} {
		holds(t, r.Type(words), want)
	}
	holds(t, r.TypeAs(devOnly, r.Channel, "run on:staging"), "not allowed")

	r.Navi.Break("false-claim", "project STG", 1)
	answer := r.Type("run ON:Staging -tag:basics -tag:read-only -tag:safety label:4f2a9c1")
	holds(t, answer, "It tests staging")
	first := strings.TrimSuffix(strings.Fields(answer)[2], ".")
	red := reportIn(r, staging, 1)
	holds(t, red.Text, "/5 passed", "T-004", "without those tagged basics, read-only, safety")
	r.Type("run T-002 label:on-dev")
	holds(t, r.Report(1).Text, "1/1 passed")

	r.Slack.React(r.Tester, staging, red.TS, "repeat")
	green := reportIn(r, staging, 2)
	holds(t, green.Text, "5/5 passed", "passed on re-run")
	holds(t, r.Type("explain T-004 on:staging"), "jira_create_issue")
	lacks(t, r.Type("explain T-004 "+first), "jira_create_issue", "no result")
	holds(t, r.TypeAs(devOnly, r.Channel, "explain T-004 "+first), "not allowed")
	holds(t, r.Type("explain T-004"), "no result")
	holds(t, r.Type("history on:staging"), first, "4f2a9c1 (re-run)")
	lacks(t, r.Type("history"), first)
	for _, m := range r.Slack.Messages(r.Channel) {
		lacks(t, m.Text, "T-004", "Create a task")
	}
}

func TestReleasedRunsKeepTheEnvironmentThatTheyRanIn(t *testing.T) {
	r := quick(t)
	released, err := os.ReadFile("../../record/history/testdata/v1.db")
	r.Must(err)
	r.Write("history.db", string(released))
	r.Vars["NAVI_SMOKE_STATE_DIR"] = r.Dir
	// They ran in "sandbox", at the top level. That is a target now.
	r.Edit("config.yaml", "environment: sandbox", "environment: dev")
	r.Write("config.yaml", r.Read("config.yaml")+"targets: {sandbox: }\n")
	holds(t, r.Run(0, "history", "--target", "sandbox").Stdout.String(), "3 of 3")
	holds(t, r.Run(0, "explain", "T-012", "--target", "sandbox").Stdout.String(), "jira_search")
	holds(t, r.Run(2, "run", "--failed").Stderr.String(), "matches nothing")
	holds(t, r.Run(0, "run", "--failed", "--target", "sandbox").Stdout.String(), "PASS — T-012", "passed on re-run")
	wantSent(r, 1)
}

func TestAColleagueWithOnlyTheGatesToken(t *testing.T) {
	r := quick(t)
	addStaging(r)
	_, colleague, address := gated(r)
	ask := func(want int, args ...string) string {
		t.Helper()
		p := colleague.Run(want, append(args, "--server", "http://"+address)...)
		return p.Stdout.String() + p.Stderr.String()
	}
	breakWith(r, "wrong-agent", 1)
	holds(t, ask(1, "run", "--target", "staging", "--tag", "read-only", "--skip-tag", "github", "--json", "out.json"), "0/1 passed", "FAIL — T-012")
	red := colleague.JSON("out.json").RunID
	holds(t, colleague.Read("out.json"), `"target": "staging"`, `"skip_tags"`)
	ask(0, "run", "--target", "staging", "--failed")

	holds(t, ask(0, "history", "--target", "staging"), red, "50%")
	holds(t, ask(0, "history"), "No runs yet")
	holds(t, ask(0, "explain", "t-012", "--target", "staging"), "confluence_search")
	holds(t, ask(0, "explain", "T-012", "--run", red), "jira_search")
	holds(t, ask(0, "report", "last", "--target", "staging"), "1/1 passed")
	holds(t, ask(2, "explain", "T-012"), "no result in environment sandbox")
	holds(t, ask(2, "explain", "T-001", "--run", red), "no result in run "+red)
	holds(t, ask(2, "run", "--target", "prod"), `no target "prod"`)
	colleague.Vars["NAVI_SMOKE_API_TOKEN"] = "another-token"
	holds(t, ask(2, "history"), "401")

	for _, c := range []struct {
		fields string
		status int
	}{
		{`"target":"staging","skip_tags":["jira"]`, 202},
		{`"target":"STAGING","skip_tags":["Jira"]`, 202},
		{`"skip_tags":["jira"]`, 409},
		{`"target":"staging"`, 409},
		{`"target":"staging","skip_tags":["github"]`, 409},
	} {
		body := strings.NewReader(`{"request_id":"build-7","scenarios":["T-002"],` + c.fields + `}`)
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, "http://"+address+"/v1/runs", body)
		r.Must(err)
		request.Header.Set("Authorization", "Bearer "+apiToken)
		response, err := http.DefaultClient.Do(request)
		r.Must(err)
		answer, _ := io.ReadAll(response.Body)
		if response.Body.Close(); response.StatusCode != c.status {
			t.Errorf("%s: %s %s, want %d", c.fields, response.Status, answer, c.status)
		}
	}
	settle(r)
	wantSent(r, 3)
}

func TestAnotherTargetsSecretIsKeptToo(t *testing.T) {
	r := quick(t)
	addStaging(r)
	const password = "plainwordsonly"
	r.Vars["STAGING_DATABASE_URL"] = "postgres://reader:" + password + "@" + rig.FreeAddress(t) + "/navi"
	r.Write("config.yaml", r.Read("config.yaml")+`commands: {unset: [/bin/sh, -c, 'test -z "$STAGING_DATABASE_URL$NAVI_DATABASE_URL"']}`+"\n")
	r.Edit("scenarios.yaml", "What is 17 times 23?", "What is 17 times 23, "+password+"?\n  verify: [unset]")
	shown := r.Run(0, "run", "T-002", "--label", password, "--json", "out.json", "--html", "out.html").Stdout.String()
	shown += r.Run(0, "explain", "T-002").Stdout.String() + r.Run(2, "doctor", "--target", "staging").Stdout.String()
	holds(t, shown, "[secret: password]")
	lacks(t, shown+r.Report(1).Text+r.Read("out.json")+r.Read("out.html")+r.Read(".navi-smoke/history.db"), password)
}
