package launch

import (
	"bytes"
	"context"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// maxAnswer caps what a driver or the operator may print.
const maxAnswer = 4 << 20

// reason is why a case failed. Its text is fixed here in the source, which is
// what makes it safe to store and to print.
type reason string

func (r reason) Error() string { return string(r) }

// program is a command from the matrix. It runs with no shell.
type program struct {
	argv    []string
	dir     string
	env     []string
	timeout time.Duration
}

func (p program) path() string {
	if strings.Contains(p.argv[0], "/") && !filepath.IsAbs(p.argv[0]) {
		return filepath.Join(p.dir, p.argv[0])
	}
	return p.argv[0]
}

func (p program) exists() bool {
	_, err := exec.LookPath(p.path())
	return err == nil
}

// command gives the program a process group of its own, so that a deadline ends
// its children too and a Ctrl-C meant for us does not. Its standard error is
// dropped: that is where a provider's error body would be.
func (p program) command(ctx context.Context) *exec.Cmd {
	cmd := exec.CommandContext(ctx, p.path(), p.argv[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = p.dir, p.env, time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

// call hands a program one JSON request and decodes its one JSON answer. Role
// begins the reason for a failure.
func call[Request, Answer any](ctx context.Context, role reason, p program, request Request) (answer Answer, err error) {
	input, err := json.Marshal(request)
	if err != nil {
		return answer, role + "_failed"
	}
	ctx, cancel := context.WithTimeout(ctx, p.timeout)
	defer cancel()
	output := &capped{full: cancel}
	cmd := p.command(ctx)
	cmd.Stdin, cmd.Stdout = bytes.NewReader(append(input, '\n')), output
	switch err := cmd.Run(); {
	case output.over:
		return answer, role + "_output_too_large"
	case ctx.Err() != nil:
		return answer, role + "_timed_out"
	case err != nil:
		return answer, role + "_failed"
	case json.Unmarshal(output.kept, &answer) != nil:
		return answer, role + badAnswer
	}
	return answer, nil
}

const badAnswer = "_bad_answer"

type capped struct {
	kept []byte
	over bool
	full func()
}

func (c *capped) Write(p []byte) (int, error) {
	if c.over = c.over || len(c.kept)+len(p) > maxAnswer; c.over {
		c.full()
	} else {
		c.kept = append(c.kept, p...)
	}
	return len(p), nil
}
