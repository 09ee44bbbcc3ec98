package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"navismoke/internal/sandbox/slacksim"
)

func TestLaunchCommand(t *testing.T) {
	const token = "an-obviously-fake-operator-token"
	dir := t.TempDir()
	matrix, report := filepath.Join(dir, "matrix.json"), filepath.Join(dir, "report.json")
	if err := os.WriteFile(matrix, []byte(`{"isolated": true, "required_connectors": [], "timeout_seconds": 25, "poll_seconds": 0.01,
		"operator": ["echo", "{\"enabled\":true,\"backend\":\"modal\",\"connector_id\":\"c1\"}"],
		"restart_command": ["true", "the stand-in"], "browser_fixture_url": "http://127.0.0.1/",
		"profiles": [{"name": "one", "agent": "launch-check-one", "connector": "any", "connector_id": "c1", "backend": "modal",
		"driver": ["sh", "-c", "touch sent; echo provider words; echo provider words >&2; exit 1"],
		"agent_user": "a", "direct": "d", "supports_shared": false}]}`), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		flags []string
		code  int
		want  []string
	}{
		{nil, 2, []string{`["true" "the stand-in"]`, "add --live", `warning: "timeout_seconds" (25) is too short`}},
		{[]string{"--live"}, 1, []string{"one      fail   not_applicable  fail", "one, exec: driver_failed"}},
	} {
		var out strings.Builder
		code := execute(t.Context(), append([]string{"launch", matrix, "--report", report}, c.flags...), func(string) string { return "" }, &out, &out)
		for _, want := range c.want {
			if code != c.code || !strings.Contains(out.String(), want) || strings.Contains(out.String(), "provider words") {
				t.Errorf("%v: want exit %d and %s, got %d and\n%s", c.flags, c.code, want, code, &out)
			}
		}
		for _, path := range []string{report, filepath.Join(dir, "sent")} {
			if _, err := os.Stat(path); (err == nil) != (c.code == 1) {
				t.Errorf("%v: %s: %v", c.flags, path, err)
			}
		}
	}

	if err := os.WriteFile(matrix, []byte(`{"operator": ["./operator", "`+token+`"]}`), 0o600); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	getenv := func(name string) string { return map[string]string{"MESH_LAUNCH_API_TOKEN": token}[name] }
	if code := execute(t.Context(), []string{"launch", matrix, "--live", "--report", report}, getenv, &out, &out); code != 2 ||
		!strings.Contains(out.String(), "looks like a credential") || strings.Contains(out.String(), token) {
		t.Errorf("a token in the matrix gave %d and %s", code, &out)
	}
}

func TestARefusedLaunchLeavesNoGreenReport(t *testing.T) {
	dir := t.TempDir()
	matrix, report := filepath.Join(dir, "absent.json"), filepath.Join(dir, "report.json")
	const green = `{"version": 1, "status": "pass", "disabled_agents": ["launch-check-one"],
		"profiles": [{"name": "one", "cases": [{"name": "reply", "status": "pass"}]}]}`
	if err := os.WriteFile(report, []byte(green), 0o600); err != nil {
		t.Fatal(err)
	}
	after := func(flags ...string) string {
		args := append([]string{"launch", matrix, "--report", report}, flags...)
		code := execute(t.Context(), args, func(string) string { return "" }, io.Discard, io.Discard)
		left, err := os.ReadFile(report)
		if code != 2 || err != nil {
			t.Fatalf("exit %d, and the report: %v", code, err)
		}
		return string(left)
	}
	if left := after(); left != green {
		t.Errorf("a check of the file left %s", left)
	}
	if left := after("--live"); strings.Contains(left, "pass") || !strings.Contains(left, `"error"`) || !strings.Contains(left, "launch-check-one") {
		t.Errorf("a refused run left %s", left)
	}
}

func TestSlackDriverCommand(t *testing.T) {
	server, err := slacksim.Start(slacksim.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	tester, agent := server.AddUser("tester"), server.AddUser("agent")
	room := server.DM(tester, agent)
	app := server.Install(slacksim.App{Name: "driver", Installer: tester, UserScopes: []string{"im:history"}})
	root := server.Post(tester, room, "", "hello")
	const looksSecret = "see db://me:marker@host"
	server.Post(agent, room, root, looksSecret)
	settings := filepath.Join(t.TempDir(), "config.yaml")
	if err := os.WriteFile(settings, []byte("slack: {api_url: '"+server.URL()+"'}\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for token, works := range map[string]bool{app.UserToken: true, app.BotToken: false, "": false} {
		var out strings.Builder
		p := newProcess(settings, func(name string) string { return map[string]string{"MESH_LAUNCH_SLACK_USER_TOKEN": token}[name] }, io.Discard, io.Discard)
		request := fmt.Sprintf(`{"action":"history","destination":%q,"agent_user":%q,"reference":%q}`, room, agent, root)
		err := slackDriverCmd{}.drive(t.Context(), p, strings.NewReader(request), &out)
		if works && (err != nil || !json.Valid([]byte(out.String())) || !strings.Contains(out.String(), looksSecret)) {
			t.Errorf("got %s, %v", &out, err)
		}
		if !works && (err == nil || !strings.Contains(err.Error(), "MESH_LAUNCH_SLACK_USER_TOKEN")) {
			t.Errorf("without a user's token: %v", err)
		}
	}
}

func TestInitPrintsTheLaunchStepsFirst(t *testing.T) {
	var out strings.Builder
	code := execute(t.Context(), []string{"init", "--launch", t.TempDir()}, func(string) string { return "" }, &out, &out)
	before, _, found := strings.Cut(out.String(), "Create a Slack app")
	if code != 0 || !found || !strings.Contains(before, "testbot launch launch-matrix.json") {
		t.Errorf("exit %d with\n%s", code, &out)
	}
}
