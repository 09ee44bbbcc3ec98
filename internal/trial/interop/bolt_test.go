//go:build full

package interop

import (
	"strings"
	"testing"

	"navismoke/internal/trial/manual"
)

func TestFullBolt(t *testing.T) {
	t.Parallel()
	b := newExample(t, "bolt-agent", 20)
	shells := strings.Split(manual.Example(t, sandboxPage, "sh", "--no-agent --dir"), "\n")
	b.start(t, "The sandbox is ready", "exec "+shells[0])
	// A reply or a trace that is missing is then given up on sooner.
	b.edit(t, "config.yaml", "run: {", "run: {grace: 5s, ")

	t.Run("as documented", func(t *testing.T) {
		b.start(t, "The agent is connected", strings.TrimPrefix(shells[1], "npm ci && ")) // which the bench has run
		if out, err := b.shell(t, shells[2]).CombinedOutput(); err != nil || !strings.Contains(string(out), "4/4 passed") || strings.Contains(string(out), "not checked") {
			t.Errorf("%s: %v\n%s", shells[2], err, out)
		}
	})
	t.Run("run passes it", func(t *testing.T) {
		b.startAgent(t)
		b.expectRun(t, "", 0, map[string][]string{"hello": {"pass"}, "lookup": {"pass"}, "follow-up": {"pass"}, "table": {"pass"}})
	})
	for _, c := range []struct{ name, old, with, layer string }{
		{"wrong specialist", `"inventory", "stock_lookup"`, `"billing", "stock_lookup"`, "routing"},
		{"wrong answer", "${stock()[part]} ${part}", "7 ${part}", "reply"},
		{"stream left open", "await stream.stop();", "", "reply"},
		{"failed trace", "thread_ts);\n    await trace.end(\"success\")", `thread_ts); await trace.end("error")`, "trace"},
		{"error reaction", `reaction = "white_check_mark"`, `reaction = "x"`, "reaction"},
	} {
		t.Run("run fails it: "+c.name, func(t *testing.T) {
			b.edit(t, "agent.js", c.old, c.with)
			b.startAgent(t)
			b.expectRun(t, "lookup", 1, map[string][]string{"lookup": {"fail", c.layer}})
		})
	}
	t.Run("a filter for bots", b.checkGuard)
	t.Run("serve", func(t *testing.T) {
		b.start(t, "", ". ./bot.env && exec testbot serve")
		t.Run("passes it", func(t *testing.T) {
			b.startAgent(t)
			if report := b.slashRun(t, ""); !strings.Contains(report, "all green") {
				t.Errorf("the report is not green:\n%s", report)
			}
		})
		t.Run("fails it", func(t *testing.T) {
			b.edit(t, "agent.js", `"inventory", "stock_list"`, `"billing", "stock_list"`)
			b.startAgent(t)
			if report := b.slashRun(t, ""); strings.Contains(report, "all green") || !strings.Contains(report, "billing") {
				t.Errorf("the report does not name the wrong specialist:\n%s", report)
			}
		})
	})
}
