package main

import (
	"maps"
	"os"
	"slices"
	"strings"

	"navismoke/internal/config"
	"navismoke/internal/text/secret"
	"navismoke/internal/trace/otlp"
)

// credential is a variable that holds a secret of ours.
type credential struct {
	variable, kind string
	// field is where the value is kept, or nil if only a launch driver reads it.
	field *string
}

func (p *process) credentials() []credential {
	s := &p.secrets
	return []credential{
		{"SLACK_BOT_TOKEN", secret.SlackToken, &s.BotToken},
		{"SLACK_APP_TOKEN", secret.SlackToken, &s.AppToken},
		{"SLACK_USER_TOKEN", secret.SlackToken, &s.UserToken},
		{"ANTHROPIC_API_KEY", secret.APIKey, &s.AnthropicKey},
		{"OPENAI_API_KEY", secret.APIKey, &s.OpenAIKey},
		{"NAVI_SMOKE_API_TOKEN", secret.APIKey, &s.APIToken},
		{otlp.TokenVariable, secret.APIKey, &s.OTLPToken},
		{"NAVI_SMOKE_TRACE_TOKEN", secret.APIKey, &s.TraceToken},
		{"PHOENIX_API_KEY", secret.APIKey, &s.PhoenixKey},
		{"LANGFUSE_PUBLIC_KEY", secret.APIKey, &s.LangfusePublicKey},
		{"LANGFUSE_SECRET_KEY", secret.APIKey, &s.LangfuseSecretKey},
		{"MESH_LAUNCH_API_TOKEN", secret.APIKey, nil},
		{"MESH_LAUNCH_SLACK_USER_TOKEN", secret.APIKey, nil},
		{"MESH_LAUNCH_TELEGRAM_API_HASH", secret.APIKey, nil},
		{"MESH_LAUNCH_TELEGRAM_SESSION", secret.APIKey, nil},
	}
}

// databaseVariables names the default variable and, once the settings are read, that of every target.
func (p *process) databaseVariables() []string {
	names := []string{config.Default().Trace.DatabaseURLEnv}
	if p.settings != nil {
		for _, cfg := range p.settings.AllTargets() {
			names = append(names, cfg.Trace.DatabaseURLEnv)
		}
	}
	return names
}

// peopleVariables names the variables of slack.users, once the settings are read.
func (p *process) peopleVariables() []string {
	if p.settings == nil {
		return nil
	}
	return slices.Collect(maps.Values(p.settings.Slack.Users))
}

func (p *process) env(name string) string { return strings.TrimSpace(p.getenv(name)) }

func (p *process) readSecrets() {
	for _, c := range p.credentials() {
		if c.field != nil {
			*c.field = p.env(c.variable)
		}
	}
	p.secrets = p.secretsOf(config.Default())
	p.maskSecrets()
}

// secretsOf returns the secrets with a target's own database, and its people's tokens.
func (p *process) secretsOf(cfg config.Config) config.Secrets {
	secrets := p.secrets
	secrets.DatabaseURL = p.env(cfg.Trace.DatabaseURLEnv)
	secrets.People = map[string]string{}
	for name, variable := range cfg.Slack.Users {
		secrets.People[name] = p.env(variable)
	}
	return secrets
}

// maskSecrets changes the masker in place, since the streams hold it. Nothing may be writing to them.
func (p *process) maskSecrets() {
	var values []secret.Value
	for _, name := range p.databaseVariables() {
		values = append(values, secret.URLPassword(p.env(name))...)
	}
	for _, c := range p.credentials() {
		values = append(values, secret.Value{Kind: c.kind, Text: p.env(c.variable)})
	}
	for _, name := range p.peopleVariables() {
		values = append(values, secret.Value{Kind: secret.SlackToken, Text: p.env(name)})
	}
	*p.masker = *secret.New(values...)
}

// environmentWithoutSecrets is what a scenario's commands inherit.
func (p *process) environmentWithoutSecrets() []string {
	ours := slices.Concat(p.databaseVariables(), p.peopleVariables())
	for _, c := range p.credentials() {
		ours = append(ours, c.variable)
	}
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(ours, name)
	})
}
