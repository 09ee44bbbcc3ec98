// Package launchagent is a stand-in deployment for the launch checks. Its agents
// live in a process of their own, keep their runs in a folder, really run
// commands, and are really killed and started again. One is on the simulated
// Slack, and one on a mailbox made of files. It imports none of the product.
package launchagent

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// The two agents.
const (
	SlackAgent   = "launch-check-slack"
	MailboxAgent = "launch-check-mailbox"
)

// Fault is a way in which the deployment misbehaves. The empty one is none.
type Fault string

// The faults.
const (
	TwoReplies         Fault = "two-replies"
	NoUsage            Fault = "no-usage"
	Leak               Fault = "leak"
	SilentRoom         Fault = "silent-room"
	EchoExec           Fault = "echo-exec"
	UntracedExec       Fault = "untraced-exec"
	EchoBrowser        Fault = "echo-browser"
	ReplyWhileDisabled Fault = "reply-while-disabled"
	SecondExecution    Fault = "second-execution"
	HiddenExecution    Fault = "hidden-execution"
	SecondDelivery     Fault = "second-delivery"
	LateRestart        Fault = "late-restart"
)

// Faults lists every fault.
func Faults() []Fault {
	return []Fault{
		TwoReplies, NoUsage, Leak, SilentRoom, EchoExec, UntracedExec, EchoBrowser,
		ReplyWhileDisabled, SecondExecution, HiddenExecution, SecondDelivery, LateRestart,
	}
}

// Play is the main function of the deployment's programs. Part is agent,
// operator, driver or restart, and dir is the deployment's folder.
func Play(ctx context.Context, part, dir string, getenv func(string) string, in io.Reader, out io.Writer) error {
	switch part {
	case "agent":
		return host(ctx, dir, getenv, in, out)
	case "operator":
		return operate(ctx, dir, getenv("MESH_LAUNCH_API_TOKEN"), in, out)
	case "driver":
		return drive(dir, in, out)
	case "restart":
		return post(ctx, filepath.Join(dir, supervisorSocket), "", nil, out)
	}
	return fmt.Errorf("unknown part %q", part)
}

// store writes a value so that no reader, and no kill, finds half of it.
func store[T any](path string, value T) error {
	content, err := json.Marshal(value)
	if err != nil {
		return err
	}
	draft := filepath.Join(filepath.Dir(path), rand.Text()+".draft")
	if err := os.WriteFile(draft, content, 0o600); err != nil {
		return err
	}
	return os.Rename(draft, path)
}

// load reads the stored values in a folder whose names match a pattern.
func load[T any](dir, pattern string) ([]T, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	values := []T{}
	for _, entry := range entries {
		if match, _ := filepath.Match(pattern, entry.Name()); !match {
			continue
		}
		var value T
		content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err == nil {
			err = json.Unmarshal(content, &value)
		}
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
