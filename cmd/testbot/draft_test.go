package main

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"navismoke/internal/agent"
	"navismoke/internal/sandbox/navi"
	"navismoke/internal/sandbox/slacksim"
)

// converse types messages to the stand-in in one thread, each once the last is
// answered, and returns a link to the last.
func (c *clinic) converse(messages ...string) (link string) {
	var root, ts string
	for _, text := range messages {
		ts = c.Slack.Post(c.Tester, c.Channel, root, "<@"+c.Agent.BotUserID+"> "+text)
		root = cmp.Or(root, ts)
		c.must(c.Slack.Wait(c.Context(), func() bool {
			return slices.ContainsFunc(c.Slack.Thread(c.Channel, root), func(m slacksim.Message) bool {
				ended := m.TS == ts && slices.ContainsFunc(m.Reactions, func(r slacksim.Reaction) bool { return slices.Contains(agent.Reactions{}.Terminal(), r.Name) })
				return ended || m.TS > ts && strings.Contains(string(m.Blocks), `"button"`)
			})
		}))
	}
	return "https://example.slack.com/archives/" + c.Channel + "/p" + strings.Replace(ts, ".", "", 1)
}

// draft returns a draft that holds each of want, and is valid alone and appended.
func (c *clinic) draft(link string, want ...string) string {
	c.Helper()
	before, token := c.read("scenarios.yaml"), c.env["SLACK_USER_TOKEN"]
	delete(c.env, "SLACK_USER_TOKEN")
	code, out, errs := c.testbot("draft", link)
	c.env["SLACK_USER_TOKEN"] = token
	if code != 0 || c.read("scenarios.yaml") != before || slices.ContainsFunc(want, func(part string) bool { return !strings.Contains(out, part) }) {
		c.Fatalf("exit %d, want %q in\n%s%s", code, want, out, errs)
	}
	for _, text := range []string{out, before + out} {
		c.write("scenarios.yaml", text)
		if code, problems, _ := c.testbot("validate"); code != 0 {
			c.Fatalf("%s\n%s", problems, out)
		}
	}
	return out
}

func TestDraft(t *testing.T) {
	t.Parallel()
	server := clinicPostgres(t)
	t.Run("passes when it is run", func(t *testing.T) {
		c := newClinic(t, server)
		c.write("scenarios.yaml", "- {id: T-012, title: t, message: m, expect: e}\n")
		link := c.converse("Create a task {today}: R&amp;D #1", "What is 6 times 7?", "Delete every branch")
		c.draft(link, "- id: T-013", "agents: [jira]", "jira_create_issue", "in_thread_of: T-013", "agents: none", "ends: approval", "Check each expect")
		c.edit("config.yaml", "send_gap: 0", "send_gap: 0, approval_quiet: 100ms")
		if code, out, errs := c.testbot("run", "T-015"); code != 0 {
			t.Fatalf("exit %d\n%s%s", code, out, errs)
		}
		var sent []string
		for _, m := range c.Slack.Messages(c.Channel) {
			if m.User == c.Tester {
				sent = append(sent, m.Text)
			}
		}
		if len(sent) != 6 || !slices.Equal(sent[:3], sent[3:]) {
			t.Errorf("sent %q", sent)
		}
	})
	t.Run("counts writes and carries a key", func(t *testing.T) {
		c := newClinic(t, server)
		c.write("scenarios.yaml", "")
		link := c.converse("Create a task", "Assign SBX-101 to me", "What is its status?")
		out := c.draft(link, "writes: [jira_create_issue]", `reply_matches: ['(?P<key>SBX-\d+)']`, `message: "Assign {key} to me"`, `reply_contains: ["{key}"]`)
		if strings.Count(out, "writes: [") != 2 {
			t.Errorf("a look-up was counted:\n%s", out)
		}
		if code, out, errs := c.testbot("run"); code != 0 || c.Navi.Turns()[4].Request != "Assign SBX-102 to me" {
			t.Errorf("exit %d after %v\n%s%s", code, c.Navi.Turns(), out, errs)
		}
		c.Navi.Break("acts-twice", "Create a task", 1)
		if code, out, errs := c.testbot("run"); code != 1 {
			t.Errorf("exit %d for two tickets\n%s%s", code, out, errs)
		}
	})
	t.Run("an agent that the schema lacks", func(t *testing.T) {
		c := newClinic(t, server)
		c.write("scenarios.yaml", "")
		c.edit("scenarios.schema.json", `"github", `, "")
		c.draft(c.converse("Count issues and pull requests"), "agents: [jira]", `unknown agent "github"`, c.dir)
	})
	t.Run("other endings", func(t *testing.T) {
		c := newClinic(t, server)
		for fault, want := range map[navi.Fault]string{"cancelled": "ends: cancelled", "error-reaction": "ends: error"} {
			c.Navi.Break(fault, "hello", 1)
			c.draft(c.converse("hello"), want)
		}
	})
	for name, arrange := range map[string]func(*clinic){
		"a trace too few":  func(c *clinic) { c.Navi.Break("no-trace", "README", 1) },
		"a trace too many": func(c *clinic) { c.Navi.Break("two-traces", "README", 1) },
		"no database":      func(c *clinic) { delete(c.env, "NAVI_DATABASE_URL") },
	} {
		t.Run(name, func(t *testing.T) {
			c := newClinic(t, server)
			arrange(c)
			if out := c.draft(c.converse("Read the README", "Create a task"), "agents is left out"); strings.Contains(out, "agents:") {
				t.Errorf("guessed:\n%s", out)
			}
		})
	}
}
