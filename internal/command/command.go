// Package command runs a program that a user named. It uses no shell, gives the
// program only the environment that it is told to, and bounds its time and its
// output. When the time is up, the program's children are killed with it.
package command

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// Command is a program and its limits.
type Command struct {
	// Argv is the program and its arguments. A program with a slash in its name
	// is relative to Dir; any other is looked up on our own PATH.
	Argv []string
	Dir  string
	// Env is the whole environment. Nothing is inherited.
	Env   []string
	Stdin []byte
	// Timeout must be above zero.
	Timeout time.Duration
	// MaxOutput is how many bytes of output are kept. With zero the program gets
	// no pipe, so a server that it starts in the background can go on printing.
	MaxOutput int
	// KeepStderr keeps as much of standard error too. Otherwise it is dropped.
	KeepStderr bool
	// KillWhenFull ends a program that prints more than MaxOutput. Otherwise it runs on.
	KillWhenFull bool
}

// Result is how a program ended.
type Result struct {
	// ExitCode is -1 if the program timed out, or a signal ended it.
	ExitCode       int
	TimedOut       bool
	Output, Stderr []byte
	// Cut is set if the program printed more than MaxOutput.
	Cut bool
}

// pipeWait is how long a child may keep the output open after the program has ended.
const pipeWait = time.Second

// Find reports an error if the program does not exist or cannot be executed.
func (c Command) Find() error {
	_, err := c.path()
	return err
}

func (c Command) path() (string, error) {
	if len(c.Argv) == 0 {
		return "", errors.New("the command is empty")
	}
	name := c.Argv[0]
	if strings.Contains(name, "/") && !filepath.IsAbs(name) {
		dir, err := filepath.Abs(c.Dir)
		if err != nil {
			return "", err
		}
		name = filepath.Join(dir, name)
	}
	return exec.LookPath(name)
}

// Run runs the program to its end. A failure or a timeout is in the Result. An
// error means that the program could not be started, or that ctx ended.
// Children that a program leaves behind when it ends by itself are not killed.
func (c Command) Run(ctx context.Context) (Result, error) {
	notRun := Result{ExitCode: -1}
	path, err := c.path()
	if err != nil {
		return notRun, err
	}
	limited, kill := context.WithTimeout(ctx, c.Timeout)
	defer kill()
	cmd := exec.CommandContext(limited, path, c.Argv[1:]...)
	// With a nil Env the program would inherit ours.
	cmd.Dir, cmd.Env, cmd.WaitDelay = c.Dir, append([]string{}, c.Env...), pipeWait
	// In a process group of its own, the program is not hit by a Ctrl-C meant for us.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	killed := false
	cmd.Cancel = func() error {
		killed = true
		return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
	}
	if c.Stdin != nil {
		cmd.Stdin = bytes.NewReader(c.Stdin)
	}
	output := &cappedBuffer{limit: c.MaxOutput, onFull: func() {}}
	stderr := &cappedBuffer{limit: c.MaxOutput, onFull: func() {}}
	if c.KillWhenFull {
		output.onFull = kill
	}
	if c.MaxOutput > 0 {
		cmd.Stdout = output
		if c.KeepStderr {
			cmd.Stderr = stderr
		}
	}
	err = cmd.Run()
	timedOut := ctx.Err() == nil && errors.Is(limited.Err(), context.DeadlineExceeded)
	if cmd.ProcessState == nil && timedOut {
		return Result{ExitCode: -1, TimedOut: true}, nil
	} else if cmd.ProcessState == nil {
		return notRun, fmt.Errorf("start %s: %w", c.Argv[0], err)
	}
	result := Result{ExitCode: cmd.ProcessState.ExitCode(), Output: output.kept, Stderr: stderr.kept, Cut: output.cut}
	if !killed {
		return result, nil
	}
	result.ExitCode, result.TimedOut = -1, timedOut
	return result, context.Cause(ctx)
}

// cappedBuffer keeps the first limit bytes and drops the rest.
type cappedBuffer struct {
	limit  int
	onFull func()

	kept []byte
	cut  bool
}

func (b *cappedBuffer) Write(p []byte) (int, error) {
	room := b.limit - len(b.kept)
	b.kept = append(b.kept, p[:min(room, len(p))]...)
	if len(p) > room {
		b.cut = true
		b.onFull()
	}
	return len(p), nil
}
