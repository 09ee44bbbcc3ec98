package config

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"navismoke/internal/files/yamlfile"
)

const maxTargets = 50

var plainName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,39}$`)

// ForTarget returns the settings of a named target, in any letter case. The empty name is the top level.
func (c Config) ForTarget(name string) (Config, error) {
	if name == "" {
		return c, nil
	}
	if target, ok := c.Targets[strings.ToLower(name)]; ok {
		return target, nil
	}
	names := slices.Sorted(maps.Keys(c.Targets))
	if len(names) == 0 {
		return Config{}, fmt.Errorf("there is no target %.40q, since the settings have no targets section", name)
	}
	return Config{}, fmt.Errorf("there is no target %.40q; the settings have %s, and a default that needs no name", name, strings.Join(names, ", "))
}

// AllTargets returns the top level, and then each named target in the order of their names.
func (c Config) AllTargets() []Config {
	all := []Config{c}
	for _, name := range slices.Sorted(maps.Keys(c.Targets)) {
		all = append(all, c.Targets[name])
	}
	return all
}

// overridable reports whether a target may set a key.
func overridable(key string) bool {
	section, _, _ := strings.Cut(key, ".")
	return slices.Contains([]string{"scenarios", "agent", "navi", "trace", "run", "commands", "vars", "defaults"}, section) ||
		slices.Contains([]string{"slack", "slack.test_channel", "slack.report_channel"}, key)
}

// loadTargets lays each target's keys over the top level, once all of that has been read.
func (l *loader) loadTargets() {
	if l.targets == nil {
		return
	}
	fields := l.fields(*l.targets)
	if len(fields) > maxTargets {
		l.Failf(l.targets.Line, "there are more than %d targets; split the file", maxTargets)
		return
	}
	targets := map[string]Config{}
	owners := map[string]string{strings.ToLower(l.config.Trace.Environment): "the top level"}
	for _, f := range fields {
		name := strings.ToLower(f.Key)
		if !plainName.MatchString(name) {
			l.Failf(f.Line, "target %.60q needs another name: up to 40 letters, digits, - and _", f.Key)
			continue
		}
		if _, taken := targets[name]; taken {
			l.Failf(f.Line, "there are two targets called %s, since letter case does not count; rename one", name)
			continue
		}
		inner := l.loadTarget(name, f)
		target := *inner.config
		environment := strings.ToLower(target.Trace.Environment)
		if owner, taken := owners[environment]; taken {
			l.Failf(cmp.Or(inner.lines["trace.environment"], f.Line), "target %s and %s have the same environment, %.40q, so their "+
				"histories would mix; give one another trace.environment", name, owner, environment)
		}
		owners[environment], targets[name] = "target "+name, target
	}
	if len(targets) > 0 {
		l.config.Targets = targets
	}
}

// loadTarget returns a loader that has read one target.
func (l *loader) loadTarget(name string, f yamlfile.Field) *loader {
	target := *l.config
	target.Target, target.Trace.Environment = name, name
	target.Vars, target.Commands = maps.Clone(target.Vars), maps.Clone(target.Commands)
	inner := newLoader(l.Doc, &target)
	inner.inSandbox, inner.graceSet = l.inSandbox, l.graceSet
	if f.Key = "targets." + name; !yamlfile.IsNull(f.Value) {
		inner.section("", f)
	}
	inner.check()
	// An id outranks a handle, so the top level's would have its agent tested under this one's name.
	ownID := inner.lineOf("agent.user_id")+inner.lineOf("navi.user_id") > 0
	if !ownID && !strings.EqualFold(target.Agent.Handle, l.config.Agent.Handle) {
		target.Agent.UserID = ""
	}
	return inner
}

// leftBlank notes a setting that a target has yet to fill in. With the top
// level's value in its place, the target would test the top level's deployment.
func (l *loader) leftBlank(f yamlfile.Field) {
	if emptySection := yamlfile.IsNull(f.Value) && f.Key != "scenarios" && !strings.Contains(f.Key, "."); emptySection {
		return
	}
	l.config.Unfilled = append(l.config.Unfilled, yamlfile.Problem{File: l.Path, Line: f.Line,
		Message: fmt.Sprintf("%s of target %s is not filled in; give it a value, or remove the key to use the top level's", f.Key, l.config.Target)})
}

// commands adds the programs that scenarios may run.
func (l *loader) commands(section yamlfile.Field) {
	for _, f := range l.fields(section) {
		name := strings.ToLower(f.Key)
		f.Key = "commands." + f.Key
		var argv []string
		l.texts(&argv)(f)
		switch {
		case !plainName.MatchString(name):
			l.Failf(f.Line, "%.60q needs another name: up to 40 letters, digits, - and _", f.Key)
		case len(argv) == 0 || len(f.Value.Content) == 0 && strings.Contains(argv[0], " "):
			l.Failf(f.Line, "%s must be a list of a program and its arguments, as in [./jira.sh, --site, sandbox]; no shell splits it", f.Key)
		case l.config.Commands == nil:
			l.config.Commands = map[string][]string{name: argv}
		default:
			l.config.Commands[name] = argv
		}
	}
}
