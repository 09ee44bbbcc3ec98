//go:build full

package interop

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"navismoke/internal/trial/manual"
)

// The main job: the manual's commands run the starter scenarios against the stand-in, by run and by serve.
func TestFullStarterScenarios(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.start(t, "The sandbox is ready", "exec testbot sandbox")
	commands := manual.Example(t, root+"/docs/sandbox.md", "sh", "SANDBOX_CHANNEL_URL")
	lines := strings.FieldsFunc(commands, func(r rune) bool { return r == '\n' })
	secrets := lines[0] + " && "
	for _, line := range lines[1:] {
		if background, ok := strings.CutSuffix(line, " &"); ok {
			f.start(t, "connected to Slack", secrets+"exec "+background)
		} else {
			f.output(t, 0, secrets+line)
		}
	}
	channel := func() string { return f.output(t, 0, secrets+`curl -s "$SANDBOX_CHANNEL_URL"`) }
	starters := strings.Count(read(t, filepath.Join(f.dir, "navi-sandbox/scenarios.yaml")), "\n- id: ")
	green := fmt.Sprintf("Navi smoke test — %d/%d passed", starters, starters)
	await(t, channel, func() bool { return strings.Count(channel(), green) == 2 })
}

// serve has the bot test the agent: it types /navi-smoke run with ids, and returns the channel once the report is there.
func (f folder) serve(t *testing.T, ids string) string {
	t.Helper()
	const bot = ". ./bot.env && exec "
	f.start(t, "The sandbox is ready", "mv config.yaml own.yaml && exec testbot sandbox --no-agent --settings own.yaml --dir .")
	f.start(t, "The agent is connected", ". ./agent.env && exec "+f.agent)
	f.start(t, "connected to Slack", bot+"testbot serve")
	f.output(t, 0, bot+`curl -sf "$SANDBOX_CHANNEL_URL" -d '/navi-smoke run `+ids+`'`)
	channel := func() string { return f.output(t, 0, bot+`curl -sf "$SANDBOX_CHANNEL_URL"`) }
	await(t, channel, func() bool { return strings.Contains(channel(), " smoke test — ") })
	return channel()
}
