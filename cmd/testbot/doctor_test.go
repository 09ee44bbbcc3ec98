package main

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/rs/zerolog"

	"navismoke/internal/record/history"
	"navismoke/internal/sandbox"
	"navismoke/internal/sandbox/modelsim"
	"navismoke/internal/sandbox/postgres"
	"navismoke/internal/sandbox/slacksim"
)

// clinic is a sandbox and a folder that are set up well, until a test breaks them.
type clinic struct {
	*testing.T
	*sandbox.Sandbox
	dir string
	env map[string]string
}

func clinicPostgres(t *testing.T) *postgres.Server {
	server, err := postgres.Start(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Close() })
	return server
}

func newClinic(t *testing.T, server *postgres.Server) *clinic {
	box, err := sandbox.Start(t.Context(), sandbox.Options{Postgres: server, Manifest: starter("manifest.yaml")})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = box.Close() })
	c := &clinic{T: t, Sandbox: box, dir: t.TempDir(), env: box.Env()}
	c.write("config.yaml", box.Config("send_gap: 0, settle: 50ms, poll_interval: 50ms", "provider: rules"))
	for _, name := range []string{"scenarios.yaml", "scenarios.schema.json"} {
		c.write(name, string(starter(name)))
	}
	return c
}

func (c *clinic) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *clinic) write(name, text string) {
	path := filepath.Join(c.dir, name)
	c.must(os.MkdirAll(filepath.Dir(path), 0o700))
	c.must(os.WriteFile(path, []byte(text), 0o600))
}

func (c *clinic) read(name string) string {
	text, err := os.ReadFile(filepath.Join(c.dir, name))
	c.must(err)
	return string(text)
}

func (c *clinic) edit(name, old, text string) {
	c.write(name, strings.Replace(c.read(name), old, text, 1))
}

func (c *clinic) sql(statement string) {
	conn, err := pgx.Connect(c.Context(), c.AgentDatabaseURL)
	c.must(err)
	defer conn.Close(c.Context())
	_, err = conn.Exec(c.Context(), statement)
	c.must(err)
}

func (c *clinic) testbot(args ...string) (code int, stdout, stderr string) {
	var out, errs strings.Builder
	code = execute(c.Context(), append(args, "--config", filepath.Join(c.dir, "config.yaml")), func(name string) string { return c.env[name] }, &out, &errs)
	return code, out.String(), errs.String()
}

func (c *clinic) installWithout(scope string) {
	app, err := sandbox.ParseManifest([]byte(strings.Replace(string(starter("manifest.yaml")), "      - "+scope+"\n", "", 1)))
	c.must(err)
	c.Bot = c.Slack.Install(app)
	c.Slack.Join(c.Channel, c.Bot.BotUserID)
	c.env["SLACK_BOT_TOKEN"] = c.Bot.BotToken
}

func (c *clinic) useModel(script func(modelsim.Request) modelsim.Answer) {
	model := modelsim.Start(script)
	c.Cleanup(model.Close)
	c.edit("config.yaml", "provider: rules", "provider: anthropic, base_url: '"+model.URL+"'")
	c.env["ANTHROPIC_API_KEY"] = "obviously-fake-key"
}

// diagnose wants, for each line that is not OK, "its start|words in it".
func (c *clinic) diagnose(want []string, args ...string) string {
	c.Helper()
	code, out, errs := c.testbot(append([]string{"doctor"}, args...)...)
	faults := slices.DeleteFunc(strings.Split(out, "\n"), func(line string) bool {
		return !strings.HasPrefix(line, "FAIL") && !strings.HasPrefix(line, "WARN")
	})
	wantCode := 0
	if strings.Contains(strings.Join(want, ""), "FAIL") {
		wantCode = 2
	}
	if code != wantCode || !slices.EqualFunc(faults, want, func(line, want string) bool {
		start, words, _ := strings.Cut(want, "|")
		return strings.HasPrefix(line, start) && strings.Contains(line, words) && strings.Contains(line, "; ")
	}) {
		c.Errorf("exit %d, want %q in\n%s%s", code, want, out, errs)
	}
	if strings.Contains(out, "[secret") {
		c.Errorf("a check reads like a secret under its variable's name:\n%s", out)
	}
	if c.Slack.Connections(c.Bot.AppID) > 0 || strings.Contains(out, cmp.Or(c.env["SLACK_BOT_TOKEN"], "\x00")) {
		c.Error("doctor opened a socket, or showed a token")
	}
	return out
}

