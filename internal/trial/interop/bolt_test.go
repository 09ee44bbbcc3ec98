//go:build full

package interop

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"navismoke/internal/trial/manual"
)

func TestFullBolt(t *testing.T) {
	b := newBench(t)
	shells := strings.Split(manual.Example(t, sandboxPage, "sh", "--no-agent"), "\n")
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
		{"wrong answer", "bolts: 120", "bolts: 7", "reply"},
		{"stream left open", "await stream.stop();", "", "reply"},
		{"failed trace", `trace.end("success")`, `trace.end("error")`, "trace"},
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
			if report := b.slashRun(t); !strings.Contains(report, "all green") {
				t.Errorf("the report is not green:\n%s", report)
			}
		})
		t.Run("fails it", func(t *testing.T) {
			b.edit(t, "agent.js", `"inventory", "stock_list"`, `"billing", "stock_list"`)
			b.startAgent(t)
			if report := b.slashRun(t); strings.Contains(report, "all green") || !strings.Contains(report, "billing") {
				t.Errorf("the report does not name the wrong specialist:\n%s", report)
			}
		})
	})
}

func (b bench) startAgent(t *testing.T) {
	t.Helper()
	b.start(t, "The agent is connected", ". ./agent.env && exec node agent.js")
}

// expectRun compares each scenario's status, followed by its failed layers.
func (b bench) expectRun(t *testing.T, ids string, code int, want map[string][]string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "report.json")
	cmd := b.shell(t, `. ./bot.env && exec testbot run --json "$1" `+ids, path)
	out, _ := cmd.CombinedOutput()
	if got := cmd.ProcessState.ExitCode(); got != code {
		t.Fatalf("run exited %d, want %d:\n%s", got, code, out)
	}
	var report struct {
		Results []struct {
			ID, Status string
			Layers     []string `json:"failed_layers"`
		}
	}
	raw, err := os.ReadFile(path)
	check(t, err)
	check(t, json.Unmarshal(raw, &report))
	got := map[string][]string{}
	for _, r := range report.Results {
		got[r.ID] = slices.Insert(r.Layers, 0, r.Status)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("results (-want +got):\n%s\n%s", diff, out)
	}
}

// slashRun types the command as the test user, and returns the report as the channel shows it.
func (b bench) slashRun(t *testing.T) string {
	t.Helper()
	const heading = "Navi smoke test — "
	url, err := b.shell(t, `. ./bot.env && printf %s "$SANDBOX_CHANNEL_URL"`).Output()
	check(t, err)
	var shown string
	ask := func(method, body string) bool {
		req, err := http.NewRequestWithContext(t.Context(), method, string(url), strings.NewReader(body))
		check(t, err)
		resp, err := http.DefaultClient.Do(req)
		check(t, err)
		defer resp.Body.Close()
		raw, err := io.ReadAll(resp.Body)
		check(t, err)
		shown = string(raw)
		return resp.StatusCode == http.StatusOK
	}
	last := func() string { return shown }
	await(t, last, func() bool { return ask(http.MethodPost, "/navi-smoke help") })
	ask(http.MethodGet, "")
	before := strings.Count(shown, heading)
	if !ask(http.MethodPost, "/navi-smoke run") {
		t.Fatal(shown)
	}
	await(t, last, func() bool { return ask(http.MethodGet, "") && strings.Count(shown, heading) > before })
	return shown[strings.LastIndex(shown, heading):]
}
