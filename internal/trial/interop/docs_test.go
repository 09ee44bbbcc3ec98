//go:build full

package interop

import (
	"strings"
	"testing"

	"navismoke/internal/trial/manual"
)

const sandboxPage = root + "/docs/sandbox.md"

func TestFullSandboxExample(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.start(t, "The sandbox is ready", "exec testbot sandbox")
	lines := strings.FieldsFunc(manual.Example(t, sandboxPage, "sh", "SANDBOX_CHANNEL_URL"), func(r rune) bool { return r == '\n' })
	secrets := lines[0] + " && "
	for _, line := range lines[1:] {
		if background, ok := strings.CutSuffix(line, " &"); ok {
			b.start(t, "connected to Slack", secrets+"exec "+background)
		} else if out, err := b.shell(t, secrets+line).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", line, err, out)
		}
	}
	channel := func() string {
		out, _ := b.shell(t, secrets+`curl -s "$SANDBOX_CHANNEL_URL"`).Output()
		return string(out)
	}
	await(t, channel, func() bool { return strings.Count(channel(), "Navi smoke test — 13/13 passed") == 2 })
}

// checkGuard gives the agent a filter for bots: first one that drops the test user, then the documented one.
func (b bench) checkGuard(t *testing.T) {
	const handler = "logger }) {\n"
	t.Run("a plain one drops the test user", func(t *testing.T) {
		b.edit(t, "config.yaml", "run: {", "run: {pickup_timeout: 2s, ")
		b.edit(t, "agent.js", handler, handler+"if (event.bot_id) return;\n")
		b.startAgent(t)
		out, _ := b.shell(t, ". ./bot.env && testbot run hello").CombinedOutput()
		if !strings.Contains(string(out), "FAIL — hello") || !strings.Contains(string(out), "bot_id") {
			t.Errorf("the report does not name the cause:\n%s", out)
		}
	})
	t.Run("the documented one lets it through", func(t *testing.T) {
		const testUser = "const SMOKE_TEST_USER_ID = (await client.users.list()).members.find((m) => m.name === 'tester').id;\n"
		b.edit(t, "agent.js", handler, handler+testUser+manual.Example(t, root+"/docs/slack-setup.md", "js", "bot_id"))
		b.startAgent(t)
		b.expectRun(t, "hello", 0, map[string][]string{"hello": {"pass"}})
	})
}
