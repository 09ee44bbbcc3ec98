package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"navismoke/internal/files/yamlfile"
)

// Load reads a settings file and reports all of its problems at once. It does
// not insist on the settings that only sending needs: see [Config.Require].
func Load(path string) (Config, error) { return load(path, false) }

func load(path string, inSandbox bool) (Config, error) {
	doc, err := yamlfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Config{}, fmt.Errorf("%w; run `testbot init` to write one, or name yours with --config", err)
	}
	if err != nil {
		return Config{}, err
	}
	c := Default()
	if inSandbox {
		c = SandboxDefault()
	}
	l := newLoader(doc, &c)
	l.inSandbox = inSandbox
	if doc.Root != nil {
		l.section("", yamlfile.Field{Key: "the file", Line: doc.Root.Line, Value: doc.Root})
	}
	l.check()
	l.checkModel()
	l.loadTargets()
	// Settings have no place for warnings, and a value cut short is a wrong value.
	doc.Problems = append(doc.Problems, doc.Warnings...)
	if err := doc.Err(); err != nil {
		return Config{}, err
	}
	for name, target := range c.Targets {
		c.Targets[name] = target.resolved(path)
	}
	return c.resolved(path), nil
}

// resolved fills in what depends on the file's place, or on another setting.
func (c Config) resolved(path string) Config {
	c.Path = path
	c.Scenarios, c.StateDir = beside(path, c.Scenarios), beside(path, c.StateDir)
	c.Slack.ReportChannel = cmp.Or(c.Slack.ReportChannel, c.Slack.TestChannel)
	c.Slack.APIURL = strings.TrimRight(c.Slack.APIURL, "/") + "/"
	return c
}

// Require reports the settings that must be filled in before anything is sent.
func (c Config) Require() error {
	if c.Unfilled != nil {
		return c.Unfilled
	}
	var problems yamlfile.Problems
	require := func(value, message string) {
		if value == "" {
			problems = append(problems, yamlfile.Problem{File: cmp.Or(c.Path, "settings"), Message: message})
		}
	}
	require(c.Slack.TestChannel, "slack.test_channel is not set; "+findChannel)
	if c.Trace.InStore() {
		require(c.Trace.URL, "trace.url is not set; give the address of your "+c.Trace.Source+", such as https://traces.example.com")
	}
	switch c.Trace.Source {
	case SourceJaeger:
		require(c.Trace.Project, "trace.project is not set; give the agent's service, as Jaeger lists it")
	case SourcePhoenix:
		require(c.Trace.Project, "trace.project is not set; give the name of the agent's project in Phoenix")
	}
	if problems == nil {
		return nil
	}
	return problems
}

func beside(file, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(file), path)
}

// A loader fills a Config. Its messages never quote a value that could be a misplaced secret.
type loader struct {
	*yamlfile.Doc
	config   *Config
	settings map[string]setter
	lines    map[string]int // of the settings that the file sets
	targets  *yamlfile.Field

	inSandbox bool
	// graceSet says that this section, or the top level above it, sets run.grace.
	graceSet bool
}

func newLoader(doc *yamlfile.Doc, c *Config) *loader {
	l := &loader{Doc: doc, config: c, lines: map[string]int{}}
	l.settings = l.table()
	return l
}

func (l *loader) check() {
	l.checkAgent()
	l.checkStatuses()
	if l.graceSet = l.graceSet || l.lines["run.grace"] > 0; !l.graceSet && !l.inSandbox {
		l.config.Run.Grace = defaultGrace(l.config.Trace.Source)
	}
}

func (l *loader) subsection(f yamlfile.Field) { l.section(f.Key+".", f) }

func (l *loader) fields(f yamlfile.Field) []yamlfile.Field {
	if f.Value.Kind != yaml.MappingNode {
		l.Failf(f.Line, "%s must hold `key: value` lines; `testbot init` writes an example", f.Key)
		return nil
	}
	return l.Fields(f.Value)
}

