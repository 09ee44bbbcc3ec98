package main

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/alecthomas/kong"

	"navismoke/internal/launch"
)

type driverCmd struct {
	Slack slackDriverCmd `cmd:"" help:"Answer one JSON request on standard input, as the user of MESH_LAUNCH_SLACK_USER_TOKEN."`
}

type slackDriverCmd struct {
	APIURL string `name:"api-url" placeholder:"URL" help:"Slack's Web API. The default is slack.api_url in the settings file, if there is one."`
}

// Run answers on the bare standard output: a mask could cut across the JSON, or hide a disclosed marker.
func (c slackDriverCmd) Run(ctx context.Context, p *process, k *kong.Context) error {
	return c.drive(ctx, p, os.Stdin, k.Stdout)
}

func (c slackDriverCmd) drive(ctx context.Context, p *process, in io.Reader, out io.Writer) error {
	token := strings.TrimSpace(p.getenv("MESH_LAUNCH_SLACK_USER_TOKEN"))
	if token == "" || strings.HasPrefix(token, "xoxb-") {
		return errors.New("set MESH_LAUNCH_SLACK_USER_TOKEN to the test participant's user token; a bot's will not do")
	}
	if c.APIURL == "" {
		cfg, err := p.optionalConfig()
		if err != nil {
			return err
		}
		c.APIURL = cfg.Slack.APIURL
	}
	return launch.DriveSlack(ctx, strings.TrimRight(c.APIURL, "/")+"/", token, in, out)
}
