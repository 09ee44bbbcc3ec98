package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/rs/zerolog"

	"navismoke/bot"
	"navismoke/internal/smoke"
	"navismoke/internal/smoke/gate"
)

type serveCmd struct {
	Listen          string `placeholder:"ADDR" help:"Also offer the HTTP routes at ADDR, such as :8080. Needs NAVI_SMOKE_API_TOKEN."`
	AcceptScenarios bool   `help:"Let run --server send its own --scenarios. Whoever has the token can then send any message as the test user, and run the settings' commands."`
}

func (serveCmd) Help() string {
	return `Connects to Slack by Socket Mode and waits for /navi-smoke. Reports go to Slack and to standard output, logs to standard error. Run one copy for each Slack app. It serves every target of the settings, or only the one that --target names. After a restart it goes on with its queue and its run.`
}

func (c serveCmd) Run(ctx context.Context, p *process) error {
	return c.serve(ctx, p, p.logger())
}

func (c serveCmd) serve(ctx context.Context, p *process, log zerolog.Logger) error {
	if c.Listen != "" && p.secrets.APIToken == "" {
		return errors.New("NAVI_SMOKE_API_TOKEN is not set, and --listen needs it; set it to a long random text, such as from openssl rand -hex 32")
	}
	if c.AcceptScenarios && c.Listen == "" {
		return errors.New("--accept-scenarios is for requests over HTTP; add --listen")
	}
	suite, err := p.openSuite(true, log)
	if err != nil {
		return err
	}
	defer suite.Close()
	queue, err := smoke.NewQueue(suite)
	if err != nil {
		return err
	}
	b := bot.New(suite, queue, p.stdout)
	if c.Listen != "" {
		listener, err := net.Listen("tcp", c.Listen)
		if err != nil {
			return fmt.Errorf("--listen: %w", err)
		}
		routes := gate.Server{Queue: queue, Token: p.secrets.APIToken, Ready: b.Connected, Mask: suite.Mask, AcceptScenarios: c.AcceptScenarios}
		server := &http.Server{
			Handler:     routes.Handler(),
			ReadTimeout: 15 * time.Second, WriteTimeout: 2 * time.Minute, IdleTimeout: time.Minute, MaxHeaderBytes: 16 << 10,
		}
		defer server.Close()
		log.Info().Stringer("address", listener.Addr()).Msg("listening")
		go func() { _ = server.Serve(listener) }()
	}
	return b.Serve(ctx)
}
