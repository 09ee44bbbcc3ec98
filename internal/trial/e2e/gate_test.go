package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"navismoke/internal/sandbox/navi"
	"navismoke/internal/sandbox/slacksim"
	"navismoke/internal/trial/rig"
)

const apiToken = "the-pipeline-token"

// gated starts the bot with its routes, and returns a rig for a pipeline, which has only the token.
func gated(r *rig.Rig, flags ...string) (bot *rig.Process, pipeline *rig.Rig, address string) {
	address, r.Vars["NAVI_SMOKE_API_TOKEN"] = rig.FreeAddress(r.TB), apiToken
	pipeline = &rig.Rig{Sandbox: r.Sandbox, TB: r.TB, Binary: r.Binary, Dir: r.TB.TempDir(),
		Vars: map[string]string{"NAVI_SMOKE_API_TOKEN": apiToken}}
	return r.Serve(append(flags, "--listen", address)...), pipeline, address
}

func TestAWeek(t *testing.T) {
	r := quick(t)
	_, pipeline, address := gated(r)
	deploy := func(want int, label string, args ...string) string {
		t.Helper()
		return pipeline.Run(want, append([]string{"run", "--server", "http://" + address, "--label", label,
			"--json", "out.json", "--junit", "out.xml", "--html", "out.html"}, args...)...).Stdout.String()
	}

	// Monday: a green deploy.
	holds(t, deploy(0, "aaa111"), "13/13 passed", "aaa111")
	holds(t, pipeline.Read("out.xml"), `failures="0"`)
	green := pipeline.JSON("out.json").RunID

	// Tuesday: a deploy breaks routing.
	breakWith(r, "wrong-agent", 0)
	holds(t, deploy(1, "bbb222"), "FAIL — T-012")
	holds(t, r.Report(2).Text, "new since run "+green+" (aaa111)", "agents: jira instead of confluence")
	holds(t, pipeline.Read("out.xml"), "<failure")
	holds(t, pipeline.Read("out.html"), "jira_search")
	holds(t, r.Type("explain t-012"), "jira_search", "On-call handbook")
	holds(t, r.Run(0, "explain", "T-012").Stdout.String(), "jira_search", "requested as confluence")
	deploy(1, "bbb222", "--failed")
	holds(t, r.Report(3).Text, "0/1 passed", "failing since")

	// Wednesday: one scenario is suspected of being flaky.
	breakWith(r, "wrong-reply", 1)
	holds(t, deploy(1, "bbb222", "T-002", "--repeat", "3"), "2/3")
	if got := pipeline.JSON("out.json").Results; len(got) != 1 || got[0].Attempts.Passed != 2 || got[0].Attempts.Total != 3 || got[0].Status != "fail" {
		t.Errorf("results = %+v", got)
	}
	rerun(r, r.Tester, r.Report(4))
	holds(t, r.Report(5).Text, "passed on re-run", "flaky")

	// Thursday: the fix.
	r.Navi.Choose(func(string) navi.Fault { return "" })
	holds(t, deploy(0, "ccc333"), "13/13 passed")
	awaitText(r, "fixed: it had been failing since")
	holds(t, r.Run(0, "history").Stdout.String(), green, "ccc333", "T-012", "50%")
	holds(t, r.Type("history"), green, "T-012")

	// Friday: a conversation becomes a scenario.
	thread := converse(r, "Create a task in Jira project SBX for the outage.", "Assign it to me.")
	link := "https://sandbox.example/archives/" + r.Channel + "/p" + strings.Replace(thread, ".", "", 1)
	drafted := r.Run(0, "draft", link).Stdout.String()
	holds(t, drafted, "T-014", "in_thread_of: T-014", "jira")
	holds(t, r.Type("draft <"+link+">"), "in_thread_of: T-014")
	r.Write("scenarios.yaml", r.Read("scenarios.yaml")+"\n"+drafted)
	holds(t, deploy(0, "ccc333", "T-015"), "2/2 passed")
}

// converse has the tester talk to Navi in one thread, and returns its root.
func converse(r *rig.Rig, requests ...string) (root string) {
	for _, request := range requests {
		ts := r.Slack.Post(r.Tester, r.Channel, root, "<@"+r.Agent.BotUserID+"> "+request)
		if root == "" {
			root = ts
		}
		r.Await("Navi's answer", func() bool {
			done := func(m slacksim.Message) bool {
				return len(m.Reactions) == 1 && m.Reactions[0].Name == "white_check_mark"
			}
			thread := r.Slack.Thread(r.Channel, root)
			return len(thread) > 1 && thread[len(thread)-2].TS == ts && done(thread[len(thread)-2])
		})
	}
	return root
}

