package main

import (
	"context"
	"errors"

	"navismoke/internal/doctor"
	"navismoke/internal/draft"
	"navismoke/internal/slackchat"
)

type draftCmd struct {
	Link string `arg:"" help:"A link to any message of the thread, from Copy link in Slack. Quote it."`
}

func (draftCmd) Help() string {
	return `Prints one scenario for each message to the agent in a thread of the test channel. Sends nothing and changes no file.

Needs SLACK_BOT_TOKEN and, for the agents and tools, the trace database or a trace store.`
}

func (c draftCmd) Run(ctx context.Context, p *process) error {
	cfg, err := p.loadConfig()
	if err != nil {
		return err
	}
	if err := errors.Join(cfg.Require(), doctor.MissingBotToken(p.secrets)); err != nil {
		return err
	}
	bot := slackchat.New(cfg.Slack.APIURL, p.secrets.BotToken)
	defer bot.Close()
	source := p.newSource(cfg)
	defer source.close()
	if source.err != nil {
		return source.err
	}
	text, err := draft.Drafter{Config: cfg, Bot: bot, Traces: source.archive, Mask: p.masker.Mask}.Draft(ctx, c.Link)
	if err == nil {
		p.print(text)
	}
	return err
}
