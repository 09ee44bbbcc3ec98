// Package child runs the agent under test as a program of ours. It keeps the end
// of the program's output, and leaves no process of its group behind, even when
// its owner is killed.
package child

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"
)

const (
	// MaxOutput is how many bytes of the latest output are kept.
	MaxOutput = 4 << 20
	// StopTimeout is how long the group has between SIGTERM and SIGKILL.
	StopTimeout = 3 * time.Second
	// guardScript kills a process group once its input ends, which it does
	// however the process that holds the other end of the pipe exits.
	guardScript = `read _; kill -s KILL -- "-$1"`
)

// Process is a started program, which leads a process group of its own.
type Process struct {
	cmd    *exec.Cmd
	exited chan struct{}

	pipe *os.File
	// drained is closed once no process has the pipe open.
	drained chan struct{}
	output  tail

	guard    *exec.Cmd
	lifeline io.Closer
}

// Start runs argv in the current folder, with env as its whole environment and no input.
func Start(argv, env []string) (*Process, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer writer.Close()
	p := &Process{cmd: inOwnGroup(argv[0], argv[1:]...), pipe: reader, exited: make(chan struct{}), drained: make(chan struct{})}
	p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = append([]string{}, env...), writer, writer
	if err := p.cmd.Start(); err != nil {
		return nil, errors.Join(err, reader.Close())
	}
	go func() {
		defer close(p.exited)
		_ = p.cmd.Wait() // Ending says how
	}()
	go func() {
		defer close(p.drained)
		_, _ = io.Copy(&p.output, reader)
	}()
	if err := p.startGuard(); err != nil {
		p.signal(syscall.SIGKILL)
		return nil, errors.Join(fmt.Errorf("start its guard: %w", err), reader.Close())
	}
	return p, nil
}

// inOwnGroup returns a command that a Ctrl-C meant for us does not reach.
func inOwnGroup(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return cmd
}

func (p *Process) startGuard() (err error) {
	p.guard = inOwnGroup("/bin/sh", "-c", guardScript, "guard", strconv.Itoa(p.cmd.Process.Pid))
	if p.lifeline, err = p.guard.StdinPipe(); err != nil {
		return err
	}
	return p.guard.Start()
}

func (p *Process) signal(signal syscall.Signal) {
	_ = syscall.Kill(-p.cmd.Process.Pid, signal) // the group may be empty already
}

// Exited is closed when the program itself has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Ending waits for the program's end, and gives it as in "exit status 1".
func (p *Process) Ending() string {
	<-p.exited
	return p.cmd.ProcessState.String()
}

// Stop ends the whole group, and returns the last whole lines of its standard output and error. Call it once.
func (p *Process) Stop() (output string) {
	p.signal(syscall.SIGTERM)
	deadline := time.Now().Add(StopTimeout)
	for _, done := range []chan struct{}{p.exited, p.drained} {
		select {
		case <-done:
		case <-time.After(time.Until(deadline)):
		}
	}
	p.signal(syscall.SIGKILL)
	_ = p.lifeline.Close()
	_ = p.guard.Wait() // it finds nothing left to kill
	<-p.exited
	_ = p.pipe.Close() // a process that left the group may still hold its other end
	<-p.drained
	return p.output.String()
}

// tail keeps the end of what is written to it.
type tail struct {
	text    []byte
	dropped int
}

func (t *tail) Write(p []byte) (int, error) {
	if t.text = append(t.text, p...); len(t.text) > 2*MaxOutput {
		t.trim()
	}
	return len(p), nil
}

// trim drops whole lines, since half a secret could not be masked.
func (t *tail) trim() {
	if excess := len(t.text) - MaxOutput; excess > 0 {
		_, rest, _ := bytes.Cut(t.text[excess:], []byte("\n"))
		t.dropped += len(t.text) - len(rest)
		t.text = append(t.text[:0], rest...)
	}
}

func (t *tail) String() string {
	if t.trim(); t.dropped > 0 {
		return fmt.Sprintf("[the first %d bytes were dropped]\n%s", t.dropped, t.text)
	}
	return string(t.text)
}