func (l *loader) section(prefix string, section yamlfile.Field) {
	for _, f := range l.fields(section) {
		f.Key = prefix + f.Key
		set, known := l.settings[f.Key]
		first, repeated := l.lines[f.Key]
		switch {
		case !known:
			l.unknown(f)
		case l.config.Target != "" && !overridable(f.Key):
			l.Failf(f.Line, "%s is the same for every target; set it at the top level", f.Key)
		case repeated:
			l.Failf(f.Line, "key %q repeats line %d; remove one", f.Key, first)
		case !unset(f):
			l.lines[f.Key] = f.Line
			set(f)
		case l.inSandbox && sandboxSupplies(f.Key):
		case l.config.Target != "":
			l.leftBlank(f)
		case l.inSandbox && f.Key == "agent.handle":
			l.config.Agent.Handle = "Agent" // the sandbox names the bot, and this one is not Navi
		}
	}
}

func unset(f yamlfile.Field) bool {
	return yamlfile.IsNull(f.Value) && !f.Cut() || yamlfile.Placeholder(f.Value.Value) != ""
}

var (
	secretKey = regexp.MustCompile(`(?i)(token|passw(or)?d|secret|api[_-]?key|(anthropic|openai)_key|(database|db)_url|dsn)$`)
	varName   = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)
)

func (l *loader) refuseSecret(f yamlfile.Field) {
	l.Failf(f.Line, "%.60q looks like a secret, and secrets come from the environment; "+
		"remove it, and set one of the variables that testbot --help lists", f.Key)
}

func (l *loader) unknown(f yamlfile.Field) {
	if secretKey.MatchString(f.Key) {
		l.refuseSecret(f)
		return
	}
	// The released name of the agent's section is offered only to a file that uses it.
	hidden := "navi"
	if l.lineOf("navi") > 0 || strings.HasPrefix(f.Key, "navi.") {
		hidden = "agent"
	}
	known := slices.DeleteFunc(slices.Sorted(maps.Keys(l.settings)), func(key string) bool { return strings.Split(key, ".")[0] == hidden })
	hint := l.Suggest(f.Key, known)
	var elsewhere, beside []string
	for _, key := range known {
		if leaf(key) == leaf(f.Key) {
			elsewhere = append(elsewhere, key)
		} else if strings.TrimSuffix(key, leaf(key)) == strings.TrimSuffix(f.Key, leaf(f.Key)) {
			beside = append(beside, leaf(key))
		}
	}
	if len(elsewhere) > 0 {
		hint = " (did you mean " + strings.Join(elsewhere, " or ") + "?)"
	}
	if hint += "; correct or remove it"; len(beside) > 0 {
		hint += ". The keys here are " + strings.Join(beside, ", ")
	}
	l.Failf(f.Line, "unknown key %.60q%s", f.Key, hint)
}

func leaf(key string) string { return key[strings.LastIndex(key, ".")+1:] }

func (l *loader) vars(section yamlfile.Field) {
	if l.config.Vars == nil {
		l.config.Vars = map[string]string{}
	}
	for _, f := range l.fields(section) {
		name := f.Key
		f.Key = "vars." + name
		switch {
		case secretKey.MatchString(name):
			l.refuseSecret(f)
		case !varName.MatchString(name):
			l.Failf(f.Line, "var %.60q would never be filled in; name it with a lower-case letter, then letters, digits and _", name)
		case name == "today":
			l.Failf(f.Line, "{today} is always the run's date; give this var another name")
		case unset(f) || emptyString(f):
			delete(l.config.Vars, name) // a target must not act on the top level's project
		default:
			l.config.Vars[name], _ = l.Text(f)
		}
	}
}

func (l *loader) checkStatuses() {
	statuses := l.config.Trace.Statuses
	owners := map[string]string{}
	for _, list := range []struct {
		key   string
		words []string
	}{
		{"trace.clean_statuses", statuses.Clean},
		{"trace.running_statuses", statuses.Running},
		{"trace.failed_statuses", statuses.Failed},
	} {
		for _, word := range list.words {
			word = strings.ToLower(word)
			if owner, taken := owners[word]; taken && owner != list.key && l.lines[owner]+l.lines[list.key] > 0 {
				l.Failf(max(l.lines[owner], l.lines[list.key]),
					"status %.30q is in both %s and %s, defaults included; write both lists, with it in one", word, owner, list.key)
			}
			owners[word] = list.key
		}
	}
}

func (l *loader) checkModel() {
	if _, named := l.lines["judge.model"]; !named && l.config.Judge.Provider == ProviderOpenAI {
		l.Failf(l.lines["judge.provider"], "provider openai has no default model; set judge.model to one that your server offers")
	}
}
