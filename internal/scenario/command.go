package scenario

// This file is about setup, verify and teardown: a command's name, and then its arguments.

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"navismoke/internal/files/yamlfile"
	"navismoke/internal/text/lists"
)

func (l *loader) command(f yamlfile.Field) []string {
	before := len(l.Problems)
	command := l.list(f, (*loader).argument)
	if len(l.Problems) > before {
		return nil
	}
	if name := command[0]; strings.ContainsAny(name, " \t\n/{") {
		l.Failf(f.Line, `%s must be a list that starts with a name from commands in the config, as in [jira, delete, "{ticket}"]; `+
			"no shell splits it, and the name cannot be a path or a var", f.Key)
	}
	command[0] = strings.ToLower(command[0])
	return command
}

func (l *loader) argument(f yamlfile.Field) string {
	text, _ := l.Text(f)
	switch {
	case f.Value.Style == 0 && f.Value.Kind == yaml.ScalarNode && curlyQuoted.MatchString(text):
		l.reject(f, areCurly)
	case strings.Contains(text, "\x00"):
		l.reject(f, "has a NUL character, which no argument can hold; remove it")
	case strings.HasPrefix(text, "-") && startsWithPlaceholder(strings.TrimLeft(text, "-")):
		l.reject(f, fmt.Sprintf("has %.60q, which would let a value choose an option; write the option's name, as in --key={name}", text))
	}
	return text
}

func startsWithPlaceholder(template string) bool {
	pieces := split(template)
	return len(pieces) > 1 && pieces[0].text == "" && pieces[1].name != ""
}

// NotCapturedError names a value that a command needs and does not have.
type NotCapturedError struct{ Name string }

func (e NotCapturedError) Error() string { return "{" + e.Name + "} was not captured" }

// Argv fills the captured values into a command. Each stays
// within its argument, and cannot be an option or the command's name.
func Argv(command []string, values map[string]string) ([]string, error) {
	argv := make([]string, len(command))
	for i, arg := range command {
		for _, p := range split(arg) {
			switch value := values[p.name]; {
			case p.name == "":
			case i == 0:
				return nil, errors.New("a captured value cannot be the command's name")
			case !visible(value):
				return nil, NotCapturedError{p.name}
			case strings.Contains(value, "\x00"):
				return nil, fmt.Errorf("the value of %s holds a NUL character", p.text)
			case argv[i] == "" && strings.HasPrefix(value, "-"):
				return nil, fmt.Errorf("the value of %s starts with -, so the program could take it for an option", p.text)
			case argv[i] == "-" || argv[i] == "--":
				return nil, fmt.Errorf("the value of %s would follow %s, so the program could take it for an option", p.text, argv[i])
			}
			argv[i] += p.fill(values, verbatim)
		}
	}
	return argv, nil
}

// commands returns the names of the commands that the scenario runs.
func (s Scenario) commands() []string {
	var names []string
	for _, command := range [][]string{s.Setup, s.Verify, s.Teardown} {
		if len(command) > 0 {
			names = append(names, command[0])
		}
	}
	return lists.Distinct(names)
}

// Commands returns, sorted, the names of the commands that the plan would run.
func (p Plan) Commands() []string {
	var names []string
	for _, step := range p.Steps {
		if step.Skip == "" {
			names = append(names, step.Scenario.commands()...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// CheckCommands refuses each command that the settings do not name, unless its
// scenario has a skip key. The error is [Problems].
func (f *File) CheckCommands(commands map[string][]string) error {
	var problems Problems
	known := slices.Sorted(maps.Keys(commands))
	for _, s := range f.Scenarios {
		for _, name := range s.commands() {
			if commands[name] == nil && s.Skip == "" {
				problems = append(problems, Problem{File: f.Path, Line: s.Line, Message: fmt.Sprintf(
					"%s runs the command %.60q%s, which the config does not name; add it under commands there", s.ID, name, yamlfile.DidYouMean(name, known))})
			}
		}
	}
	if len(problems) > 0 {
		return problems
	}
	return nil
}
