package command

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func shell(script string) []string { return []string{"sh", "-c", script} }

func TestRun(t *testing.T) {
	t.Setenv("INHERITED", "secret")
	printed := func(text string) Result { return Result{Output: []byte(text)} }
	for name, c := range map[string]struct {
		command Command
		want    Result
	}{
		"no shell":          {Command{Argv: []string{"echo", "$HOME; *"}, MaxOutput: 99}, printed("$HOME; *\n")},
		"exit status":       {Command{Argv: shell("printf no; exit 3"), MaxOutput: 99}, Result{ExitCode: 3, Output: []byte("no")}},
		"a signal":          {Command{Argv: shell("kill -9 $$")}, Result{ExitCode: -1}},
		"input":             {Command{Argv: []string{"cat"}, Stdin: []byte("in"), MaxOutput: 99}, printed("in")},
		"given environment": {Command{Argv: shell(`printf "$A$INHERITED"`), Env: []string{"A=a"}, MaxOutput: 99}, printed("a")},
		"no environment":    {Command{Argv: shell(`printf "$INHERITED"`), MaxOutput: 99}, printed("")},
		"errors dropped":    {Command{Argv: shell("printf a; printf b >&2"), MaxOutput: 99}, printed("a")},
		"errors kept":       {Command{Argv: shell("printf a; printf b >&2"), MaxOutput: 99, KeepStderr: true}, Result{Output: []byte("a"), Stderr: []byte("b")}},
		"output dropped":    {Command{Argv: shell("printf a"), KillWhenFull: true}, printed("")},
		"exactly full":      {Command{Argv: shell("printf abcd"), MaxOutput: 4, KillWhenFull: true}, printed("abcd")},
		"cut, and runs on":  {Command{Argv: shell("yes | head -c 999999; exit 4"), MaxOutput: 4}, Result{ExitCode: 4, Output: []byte("y\ny\n"), Cut: true}},
		"cut, and killed":   {Command{Argv: []string{"yes"}, MaxOutput: 4, KillWhenFull: true}, Result{ExitCode: -1, Output: []byte("y\ny\n"), Cut: true}},
	} {
		t.Run(name, func(t *testing.T) {
			c.command.Timeout = time.Minute
			got, err := c.command.Run(t.Context())
			if diff := cmp.Diff(c.want, got, cmpopts.EquateEmpty()); err != nil || diff != "" {
				t.Error(err, diff)
			}
		})
	}
}

func TestTimeout(t *testing.T) {
	got, err := Command{Argv: shell("sleep 600 & wait"), Timeout: 20 * time.Millisecond, MaxOutput: 99}.Run(t.Context())
	if err != nil || !got.TimedOut || got.ExitCode != -1 {
		t.Errorf("got %+v, %v", got, err)
	}
}

// The child holds a named pipe open, so reading it ends when the child does.
func TestCancellingKillsTheChildren(t *testing.T) {
	dir := t.TempDir()
	if err := syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	childEnded := make(chan error, 1)
	go func() {
		pipe, err := os.Open(filepath.Join(dir, "pipe"))
		cancel()
		if err == nil {
			defer pipe.Close()
			_, err = io.ReadAll(pipe)
		}
		childEnded <- err
	}()
	got, err := Command{Argv: shell("sleep 120 >pipe & wait"), Dir: dir, Timeout: time.Minute}.Run(ctx)
	if !errors.Is(err, context.Canceled) || got.TimedOut || got.ExitCode != -1 {
		t.Errorf("got %+v, %v", got, err)
	}
	select {
	case err := <-childEnded:
		if err != nil {
			t.Error(err)
		}
	case <-time.After(time.Minute):
		t.Error("the child lives on")
	}
}

func TestAProgramIsFoundFromItsFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := errors.Join(os.Mkdir("sub", 0o700), os.Symlink("/bin/sh", "sub/sh"), os.WriteFile("sub/data", nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	got, err := Command{Argv: []string{"./sh", "-c", "test -e data"}, Dir: "sub", Timeout: time.Minute}.Run(t.Context())
	if err != nil || got.ExitCode != 0 {
		t.Errorf("got %+v, %v", got, err)
	}
	for _, argv := range [][]string{nil, {"./missing"}, {"./data"}, {"no-such-program"}} {
		c := Command{Argv: argv, Dir: "sub", Timeout: time.Minute}
		if got, err := c.Run(t.Context()); err == nil || got.ExitCode == 0 || c.Find() == nil {
			t.Errorf("%q gave %+v, %v", argv, got, err)
		}
	}
}
