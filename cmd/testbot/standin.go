package main

import (
	"context"
	"os"

	"github.com/alecthomas/kong"

	"navismoke/internal/sandbox/launchagent"
)

type standinCmd struct {
	Part string `arg:"" enum:"agent,operator,driver,restart" help:"One of ${enum}."`
	Dir  string `arg:"" help:"The stand-in deployment's folder."`
}

func (c standinCmd) Run(ctx context.Context, p *process, k *kong.Context) error {
	return launchagent.Play(ctx, c.Part, c.Dir, p.getenv, os.Stdin, k.Stdout)
}