func TestThePipelineSurvivesTheBotsRestart(t *testing.T) {
	r := quick(t)
	bot, pipeline, address := gated(r)
	release := holdNavi(r)
	run := pipeline.Start("run", "--server", "http://"+address, "T-005")
	awaitSent(r, 1)
	bot.Stop(os.Kill)
	r.Await("the pipeline to notice", func() bool { return strings.Contains(run.Stderr.String(), "not answering") })
	release()
	r.Serve("--listen", address)
	run.Expect(0)
	wantSent(r, 2)

	holds(t, pipeline.Run(2, "run", "--server", "http://"+address, "T-999").Stderr.String(), "unknown scenario")
	r.Slack.Leave(r.Channel, r.Agent.BotUserID)
	holds(t, pipeline.Run(2, "run", "--server", "http://"+address).Stderr.String(), "is not in #navi-testing", "Nothing was sent")
	pipeline.Vars["NAVI_SMOKE_API_TOKEN"] = "another-token"
	holds(t, pipeline.Run(2, "run", "--server", "http://"+address).Stderr.String(), "401")
}

func TestAFullDiskGivesOneReportAndNeverAPass(t *testing.T) {
	r := quick(t)
	bot, pipeline, address := gated(r)
	release := holdNavi(r)
	run := pipeline.Start("run", "--server", "http://"+address, "T-005")
	awaitSent(r, 1)
	bot.FillDisk()
	release()
	run.Expect(2)
	lacks(t, r.Report(1).Text, "2/2 passed")

	bot.Stop(sigterm)
	r.Serve("--listen", address) // with space again
	settle(r)
	wantSent(r, 1)
	if n := len(r.Reports()); n != 1 {
		t.Errorf("%d reports for one run", n)
	}
	if r.Run(0, "report", "last", "--json", "out.json"); r.JSON("out.json").Status != "error" {
		t.Errorf("the history does not call the run an error:\n%s", r.Read("out.json"))
	}
}

func TestTheRoutes(t *testing.T) {
	r := quick(t)
	_, _, address := gated(r)
	call := func(route, token, body string) (int, string) {
		t.Helper()
		method, path, _ := strings.Cut(route, " ")
		request, _ := http.NewRequestWithContext(t.Context(), method, "http://"+address+path, strings.NewReader(body))
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		answer, _ := io.ReadAll(response.Body)
		return response.StatusCode, string(answer)
	}
	want := func(status int, route, token, body string) string {
		t.Helper()
		got, answer := call(route, token, body)
		if got != status {
			t.Errorf("%s %.60s: %d %s, want %d", route, body, got, answer, status)
		}
		return answer
	}
	const submit = "POST /v1/runs"
	want(200, "GET /healthz", "", "")
	want(200, "GET /readyz", "", "")
	for _, token := range []string{"", apiToken + "x", apiToken[1:]} {
		want(401, submit, token, "{}")
		want(401, "GET /v1/runs/last", token, "")
	}
	for _, body := range []string{`{"scenario":["T-001"]}`, `{"scenarios":[]}`, `{"tags":["none"]}`, `{"repeat":101}`, `{"repeat":-1}`, `{} {}`, `[`} {
		want(400, submit, apiToken, body)
	}
	want(413, submit, apiToken, `{"label":"`+strings.Repeat("x", 70_000)+`"}`)
	want(404, "GET /v1/runs/nothing", apiToken, "")
	wantSent(r, 0)

	defer holdNavi(r)()
	const once = `{"scenarios":["T-002"],"request_id":"build-7"}`
	first := want(202, submit, apiToken, once)
	awaitSent(r, 1)
	if again := want(202, submit, apiToken, once); again != first {
		t.Errorf("a repeated request gave %s, then %s", first, again)
	}
	id := strings.Split(first, `"`)[3]
	holds(t, want(200, "GET /v1/runs/"+id, apiToken, ""), `"status": "running"`)
	want(409, "GET /v1/runs/"+id+"/junit.xml", apiToken, "")
	var queued string
	for i := range 20 {
		queued = want(202, submit, apiToken, fmt.Sprintf(`{"label":"%d"}`, i))
	}
	holds(t, want(200, "GET /v1/runs/"+strings.Split(queued, `"`)[3], apiToken, ""), `"status": "queued"`)
	want(429, submit, apiToken, "")

	mend := r.Slack.RefuseConnections(r.Bot.AppID, "too_many_websockets")
	r.Slack.Disconnect(r.Bot.AppID, "refresh_requested")
	ready := func(status int) {
		r.Await("readyz", func() bool { got, _ := call("GET /readyz", "", ""); return got == status })
	}
	ready(503)
	want(200, "GET /healthz", "", "")
	mend()
	ready(200)
}
