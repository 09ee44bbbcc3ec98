//go:build full

package interop

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"navismoke/internal/trial/manual"
	"navismoke/internal/trial/rig"
)

const root = "../../.."

// A folder lies outside the checkout. A test types commands in it, with testbot on the PATH.
type folder struct {
	dir, binary string
	// agent is the command that starts the example's agent.
	agent string
}

func newFolder(t *testing.T) folder {
	t.Helper()
	binary, err := rig.Binary(t.TempDir())
	check(t, err)
	return folder{dir: t.TempDir(), binary: binary}
}

// documented returns the agent's command from the examples' README.
func documented(t *testing.T, program string) string {
	t.Helper()
	_, command, _ := strings.Cut(manual.Example(t, root+"/examples/README.md", "sh", program), "testbot run --sandbox -- ")
	return strings.TrimSpace(command)
}

// nodeExample is an installed copy of an example, which needs that major version of Node.
func nodeExample(t *testing.T, example string, node int) folder {
	t.Helper()
	requireNode(t, example, node)
	f := newFolder(t)
	f.agent = documented(t, "npm")
	f.copyFrom(t, filepath.Join(root, "examples", example))
	install := exec.CommandContext(t.Context(), "npm", "ci",
		"--engine-strict", "--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline")
	install.Dir = f.dir
	if out, err := install.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", install, err, out)
	}
	return f
}

// pythonExample is a copy of an example, with the packages that the Makefile has installed for it.
func pythonExample(t *testing.T, example string) folder {
	t.Helper()
	venv, err := filepath.Abs(filepath.Join(root, "bin/venv/examples", example))
	check(t, err)
	if _, err := os.Stat(venv); err != nil {
		t.Fatalf("%v; run make bin/venv/examples/%s", err, example)
	}
	f := newFolder(t)
	f.agent = documented(t, "python")
	f.copyFrom(t, filepath.Join(root, "examples", example))
	check(t, os.Symlink(venv, filepath.Join(f.dir, ".venv")))
	return f
}

// beside runs a test on a copy of the folder, at the same time as the others. Most of a test is spent waiting.
func (f folder) beside(t *testing.T, name string, test func(*testing.T, folder)) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		own := f
		own.dir = t.TempDir()
		own.copyFrom(t, f.dir)
		for _, packages := range []string{"node_modules", ".venv"} {
			check(t, os.Symlink(filepath.Join(f.dir, packages), filepath.Join(own.dir, packages)))
		}
		test(t, own)
	})
}

// copyFrom copies an example's own files, and none that a run has left beside them.
func (f folder) copyFrom(t *testing.T, dir string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	check(t, err)
	for _, entry := range entries {
		if entry.Type().IsRegular() && filepath.Ext(entry.Name()) != ".db" {
			f.write(t, entry.Name(), read(t, filepath.Join(dir, entry.Name())))
		}
	}
}

func (f folder) write(t *testing.T, name, content string) {
	t.Helper()
	check(t, os.WriteFile(filepath.Join(f.dir, name), []byte(content), 0o644))
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	check(t, err)
	return string(content)
}

func requireNode(t *testing.T, example string, want int) {
	t.Helper()
	version, err := exec.CommandContext(t.Context(), "node", "--version").Output()
	if err != nil {
		t.Fatalf("examples/%s needs Node %d or later on PATH: %v", example, want, err)
	}
	var major int
	if _, err := fmt.Sscanf(string(version), "v%d.", &major); err != nil || major < want {
		t.Fatalf("examples/%s needs Node %d or later, and this is %s. Put a newer one on PATH, as .ci/run does.",
			example, want, strings.TrimSpace(string(version)))
	}
}

// shell prepares a line as a user would type it. No secret of the caller's reaches it.
func (f folder) shell(t *testing.T, line string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "sh", "-c", line)
	cmd.Dir = f.dir
	cmd.Env = []string{
		"PATH=" + filepath.Dir(f.binary) + ":" + os.Getenv("PATH"),
		"HOME=" + os.Getenv("HOME"),
		"npm_config_update_notifier=false",
		"OTEL_NODE_RESOURCE_DETECTORS=env",
	}
	// Like Ctrl-C, the end of the test reaches all that the line has started.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel, cmd.WaitDelay = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGINT) }, time.Minute
	return cmd
}

// start runs a line until the test ends, and returns once it has printed ready.
func (f folder) start(t *testing.T, ready, line string) {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	check(t, err)
	defer log.Close()
	printed := func() string {
		content, _ := os.ReadFile(log.Name())
		return string(content)
	}
	cmd := f.shell(t, line)
	cmd.Stdout, cmd.Stderr = log, log
	check(t, cmd.Start())
	exited := make(chan struct{})
	go func() { _ = cmd.Wait(); close(exited) }()
	t.Cleanup(func() {
		if <-exited; t.Failed() {
			t.Logf("%s printed:\n%s", line, printed())
		}
	})
	await(t, printed, func() bool {
		select {
		case <-exited:
			t.Fatalf("%s: %v", line, cmd.ProcessState)
		default:
		}
		return strings.Contains(printed(), ready)
	})
}

// output runs a line, which must exit with code.
func (f folder) output(t *testing.T, code int, line string) string {
	t.Helper()
	cmd := f.shell(t, line)
	out, _ := cmd.CombinedOutput()
	if got := cmd.ProcessState.ExitCode(); got != code {
		t.Fatalf("%s exited %d, want %d:\n%s", line, got, code, out)
	}
	return string(out)
}

// An edit replaces a text that stands once in a file.
type edit struct{ file, old, with string }

func (f folder) apply(t *testing.T, edits ...edit) {
	t.Helper()
	for _, e := range edits {
		content := read(t, filepath.Join(f.dir, e.file))
		if n := strings.Count(content, e.old); n != 1 {
			t.Fatalf("%s holds %q %d times, want once", e.file, e.old, n)
		}
		f.write(t, e.file, strings.Replace(content, e.old, e.with, 1))
	}
}

func holds(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func await(t *testing.T, seen func() string, cond func() bool) {
	t.Helper()
	for deadline := time.Now().Add(90 * time.Second); !cond(); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting, having seen:\n%s", seen())
		}
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
