package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"navismoke/internal/config"
	"navismoke/internal/sandbox"
	"navismoke/internal/sandbox/slacksim"
	"navismoke/internal/text/inert"
)

// sandboxMark opens each file that the next sandbox may replace.
const sandboxMark = "# Written by testbot sandbox, and replaced at its next start.\n"

type sandboxCmd struct {
	NoAgent   bool   `help:"Leave out the stand-in agent, so that your own agent can connect."`
	Settings  string `placeholder:"FILE" help:"Your agent's own settings, such as agent.finishes, to add to the config. Needs --no-agent."`
	EventsURL string `name:"events-url" placeholder:"URL" help:"Post signed HTTP events to your agent at this loopback URL, in place of Socket Mode. Needs --no-agent."`
	Dir       string `default:"navi-sandbox" placeholder:"DIR" help:"Where to write the config, the scenarios and the environment files (${default})."`
	Break     string `default:"none" placeholder:"FAULT" help:"A fault that the stand-in shows on every run. Give list to see them all."`
}

func (sandboxCmd) Help() string {
	return `Serves on loopback until interrupted. Addresses and tokens are new at each start. Needs PostgreSQL's server programs,
unless --settings names another trace.source. To test your own agent once, run --sandbox is the shorter way.`
}

func (c sandboxCmd) Run(ctx context.Context, p *process) error {
	if c.Break == "list" {
		return demoCmd{Break: "list"}.Run(ctx, p)
	}
	fault, err := findFault(c.Break)
	if err != nil {
		return err
	}
	if c.NoAgent && fault.Match != "" {
		return errors.New("--break is for the stand-in, which --no-agent leaves out; give one or the other")
	}
	own, err := c.readSettings()
	if err != nil {
		return err
	}
	if err := c.checkEventsURL(); err != nil {
		return err
	}
	options := p.ownAgentOptions(own.Config, c.EventsURL)
	if !c.NoAgent {
		options.NoAgent, options.AgentEvents = false, nil
	}
	box, err := sandbox.Start(ctx, options)
	if err != nil {
		return err
	}
	if fault.Match != "" {
		box.Navi.Break(fault.Fault, fault.Match, 0)
		p.say("On %s, the stand-in will misbehave (%s: %s).", cmp.Or(fault.Scenario, "a "+fault.Match), fault.Fault, fault.Description)
	}
	return errors.Join(c.serve(ctx, p, box, own), box.Close())
}

func (c sandboxCmd) checkEventsURL() error {
	if c.EventsURL == "" {
		return nil
	}
	if !c.NoAgent {
		return errors.New("--events-url is your own agent's address; add --no-agent")
	}
	if err := slacksim.CheckEventsURL(c.EventsURL); err != nil {
		return fmt.Errorf("--events-url: %w", err)
	}
	return nil
}

// ownAgentOptions describe a sandbox for the agent that has these settings.
func (p *process) ownAgentOptions(cfg config.Config, eventsURL string) sandbox.Options {
	return sandbox.Options{
		Manifest: starter("manifest.yaml"), DMs: true, People: cfg.Slack.Users,
		NoAgent: true, AgentName: cfg.Agent.Name(), AgentEvents: []string{"message.channels", "message.im"}, EventsURL: eventsURL,
		NoDatabase: cfg.Trace.Source != config.SourcePostgres, ArgumentsColumn: cfg.Trace.ArgumentsColumn,
		Slack: slacksim.Options{
			OnUnknown: func(method string) {
				p.say("The simulator does not serve %.80q, and answered unknown_method. A failure that follows may not be your agent's.", method)
			},
			OnPostError: func(err error) { p.say("An event did not reach your agent: %v.", err) },
		},
	}
}

// sandboxPace is the inside of a run section with the sandbox's short waits.
func sandboxPace() string {
	run := config.SandboxDefault().Run
	return fmt.Sprintf("send_gap: %s, settle: %s, approval_quiet: %s, poll_interval: %s", run.SendGap, run.Settle, run.ApprovalQuiet, run.PollInterval)
}

