package configmd

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"navismoke/internal/config"
	"navismoke/internal/text/secret"
)

const token = "xox" + "b-0000-fakefakefake"

func read(t testing.TB, path string) string {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// imported converts a source, and checks what holds for every result.
func imported(t *testing.T, source string) (Import, config.Config, error) {
	t.Helper()
	path, starter := filepath.Join(t.TempDir(), "config.md"), read(t, "../../../config.example.yaml")
	save := func(data []byte) {
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	save([]byte(source))
	got, err := Read(path, []byte(starter), secret.New().Mask)
	if all := fmt.Sprint(string(got.Config), got.Taken, got.Left, err); strings.Contains(all, token) {
		t.Errorf("a secret was repeated:\n%s", all)
	}
	if err != nil {
		return got, config.Config{}, err
	}
	for line := range strings.Lines(starter) {
		if _, comment, _ := strings.Cut(line, "#"); !strings.Contains(string(got.Config), comment) {
			t.Errorf("the comment %q was lost", comment)
		}
	}
	save(got.Config)
	cfg, err := config.Load(path)
	if err != nil {
		t.Fatalf("%v\n%s", err, got.Config)
	}
	return got, cfg, nil
}

func TestEverySetting(t *testing.T) {
	sample := read(t, "testdata/config.md")
	for name, source := range map[string]string{
		"clean":        sample,
		"Windows":      "\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n"),
		"no backticks": strings.ReplaceAll(sample, "`", ""),
		"colon inside": strings.NewReplacer("**:", ":**", "- **", "* **", "channel id", "Channel ID").Replace(sample),
	} {
		got, cfg, err := imported(t, source)
		want := config.Default()
		want.Path, want.Scenarios, want.StateDir = cfg.Path, cfg.Scenarios, cfg.StateDir
		want.Slack.TestChannel, want.Slack.ReportChannel = "C0123", "C0123"
		want.Agent.Handle, want.Agent.UserID = "Navi Dev", "U0456"
		want.Trace.SenderEmail, want.Trace.Environment = "smoke@example.com", "dev-eu"
		want.Run.Timeout, want.Run.PollInterval, want.Run.MaxConcurrency = 4*time.Minute, 10*time.Second, 2
		want.Vars = map[string]string{"jira_project": "SBX", "sandbox_repo": "acme/sandbox"}
		left := []string{"line 11, Report channel id: not filled in", "line 19, Owner: testbot has no such setting"}
		if diff := cmp.Diff(want, cfg) + cmp.Diff(left, got.Left); err != nil || diff != "" || len(got.Taken) != 10 {
			t.Errorf("%s: %v, took %q\n%s", name, err, got.Taken, diff)
		}
	}
}

// oddities holds, for each source, what is taken and a part of what is said besides.
func oddities() map[string][2]string {
	const other = "\n- Max concurrency: <FILL ME>"
	return map[string][2]string{
		"- **Per-scenario timeout**: `3` minutes (Navi's is `2`)": {"run.timeout: 3m"},
		"- **Per-scenario timeout (minutes)**: 3":                 {"run.timeout: 3m"},
		"- **Poll interval**: `500` (ms)":                         {"run.poll_interval: 500ms"},
		"- **Poll interval**: `5`":                                {"run.poll_interval: 5s"},
		"- **Poll interval**: `5`-`10` seconds":                   {"", "one number"},
		"- **Poll interval**: 5 - 10 minutes":                     {"", "one number"},
		"- **Poll interval**: `1,5` seconds":                      {"", "one number"},
		"- **Poll interval**: `0` seconds":                        {"", "must be a duration"},
		"- **Max concurrency**: `3` families":                     {"run.max_concurrency: 3"},
		"- **Test channel id**: `#smoke`":                         {"", "bottom of About"},
		"- **Test channel id**: `C1` or `C2`":                     {"", "more than one value"},
		"- **Test channel id**: <!-- a\nb --> `C1`\n- **X**: y":   {"slack.test_channel: C1", "line 3, X"},
		"- Test channel id: C1\n- Test channel id: C2":            {"", "line 2, Test channel id: given more than once"},
		"- Test channel id: <FILL ME>\n- Test channel id: C2":     {"slack.test_channel: C2"},
		"```\n- Test channel id: C1\n```" + other:                 {"", "Test channel id: not in the file"},
		"- **Environment name for dev**: `null`":                  {"trace.environment: null"},
		"- **Sandbox Jira project**: n/a":                         {"", "not filled in"},
		"- **Sandbox repo / env**: `a/b` / `staging`":             {"vars.sandbox_repo: a/b", "what follows"},
		"- **Sandbox repo / env**: a/b / staging":                 {"vars.sandbox_repo: a/b", "what follows"},
		"- **Sandbox repo / env**: `me:fakefake@host/a`":          {"", "owner/name"},
		"- **Environment name for dev**: `" + token + "`":         {"", "holds a secret"},
		"- **Bot token**: `" + token + "`" + other:                {"", "Bot token: testbot has no"},
		"- **" + token + "**: mine" + other:                       {"", "[secret: "},
		"- fakefake: the password" + other:                        {"", "names no setting"},
		"\n- **Test channel id**: `C1` <!-- open":                 {"", "config.md:2: this comment never ends"},
		"slack:\n  test_channel: C1":                              {"", "no setting was found"},
	}
}

func TestOddities(t *testing.T) {
	for source, want := range oddities() {
		got, _, err := imported(t, source)
		said := fmt.Sprint(got.Left, err)
		if strings.Join(got.Taken, "\n") != want[0] || !strings.Contains(said, want[1]) || strings.Contains(said+string(got.Config), "fakefake") {
			t.Errorf("%q: took %q and said %s, want %q", source, got.Taken, said, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(read(f, "testdata/config.md"))
	for source := range oddities() {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		got, cfg, err := imported(t, source)
		if err == nil && len(got.Taken)+len(got.Left) < len(settings()) {
			t.Errorf("a setting is not accounted for: %q, %q", got.Taken, got.Left)
		}
		for _, line := range got.Taken {
			if name, ok := strings.CutPrefix(line, "trace.environment: "); ok && strings.TrimSpace(name) != cfg.Trace.Environment {
				t.Errorf("took %q, which loads as %q", name, cfg.Trace.Environment)
			}
		}
	})
}
