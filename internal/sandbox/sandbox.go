// Package sandbox puts together all that lies on the far side of the wire: a
// simulated Slack, a stand-in agent and a real PostgreSQL. Neither it nor the
// packages beneath it import any of the product.
package sandbox

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"navismoke/internal/sandbox/navi"
	"navismoke/internal/sandbox/postgres"
	"navismoke/internal/sandbox/slacksim"
)

// SenderEmail is the test user's address in the traces.
const SenderEmail = "tester@example.com"

// Options configure a Sandbox.
type Options struct {
	// Postgres is nil for a private server that stops with the sandbox.
	Postgres *postgres.Server
	// Manifest declares the bot's app, which gets exactly those scopes and events.
	Manifest []byte
	// DMs adds to the bot's app what it needs to follow a person's DM with the agent, and to send files as them.
	DMs bool
	// People has, for each further person's name, the variable that holds their token in [Sandbox.Env].
	People map[string]string
	// NoAgent leaves the agent's app for another program to connect to.
	NoAgent bool
	// AgentEvents are the agent's subscriptions beyond app_mention, such as message.im.
	AgentEvents []string
	// EventsURL takes the agent's events as signed HTTP requests, in place of Socket Mode. It needs NoAgent.
	EventsURL string
	// AgentName is the name of the agent's app and bot. The default is Navi.
	AgentName string
	// NoDatabase starts no PostgreSQL. It needs NoAgent, since the stand-in writes traces.
	NoDatabase bool
	// ArgumentsColumn is a further column of the tool calls' table, for an agent that has its own name for "arguments".
	ArgumentsColumn string
	Slack           slacksim.Options
}

// Sandbox is a workspace with a test channel, and the agent's trace database.
type Sandbox struct {
	Slack *slacksim.Server
	// Navi is nil under NoAgent.
	Navi            *navi.Navi
	Bot, Agent      slacksim.Installation
	Channel, Tester string
	People          map[string]Person
	Postgres        *postgres.Server
	// DatabaseURL is a role that can only read. AgentDatabaseURL may write. Both are empty under NoDatabase.
	DatabaseURL, AgentDatabaseURL string

	byHTTP  bool // the agent's events go to a URL
	closers []func() error
}

// Start returns once the stand-in is connected.
func Start(ctx context.Context, options Options) (_ *Sandbox, err error) {
	s := &Sandbox{byHTTP: options.EventsURL != ""}
	defer func() {
		if err != nil {
			_ = s.Close()
		}
	}()
	if !options.NoDatabase {
		if err := s.startDatabase(ctx, options.Postgres, options.ArgumentsColumn); err != nil {
			return nil, err
		}
	}
	if err := s.startSlack(options); err != nil {
		return nil, err
	}
	if options.NoAgent {
		return s, nil
	}
	if s.Navi, err = navi.Start(navi.Options{
		APIURL: s.Slack.URL(), BotToken: s.Agent.BotToken, AppToken: s.Agent.AppToken, UserID: s.Agent.BotUserID,
		DatabaseURL: s.AgentDatabaseURL, SenderEmail: SenderEmail, EndStream: s.Slack.EndStream,
	}); err != nil {
		return nil, err
	}
	s.closers = append(s.closers, s.Navi.Close)
	return s, s.AwaitConnection(ctx, s.Agent)
}

func (s *Sandbox) startDatabase(ctx context.Context, server *postgres.Server, argumentsColumn string) (err error) {
	if server == nil {
		if server, err = postgres.Start(ctx); err != nil {
			return err
		}
		s.closers = append(s.closers, server.Close)
	}
	if s.AgentDatabaseURL, err = server.NewDatabase(ctx); err != nil {
		return err
	}
	s.Postgres, s.DatabaseURL = server, server.ReaderURL(s.AgentDatabaseURL)
	if argumentsColumn == "" {
		return nil
	}
	return postgres.AddArgumentsColumn(ctx, s.AgentDatabaseURL, argumentsColumn)
}

func (s *Sandbox) startSlack(options Options) (err error) {
	if s.Slack, err = slacksim.Start(options.Slack); err != nil {
		return err
	}
	s.closers = append(s.closers, func() error { s.Slack.Close(); return nil })
	app, err := ParseManifest(options.Manifest)
	if err != nil {
		return err
	}
	s.Tester = s.Slack.AddUser("tester")
	app.Installer = s.Tester
	if options.DMs {
		app.UserScopes = append(app.UserScopes, "im:write", "im:history", "reactions:read", "files:read", "files:write")
		app.UserEvents = append(app.UserEvents, "message.im", "reaction_added", "reaction_removed")
	}
	s.Bot = s.Slack.Install(app)
	s.Agent = s.Slack.Install(slacksim.App{
		Name: cmp.Or(options.AgentName, "Navi"),
		BotScopes: strings.Fields(`app_mentions:read assistant:write channels:history channels:read chat:write chat:write.customize
			files:read files:write im:history im:read im:write reactions:read reactions:write users:read users.profile:read`),
		Events:    append([]string{"app_mention"}, options.AgentEvents...),
		EventsURL: options.EventsURL,
	})
	s.Channel = s.Slack.AddChannel("navi-testing", s.Tester, s.Bot.BotUserID, s.Agent.BotUserID)
	s.addPeople(options.People)
	return nil
}

