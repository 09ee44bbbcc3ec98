package main

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"

	"gopkg.in/yaml.v3"

	"navismoke/internal/config"
	"navismoke/internal/sandbox/slacksim"
)

// ownSettings is the file given to sandbox --settings: as it loads, and as it is written.
type ownSettings struct {
	config.Config
	written yamlKeys
}

// yamlKeys is a YAML mapping whose values keep their spelling.
type yamlKeys map[string]yaml.Node

// section returns the keys under a key, of which there may be none.
func (k yamlKeys) section(name string) yamlKeys {
	node, section := k[name], yamlKeys{}
	if node.Kind == yaml.MappingNode {
		_ = node.Decode(&section) // the loader has refused what would not decode
	}
	return section
}

// merge lays values over the keys of a section.
func (k yamlKeys) merge(name string, values yamlKeys) error {
	section := k.section(name)
	maps.Copy(section, values)
	var node yaml.Node
	err := node.Encode(section)
	k[name] = node
	return err
}

func yamlText(text string) yaml.Node {
	return yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}

func (c sandboxCmd) readSettings() (own ownSettings, err error) {
	if c.Settings == "" {
		return ownSettings{Config: config.SandboxDefault()}, nil
	}
	if !c.NoAgent {
		return own, errors.New("--settings describes your own agent; add --no-agent")
	}
	text, err := os.ReadFile(c.Settings)
	if err != nil {
		return own, fmt.Errorf("read --settings: %w", err)
	}
	if own.Config, err = config.LoadForSandbox(c.Settings); err != nil {
		return own, err
	}
	if err := yaml.Unmarshal(text, &own.written); err != nil {
		return own, fmt.Errorf("%s: %w", c.Settings, err)
	}
	host, _, _ := net.SplitHostPort(own.Trace.Listen)
	slack := own.written.section("slack")
	delete(slack, "users")
	switch {
	case len(slack) > 0:
		return own, fmt.Errorf("%s: the sandbox has its own Slack; remove the slack section, or all of it but users", c.Settings)
	case own.written.section("agent")["user_id"].Value+own.written.section("navi")["user_id"].Value != "":
		return own, fmt.Errorf("%s: the sandbox gives your agent a new id; remove agent.user_id", c.Settings)
	case !slacksim.IsLoopback(host):
		return own, fmt.Errorf("%s: the sandbox keeps to loopback; remove trace.listen, or give an address such as 127.0.0.1:4318", c.Settings)
	}
	return own, nil
}

// spanAddress is where the agent sends spans, if it does: trace.listen, or else a free port.
func (o ownSettings) spanAddress() (string, error) {
	switch {
	case !exportsSpans(o.Config):
		return "", nil
	case o.written.section("trace")["listen"].Value != "":
		return o.Trace.Listen, nil
	}
	return freeAddress()
}

// addTo lays the settings over the sandbox's config, key by key. Spans is the result of spanAddress.
func (o ownSettings) addTo(sandboxConfig, spans string) ([]byte, error) {
	if len(o.written) == 0 {
		return []byte(sandboxConfig), nil
	}
	var all yamlKeys
	err := yaml.Unmarshal([]byte(sandboxConfig), &all)
	if err != nil {
		return nil, err
	}
	for name, value := range o.written {
		if value.Kind == yaml.MappingNode {
			err = errors.Join(err, all.merge(name, o.written.section(name)))
		} else if value.Value != "" {
			all[name] = value
		}
	}
	// The config is written to another folder than the one at which these paths start.
	for name, path := range map[string]string{"scenarios": o.Scenarios, "state_dir": o.StateDir} {
		if o.written[name].Value != "" {
			absolute, pathErr := filepath.Abs(path)
			all[name], err = yamlText(absolute), errors.Join(err, pathErr)
		}
	}
	if spans != "" {
		err = errors.Join(err, all.merge("trace", yamlKeys{"source": yamlText(config.SourceOTLP), "listen": yamlText(spans)}))
	}
	if err != nil {
		return nil, err
	}
	return yaml.Marshal(all)
}
