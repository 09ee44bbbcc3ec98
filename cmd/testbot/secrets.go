package main

import (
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

// secretsOf returns the secrets with a target's own database.
func (p *process) secretsOf(cfg config.Config) config.Secrets {
	secrets := p.secrets
	secrets.DatabaseURL = p.env(cfg.Trace.DatabaseURLEnv)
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
	*p.masker = *secret.New(values...)
}

// environmentWithoutSecrets is what a scenario's commands inherit.
func (p *process) environmentWithoutSecrets() []string {
	ours := p.databaseVariables()
	for _, c := range p.credentials() {
		ours = append(ours, c.variable)
	}
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(ours, name)
	})
}
