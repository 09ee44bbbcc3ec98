package main

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"navismoke/internal/sandbox/slacksim"
)

func sandboxNoEnv(string) string { return "" }

// serveSandbox returns what the command printed, once it is ready. It stops with the test, or sooner.
func serveSandbox(t *testing.T, args ...string) (printed string, stop func()) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	reader, writer := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer writer.Close()
		var stderr bytes.Buffer
		if code := execute(ctx, append([]string{"sandbox"}, args...), sandboxNoEnv, writer, &stderr); code != 0 {
			t.Errorf("sandbox exited %d: %s", code, &stderr)
		}
	}()
	stop = func() { cancel(); _ = reader.Close(); <-done }
	t.Cleanup(stop)
	for lines := bufio.NewScanner(reader); !strings.Contains(printed, "is ready"); printed += lines.Text() + "\n" {
		if !lines.Scan() {
			t.Fatalf("the sandbox ended after printing:\n%s", printed)
		}
	}
	return printed, stop
}

func sandboxFile(t *testing.T, dir, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestSandboxServesWhatItPrints(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	printed, _ := serveSandbox(t, "--dir", dir, "--break", "wrong-agent")
	env := map[string]string{}
	for _, m := range regexp.MustCompile(`export (\w+)='(.*)'`).FindAllStringSubmatch(printed, -1) {
		env[m[1]] = m[2]
		if !strings.Contains(sandboxFile(t, dir, "bot.env"), m[0]) {
			t.Errorf("bot.env lacks the printed line %s", m[0])
		}
	}
	// T-012 is run twice, since the fault must last.
	for _, c := range []struct {
		id   string
		code int
	}{{"T-002", 0}, {"T-012", 1}, {"T-012", 1}} {
		var stdout, stderr bytes.Buffer
		args := []string{"--config", filepath.Join(dir, "config.yaml"), "run", c.id}
		if code := execute(t.Context(), args, func(name string) string { return env[name] }, &stdout, &stderr); code != c.code {
			t.Errorf("run %s exited %d, want %d:\n%s%s", c.id, code, c.code, &stdout, &stderr)
		}
	}
}

func TestSandboxNamesAMethodThatItLacksOnce(t *testing.T) {
	t.Parallel()
	var told []string
	server, err := slacksim.Start(slacksim.Options{OnUnknown: func(method string) { told = append(told, method) }})
	if err != nil {
		t.Fatal(err)
	}
	for _, method := range []string{"views.open", "auth.test", "views.open"} {
		response, err := http.PostForm(server.URL()+method, nil)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
	}
	if server.Close(); !slices.Equal(told, []string{"views.open"}) {
		t.Errorf("told of %v", told)
	}
}

func TestSandboxReplacesOnlyItsOwnFiles(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if err := create(filepath.Join(dir, "scenarios.yaml"), []byte("# mine\n")); err != nil {
		t.Fatal(err)
	}
	_, stop := serveSandbox(t, "--dir", dir, "--no-agent")
	first := sandboxFile(t, dir, "agent.env")
	stop()
	serveSandbox(t, "--dir", dir, "--no-agent")
	if sandboxFile(t, dir, "agent.env") == first {
		t.Error("agent.env still describes the first sandbox")
	}
	if got := sandboxFile(t, dir, "scenarios.yaml"); got != "# mine\n" {
		t.Errorf("the scenarios became %q", got)
	}
	if _, err := os.Stat(filepath.Join(dir, "scenarios.schema.json")); err == nil {
		t.Error("the starter's schema was put beside somebody's own scenarios")
	}
}

func settingsFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "settings.yaml")
	if err := create(path, []byte(content)); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestSandboxTakesAnAgentsOwnSettings(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	own := settingsFile(t, "\uFEFFagent:\r\n  finishes: reply\r\ntrace: {source: none}\r\nrun: {settle: 7s}\r\n")
	printed, _ := serveSandbox(t, "--dir", dir, "--no-agent", "--settings", own)
	config := sandboxFile(t, dir, "config.yaml")
	for _, want := range []string{"finishes: reply", "source: none", "environment: sandbox", "settle: 7s", "send_gap: 200ms", "api_url: http://127.0.0.1:"} {
		if !strings.Contains(config, want) {
			t.Errorf("config.yaml lacks %q:\n%s", want, config)
		}
	}
	if strings.Contains(sandboxFile(t, dir, "scenarios.yaml")+sandboxFile(t, dir, "scenarios.schema.json"), `"confluence"`) {
		t.Error("another agent was given Navi's specialists")
	}
	if strings.Contains(strings.ToLower(strings.ReplaceAll(printed, dir, "")), "database") {
		t.Errorf("an agent with no traces was given a database:\n%s", printed)
	}
}

func TestSandboxFindsTheScenariosThatTheSettingsName(t *testing.T) {
	t.Parallel()
	dir, own := t.TempDir(), settingsFile(t, "scenarios: mine.yaml\nkeep_runs: 5\ntrace: {source: none}\nvars: {code: 007}\n")
	if err := create(filepath.Join(filepath.Dir(own), "mine.yaml"), []byte("- {id: M-1, title: t, message: 'Say {code}', expect: e, reply_contains: [x]}")); err != nil {
		t.Fatal(err)
	}
	serveSandbox(t, "--dir", dir, "--no-agent", "--settings", own)
	var out bytes.Buffer
	code := execute(t.Context(), []string{"--config", filepath.Join(dir, "config.yaml"), "run", "--dry-run"}, sandboxNoEnv, &out, &out)
	if code != 0 || !strings.Contains(out.String(), "Say 007") {
		t.Errorf("exit %d:\n%s", code, &out)
	}
}

func TestSandboxRefusals(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if err := create(filepath.Join(dir, "config.yaml"), []byte("# mine\n")); err != nil {
		t.Fatal(err)
	}
	settings := func(content string) string { return settingsFile(t, content) }
	for flags, want := range map[string]string{
		"":                                "config.yaml was not written by the sandbox",
		"--break hnag":                    `unknown fault "hnag"`,
		"--break hang --no-agent":         "give one or the other",
		"--settings " + settings("a: {}"): "add --no-agent",
		"--events-url http://127.0.0.1:1": "add --no-agent",
		"--no-agent --events-url 3000":    "not an http URL on loopback",
		"--no-agent --settings " + settings("slack: {test_channel: C1}"): "remove the slack section",
		"--no-agent --settings " + settings("agent: {user_id: U1}"):      "remove agent.user_id",
		"--no-agent --settings " + settings("agent: reply"):              "settings.yaml:1",
		"--no-agent --settings " + filepath.Join(dir, "absent.yaml"):     "absent.yaml",
	} {
		var stderr bytes.Buffer
		args := append([]string{"sandbox", "--dir", dir}, strings.Fields(flags)...)
		if code := execute(t.Context(), args, sandboxNoEnv, io.Discard, &stderr); code != 2 || !strings.Contains(stderr.String(), want) {
			t.Errorf("%q: exit %d with %q, want 2 with %q", flags, code, &stderr, want)
		}
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 1 || sandboxFile(t, dir, "config.yaml") != "# mine\n" {
		t.Errorf("a refusal changed the folder: %v", entries)
	}
}
