package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"navismoke/internal/config"
	"navismoke/internal/files/atomicfile"
	"navismoke/internal/pace"
	"navismoke/internal/sandbox"
	"navismoke/internal/sandbox/child"
	"navismoke/internal/sandbox/slacksim"
)

const defaultStartTimeout = time.Minute

// agentFlags are the flags of the commands that can start the agent in a sandbox.
type agentFlags struct {
	EventsURL    string        `name:"events-url" placeholder:"URL" help:"With --sandbox: post signed HTTP events to this loopback URL, in place of Socket Mode. Port 0 is a free one, which the agent gets as PORT."`
	StartTimeout time.Duration `placeholder:"60s" help:"With --sandbox: how long the agent may take to connect."`
}

func (f agentFlags) check(p *process) error {
	switch {
	case !p.sandboxed && f != agentFlags{}:
		return errors.New("--events-url and --start-timeout are for an agent that we start; add --sandbox -- COMMAND")
	case f.StartTimeout < 0:
		return errors.New("--start-timeout must be above zero, such as 2m")
	case f.EventsURL != "":
		if err := slacksim.CheckEventsURL(f.EventsURL); err != nil {
			return fmt.Errorf("--events-url: %w", err)
		}
	}
	return nil
}

// sandboxedAgent is the user's agent in a sandbox of its own.
type sandboxedAgent struct {
	agentFlags
	*process
	box *sandbox.Sandbox
	// cfg is the settings, pointed at the sandbox. env is what the sandbox adds to the agent's environment.
	cfg config.Config
	env map[string]string

	// child is nil while the agent is not running.
	child *child.Process
	// stopping is set once we end the agent. An event that it then misses is no news.
	stopping atomic.Bool
	// logPath is the file for the agent's output.
	logPath string
	// sawSpans is set by listenForSpans.
	sawSpans func() bool
}

// openSandbox starts the simulated Slack and, if the settings need it, PostgreSQL. From then on the process's
// settings and secrets are those of the sandbox.
func (p *process) openSandbox(ctx context.Context, flags agentFlags) (*sandboxedAgent, error) {
	if len(p.agentCommand) == 0 {
		return nil, errors.New("--sandbox needs the command that starts your agent, after --, as in: --sandbox -- npm start")
	}
	cfg, err := p.loadConfig()
	if err != nil {
		return nil, err
	}
	a := &sandboxedAgent{agentFlags: flags, process: p, env: map[string]string{}}
	a.StartTimeout = cmp.Or(a.StartTimeout, defaultStartTimeout)
	if err := a.chooseEventsPort(); err != nil {
		return nil, fmt.Errorf("--events-url: %w", err)
	}
	var spans string
	if exportsSpans(cfg) {
		if spans, err = freeAddress(); err != nil {
			return nil, err
		}
	}
	options := p.ownAgentOptions(cfg, a.EventsURL)
	tell := options.Slack.OnPostError
	options.Slack.OnPostError = func(err error) {
		if !a.stopping.Load() {
			tell(err)
		}
	}
	if a.box, err = sandbox.Start(ctx, options); err != nil {
		return nil, err
	}
	maps.Copy(a.env, a.box.AgentEnv())
	maps.Copy(a.env, exporterEnv(cfg.Trace.Source, spans))
	a.useSandbox(cfg, spans)
	return a, nil
}

// chooseEventsPort replaces port 0 with a free one, and refuses a port that another program has.
func (a *sandboxedAgent) chooseEventsPort() error {
	if a.EventsURL == "" {
		return nil
	}
	events, err := url.Parse(a.EventsURL)
	if err != nil {
		return err
	}
	if events.Port() == "0" {
		address, err := freeAddress()
		if err != nil {
			return err
		}
		_, a.env["PORT"], _ = net.SplitHostPort(address)
		events.Host = net.JoinHostPort(events.Hostname(), a.env["PORT"])
		a.EventsURL = events.String()
		return nil
	}
	if conn, err := net.DialTimeout("tcp", events.Host, time.Second); err == nil {
		_ = conn.Close()
		return fmt.Errorf("another program listens on %s; stop it, or give port 0 and have the agent listen on $PORT", events.Host)
	}
	if a.getenv("PORT") == "" && events.Port() != "" {
		a.env["PORT"] = events.Port()
	}
	return nil
}

// useSandbox points the process's settings and secrets at the sandbox. Spans is the receiver's address, if there is one.
func (a *sandboxedAgent) useSandbox(cfg config.Config, spans string) {
	cfg.Slack.APIURL, cfg.Slack.TestChannel, cfg.Slack.ReportChannel = a.box.Slack.URL(), a.box.Channel, a.box.Channel
	cfg.Agent.UserID, cfg.Trace.SenderEmail = a.box.Agent.BotUserID, sandbox.SenderEmail
	if spans != "" {
		cfg.Trace.Source, cfg.Trace.Listen, a.spanDelay = config.SourceOTLP, spans, sandboxSpanDelay
		a.startedAgent = true
	}
	if a.cfg = cfg; cfg.Target == "" {
		*a.settings = cfg
	} else {
		a.settings.Targets[cfg.Target] = cfg
	}

	// The masker goes on knowing the caller's own values.
	a.secrets.BotToken, a.secrets.AppToken, a.secrets.UserToken = a.box.Bot.BotToken, a.box.Bot.AppToken, a.box.Bot.UserToken
	a.secrets.OTLPToken = ""
	own, callers := map[string]string{cfg.Trace.DatabaseURLEnv: a.box.DatabaseURL}, a.getenv
	for _, person := range a.box.People {
		own[person.Variable] = person.Token
	}
	a.getenv = func(name string) string { return cmp.Or(own[name], callers(name)) }
}

