// Package configmd converts the manual procedure's config.md into settings. It
// takes only values that config.Load accepts, and repeats no other value, since
// any of them may be a secret.
package configmd

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"navismoke/internal/files/yamlfile"
	"navismoke/internal/text/inert"
)

// Import is a converted file.
type Import struct {
	// Config is the starter, with the values that were taken.
	Config []byte
	// Taken and Left say what became of the source, a line for each setting.
	Taken, Left []string
}

// A setting is where a label's value goes.
type setting struct {
	label, key string
	read       func(bullet) (string, error)
}

func settings() []setting {
	name := shaped(`^[\pL\pN][\pL\pN ._-]{0,79}$`, "a short name")
	return []setting{
		{"Test channel id", "slack.test_channel", single},
		{"Report channel id", "slack.report_channel", single},
		{"Navi bot @handle", "agent.handle", shaped(`^@?[\pL\pN][\pL\pN ._-]{0,79}$`, "a handle, such as @Navi")},
		{"Navi bot user id", "agent.user_id", single},
		{"Test sender email", "trace.sender_email", shaped(`^[\pL\pN.+'_-]+@[\pL\pN.-]+$`, "an email address")},
		{"Environment name for dev", "trace.environment", name},
		{"Per-scenario timeout", "run.timeout", duration},
		{"Poll interval", "run.poll_interval", duration},
		{"Max concurrency", "run.max_concurrency", single},
		{"Sandbox Jira project", "vars.jira_project", shaped(`^\w{1,20}$`, "a project key, such as SBX")},
		{"Sandbox repo / env", repoKey, shaped(`^[\w./-]{1,140}$`, "a repository, such as owner/name")},
	}
}

const repoKey = "vars.sandbox_repo"

// Read converts the file at path. A text that mask changes is a secret.
func Read(path string, starter []byte, mask func(string) string) (Import, error) {
	text, err := yamlfile.ReadText(path)
	if err != nil {
		return Import{}, err
	}
	return convert(path, string(text), starter, mask)
}

// conversion is an Import in the making.
type conversion struct {
	Import
	mask func(string) string
	// left holds the reasons by line.
	left map[int]string
}

func convert(path, text string, starter []byte, mask func(string) string) (Import, error) {
	all, err := bullets(path, text)
	if err != nil {
		return Import{}, err
	}
	c := conversion{Import: Import{Config: starter}, mask: mask, left: map[int]string{}}
	byName := map[string][]bullet{}
	for _, b := range all {
		name := b.name()
		byName[name] = append(byName[name], b)
	}
	var absent []string
	for _, s := range settings() {
		name := bullet{label: s.label}.name()
		if len(byName[name]) == 0 {
			absent = append(absent, s.label+": not in the file")
		}
		c.take(s, byName[name])
		delete(byName, name)
	}
	if len(absent) == len(settings()) {
		const advice = "name the file with bullets such as - **Test channel id**: `C0123456789`"
		return Import{}, yamlfile.Problems{{File: path, Message: "no setting was found; " + advice}}
	}
	for _, unknown := range byName {
		for _, b := range unknown {
			c.leaveUnknown(b)
		}
	}
	for _, line := range slices.Sorted(maps.Keys(c.left)) {
		c.Left = append(c.Left, fmt.Sprintf("line %d, %s", line, c.left[line]))
	}
	c.Left = append(c.Left, absent...)
	return c.Import, nil
}

// take sets a setting if all its bullets that are filled in agree.
func (c *conversion) take(s setting, all []bullet) {
	leave := func(b bullet, reason string) { c.left[b.line] = s.label + ": " + reason }
	var filled []bullet
	for _, b := range all {
		switch value, _ := b.value(); {
		case c.mask(b.text) != b.text:
			leave(b, "holds a secret, and secrets come from the environment")
		case unset.MatchString(value):
			leave(b, "not filled in")
		default:
			filled = append(filled, b)
		}
	}
	if len(filled) == 0 {
		return
	}
	first := filled[0]
	if s.key == repoKey {
		first = c.withoutEnv(s, first)
	}
	value, err := s.read(first)
	if slices.ContainsFunc(filled, func(b bullet) bool { return b.text != filled[0].text }) {
		err = errors.New("given more than once, with different values; set " + s.key + " yourself")
	}
	if err == nil {
		err = c.set(s.key, value)
	}
	if err != nil {
		for _, b := range filled {
			leave(b, err.Error())
		}
		return
	}
	c.Taken = append(c.Taken, s.key+": "+value)
}

// withoutEnv drops the environment that may follow the repository.
func (c *conversion) withoutEnv(s setting, b bullet) bullet {
	value, rest := b.value()
	repo, env, _ := strings.Cut(value, " / ")
	if env != "" || rest != "" {
		c.left[b.line] = s.label + ": what follows the repository has no setting; add it under vars if a scenario needs it"
	}
	b.text = "`" + repo + "`"
	return b
}

// leaveUnknown names only a bold label: other words before a colon could be anything.
func (c *conversion) leaveUnknown(b bullet) {
	switch {
	case b.text == "": // It heads nested bullets.
	case b.bold:
		c.left[b.line] = inert.Line(c.mask(b.label), 60) + ": testbot has no such setting"
	case b.listed:
		c.left[b.line] = "a bullet that names no setting"
	}
}

var unset = regexp.MustCompile(`(?i)<\s*fill|^(?:|-|none|n/a|tbd|todo|fill[ _]?me)$`)

func single(b bullet) (string, error) {
	value, rest := b.value()
	if strings.Contains(rest, "`") {
		return "", errors.New("has more than one value; keep one")
	}
	return value, nil
}

// shaped keeps a free text from carrying a password or an address along.
func shaped(pattern, want string) func(bullet) (string, error) {
	return func(b bullet) (string, error) {
		value, err := single(b)
		if err == nil && !regexp.MustCompile(pattern).MatchString(value) {
			return "", errors.New("must be " + want)
		}
		return strings.TrimPrefix(value, "@"), err
	}
}

const unit = `(ms|milliseconds?|s|secs?|seconds?|m|mins?|minutes?|h|hours?)`

var (
	amount     = regexp.MustCompile(`^(\d+(?:\.\d+)?)\s*` + unit + `?\.?$`)
	unitRemark = regexp.MustCompile(`\((?:in )?` + unit + `\)`)
)

// duration reads a number with its unit, which may be in a remark. With none it is seconds.
func duration(b bullet) (string, error) {
	value, rest := b.value()
	m := amount.FindStringSubmatch(strings.ToLower(strings.TrimSpace(value + " " + rest)))
	if m == nil {
		return "", errors.New("must be one number and its unit, such as `180` seconds")
	}
	number, word := m[1], m[2]
	if said := unitRemark.FindStringSubmatch(strings.ToLower(b.label + b.text)); said != nil && word == "" {
		word = said[1]
	}
	switch {
	case word == "":
		return number + "s", nil
	case word == "ms" || strings.HasPrefix(word, "milli"):
		return number + "ms", nil
	}
	return number + word[:1], nil
}
