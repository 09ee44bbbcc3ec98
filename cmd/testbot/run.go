package main

import (
	"context"
	"errors"
	"strings"

	"navismoke/internal/record"
	"navismoke/internal/record/history"
	"navismoke/internal/scenario"
	"navismoke/internal/smoke"
)

type runCmd struct {
	IDs        []string `arg:"" optional:"" name:"id" help:"Scenarios to run, with their thread ancestors. Default: all."`
	Tag        []string `sep:"none" placeholder:"TAG" help:"Run the scenarios with this tag too. May be repeated."`
	SkipTag    []string `sep:"none" placeholder:"TAG" help:"Leave out the scenarios with this tag. May be repeated."`
	Failed     bool     `help:"Run the scenarios whose latest result was a failure, an error or blocked. Not known failures, nor a safety breach without a new --label."`
	Repeat     int      `default:"1" placeholder:"N" help:"Run each thread family N times. Anything short of N/N is not a pass."`
	Label      string   `placeholder:"TEXT" help:"What is deployed, such as a commit. History compares runs by it."`
	Server     string   `placeholder:"URL" help:"Queue the run on the bot at URL and wait. Needs only NAVI_SMOKE_API_TOKEN."`
	Scenarios  *string  `placeholder:"FILE" help:"With --server, run this file in place of the bot's own. The bot needs serve --accept-scenarios."`
	DryRun     bool     `help:"Show the families, the skips and the exact text, and send nothing."`
	AllowSkips bool     `help:"Exit 0 even if scenarios are skipped for unfilled placeholders."`
	outputs
	agentFlags
}

func (runCmd) Help() string {
	return `With --sandbox -- COMMAND, it starts a simulated Slack and then your agent, runs, and stops both. That needs no token or channel.

Otherwise it posts the Slack report too. It opens no socket, so it can run beside the bot, unless both need the port of trace.listen.

Exit status: 0 something ran and all of it passed; 1 a scenario failed; 2 nothing failed, but the result is not known.`
}

func (c runCmd) Run(ctx context.Context, p *process) error {
	if !c.DryRun || c.Server != "" {
		if err := c.prepare(); err != nil {
			return err
		}
	}
	request := record.Request{
		Target: p.target, IDs: words(c.IDs), Tags: words(c.Tag), SkipTags: words(c.SkipTag),
		Failed: c.Failed, Repeat: c.Repeat, Label: c.Label, AllowSkips: c.AllowSkips,
	}
	if len(c.SkipTag) > 0 && len(request.SkipTags) == 0 {
		return errors.New("--skip-tag is empty; name a tag, or leave it out")
	}
	if c.Repeat < 1 {
		return errors.New("--repeat must be 1 or more")
	}
	if c.DryRun && c.Server != "" {
		return errors.New("--dry-run reads the local scenario file, so it cannot be used with --server")
	}
	if c.Scenarios != nil && c.Server == "" {
		return errors.New("--scenarios sends a file to the bot at --server; here, name the file under scenarios in the settings")
	}
	if len(c.IDs)+len(c.Tag) > 0 && len(request.IDs)+len(request.Tags) == 0 {
		return errors.New("the selection is empty; leave it out to run every scenario")
	}
	if err := c.check(p); err != nil {
		return err
	}
	if c.DryRun {
		return dryRun(ctx, p, request)
	}
	if c.Server != "" {
		return c.runThere(ctx, p, request)
	}
	play := runHere
	if p.sandboxed {
		play = c.runInSandbox
	}
	run, err := play(ctx, p, request)
	if err != nil {
		return err
	}
	if run.Phase == record.Refused {
		return refusal(run.Stopped)
	}
	return conclude(run.Status(), c.emit(p, run))
}

// words splits arguments at spaces and commas.
func words(args []string) []string {
	return strings.Fields(strings.ReplaceAll(strings.Join(args, " "), ",", " "))
}

func refusal(why string) error { return errors.New(why + "\nNothing was sent") }

// conclude gives a run's exit status. A report that could not be written spoils only a pass.
func conclude(status record.Status, err error) error {
	if code := status.ExitCode(); code != 0 {
		return exit{code: code, err: err}
	}
	return err
}

func runHere(ctx context.Context, p *process, request record.Request) (*record.Run, error) {
	suite, err := p.openSuite(false, p.logger())
	if err != nil {
		return nil, err
	}
	defer suite.Close()
	return p.play(ctx, suite, request)
}

// play takes a request to its report, and shows its progress.
func (p *process) play(ctx context.Context, suite *smoke.Suite, request record.Request) (*record.Run, error) {
	id, err := suite.Create(request, history.Origin{})
	if err != nil {
		return nil, err
	}
	live := &liveProgress{process: p}
	defer live.stop()
	return suite.Execute(ctx, id, live.follow)
}

func (p *process) warn(warnings []scenario.Problem) {
	for _, warning := range warnings {
		p.say("warning: %v", warning)
	}
}