// listenForSpans finds out whether an agent that the settings call untraced exports spans after all. Call it before start.
func (a *sandboxedAgent) listenForSpans() (stop func()) {
	spans, cfg := a.newReceivers(), a.cfg
	if cfg.Trace.Source != config.SourceNone {
		return spans.close
	}
	cfg.Trace.Listen, _ = freeAddress()
	if _, err := spans.open(cfg); err == nil { // only a hint rests on it
		maps.Copy(a.env, exporterEnv(config.SourceOTLP, cfg.Trace.Listen))
		a.sawSpans = func() bool { return spans.listening(cfg.Trace.Listen).Silence() == nil }
	}
	return spans.close
}

// start runs the agent, and waits until it can take an event. The context that it returns ends if the agent does.
func (a *sandboxedAgent) start(ctx context.Context) (_ context.Context, err error) {
	if a.logPath, err = newAgentLog(a.cfg.StateDir); err != nil {
		return nil, fmt.Errorf("make a file for the agent's output: %w; set state_dir to a folder that you can write", err)
	}
	a.say("Starting %s in the sandbox, and waiting up to %s for it to connect.", strings.Join(a.agentCommand, " "), a.StartTimeout)
	running, err := child.Start(a.agentCommand, agentEnvironment(os.Environ(), slices.Concat(a.databaseVariables(), a.peopleVariables()), a.env))
	if err != nil {
		return nil, fmt.Errorf("start the agent: %w; after -- give a program and its arguments, which no shell splits", err)
	}
	a.child = running
	alive, end := context.WithCancelCause(ctx)
	go func() { end(fmt.Errorf("the agent exited (%s)", running.Ending())) }()

	why := a.awaitConnection(alive)
	if why == nil {
		return alive, nil
	}
	output := a.stop()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return nil, refusal(fmt.Sprintf("%v.\n\n%s\n\n%s\n", why, a.outputEnd(output), a.connectionAdvice()))
}

func (a *sandboxedAgent) awaitConnection(alive context.Context) error {
	ctx, cancel := context.WithTimeout(alive, a.StartTimeout)
	defer cancel()
	var err error
	if a.EventsURL == "" {
		err = a.box.AwaitConnection(ctx, a.box.Agent)
	} else {
		for err = a.box.Slack.Challenge(a.box.Agent.AppID); err != nil && pace.Sleep(ctx, 50*time.Millisecond) == nil; {
			err = a.box.Slack.Challenge(a.box.Agent.AppID)
		}
	}
	switch {
	case err == nil:
		return nil
	case alive.Err() != nil:
		return fmt.Errorf("%w before it connected", context.Cause(alive))
	case a.EventsURL != "":
		return fmt.Errorf("the agent's events URL did not answer Slack's challenge within %s (--start-timeout): %w", a.StartTimeout, err)
	}
	return fmt.Errorf("the agent did not connect within %s (--start-timeout)", a.StartTimeout)
}

// calledSlack reports whether the agent has made any call to the simulator.
func (a *sandboxedAgent) calledSlack() bool {
	return slices.ContainsFunc(a.box.Slack.Calls(), func(c slacksim.Call) bool { return c.AppID == a.box.Agent.AppID })
}

const useAPIURL = `An agent must take Slack's address from SLACK_API_URL:
  Bolt for JavaScript  new App({ …, clientOptions: { slackApiUrl: process.env.SLACK_API_URL } })
  Bolt for Python      App() reads it; a client of your own needs WebClient(token, base_url=os.getenv("SLACK_API_URL", WebClient.BASE_URL))
  Chat SDK             createSlackAdapter({ …, apiUrl: process.env.SLACK_API_URL })
  slack-go             slack.New(token, slack.OptionAPIURL(cmp.Or(os.Getenv("SLACK_API_URL"), slack.APIURL)))`

func (a *sandboxedAgent) connectionAdvice() string {
	advice := "It made no call to the sandbox's Slack. "
	if a.calledSlack() {
		advice = "It did call the sandbox's Slack, so see that each of its clients does. "
	}
	if a.EventsURL == "" {
		return advice + useAPIURL + "\nIt must also use Socket Mode, with SLACK_APP_TOKEN. If it takes HTTP events, add --events-url."
	}
	return advice + useAPIURL + "\nIt must also serve " + a.EventsURL + ", and check requests with SLACK_SIGNING_SECRET."
}

// stop ends the agent if it is running, and keeps its masked output, which it also returns.
func (a *sandboxedAgent) stop() (output string) {
	if a.child == nil {
		return ""
	}
	a.stopping.Store(true)
	output, a.child = a.maskAgentOutput(a.child.Stop()), nil
	if err := atomicfile.Write(a.logPath, []byte(output)); err != nil {
		a.say("warning: the agent's output was not kept: %v", err)
	}
	return output
}

func (a *sandboxedAgent) close() {
	a.stop()
	if err := a.box.Close(); err != nil {
		a.say("warning: %v", err)
	}
}
