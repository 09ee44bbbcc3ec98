package main

import (
	"context"
	"errors"
	"fmt"

	"navismoke/internal/files/yamlfile"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
	"navismoke/internal/smoke/gate"
	"navismoke/internal/text/inert"
)

// server is the flag of the commands that can read the bot's history in place of the local one.
type server struct {
	Server string `placeholder:"URL" help:"Ask the bot at URL. Needs only NAVI_SMOKE_API_TOKEN."`
}

// print prints the text that get fetches from the bot.
func (s server) print(p *process, get func(*gate.Client) ([]byte, error)) error {
	client, err := p.botAt(s.Server)
	if err != nil {
		return err
	}
	text, err := get(client)
	if err == nil {
		p.print(inert.Terminal(string(text)))
	}
	return err
}

func (p *process) botAt(address string) (*gate.Client, error) {
	if p.sandboxed {
		return nil, errors.New("--sandbox is on this machine, and --server is not; give one or the other")
	}
	client, err := gate.NewClient(address, p.secrets.APIToken)
	if err == nil {
		client.Away = func(err error) { p.say("Waiting for the bot, which is not answering: %v", err) }
	}
	return client, err
}

// reportThere gives the same outputs for a run that the bot has.
func (c reportCmd) reportThere(ctx context.Context, p *process) error {
	if err := c.prepare(); err != nil {
		return err
	}
	client, err := p.botAt(c.Server)
	if err != nil {
		return err
	}
	id, err := client.RunID(ctx, p.target, c.ID)
	if err != nil {
		return err
	}
	// A run that has no report is refused here, before its JSON is written.
	if _, err := client.Fetch(ctx, id, "/report.txt"); err != nil {
		return err
	}
	return c.write(p, func(f format) ([]byte, error) { return client.Fetch(ctx, id, f.route) })
}

// runThere has the bot play the run, and gives the same outputs as a run here.
func (c runCmd) runThere(ctx context.Context, p *process, request record.Request) error {
	client, err := p.botAt(c.Server)
	if err != nil {
		return err
	}
	if c.Scenarios != nil {
		if request.File, err = fileToSend(*c.Scenarios); err != nil {
			return fmt.Errorf("--scenarios: %w", err)
		}
	}
	id, err := client.Submit(ctx, request)
	if err != nil {
		return err
	}
	p.say("Queued as run %s.", id)
	shown := map[string]record.Status{}
	state, err := client.Wait(ctx, id, func(state gate.State) {
		for _, r := range state.Results {
			if r.Status != "pending" && shown[r.ID] != r.Status {
				shown[r.ID] = r.Status
				p.say("%-5s %s", r.Status, inert.Line(r.ID+" "+r.Title, 200))
			}
		}
	})
	if err != nil {
		return fmt.Errorf("stopped waiting for run %s, which may still be running on the bot: %w", id, err)
	}
	if len(state.Results) == 0 {
		return refusal(state.Stopped)
	}
	return conclude(state.Status, c.write(p, func(f format) ([]byte, error) { return client.Fetch(ctx, id, f.route) }))
}

// fileToSend checks the file here, where its name and its schema are known.
func fileToSend(path string) (record.SentFile, error) {
	if _, err := scenario.Load(path); err != nil {
		return record.SentFile{}, err
	}
	text, err := yamlfile.ReadText(path)
	return record.NewSentFile(string(text)), err
}
