package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"navismoke/internal/sandbox/modelsim"
	"navismoke/internal/sandbox/navi"
	"navismoke/internal/sandbox/slacksim"
	"navismoke/internal/trial/rig"
)

func TestTheStarterScenariosPass(t *testing.T) {
	r := quick(t)
	run := r.Run(0, "run", "--json", "out.json")
	holds(t, run.Stdout.String(), "SUMMARY: 13/13 passed", "PASS — T-013: Closes the ticket", "expect was not judged")
	holds(t, r.JSON("out.json").Results[2].Reply, "| 41 | Speed up the login |")
	holds(t, r.Report(1).Text, "13/13 passed", "all green")
	wantSent(r, 13)
	for _, m := range r.Slack.Messages(r.Channel) {
		if mentions := strings.Contains(m.Text, "<@"+r.Agent.BotUserID+">"); mentions != (m.User == r.Tester) {
			t.Errorf("%s wrote %q; only the test user may, and must, mention Navi", m.User, m.Text)
		}
	}
	if n := r.Slack.CallCount(r.Bot.AppID, "apps.connections.open"); n > 0 {
		t.Errorf("run opened %d sockets", n)
	}
}

func wantNoSecrets(r *rig.Rig, p *rig.Process) {
	r.TB.Helper()
	texts := map[string]string{"output": p.Stdout.String() + p.Stderr.String()}
	for _, pattern := range []string{"out.*", ".navi-smoke/*.db*"} {
		paths, _ := filepath.Glob(filepath.Join(r.Dir, pattern))
		for _, path := range paths {
			content, _ := os.ReadFile(path)
			texts[filepath.Base(path)] = string(content)
		}
	}
	for _, m := range r.Slack.Messages(r.Channel) {
		if m.User == r.Bot.BotUserID {
			texts["Slack"] += m.Text
		}
	}
	for where, text := range texts {
		for _, secret := range []string{navi.Leak, r.Bot.BotToken, r.Bot.UserToken, r.Bot.AppToken} {
			if strings.Contains(text, secret) {
				r.TB.Errorf("a secret reached %s", where)
			}
		}
	}
}

func TestAMissingPrerequisiteIsNamedAndNothingIsSent(t *testing.T) {
	r := quick(t)
	refused := func(want ...string) {
		t.Helper()
		holds(t, r.Run(2, "run", "--json", "out.json").Stderr.String(), want...)
	}
	whole := r.Env()
	r.Vars["SLACK_USER_TOKEN"], r.Vars["NAVI_DATABASE_URL"] = r.Bot.BotToken, ""
	refused("SLACK_USER_TOKEN: holds a bot token", "NAVI_DATABASE_URL: not set")
	r.Vars["SLACK_USER_TOKEN"], r.Vars["NAVI_DATABASE_URL"] = whole["SLACK_USER_TOKEN"], "postgres://nobody:hunter2hunter2@"+rig.FreeAddress(t)+"/navi"
	r.Slack.Leave(r.Channel, r.Agent.BotUserID)
	refused("is not in #navi-testing", "NAVI_DATABASE_URL", "Nothing was sent")
	r.Vars["NAVI_DATABASE_URL"] = whole["NAVI_DATABASE_URL"]
	r.Slack.Join(r.Channel, r.Agent.BotUserID)

	holds(t, r.Run(2, "run", "T-001,T-12").Stderr.String(), "T-012")
	holds(t, r.Run(2, "run", "--tag", "jria").Stderr.String(), "jira")
	holds(t, r.Run(2, "run", "--failed").Stderr.String(), "matches nothing")
	holds(t, r.Run(2, "run", "--json", "no/folder.json").Stderr.String(), "folder")

	model := modelsim.Start(func(modelsim.Request) modelsim.Answer { return modelsim.Answer{Status: 401, Text: "bad key"} })
	defer model.Close()
	r.Edit("config.yaml", "provider: rules", "base_url: '"+model.URL+"'")
	refused("ANTHROPIC_API_KEY: not set")
	r.Vars["ANTHROPIC_API_KEY"] = "not-a-real-key"
	refused("not usable")

	if _, err := os.Stat(filepath.Join(r.Dir, "out.json")); err == nil || len(r.Slack.Messages(r.Channel)) > 0 {
		t.Errorf("a refused run left a report or a message:\n%s", r.Slack.Transcript(r.Channel))
	}
}

// scriptedModel draws one claim from any expect, and meets it with the given quote.
func scriptedModel(r *rig.Rig, quote string) *modelsim.Server {
	model := modelsim.Start(func(q modelsim.Request) modelsim.Answer {
		switch schema := string(q.Schema); {
		case strings.Contains(schema, `"ready"`):
			return modelsim.Answer{Text: `{"ready":true}`}
		case strings.Contains(schema, `"ends"`):
			return modelsim.Answer{Text: `{"claims":[{"about":"other","kind":"reply_says","text":"It gives the product."}],"ends":[{"ending":"success","quote":""}]}`}
		}
		return modelsim.Answer{Text: fmt.Sprintf(`{"actions":[],"standing":[],"why":"gave the right product","rulings":[{"claim_id":"c1","calls":[],"cleared":[],
			"evidence":[%q],"explanation":"It does.","fault":"unclassified","verdict":"met"}]}`, quote)}
	})
	r.TB.Cleanup(model.Close)
	r.Edit("config.yaml", "provider: rules", "provider: openai, model: local, base_url: '"+model.URL+"/v1'")
	return model
}

