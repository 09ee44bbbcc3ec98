package main

import (
	"errors"
	"fmt"
	"path/filepath"

	"navismoke/internal/config"
	"navismoke/internal/model/llm"
	"navismoke/judge"
)

// errNoModelKey says that the settings call for a model whose key is not set.
var errNoModelKey = errors.New("the model has no key")

// newJudge returns the judge that the settings describe.
func (p *process) newJudge(cfg config.Config) (*judge.Judge, error) {
	options := judge.Options{
		Statuses: cfg.Trace.Statuses,
		Agent:    cfg.Agent,
		Untraced: cfg.Trace.Source == config.SourceNone,
		Allow:    cfg.Judge.Allow,
		Timeout:  cfg.Judge.Timeout,
		Votes:    cfg.Judge.Votes,
		Mask:     p.masker.Mask,
	}
	if cfg.StateDir != "" {
		options.CacheDir = filepath.Join(cfg.StateDir, "claims")
	}
	if cfg.Judge.Provider == config.ProviderRules {
		return judge.New(options), nil
	}
	variable, key, needed := cfg.Judge.Key(p.secrets)
	if needed && key == "" {
		return nil, fmt.Errorf("%w; set %s", errNoModelKey, variable)
	}
	options.ModelName = cfg.Judge.Model
	options.Model = llm.New(llm.Options{
		Provider: cfg.Judge.Provider, Model: cfg.Judge.Model, BaseURL: cfg.Judge.BaseURL, APIKey: key,
		MaxTokens: cfg.Judge.MaxTokens, ResponseFormat: cfg.Judge.ResponseFormat, Workspace: p.env(llm.WorkspaceVariable),
	})
	return judge.New(options), nil
}

// newModelJudge is newJudge for work that rules alone cannot do. It keeps no cache.
func (p *process) newModelJudge(cfg config.Config) (*judge.Judge, error) {
	if cfg.Judge.Provider == config.ProviderRules {
		return nil, errors.New("this needs a model, and judge.provider is rules; set it to anthropic or openai")
	}
	cfg.StateDir = ""
	return p.newJudge(cfg)
}

// newRulesJudge returns a judge that asks no model, whatever the settings say.
func (p *process) newRulesJudge(cfg config.Config) *judge.Judge {
	cfg.Judge.Provider = config.ProviderRules
	j, _ := p.newJudge(cfg) // only a model's key can be missing
	return j
}
