package doctor

import (
	"strings"
	"time"

	"navismoke/internal/config"

	"gopkg.in/yaml.v3"
)

// settings are those that must change to fit the agent. A zero field stays as it is.
type settings struct {
	Agent struct {
		Finishes  string `yaml:"finishes,omitempty"`
		AnswersIn string `yaml:"answers_in,omitempty"`
		Reactions struct {
			Working string `yaml:"working,omitempty"`
			Success string `yaml:"success,omitempty"`
		} `yaml:"reactions,omitempty"`
		Quiet        time.Duration `yaml:"quiet,omitempty"`
		Placeholders []string      `yaml:"placeholders,omitempty"`
	} `yaml:"agent,omitempty"`
	Trace struct {
		Source string `yaml:"source,omitempty"`
	} `yaml:"trace,omitempty"`
}

// String is YAML for the settings file, or empty if nothing must change.
func (s settings) String() string {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	_ = encoder.Encode(s) // texts and a duration always encode
	return strings.TrimPrefix(text.String(), "{}\n")
}

// fitted returns the settings with what the turn has taught about the agent's answers.
func (d *diagnosis) fitted() config.Config {
	cfg := d.Config
	cfg.Agent.Quiet = max(cfg.Agent.Quiet, d.change.Agent.Quiet)
	if d.change.Agent.Placeholders != nil {
		cfg.Agent.Placeholders = d.change.Agent.Placeholders
	}
	return cfg
}