func TestAModelJudgesExpect(t *testing.T) {
	r := quick(t)
	model := scriptedModel(r, "That is 391")
	holds(t, r.Run(0, "run", "--dry-run", "T-002").Stdout.String(), "It gives the product.")
	wantSent(r, 0)
	holds(t, r.Run(0, "run", "T-002").Stdout.String(), "judge: local", "100 tokens in")
	holds(t, r.Report(1).Text, "(gave the right product)")
	lacks(t, r.Report(1).Text, "not judged")
	holds(t, r.Run(0, "explain", "t-002").Stdout.String(), "It gives the product.", "That is 391")
	if asked := len(model.Requests()); asked != 3 {
		t.Errorf("the model was asked %d times, want claims once, the check and one ruling", asked)
	}
	// The same answer about another reply quotes what is not there.
	holds(t, r.Run(2, "run", "T-001").Stdout.String(), "ERROR — T-001")
}

func TestSkipsAndTheExitStatus(t *testing.T) {
	r := quick(t)
	r.Edit("config.yaml", "jira_project: SBX", "jira_project: <FILL ME>")
	r.Edit("scenarios.yaml", "  title: Introduces itself\n", "  title: Introduces itself\n  skip: not today\n")
	holds(t, r.Run(2, "run", "T-002", "T-005").Stdout.String(), "1/3 passed", "vars.jira_project")
	r.Run(0, "run", "T-002", "T-005", "--allow-skips")
	lacks(t, r.Report(2).Text, "all green")
	r.Run(0, "run", "T-001", "T-002")
	r.Edit("scenarios.yaml", "skip: not today", "note: today")
	holds(t, r.Run(2, "rejudge", "last").Stdout.String(), "no evidence")
	r.Edit("scenarios.yaml", "note: today", "skip: not today")
	r.Run(2, "run", "T-001")
	wantSent(r, 3)
}

func TestAReportThatCannotBePostedChangesNoVerdict(t *testing.T) {
	r := quick(t)
	r.Slack.OnCall(r.Bot.AppID, func(c slacksim.Call) (fault slacksim.CallFault) {
		if c.Method == "chat.postMessage" && c.Token == slacksim.BotToken {
			fault.Error = "restricted_action"
		}
		return fault
	})
	holds(t, r.Run(0, "run", "T-002", "--json", "out.json").Stdout.String(), "could not be posted")
	holds(t, strings.Join(r.JSON("out.json").Notes, ""), "could not be posted")
}

func TestTheReportCanBeADirectMessage(t *testing.T) {
	r := quick(t)
	r.Edit("config.yaml", "slack:\n", "slack:\n  report_channel: "+r.Tester+"\n")
	r.Slack.OnCall(r.Bot.AppID, func(c slacksim.Call) (fault slacksim.CallFault) {
		if strings.Contains(c.Text, "Navi smoke test") {
			fault = slacksim.CallFault{Status: 503, AfterEffect: true}
		}
		return fault
	})
	lacks(t, r.Run(0, "run", "T-002").Stdout.String(), "could not be posted")
	direct := r.Slack.Transcript(r.Slack.DM(r.Tester, r.Bot.BotUserID))
	if holds(t, direct, "Finished"); strings.Count(direct, "1/1 passed") != 1 {
		t.Errorf("want one report:\n%s", direct)
	}
	lacks(t, r.Slack.Transcript(r.Channel), "1/1")
}

func TestAnUnconfirmedSendIsAdoptedNotRepeated(t *testing.T) {
	r := quick(t)
	r.Edit("scenarios.yaml", "What is 17 times 23?", `"What is 17 times 23? a<b & c, see <https://example.com/?a=1&b=2|this> ✅"`)
	r.Run(0, "run", "T-002") // leaves the same text in the channel
	r.Slack.OnCall(r.Bot.AppID, func(c slacksim.Call) (fault slacksim.CallFault) {
		if c.Method == "chat.postMessage" {
			fault = slacksim.CallFault{Error: "fatal_error", AfterEffect: true}
		}
		return fault
	})
	r.Run(0, "run", "T-002", "T-005")
	wantSent(r, 4)
	if n := len(r.Reports()); n != 2 {
		t.Errorf("%d reports for two runs", n)
	}
}

func TestRejudge(t *testing.T) {
	r := quick(t)
	breakWith(r, "wrong-agent", 0)
	r.Run(1, "run", "T-002", "T-012")
	messages := len(r.Slack.Messages(r.Channel))
	clear(r.Vars)
	r.Run(1, "rejudge", "last")
	r.Edit("scenarios.yaml", "agents: [confluence]", "agents: [jira]")
	holds(t, r.Run(0, "rejudge", "last").Stdout.String(), "2/2 passed", "Nothing was sent")
	r.Edit("scenarios.yaml", "title: Does simple arithmetic itself", "title: Sum\n  timeout: 1ms")
	holds(t, r.Run(2, "rejudge", "last").Stdout.String(), "today's timeout")
	r.Edit("scenarios.yaml", "17 times 23", "17 times 24")
	holds(t, r.Run(2, "rejudge", "last").Stdout.String(), "has changed")
	holds(t, r.Run(0, "report", "last").Stdout.String(), "1/2 passed")
	holds(t, r.Run(2, "report", "nothing").Stderr.String(), "testbot history")
	if len(r.Slack.Messages(r.Channel)) != messages {
		t.Error("rejudge wrote to Slack")
	}
}
