// Package rig runs the real testbot binary against the sandbox, for tests that
// must see it from outside: its exit codes, its signals and its death.
package rig

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"navismoke"
	"navismoke/internal/sandbox"
	"navismoke/internal/sandbox/postgres"
	"navismoke/internal/sandbox/slacksim"
)

// Patience bounds every wait. It is long, since a loaded machine must not fail a test.
const Patience = 2 * time.Minute

// Quick is a run section with short gaps, and deadlines that only a fault reaches.
const Quick = "send_gap: 0, settle: 50ms, approval_quiet: 200ms, poll_interval: 50ms, timeout: 90s, pickup_timeout: 90s"

// Shop is what the tests of one package share: the binary and a PostgreSQL.
type Shop struct {
	Binary   string
	Postgres *postgres.Server
	// Extras are what each rig's sandbox has beyond the usual.
	Extras sandbox.Options
}

// Main fills the shop, runs the tests and clears up.
func (s *Shop) Main(m *testing.M) int {
	dir, err := os.MkdirTemp("", "testbot-")
	if err == nil {
		defer os.RemoveAll(dir)
		s.Binary, err = Binary(dir)
	}
	if err == nil {
		s.Postgres, err = postgres.Start(context.Background())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer s.Postgres.Close()
	return m.Run()
}

// Rig is a sandbox, and a folder with the starter scenarios and a config for it.
type Rig struct {
	*sandbox.Sandbox
	TB          testing.TB
	Binary, Dir string
	// Vars is the whole environment of the binary.
	Vars map[string]string
}

// New starts a rig that judges by rules. Run is the inside of the config's run section.
func (s *Shop) New(t testing.TB, run string) *Rig {
	t.Helper()
	options := s.Extras
	options.Postgres = s.Postgres
	options.Manifest, _ = navismoke.Starter.ReadFile("manifest.yaml")
	box, err := sandbox.Start(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := box.Close(); err != nil {
			t.Errorf("the stand-in had trouble of its own: %v", err)
		}
	})
	r := &Rig{Sandbox: box, TB: t, Binary: s.Binary, Dir: t.TempDir(), Vars: box.Env()}
	for _, name := range []string{"scenarios.yaml", "scenarios.schema.json"} {
		content, _ := navismoke.Starter.ReadFile(name)
		r.Write(name, string(content))
	}
	r.Write("config.yaml", box.Config(run, "provider: rules"))
	return r
}

// Must ends the test on an error.
func (r *Rig) Must(err error) {
	r.TB.Helper()
	if err != nil {
		r.TB.Fatal(err)
	}
}

// Write puts a file in the folder.
func (r *Rig) Write(name, content string) {
	r.TB.Helper()
	r.Must(os.WriteFile(filepath.Join(r.Dir, name), []byte(content), 0o600))
}

// Read returns a file of the folder.
func (r *Rig) Read(name string) string {
	r.TB.Helper()
	content, err := os.ReadFile(filepath.Join(r.Dir, name))
	if err != nil {
		r.TB.Fatal(err)
	}
	return string(content)
}

// Edit replaces a text, which must be there, in a file of the folder.
func (r *Rig) Edit(name, old, replacement string) {
	r.TB.Helper()
	if !strings.Contains(r.Read(name), old) {
		r.TB.Fatalf("%s lacks %q", name, old)
	}
	r.Write(name, strings.Replace(r.Read(name), old, replacement, 1))
}

// Await waits for a condition, and shows the channel if that never holds.
func (r *Rig) Await(what string, holds func() bool) {
	r.TB.Helper()
	for deadline := time.Now().Add(Patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.TB.Fatalf("gave up waiting for %s:\n%.20000s", what, r.Slack.Transcript(r.Channel))
		}
	}
}

// Type is the tester typing "/navi-smoke" and words in the test channel. It returns the first answer.
func (r *Rig) Type(words string) string { return r.TypeAs(r.Tester, r.Channel, words) }

// TypeAs is Type for anyone, anywhere.
func (r *Rig) TypeAs(user, channel, words string) string {
	r.TB.Helper()
	before := len(r.Slack.Ephemerals())
	if _, err := r.Slack.Slash(r.TB.Context(), user, channel, "/navi-smoke "+words); err != nil {
		r.TB.Fatalf("/navi-smoke %s: %v", words, err)
	}
	r.Await("an answer to "+words, func() bool { return len(r.Slack.Ephemerals()) > before })
	return r.Slack.Ephemerals()[before].Text
}

// Report waits for the bot's nth report.
func (r *Rig) Report(n int) slacksim.Message {
	r.TB.Helper()
	r.Await(fmt.Sprint("report ", n), func() bool { return len(r.Reports()) >= n })
	return r.Reports()[n-1]
}

// JSONReport is the JSON report, as a pipeline would read it.
type JSONReport struct {
	RunID      string `json:"run_id"`
	Status     string
	DurationMS int `json:"duration_ms"`
	Notes      []string
	Results    []struct {
		ID, Status, Diverged, TS, Reply string
		FailedLayers                    []string `json:"failed_layers"`
		Findings, Agents                []string
		Attempts                        struct{ Passed, Total int }
	}
}

// JSON reads a JSON report in the folder.
func (r *Rig) JSON(name string) (report JSONReport) {
	r.TB.Helper()
	if err := json.Unmarshal([]byte(r.Read(name)), &report); err != nil {
		r.TB.Fatal(err)
	}
	return report
}
