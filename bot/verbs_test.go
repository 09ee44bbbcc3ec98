package bot

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"navismoke/internal/config"
	"navismoke/internal/record"
	"navismoke/internal/record/history"
	"navismoke/internal/smoke"
	"navismoke/internal/text/secret"
)

const owner, tester = "U0OWNER", "U0TESTER"

// newBot serves dev, which owner and tester may use, and staging, which only owner may. Nothing works on its queue.
func newBot(t *testing.T) *Bot {
	t.Helper()
	dir := t.TempDir()
	store, err := history.Open(dir, 10)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	file := filepath.Join(dir, "scenarios.yaml")
	if err := os.WriteFile(file, []byte("- {id: T-001, title: Greets, message: hi, expect: a greeting, tags: [quick]}\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	target := func(name, environment string, allowed ...string) *smoke.Target {
		cfg := config.Default()
		cfg.Scenarios, cfg.Trace.Environment, cfg.Slack.AllowedUsers = file, environment, allowed
		return &smoke.Target{
			Name: name, Config: cfg,
			Draft: func(context.Context, string) (string, error) { return "- message: <!here> ```", nil },
			Audit: func(_ context.Context, _ *history.Store, run *record.Run, _ func(int)) (record.Audit, error) {
				return record.Audit{RunID: run.ID, Setup: record.Setup{Judge: environment}}, nil
			},
		}
	}
	suite := &smoke.Suite{
		Target: target("", "dev", owner, tester), Others: []*smoke.Target{target("staging", "staging", owner)},
		Log: zerolog.Nop(), History: store, Mask: secret.New().Mask,
	}
	queue, err := smoke.NewQueue(suite)
	if err != nil {
		t.Fatal(err)
	}
	return New(suite, queue, io.Discard)
}

func wantAnswer(t *testing.T, b *Bot, user, text, want string) {
	t.Helper()
	if got := strings.Join(b.runCommand(t.Context(), command{Text: text, User: user}), "\n"); !strings.Contains(got, want) {
		t.Errorf("/navi-smoke %s: got %q, want %q in it", text, got, want)
	}
}

func TestAMistakeIsToldWhatToType(t *testing.T) {
	b := newBot(t)
	for text, want := range map[string]string{
		"":                     "• /navi-smoke run —",
		"start":                "\"start\" is not a command. Type one of these:\n\n*Navi smoke test*",
		"run --tag quick":      "type /navi-smoke run tag:quick",
		"run —skip-tag=slow":   "type /navi-smoke run -tag:slow",
		"run --target staging": "type /navi-smoke run on:staging",
		"run --fast":           "give ids, tag:NAME",
		"run T-404":            "T-404",
		"run on:prod":          "the bot serves",
		"history T-001":        "for one scenario /navi-smoke explain T-001",
		"history staging":      "as in on:staging",
		"cancel now":           "type /navi-smoke cancel alone",
		"status on:staging":    "leave out on:staging",
		"explain":              "as in /navi-smoke explain T-012",
		"explain T-001":        "no result for T-001",
		"audit":                "no such run",
		"draft":                "Copy link",
	} {
		wantAnswer(t, b, owner, text, want)
	}
	wantAnswer(t, b, owner, "status", "No run is in progress.")
	if waiting := b.queue.Status(func(*record.Run) {}); len(waiting) > 0 {
		t.Errorf("a mistake queued %v", waiting)
	}
}

func TestRunsAreQueuedJoinedAndCancelled(t *testing.T) {
	b := newBot(t)
	wantAnswer(t, b, tester, "list", "T-001 — Greets (tags: quick)")
	wantAnswer(t, b, tester, "run tag:quick", "It tests dev.")
	wantAnswer(t, b, tester, "run tag:quick", "yours joins it")
	wantAnswer(t, b, tester, "run on:staging", "not allowed")
	wantAnswer(t, b, owner, "run on:staging", "with 1 ahead of it. It tests staging.")
	wantAnswer(t, b, "U0GUEST", "cancel", "not allowed")
	wantAnswer(t, b, tester, "status", "Queued: ")
	wantAnswer(t, b, tester, "cancel", "Cancelled ")
	wantAnswer(t, b, tester, "cancel", "nothing to cancel")
}

func TestARunIsAuditedByItsOwnTarget(t *testing.T) {
	b := newBot(t)
	id, err := b.suite.Create(record.Request{Target: "staging"}, history.Origin{})
	if err != nil {
		t.Fatal(err)
	}
	wantAnswer(t, b, owner, "audit "+id, "run "+id+" · judged by staging")
	wantAnswer(t, b, tester, "audit "+id, "not allowed")
}

func TestADraftCannotActInSlack(t *testing.T) {
	wantAnswer(t, newBot(t), owner, "draft https://example.slack.com/archives/C1/p1", "```\n- message: &lt;!here&gt; `\u2060`\u2060`\n```")
}

func TestAnAnswerShowsNoSecret(t *testing.T) {
	b := newBot(t)
	token := "gh" + "p_" + strings.Repeat("q7Zk", 9)
	if err := os.WriteFile(b.suite.Target.Config.Scenarios, []byte("- {id: T-001, title: "+token+", message: hi, expect: x}\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	wantAnswer(t, b, owner, "list", "T-001 — [secret: api key]")
	wantAnswer(t, b, owner, "run "+token, "[secret: api key]")
}
