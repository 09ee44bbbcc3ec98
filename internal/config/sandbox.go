package config

import (
	"slices"
	"strings"
	"time"
)

// SandboxEnvironment names the history of the runs that these settings have had in the sandbox.
func (c Config) SandboxEnvironment() string {
	if c.Target == "" {
		return "sandbox"
	}
	return "sandbox-" + c.Target
}

// SandboxDefault is [Default] with shorter waits of our own. It keeps the deadlines, since a real agent may be slow.
func SandboxDefault() Config {
	c := Default()
	c.Run.SendGap = 200 * time.Millisecond
	c.Run.Settle = 500 * time.Millisecond
	c.Run.ApprovalQuiet = 2 * time.Second
	c.Run.PollInterval = 250 * time.Millisecond
	return c
}

// LoadForSandbox is [Load] over [SandboxDefault]. It leaves out all that belongs to the real workspace and the real
// trace store, for the sandbox to fill in.
func LoadForSandbox(path string) (Config, error) {
	c, err := load(path, true)
	if err != nil {
		return c, err
	}
	for name, target := range c.Targets {
		c.Targets[name] = target.withoutDeployment()
	}
	return c.withoutDeployment(), nil
}

func (c Config) withoutDeployment() Config {
	c.Slack = Slack{Users: c.Slack.Users}
	c.Agent.UserID = ""
	c.Trace.Link = ""
	c.Trace.Environment = c.SandboxEnvironment()
	return c
}

// sandboxSupplies reports whether the sandbox has its own value for a key, so that a target may leave it blank.
func sandboxSupplies(key string) bool {
	return strings.HasPrefix(key, "slack.") || slices.Contains([]string{
		"agent.user_id", "navi.user_id", "trace.environment", "trace.link", "trace.listen", "trace.sender_email",
		"trace.database_url_env", "trace.url", "trace.project",
	}, key)
}