// ParseManifest reads what the simulator enforces of a Slack manifest.
func ParseManifest(text []byte) (slacksim.App, error) {
	var m struct {
		Features struct {
			Bot struct {
				Name string `yaml:"display_name"`
			} `yaml:"bot_user"`
			Commands []struct{ Command string } `yaml:"slash_commands"`
		}
		OAuth    struct{ Scopes struct{ Bot, User []string } } `yaml:"oauth_config"`
		Settings struct {
			Events struct {
				Bot  []string `yaml:"bot_events"`
				User []string `yaml:"user_events"`
			} `yaml:"event_subscriptions"`
		}
	}
	err := yaml.Unmarshal(text, &m)
	app := slacksim.App{
		Name: m.Features.Bot.Name, BotScopes: m.OAuth.Scopes.Bot, UserScopes: m.OAuth.Scopes.User,
		Events: m.Settings.Events.Bot, UserEvents: m.Settings.Events.User,
	}
	for _, c := range m.Features.Commands {
		app.Commands = append(app.Commands, c.Command)
	}
	return app, err
}

// AwaitConnection returns once an app has a socket.
func (s *Sandbox) AwaitConnection(ctx context.Context, app slacksim.Installation) error {
	return s.Slack.Wait(ctx, func() bool { return s.Slack.Connections(app.AppID) > 0 })
}

// Close stops everything, and returns any trouble that the stand-in had.
func (s *Sandbox) Close() (err error) {
	for i := len(s.closers) - 1; i >= 0; i-- {
		err = errors.Join(err, s.closers[i]())
	}
	return err
}

// Env is the bot's environment.
func (s *Sandbox) Env() map[string]string {
	env := map[string]string{
		"SLACK_BOT_TOKEN": s.Bot.BotToken, "SLACK_APP_TOKEN": s.Bot.AppToken, "SLACK_USER_TOKEN": s.Bot.UserToken,
		"NAVI_DATABASE_URL": s.DatabaseURL,
	}
	for _, person := range s.People {
		env[person.Variable] = person.Token
	}
	return withoutEmpty(env)
}

// AgentEnv is the environment for an agent that takes the stand-in's place.
func (s *Sandbox) AgentEnv() map[string]string {
	env := s.peopleEnv()
	env["SLACK_API_URL"], env["SLACK_BOT_TOKEN"], env["DATABASE_URL"] = s.Slack.URL(), s.Agent.BotToken, s.AgentDatabaseURL
	if s.byHTTP {
		env["SLACK_SIGNING_SECRET"] = s.Agent.SigningSecret
	} else {
		env["SLACK_APP_TOKEN"] = s.Agent.AppToken
	}
	return withoutEmpty(env)
}

func withoutEmpty(env map[string]string) map[string]string {
	maps.DeleteFunc(env, func(_, value string) bool { return value == "" })
	return env
}

// Config is a settings file for this sandbox. The arguments are the insides of
// its run and judge sections, as in "send_gap: 0, settle: 100ms".
func (s *Sandbox) Config(run, judge string) string {
	var users []byte
	if len(s.People) > 0 {
		variables := map[string]string{}
		for name, person := range s.People {
			variables[name] = person.Variable
		}
		flow, _ := json.Marshal(variables) // which is YAML too
		users = fmt.Appendf(nil, "\n  users: %s", flow)
	}
	return fmt.Sprintf(`slack:
  test_channel: %s
  api_url: %s%s
trace:
  environment: sandbox
  sender_email: %s
  arguments_column: arguments
run: {%s}
judge: {%s}
vars:
  jira_project: SBX
  sandbox_repo: example/sandbox
`, s.Channel, s.Slack.URL(), users, SenderEmail, run, judge)
}

var reportHeading = regexp.MustCompile(`^\*[^*\n]+ smoke test — `)

// Reports returns the bot's reports in the test channel, oldest first.
func (s *Sandbox) Reports() []slacksim.Message {
	return slices.DeleteFunc(s.Slack.Messages(s.Channel), func(m slacksim.Message) bool {
		return m.User != s.Bot.BotUserID || !reportHeading.MatchString(m.Text)
	})
}

// AwaitReport returns the bot's nth report, once it is there. A run that is refused is an error.
func (s *Sandbox) AwaitReport(ctx context.Context, n int) (report slacksim.Message, err error) {
	waitErr := s.Slack.Wait(ctx, func() bool {
		if reports := s.Reports(); len(reports) >= n {
			report = reports[n-1]
		} else if all := s.Slack.Messages(s.Channel); len(all) > 0 && strings.HasPrefix(all[len(all)-1].Text, "*Not started*") {
			err = errors.New(all[len(all)-1].Text)
		}
		return report.TS != "" || err != nil
	})
	return report, errors.Join(err, waitErr)
}
