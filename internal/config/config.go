// Package config owns the settings file and its defaults. Secrets are not
// settings: they come from the environment, which only the command reads.
package config

import (
	"time"

	"navismoke/internal/agent"
	"navismoke/internal/evidence"
	"navismoke/internal/files/yamlfile"
	"navismoke/internal/scenario"
)

// Config is the settings file. Load resolves its paths against the file's folder.
type Config struct {
	// Path is the file that Load read.
	Path      string
	Scenarios string
	StateDir  string
	KeepRuns  int
	Slack     Slack
	Agent     agent.Profile
	Trace     Trace
	Run       Run
	Judge     Judge
	Defaults  scenario.Defaults
	// Vars holds only the vars that are set.
	Vars map[string]string
	// Commands has the argv of each program that scenarios may run, by its name in lower case.
	Commands map[string][]string
	// Target is the name of these settings, or empty for the top level.
	Target string
	// Targets has the whole settings of each named target. Only the top level has them.
	Targets map[string]Config
	// Unfilled has the keys that a target names and leaves blank. [Config.Require] reports them.
	Unfilled yamlfile.Problems
}

// ForPlan returns the settings by which a run's scenarios are planned.
func (c Config) ForPlan() scenario.Settings {
	return scenario.Settings{Vars: c.Vars, Defaults: c.Defaults}
}

// Slack says where to test and to report.
type Slack struct {
	TestChannel string
	// ReportChannel is a channel, or a user for a DM. Load defaults it to TestChannel.
	ReportChannel string
	AllowedUsers  []string
	// Users has, by name in lower case, the variable that holds the token of each further person.
	Users map[string]string
	// APIURL ends in a slash.
	APIURL string
}

// The values of trace.source.
const (
	SourcePostgres = "postgres"
	SourceOTLP     = "otlp"
	SourceJaeger   = "jaeger"
	SourcePhoenix  = "phoenix"
	SourceLangfuse = "langfuse"
	SourceNone     = "none"
)

// Trace says where the agent's traces are, and how to read them.
type Trace struct {
	// Source is one of the values above. Empty means SourcePostgres.
	Source       string
	Environment  string
	SenderEmail  string
	Statuses     evidence.Statuses
	PollInterval time.Duration
	// Listen is where the OTLP receiver listens.
	Listen string
	// URL is a trace store's address. Project is Phoenix's project, Jaeger's service or Langfuse's environment.
	URL, Project string
	// Link is the address of a trace in the team's viewer, with {trace_id} in it.
	Link string
	// ArgumentsColumn is the column of the tool calls' table that holds a call's arguments, if there is one.
	ArgumentsColumn string
	// DatabaseURLEnv is the variable that holds the database's URL.
	DatabaseURLEnv string
}

// InStore reports whether the traces are pulled from a trace store.
func (t Trace) InStore() bool {
	return t.Source == SourceJaeger || t.Source == SourcePhoenix || t.Source == SourceLangfuse
}

// defaultGrace is run.grace where the file is silent. A store takes time to show a span that it has received.
func defaultGrace(source string) time.Duration {
	switch source {
	case SourceJaeger, SourcePhoenix:
		return 45 * time.Second
	case SourceLangfuse:
		return 2 * time.Minute
	}
	return 30 * time.Second
}

// Run holds the pace and the deadlines of a run.
type Run struct {
	Timeout        time.Duration
	PickupTimeout  time.Duration
	MaxConcurrency int
	SendGap        time.Duration
	Settle         time.Duration
	Grace          time.Duration
	ApprovalQuiet  time.Duration
	PollInterval   time.Duration
	// Silence is how long an agent must show nothing for a turn to end silent.
	Silence time.Duration
	// CommandTimeout bounds a verify or teardown command.
	CommandTimeout time.Duration
}

// The values of judge.provider.
const (
	ProviderAnthropic = "anthropic"
	ProviderOpenAI    = "openai"
	ProviderRules     = "rules"
)

// Judge chooses the model that reads expect and note.
type Judge struct {
	Provider string
	Model    string
	BaseURL  string
	Timeout  time.Duration
	// Votes is 1 or 2.
	Votes int
	// Allow lists the standing checks that give a finding and no failure.
	Allow []string
	// MaxTokens caps an answer. Zero sends no cap, where the provider allows that.
	MaxTokens int
	// ResponseFormat is json_schema, json_object or none, for provider openai.
	ResponseFormat string
}

// Name is what judges, as reports give it: the model, or "rules".
func (j Judge) Name() string {
	if j.Provider == ProviderRules {
		return ProviderRules
	}
	return j.Model
}

// Key returns the model's key and its variable, and whether the judge cannot do without it.
func (j Judge) Key(secrets Secrets) (variable, key string, needed bool) {
	if j.Provider == ProviderOpenAI {
		// A local OpenAI-compatible server seldom wants one.
		return "OPENAI_API_KEY", secrets.OpenAIKey, j.BaseURL == ""
	}
	return "ANTHROPIC_API_KEY", secrets.AnthropicKey, j.Provider != ProviderRules
}

// Default returns the settings that apply where the file is silent.
func Default() Config {
	return Config{
		Scenarios: "scenarios.yaml",
		StateDir:  ".navi-smoke",
		KeepRuns:  500,
		Slack:     Slack{APIURL: "https://slack.com/api/"},
		Agent:     agent.Default(),
		Trace: Trace{
			Source:      SourcePostgres,
			Environment: "dev",
			Statuses: evidence.Statuses{
				Clean:   []string{"success", "succeeded", "completed", "ok"},
				Running: []string{"running", "pending", "started", "in_progress"},
				Failed:  []string{"error", "failed", "timeout", "cancelled", "canceled"},
			},
			PollInterval:   250 * time.Millisecond,
			Listen:         "127.0.0.1:4318",
			DatabaseURLEnv: "NAVI_DATABASE_URL",
		},
		Run: Run{
			Timeout:        180 * time.Second,
			PickupTimeout:  30 * time.Second,
			MaxConcurrency: 3,
			SendGap:        3 * time.Second,
			Settle:         time.Second,
			Grace:          defaultGrace(SourcePostgres),
			ApprovalQuiet:  10 * time.Second,
			PollInterval:   5 * time.Second,
			Silence:        15 * time.Second,
			CommandTimeout: 30 * time.Second,
		},
		Judge: Judge{
			Provider: ProviderAnthropic, Model: "claude-sonnet-5-5", Timeout: 90 * time.Second, Votes: 1,
			MaxTokens: 16000, ResponseFormat: "json_schema",
		},
	}
}

// Secrets are the credentials taken from the environment.
type Secrets struct {
	BotToken     string // SLACK_BOT_TOKEN
	AppToken     string // SLACK_APP_TOKEN
	UserToken    string // SLACK_USER_TOKEN
	DatabaseURL  string // the variable that trace.database_url_env names
	AnthropicKey string // ANTHROPIC_API_KEY
	OpenAIKey    string // OPENAI_API_KEY
	APIToken     string // NAVI_SMOKE_API_TOKEN
	OTLPToken    string // NAVI_SMOKE_OTLP_TOKEN

	TraceToken        string // NAVI_SMOKE_TRACE_TOKEN
	PhoenixKey        string // PHOENIX_API_KEY
	LangfusePublicKey string // LANGFUSE_PUBLIC_KEY
	LangfuseSecretKey string // LANGFUSE_SECRET_KEY

	// People has the user token of each name in slack.users.
	People map[string]string
}
