package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func settingsWith(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "config.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestTheSandboxHasShortWaitsUnlessTheFileSetsThem(t *testing.T) {
	c, err := LoadForSandbox(settingsWith(t, `
slack: {test_channel: C1, allowed_users: [U1]}
run: {settle: 1s}
targets:
  staging:
    slack: {test_channel: <FILL>}
    run: {poll_interval: 5s}
`))
	if err != nil {
		t.Fatal(err)
	}
	if c.Run.Settle != time.Second || c.Run.PollInterval != 250*time.Millisecond || c.Run.Timeout != Default().Run.Timeout {
		t.Errorf("the waits are %+v", c.Run)
	}
	if c.Slack.APIURL != "" || c.Slack.TestChannel != "" || c.Trace.Environment != "sandbox" {
		t.Errorf("the real deployment is still in %+v", c)
	}
	staging := c.Targets["staging"]
	if staging.Run.PollInterval != 5*time.Second || staging.Unfilled != nil || staging.Trace.Environment != "sandbox-staging" {
		t.Errorf("the target is %+v", staging)
	}
}

func TestAStoreNeedsItsAddressAndProject(t *testing.T) {
	for source, want := range map[string]int{SourceJaeger: 2, SourcePhoenix: 2, SourceLangfuse: 1} {
		c := Config{Slack: Slack{TestChannel: "C1"}, Trace: Trace{Source: source}}
		if err := c.Require(); err == nil || strings.Count(err.Error(), "is not set") != want {
			t.Errorf("%s: %v", source, err)
		}
		if c.Trace.URL, c.Trace.Project = "http://127.0.0.1:1", "support"; c.Require() != nil {
			t.Errorf("%s: %v", source, c.Require())
		}
	}
}