func (c sandboxCmd) serve(ctx context.Context, p *process, box *sandbox.Sandbox, own ownSettings) error {
	spans, err := own.spanAddress()
	if err != nil {
		return err
	}
	settings, err := own.addTo(box.Config(sandboxPace(), "provider: rules"), spans)
	if err != nil {
		return err
	}
	agentEnv := box.AgentEnv()
	if spans != "" {
		maps.Copy(agentEnv, exporterEnv(own.Trace.Source, spans))
	}
	files := c.files(box, settings, agentEnv)
	if err := c.write(files, own); err != nil {
		return err
	}
	// These tokens open nothing but this sandbox, and are printed to be copied.
	fmt.Fprintln(p.rawStdout, c.guide(box, files))
	<-ctx.Done()
	return nil
}

// files are those that describe this start.
func (c sandboxCmd) files(box *sandbox.Sandbox, settings []byte, agentEnv map[string]string) []starterFile {
	env := box.Env()
	env["SANDBOX_CHANNEL_URL"] = box.Slack.OpenWindow(box.Tester, box.Channel)
	files := []starterFile{
		{"config.yaml", settings},
		{"bot.env", shellExports(env)},
	}
	if c.NoAgent {
		files = append(files, starterFile{"agent.env", shellExports(agentEnv)})
	}
	return files
}

// write changes nothing if one of the files is somebody's own.
func (c sandboxCmd) write(files []starterFile, own ownSettings) error {
	for _, file := range files {
		path := filepath.Join(c.Dir, file.name)
		if old, err := os.ReadFile(path); err == nil && !bytes.Contains(old, []byte(strings.TrimSpace(sandboxMark))) {
			return fmt.Errorf("%s was not written by the sandbox, so it is not replaced; choose another --dir", path)
		}
	}
	scenarios, schema := starterScenarios(own.Trace.Source != config.SourcePostgres)
	// The starter's schema would refuse the agents in somebody's own scenarios.
	err := create(filepath.Join(c.Dir, "scenarios.yaml"), scenarios)
	if err == nil {
		err = create(filepath.Join(c.Dir, "scenarios.schema.json"), schema)
	}
	if errors.Is(err, fs.ErrExist) {
		err = nil
	}
	for _, file := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(c.Dir, file.name), append([]byte(sandboxMark), file.content...), 0o600))
	}
	return err
}

func (c sandboxCmd) guide(box *sandbox.Sandbox, files []starterFile) string {
	path := func(name string) string {
		if name = filepath.Join(c.Dir, name); !filepath.IsAbs(name) {
			name = "./" + name // the shell's "." would look along the PATH
		}
		return shellWord(name)
	}
	var b strings.Builder
	fmt.Fprintf(&b, "Slack API       %s\n", box.Slack.URL())
	if box.DatabaseURL != "" {
		fmt.Fprintf(&b, "Trace database  %s\n", box.DatabaseURL)
	}
	for _, file := range files {
		fmt.Fprintf(&b, "\n# %s\n%s", path(file.name), file.content)
	}
	if c.NoAgent {
		fmt.Fprintf(&b, "\nStart your agent in another shell, after:\n  . %s\n", path("agent.env"))
	}
	fmt.Fprintf(&b, `
Run the scenarios from another shell:
  . %s
  testbot --config %s run

Read the channel, or type a command in it for testbot serve:
  curl "$SANDBOX_CHANNEL_URL"
  curl "$SANDBOX_CHANNEL_URL" -d '/navi-smoke run'

The sandbox is ready. Stop it with Ctrl-C.`, path("bot.env"), path("config.yaml"))
	return inert.Terminal(b.String())
}

func shellExports(env map[string]string) (text []byte) {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		text = fmt.Appendf(text, "export %s=%s\n", name, shellWord(env[name]))
	}
	return text
}

func shellWord(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
