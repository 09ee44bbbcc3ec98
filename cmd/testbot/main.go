// Command testbot smoke-tests a deployed Slack agent. This package holds the
// flags, the wiring and the exit codes, and alone reads the environment.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	_ "time/tzdata" // so that TZ sets {today} in an image with no zone files

	"github.com/alecthomas/kong"

	"navismoke/internal/text/inert"
)

// version is stamped by the linker in a release.
var version string

type cli struct {
	Config    string           `default:"config.yaml" placeholder:"FILE" help:"The settings file (${default})."`
	Target    *string          `placeholder:"NAME" help:"Use this one of the settings' targets. Default: the top level."`
	InSandbox bool             `name:"sandbox" help:"For run and doctor: start a simulated Slack, and in it the agent whose command follows --. For the commands that read the history: read that of such runs."`
	Version   kong.VersionFlag `help:"Print the version."`

	Demo      demoCmd      `cmd:"" help:"Show the whole loop in a local sandbox, with no account or key."`
	Init      initCmd      `cmd:"" help:"Write a starter config, scenarios, schema and Slack manifest."`
	Validate  validateCmd  `cmd:"" help:"Check a scenario file."`
	Run       runCmd       `cmd:"" help:"Run scenarios once, report, and exit."`
	Serve     serveCmd     `cmd:"" help:"Run the Slack bot that answers /navi-smoke."`
	Doctor    doctorCmd    `cmd:"" help:"Check every prerequisite, and give each fault's remedy."`
	History   historyCmd   `cmd:"" help:"Show recent runs, and each scenario's pass rate."`
	Report    reportCmd    `cmd:"" help:"Show the report of a past run."`
	Explain   explainCmd   `cmd:"" help:"Show the claims, reply and trace behind a scenario's result."`
	Rejudge   rejudgeCmd   `cmd:"" help:"Judge a past run's evidence by today's scenarios. Sends nothing."`
	Audit     auditCmd     `cmd:"" help:"Find what the scenarios would miss, and the lines that catch it. Sends nothing."`
	Draft     draftCmd     `cmd:"" help:"Turn a Slack thread with the agent into scenarios to paste."`
	Calibrate calibrateCmd `cmd:"" help:"Score the model judge on labelled cases."`
	Sandbox   sandboxCmd   `cmd:"" help:"Serve a local Slack and trace database, for your own agent."`
	Launch    launchCmd    `cmd:"" help:"Run the launch checks of a matrix."`
	Driver    driverCmd    `cmd:"" help:"Act as a launch check's driver."`
	Standin   standinCmd   `cmd:"" hidden:"" help:"Play a part of the launch demo's stand-in."`
}

const description = `Smoke-tests any agent in Slack, such as Navi: sends each scenario as a real user, then judges the reply and, if the agent has them, its reaction and its trace.

Secrets come from the environment:
  Slack    SLACK_BOT_TOKEN, SLACK_USER_TOKEN, and for serve SLACK_APP_TOKEN
  Traces   NAVI_DATABASE_URL, NAVI_SMOKE_OTLP_TOKEN, NAVI_SMOKE_TRACE_TOKEN (Jaeger),
           PHOENIX_API_KEY, or LANGFUSE_PUBLIC_KEY and LANGFUSE_SECRET_KEY
  Judge    ANTHROPIC_API_KEY or OPENAI_API_KEY
  The bot  NAVI_SMOKE_API_TOKEN`

// exit is an error that sets the exit status. With no err, all has been said already.
type exit struct {
	code int
	err  error
}

func (e exit) Error() string { return fmt.Sprintf("exit status %d: %v", e.code, e.err) }

func main() {
	os.Exit(execute(untilSignal(), os.Args[1:], os.Getenv, os.Stdout, os.Stderr))
}

// untilSignal returns a context that ends at SIGINT, SIGTERM or SIGHUP. A second SIGINT or SIGTERM kills.
// A second SIGHUP does not, since a terminal that closes may send two.
func untilSignal() context.Context {
	ctx, stop := context.WithCancelCause(context.Background())
	interrupts, hangups := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(hangups, syscall.SIGHUP)
	}
	go func() {
		select {
		case <-interrupts:
		case <-hangups:
		}
		// Whoever read our output may have had the same signal. The teardowns and the report are still owed.
		signal.Notify(hangups, syscall.SIGPIPE)
		signal.Stop(interrupts)
		stop(errors.New("interrupted"))
	}()
	return ctx
}

// execute runs one command line and returns its exit status.
func execute(ctx context.Context, args []string, getenv func(string) string, stdout, stderr io.Writer) int {
	var line cli
	answered := false // by --help or --version
	parser := kong.Must(&line,
		kong.Name("testbot"),
		kong.Description(description),
		kong.Vars{"version": "testbot " + buildVersion()},
		kong.Writers(stdout, stderr),
		kong.Exit(func(int) { answered = true }),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 100}),
		kong.BindTo(ctx, (*context.Context)(nil)),
	)
	if len(args) == 0 {
		_, _ = parser.Parse([]string{"--help"})
		return 2
	}
	args, agentCommand := splitAgentCommand(args)
	command, err := parser.Parse(args)
	if answered {
		return 0
	}
	if err == nil {
		err = line.check(command.Selected().Name, agentCommand)
	}
	if err != nil {
		fmt.Fprintf(stderr, "testbot: %s\nSee testbot --help.\n", inert.Terminal(errors.Join(err, removeReportsNamedIn(args)).Error()))
		return 2
	}
	p := newProcess(line.Config, getenv, stdout, stderr)
	p.sandboxed, p.agentCommand = line.InSandbox, agentCommand
	if line.Target != nil {
		p.target = strings.TrimSpace(*line.Target)
	}
	if err = command.Run(p); err == nil {
		return 0
	}
	status, ok := errors.AsType[exit](err)
	if !ok {
		status = exit{code: 2, err: err}
	}
	if status.err != nil {
		p.say("%v", status.err)
	}
	return status.code
}

// splitAgentCommand takes off what follows "--" in a line that has --sandbox.
func splitAgentCommand(args []string) (ours, agents []string) {
	if i := slices.Index(args, "--"); i >= 0 && slices.Contains(args[:i], "--sandbox") {
		return args[:i], args[i+1:]
	}
	return args, nil
}

// check refuses a global flag that the command would ignore.
func (c cli) check(command string, agentCommand []string) error {
	startsAgent := command == "run" || command == "doctor"
	readsHistory := slices.Contains([]string{"history", "report", "explain", "rejudge", "audit"}, command)
	switch {
	case c.Target != nil && strings.TrimSpace(*c.Target) == "":
		// An unset variable in a pipeline must not have another deployment tested.
		return errors.New("--target is empty; name one, or leave it out for the top level of the settings")
	case c.InSandbox && !startsAgent && !readsHistory:
		return errors.New("--sandbox is for run, doctor and the commands that read the history; testbot sandbox serves one for any other")
	case len(agentCommand) > 0 && !startsAgent:
		return errors.New("only run and doctor start an agent; remove -- and what follows it")
	}
	return nil
}

func buildVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}
