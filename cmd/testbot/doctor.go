package main

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"navismoke/internal/config"
	"navismoke/internal/doctor"
	"navismoke/internal/record/history"
	"navismoke/internal/slackchat"
	"navismoke/internal/text/inert"
)

type doctorCmd struct {
	Live    bool    `help:"Also ask the agent a harmless question, see where and how it answers, and print the settings that fit."`
	Message *string `placeholder:"TEXT" help:"With --live: send this text in place of the harmless question, to see the agent at work. It acts for real."`
	agentFlags
}

func (doctorCmd) Help() string {
	return `Checks the settings, scenarios, state folder, tokens, scopes, channels, the agent's id, trace source and judge, and what the scenarios need for commands, DMs, files and people. Opens no socket, so it can run beside the bot.

Exit status: 0 nothing failed, though there may be warnings; 2 something failed.`
}

func (c doctorCmd) Run(ctx context.Context, p *process) error {
	switch {
	case c.Message != nil && !c.Live:
		return errors.New("--message is sent to the agent; add --live")
	case c.Message != nil && strings.TrimSpace(*c.Message) == "":
		return errors.New("--message is empty; give a text, or leave it out for the harmless question")
	}
	if err := c.check(p); err != nil {
		return err
	}
	if p.sandboxed {
		return c.runInSandbox(ctx, p)
	}
	return c.report(ctx, p, nil)
}

func (c doctorCmd) runInSandbox(ctx context.Context, p *process) error {
	agent, err := p.openSandbox(ctx, c.agentFlags)
	if err != nil {
		return err
	}
	defer agent.close()
	if c.Live {
		defer agent.listenForSpans()()
	}
	alive, err := agent.start(ctx)
	if err != nil {
		return err
	}
	err = c.report(alive, p, agent)
	exited := alive.Err() != nil && ctx.Err() == nil
	switch output := agent.stop(); {
	case exited:
		return fmt.Errorf("%w during the checks. %s", context.Cause(alive), agent.outputEnd(output))
	case err != nil && ctx.Err() == nil && c.Live && !agent.calledSlack():
		p.say("%s\n\n%s", agent.outputEnd(output), agent.connectionAdvice())
	case err != nil && ctx.Err() == nil:
		p.say("The agent's output is in %s.", agent.logPath)
	}
	return err
}

// report checks everything and prints the result. The agent is nil outside the sandbox.
func (c doctorCmd) report(ctx context.Context, p *process, agent *sandboxedAgent) error {
	var report doctor.Report
	if cfg, err := p.loadConfig(); err != nil {
		report = doctor.ExamineWithout(ctx, err, p.secrets)
	} else {
		report = c.examine(ctx, p, cfg, agent)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx) // what failed then failed for that alone
	}
	p.print(inert.Terminal(report.String()))
	if report.Err() != nil {
		return exit{code: 2}
	}
	return nil
}

func (c doctorCmd) examine(ctx context.Context, p *process, cfg config.Config, agent *sandboxedAgent) doctor.Report {
	spans, source := p.newReceivers(), p.newSource(cfg)
	defer spans.close()
	defer source.close()
	traces, tracesErr := source.open(spans)
	report := p.examine(ctx, cfg, false)
	if cfg.Trace.Source == config.SourceOTLP {
		report.Checks = append(report.Checks, doctor.CheckPort(cfg, p.secrets, tracesErr)...)
	}
	if !c.Live {
		return report
	}

	secrets := p.secretsOf(cfg)
	bot, people := slackchat.New(cfg.Slack.APIURL, secrets.BotToken), newPeople(cfg, secrets)
	defer bot.Close()
	defer people.close()
	probe := doctor.Probe{
		Config: cfg, Secrets: secrets, Bot: bot, Tester: people[""], Chats: people.chats(bot, cfg.Slack.APIURL, cfg.Slack.TestChannel),
		Source: traces, SourceErr: tracesErr, Rules: p.newRulesJudge, Mask: p.masker.Mask,
		Lock: func(ctx context.Context) (func(), error) { return p.lockState(ctx, cfg) },
	}
	if c.Message != nil {
		probe.Message = *c.Message
	}
	if agent != nil {
		probe.DropsBotID, probe.SawSpans = agent.dropsBotID, agent.sawSpans
	}
	p.say("Asking %s, and watching for up to %s.", cfg.Agent.Name(), cfg.Run.Timeout)
	return probe.Run(ctx, report)
}

// lockState waits for any run that uses the same state folder. No run can reach a sandbox of our own.
func (p *process) lockState(ctx context.Context, cfg config.Config) (unlock func(), err error) {
	if p.sandboxed {
		return func() {}, nil
	}
	store, err := history.Open(cfg.StateDir, cfg.KeepRuns)
	if err != nil {
		return nil, err
	}
	release, err := store.Lock(ctx, "doctor --live", func(holder string) { p.say("Waiting for %s, which uses the same state folder.", holder) })
	if err != nil {
		return nil, errors.Join(err, store.Close())
	}
	return func() { release(); _ = store.Close() }, nil
}

// examine checks everything. It opens no suite, since a fault may keep one from opening.
func (p *process) examine(ctx context.Context, cfg config.Config, serving bool) doctor.Report {
	uncached := cfg
	uncached.StateDir = ""
	j, _ := p.newJudge(uncached) // the checks name a missing key
	source := p.newSource(cfg)
	defer source.close()
	return doctor.Examine(ctx, cfg, p.secretsOf(cfg), source.checks, j, serving)
}

// examineBot checks everything for the running bot. It goes by the settings file
// as it is now or, if that is refused, by the settings in use.
func (p *process) examineBot(ctx context.Context, inUse config.Config, spans *receivers) doctor.Report {
	cfg, err := config.Load(inUse.Path)
	if err == nil {
		cfg, err = cfg.ForTarget(inUse.Target)
	}
	cfg.StateDir = inUse.StateDir // which the environment may have moved
	var first []doctor.Check
	if err != nil {
		cfg, first = inUse, doctor.SettingsFaults(err)
	} else if !reflect.DeepEqual(cfg, inUse) {
		first = []doctor.Check{{
			Name: "settings", Status: doctor.Warn,
			Detail: cfg.Path + " has changed since the bot started, and these checks go by the new file", Remedy: "restart the bot to use it",
		}}
	}
	report := p.examine(ctx, cfg, true)
	if first != nil {
		report.Checks = slices.DeleteFunc(report.Checks, func(c doctor.Check) bool { return c.Name == "settings" && c.Status == doctor.OK })
	}
	if cfg.Trace.Source == config.SourceOTLP {
		report.Checks = append(report.Checks, doctor.CheckArrivals(cfg, spans.listening(cfg.Trace.Listen)))
	}
	report.Checks = append(first, report.Checks...)
	for i, c := range report.Checks {
		report.Checks[i].Detail, report.Checks[i].Remedy = p.masker.Mask(c.Detail), p.masker.Mask(c.Remedy)
	}
	return report
}
