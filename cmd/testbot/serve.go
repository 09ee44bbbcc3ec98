package main

import (
	"context"

	"github.com/rs/zerolog"

	"navismoke/bot"
	"navismoke/internal/smoke"
)

type serveCmd struct{}

func (serveCmd) Help() string {
	return `Connects to Slack by Socket Mode and waits for /navi-smoke. Reports go to Slack and to standard output, logs to standard error. Run one copy for each Slack app.`
}

func (c serveCmd) Run(ctx context.Context, p *process) error { return c.serve(ctx, p, p.logger()) }

func (c serveCmd) serve(ctx context.Context, p *process, log zerolog.Logger) error {
	suite, err := p.openSuite(true, log)
	if err != nil {
		return err
	}
	defer suite.Close()
	return bot.New(suite, smoke.NewQueue(suite), p.stdout).Serve(ctx)
}
