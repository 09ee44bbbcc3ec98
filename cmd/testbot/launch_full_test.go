//go:build full

package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"navismoke/internal/launch"
	"navismoke/internal/sandbox/launchagent"
)

func TestFullLaunch(t *testing.T) {
	binary := filepath.Join(t.TempDir(), "testbot")
	if out, err := exec.Command("go", "build", "-o", binary, ".").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	t.Run("demo", func(t *testing.T) {
		out, err := exec.CommandContext(t.Context(), binary, "demo", "--launch").CombinedOutput()
		words := strings.Join(strings.Fields(string(out)), " ")
		six := strings.Repeat(" pass", 6)
		if err != nil || !strings.Contains(words, "slack-local"+six+" mailbox-local"+six) || !strings.Contains(words, "started again: 2.") {
			t.Errorf("%v\n%s", err, out)
		}
	})
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT} {
		t.Run("enabled again after "+signal.String(), func(t *testing.T) {
			t.Parallel()
			signalLaunchWhileDisabled(t, binary, signal)
		})
	}
}

func signalLaunchWhileDisabled(t *testing.T, binary string, signal syscall.Signal) {
	d, err := launchagent.Start(launchagent.Options{Command: []string{binary, "standin"}, Env: []string{"PATH=" + os.Getenv("PATH")}, Fixture: launch.Fixture})
	if err != nil {
		t.Fatal(err)
	}
	defer d.Close()
	matrix, err := d.WriteMatrix(binary, "driver", "slack", "--api-url")
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, binary, "launch", matrix, "--live", "--report", filepath.Join(d.Dir, "report.json"))
	cmd.Env = d.Env
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	for d.Enabled(launchagent.SlackAgent) && ctx.Err() == nil {
		time.Sleep(10 * time.Millisecond)
	}
	_ = cmd.Process.Signal(signal)
	_ = cmd.Wait()
	if code := cmd.ProcessState.ExitCode(); code < 1 || !d.Enabled(launchagent.SlackAgent) {
		t.Errorf("exit status %d, and enabled is %v", code, d.Enabled(launchagent.SlackAgent))
	}
}