func TestDoctorNamesEachFault(t *testing.T) {
	t.Parallel()
	server := clinicPostgres(t)
	type want = []string
	for name, tc := range map[string]struct {
		arrange func(*clinic)
		want    want
	}{
		"none": {func(*clinic) {}, nil},
		"broken settings and an unset secret": {func(c *clinic) {
			c.edit("config.yaml", "settle:", "setle:")
			delete(c.env, "SLACK_USER_TOKEN")
		}, want{"FAIL  settings|run.settle", "FAIL  SLACK_USER_TOKEN|not set", "WARN  not checked|again"}},
		"no test channel": {func(c *clinic) { c.edit("config.yaml", c.Channel, "<FILL ME>") }, want{"FAIL  settings|slack.test_channel"}},
		"many at once": {func(c *clinic) {
			c.write("scenarios.yaml", "- id: a\n  title: t\n")
			c.write(".navi-smoke/history.db", strings.Repeat("not a database ", 100))
			c.Slack.Leave(c.Channel, c.Agent.BotUserID)
			c.Slack.Revoke(c.Bot.AppToken)
			c.sql("ALTER TABLE agent_traces DROP COLUMN thread_ts")
		}, want{"FAIL  scenarios|no message", "FAIL  state folder|", "FAIL  Navi in channel|/invite", "FAIL  SLACK_APP_TOKEN|App-Level", "FAIL  trace database|thread_ts"}},
		"no secrets": {func(c *clinic) { c.useModel(nil); clear(c.env) }, want{
			"FAIL  SLACK_BOT_TOKEN|not set", "FAIL  SLACK_USER_TOKEN|not set", "WARN  SLACK_APP_TOKEN|serve", "FAIL  NAVI_DATABASE_URL|not set", "FAIL  ANTHROPIC_API_KEY|not set",
		}},
		"scenarios": {func(c *clinic) {
			c.must(os.Remove(filepath.Join(c.dir, "scenarios.schema.json")))
			c.write("scenarios.yaml", "- {id: a, title: t, message: '{team}', expect: e}\n- {id: b, title: t, message: m, expect: Asks for approval.}\n"+
				"- {id: c, title: t, message: '{Jira_Project}', skip: later}\n")
		}, want{"WARN  scenarios|jira_project", "WARN  placeholders|vars.team", "FAIL  scenarios under rules: b|ends: approval"}},
		"state folder is a file": {func(c *clinic) { c.write(".navi-smoke", "") }, want{"FAIL  state folder|state_dir"}},
		"serve lacks a scope":    {func(c *clinic) { c.installWithout("commands") }, want{"FAIL  bot scopes|commands"}},
		"serve is not set up": {func(c *clinic) { c.installWithout("commands"); delete(c.env, "SLACK_APP_TOKEN") },
			want{"WARN  SLACK_APP_TOKEN|not set", "WARN  scopes for serve|commands"}},
		"app token of another kind": {func(c *clinic) { c.env["SLACK_APP_TOKEN"] = c.Bot.UserToken }, want{"FAIL  SLACK_APP_TOKEN|a user token"}},
		"database": {func(c *clinic) {
			c.sql("DROP TABLE agent_trace_nodes")
			c.sql("INSERT INTO agent_traces (trace_id, trace_role, status, started_at) VALUES (gen_random_uuid(), 'root', 'parked', now())")
			c.env["NAVI_DATABASE_URL"] = c.AgentDatabaseURL
		}, want{"WARN  optional tables|agent_trace_nodes", "WARN  database role|SELECT", `WARN  trace statuses: recent traces or tool calls have "parked"|trace.clean_statuses`}},
		"missing indexes": {func(c *clinic) {
			c.sql("DROP INDEX agent_traces_parent_trace_id_idx")
		}, want{"WARN  trace indexes|CREATE INDEX CONCURRENTLY ON agent_traces (parent_trace_id);"}},
		"row-level security": {func(c *clinic) {
			c.sql("ALTER TABLE agent_trace_tool_calls ENABLE ROW LEVEL SECURITY")
			if code, out, errs := c.testbot("run"); code != 2 || !strings.Contains(out+errs, "row-level security") {
				c.Errorf("run exits %d with\n%s%s", code, out, errs)
			}
		}, want{"FAIL  trace database: row-level security|CREATE POLICY"}},
		"model that cannot judge": {func(c *clinic) {
			c.useModel(modelsim.Ready)
		}, want{"FAIL  known-bad case|judge.model"}},
	} {
		t.Run(name, func(t *testing.T) {
			c := newClinic(t, server)
			tc.arrange(c)
			c.diagnose(tc.want)
			if posts := c.Slack.Messages(c.Channel); len(posts) > 0 {
				t.Errorf("posted %+v", posts)
			}
		})
	}
}

