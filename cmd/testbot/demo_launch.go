package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"navismoke/internal/launch"
	"navismoke/internal/sandbox/launchagent"
)

// launch runs the launch checks against the stand-in deployment.
func (c demoCmd) launch(ctx context.Context, p *process) error {
	fault := launchagent.Fault(strings.ToLower(c.Break))
	switch {
	case c.Model:
		return errors.New("the launch checks use no judge; leave out --model")
	case fault == "list":
		for _, fault := range launchagent.Faults() {
			p.print(string(fault))
		}
		return nil
	case fault == "none", fault == "wrong-agent": // the flag's default belongs to the other demo
		fault = ""
	case !slices.Contains(launchagent.Faults(), fault):
		return fmt.Errorf("unknown fault %q; --launch --break list shows them", c.Break)
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	p.say("Starting a simulated Slack, and two stand-in agents in a process of their own.")
	deployment, err := launchagent.Start(launchagent.Options{
		Command: []string{self, "standin"}, Env: []string{"PATH=" + os.Getenv("PATH")}, Fixture: launch.Fixture, Fault: fault,
	})
	if err != nil {
		return err
	}
	defer deployment.Close()
	matrix, err := deployment.WriteMatrix(self, "driver", "slack", "--api-url")
	if err != nil {
		return err
	}
	silence := 3 * time.Second
	if fault == launchagent.ReplyWhileDisabled {
		silence = time.Minute // the reply ends it
	}
	err = launchCmd{Matrix: matrix, Live: true, Report: filepath.Join(deployment.Dir, "report.json")}.run(ctx, p, deployment.Env, silence)
	p.say("Times that the stand-in was killed and started again: %d.", deployment.Restarts())
	return err
}
