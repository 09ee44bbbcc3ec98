package main

import (
	"context"
	"reflect"
	"slices"

	"navismoke/internal/config"
	"navismoke/internal/doctor"
	"navismoke/internal/text/inert"
)

type doctorCmd struct {
	Live bool `help:"Also send the agent one harmless message, see how it ends a turn, and print the settings that fit."`
	agentFlags
}

func (doctorCmd) Help() string {
	return `Checks the settings, scenarios, state folder, tokens, scopes, channels, the agent's id, trace source and judge, and what the scenarios need for commands and DMs. Opens no socket, so it can run beside the bot.

Exit status: 0 nothing failed, though there may be warnings; 2 something failed.`
}

func (c doctorCmd) Run(ctx context.Context, p *process) error {
	if err := c.check(p); err != nil {
		return err
	}
	if p.sandboxed {
		agent, err := p.openSandbox(ctx, c.agentFlags)
		if err != nil {
			return err
		}
		defer agent.close()
		if ctx, err = agent.start(ctx); err != nil {
			return err
		}
	}
	report := c.examine(ctx, p)
	if ctx.Err() != nil {
		return context.Cause(ctx) // what failed then failed for that alone
	}
	p.print(inert.Terminal(report.String()))
	if report.Err() != nil {
		return exit{code: 2}
	}
	return nil
}

func (c doctorCmd) examine(ctx context.Context, p *process) doctor.Report {
	cfg, err := p.loadConfig()
	if err != nil {
		return doctor.ExamineWithout(ctx, err, p.secrets)
	}
	spans := p.newReceivers()
	defer spans.close()
	report := p.examine(ctx, cfg, false)
	probe := doctor.Probe{Config: cfg, Secrets: p.secretsOf(cfg), Mask: p.masker.Mask}
	if cfg.Trace.Source == config.SourceOTLP {
		probe.Spans, err = spans.open(cfg)
		report.Checks = append(report.Checks, doctor.CheckPort(cfg, probe.Secrets, err)...)
	}
	if c.Live {
		p.say("Trying one message to %s.", cfg.Agent.Name())
		probe.Waiting = func(holder string) { p.say("Waiting for %s, which uses the same state folder.", holder) }
		report = probe.Run(ctx, report)
	}
	return report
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