func TestDoctorLive(t *testing.T) {
	t.Parallel()
	server := clinicPostgres(t)
	t.Run("healthy", func(t *testing.T) {
		c := newClinic(t, server)
		if out := c.diagnose(nil, "--live"); strings.Count(out, "OK    live ") != 5 {
			t.Errorf("want three layers and two places in\n%s", out)
		}
		if posts := c.Slack.Messages(c.Channel); len(posts) != 2 || posts[0].User != c.Tester || posts[1].User != c.Agent.BotUserID {
			t.Errorf("want one message and its reply, got %+v", posts)
		}
		store, err := history.Open(filepath.Join(c.dir, ".navi-smoke"), 1)
		c.must(err)
		defer store.Close()
		open, err := store.UnfinishedIn(false, "sandbox")
		if run, _ := store.Load("last"); run != nil || len(open) > 0 || err != nil {
			t.Errorf("stored %v, %v, %v", run, open, err)
		}
	})
	t.Run("not ready", func(t *testing.T) {
		c := newClinic(t, server)
		c.Slack.Leave(c.Channel, c.Agent.BotUserID)
		c.diagnose([]string{"FAIL  Navi in channel|", "FAIL  live message|Navi in channel"}, "--live")
		if posts := c.Slack.Messages(c.Channel); len(posts) > 0 {
			t.Errorf("posted %+v", posts)
		}
	})
	t.Run("send refused", func(t *testing.T) {
		c := newClinic(t, server)
		c.Slack.FailCalls(c.Bot.AppID, "chat.postMessage", 0, slacksim.CallFault{Error: "restricted_action"})
		c.diagnose([]string{"FAIL  live message|restricted_action"}, "--live")
	})
	t.Run("the agent fails", func(t *testing.T) {
		c := newClinic(t, server)
		c.Navi.Break("error-reaction", "connection check", 1)
		c.diagnose([]string{"FAIL  live reaction|an error", "FAIL  live reply|", "FAIL  live trace|status"}, "--live")
	})
	t.Run("the agent is deaf", func(t *testing.T) {
		c := newClinic(t, server)
		c.edit("config.yaml", "send_gap: 0", "send_gap: 0, pickup_timeout: 1ms")
		c.Navi.Break("deaf", "connection check", 1)
		c.diagnose([]string{"FAIL  live reaction|bot_id"}, "--live")
	})
	t.Run("an unconfirmed send is not repeated", func(t *testing.T) {
		c := newClinic(t, server)
		c.Slack.FailCalls(c.Bot.AppID, "chat.postMessage", 1, slacksim.CallFault{Status: 503, AfterEffect: true})
		c.diagnose(nil, "--live")
		if n := c.Slack.CallCount(c.Bot.AppID, "chat.postMessage"); n != 1 {
			t.Errorf("posted %d times", n)
		}
	})
	t.Run("an agent that only replies, and no database", func(t *testing.T) {
		c := newClinic(t, server)
		ada := c.Slack.Install(slacksim.App{Name: "Ada"}).BotUserID
		c.Slack.Join(c.Channel, ada)
		delete(c.env, "NAVI_DATABASE_URL")
		c.write("config.yaml", c.read("config.yaml")+"agent: {handle: Ada, quiet: 1ms}\n")
		answered := map[string]bool{}
		c.Slack.OnCall(c.Bot.AppID, func(call slacksim.Call) slacksim.CallFault {
			if call.Method == "conversations.replies" && !answered[call.TS] {
				answered[call.TS] = true
				go c.Slack.Post(ada, c.Channel, call.TS, "It is 391.") // a hook runs under the server's lock
			}
			return slacksim.CallFault{}
		})
		out := c.diagnose([]string{"FAIL  NAVI_DATABASE_URL|Ada's", "FAIL  live reaction|wrong set-up", "FAIL  live trace|trace.source"}, "--live")
		if !strings.HasSuffix(out, "\n\nagent:\n  finishes: reply\ntrace:\n  source: none\n") || strings.Contains(out, "Navi") {
			t.Errorf("want the settings, and only Ada's name, in\n%s", out)
		}
		c.write("scenarios.yaml", string(anyAgentStarter("scenarios.yaml")))
		c.edit("config.yaml", "handle: Ada", "handle: Ada, finishes: reply")
		c.edit("config.yaml", "trace:\n", "trace:\n  source: none\n")
		c.diagnose(nil, "--live")
		if n := c.Slack.CallCount(c.Bot.AppID, "chat.postMessage"); n != 2 {
			t.Errorf("two checks posted %d times", n)
		}
	})
}

func TestDoctorOfARunningBotReadsTheSettingsAgain(t *testing.T) {
	t.Parallel()
	c := newClinic(t, nil)
	p := newProcess(filepath.Join(c.dir, "config.yaml"), func(name string) string { return c.env[name] }, &strings.Builder{}, &strings.Builder{})
	suite, err := p.openSuite(true, zerolog.Nop())
	c.must(err)
	defer suite.Close()
	for _, step := range [][3]string{
		{"", "", "Failed: 0. Warnings: 0."},
		{"settle: 50ms", "settle: 60ms", "restart the bot"},
		{"settle:", "setle:", "FAIL  settings"},
	} {
		c.edit("config.yaml", step[0], step[1])
		if got := suite.Target.Doctor(t.Context()).String(); !strings.Contains(got, step[2]) || !strings.Contains(got, "OK    Navi in channel") {
			t.Errorf("want %q in\n%s", step[2], got)
		}
	}
}
