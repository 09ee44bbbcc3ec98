package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"navismoke/internal/launch"
	"navismoke/internal/text/inert"
)

type launchCmd struct {
	Matrix string `arg:"" help:"The matrix file. testbot init --launch writes an example."`
	Live   bool   `help:"Confirm that messages may be sent, agents disabled and the deployment restarted."`
	Report string `required:"" placeholder:"FILE" help:"The JSON report, which is also the checkpoint."`
}

func (launchCmd) Help() string {
	return `Runs six cases (reply, privacy, exec, browser, disabled, restart) on each profile of a disposable deployment. Its drivers and operator inherit their credentials, MESH_LAUNCH_*, from the environment. Exit status: 0 all passed, 1 a case failed, 2 refused or interrupted.`
}

func (c launchCmd) Run(ctx context.Context, p *process) error {
	return c.run(ctx, p, os.Environ(), 0)
}

// run gives env to the matrix's programs. Silence is that of launch.Options.
func (c launchCmd) run(ctx context.Context, p *process, env []string, silence time.Duration) error {
	if c.Live {
		if err := launch.Withdraw(c.Report); err != nil {
			return err
		}
	}
	matrix, err := launch.Load(c.Matrix, p.masker)
	if err != nil {
		return err
	}
	for _, warning := range matrix.Warnings() {
		p.say("warning: %s", warning)
	}
	p.say("Check that this restarts only the disposable deployment: %q", matrix.RestartCommand)
	if !c.Live {
		return errors.New("nothing was sent; add --live to send messages, disable the agents and run that command")
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	// Like Ctrl-C, SIGQUIT must not leave an agent disabled.
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGQUIT)
	defer stop()
	report, err := launch.Run(ctx, matrix, launch.Options{
		ReportPath: c.Report, Env: env, Self: self, Masker: p.masker, Silence: silence,
		Progress: func(profile string, result launch.CaseResult) {
			p.say("%s, %s: %s", profile, result.Name, result.Status)
		},
	})
	if len(report.Profiles) > 0 {
		p.print(inert.Terminal(report.Table()))
	}
	if code := report.ExitCode(); code != 0 {
		return exit{code, err}
	}
	return err
}
