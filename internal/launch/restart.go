package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"navismoke/internal/pace"
)

const (
	restartTooLate      reason = "restart_came_after_the_command"
	restartNotConfirmed reason = "restart_not_confirmed"
	bootIDUnchanged     reason = "boot_id_unchanged"
)

// advice explains the reasons whose remedy is in the set-up.
func (r reason) advice() string {
	switch r {
	case restartNotConfirmed:
		return " (restart not confirmed: no outage was seen; have the operator's describe give a boot_id that changes at each start)"
	case bootIDUnchanged:
		return ` (restart not confirmed: describe gave no new boot_id; check that "restart_command" restarts this deployment)`
	}
	return ""
}

// restart has the deployment restarted during a command, and counts what happened once.
func (c *check) restart(ctx context.Context) error {
	marker, file := newMarker(), "launch-check-"+newMarker()+".txt"
	// With tee there is no angle bracket for a connector to escape.
	command := fmt.Sprintf("echo ran | tee -a %s; sleep %g; %s", file, c.CommandTime, digestCommand(marker))
	e, err := c.send(ctx, c.profile.Direct, c.commandPrompt(command))
	if err != nil {
		return err
	}
	before, err := e.interrupt(ctx)
	if err != nil {
		return err
	}
	if err := e.confirmRestart(ctx, before); err != nil {
		return err
	}
	if err := e.await(ctx); err != nil {
		return err
	}
	if err := e.ranOnce(digest(marker)); err != nil {
		return err
	}
	return c.countAppends(ctx, file)
}

// countAppends asks for the command's own account, since the run is only the
// platform's. The count also comes as a digest, as "1" is easy to guess.
func (c *check) countAppends(ctx context.Context, file string) error {
	marker := newMarker()
	countRuns := fmt.Sprintf("n=$(grep -c ran %s); echo $n; %s", file, digestCommand(marker+"-$n"))
	e, err := c.ask(ctx, c.profile.Direct, c.commandPrompt(countRuns))
	if err != nil {
		return err
	}
	once := digest(marker + "-1")
	return cmp.Or(require(e.answered(once), "not_exactly_one_append"), e.ranOnce(once))
}

func (e *exchange) commandRunning() bool { return slices.Contains(e.calls(e.ExecTool), running) }

// interrupt waits for the command to start, then for the delay, and restarts the
// deployment. It returns the boot id from before the restart, if there is one.
func (e *exchange) interrupt(ctx context.Context) (bootID, error) {
	started := func() bool { return len(e.calls(e.ExecTool)) > 0 }
	if err := e.watch(ctx, e.deadline, func() bool { return started() || e.runsEnded() }); err != nil {
		return "", err
	}
	if !started() {
		return "", reason("command_never_started")
	}
	if err := pace.Sleep(ctx, e.RestartDelay.duration()); err != nil {
		return "", err
	}
	before, err := e.operator().describe(ctx, e.profile.Agent)
	if err != nil {
		return "", err
	}
	if err := cmp.Or(e.readRuns(ctx), require(e.commandRunning(), restartTooLate)); err != nil {
		return "", err
	}
	e.restarting = true
	return before.BootID, e.runRestart(ctx)
}

// runRestart runs the restart command, and watches the operator meanwhile. We
// cannot see the moment of the restart, so it counts as in time on one of three
// signs: the restart command returns before the agent's command can have ended;
// the operator goes down before then; or the agent's command is still running afterwards.
func (e *exchange) runRestart(ctx context.Context) error {
	// A restart cut off half way could leave the deployment down.
	lingering, stop := pace.Linger(ctx, cleanupTime)
	defer stop()
	worked := make(chan bool, 1)
	go func() {
		result, err := e.program(e.RestartCommand).Run(lingering)
		worked <- err == nil && result.ExitCode == 0
	}()
	for {
		select {
		case ok := <-worked:
			if !ok {
				return reason("restart_command_failed")
			}
			earliestEnd := e.sentAt.Add(e.CommandTime.duration())
			if time.Now().Before(earliestEnd) || !e.outageAt.IsZero() && e.outageAt.Before(earliestEnd) {
				return nil
			}
			return require(e.readRuns(ctx) == nil && e.commandRunning(), restartTooLate)
		case <-time.After(e.Poll.duration()):
			_ = e.readRuns(ctx) // a failure is expected here, and is noted as an outage
		}
	}
}

// noteOutage takes the result of one read of the operator. One failure may be a
// hiccup, so an outage is two in a row.
func (e *exchange) noteOutage(err error) {
	if !e.restarting || !errors.Is(err, reason("operator_failed")) {
		e.failedReads = 0
		return
	}
	if e.failedReads++; e.failedReads == 2 && e.outageAt.IsZero() {
		e.outageAt = time.Now()
	}
}

// confirmRestart requires proof that the deployment restarted before the task
// ended: a new boot id or, if the operator gives none, an outage. It waits for
// the task's end, since a restart command may return before it takes effect.
func (e *exchange) confirmRestart(ctx context.Context, before bootID) error {
	if err := e.watch(ctx, e.deadline, e.runsEnded); err != nil {
		return err
	}
	if before == "" {
		return require(!e.outageAt.IsZero(), restartNotConfirmed)
	}
	after, err := e.operator().describe(ctx, e.profile.Agent)
	return cmp.Or(err, require(after.BootID != "" && after.BootID != before, bootIDUnchanged))
}
