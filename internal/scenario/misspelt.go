package scenario

// This file finds near misses of a placeholder, such as {Ticket}. They are
// plain text, so a check would check nothing and a teardown would remove nothing.

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// braced also matches \p{Greek} and \x{E9}, so that they can be passed over.
var braced = regexp.MustCompile(`(\\[xpP])?\{ *([A-Za-z][\w-]*) *\}`)

// A misspelling would be a placeholder but for its letter case, spaces or dashes.
type misspelling struct {
	use
	written string
}

func (m misspelling) String() string {
	return fmt.Sprintf("%s has %.60q, which is read as plain text; write {%s} for the value", m.key.name, m.written, m.name)
}

func (s Scenario) misspelt() []misspelling {
	var found []misspelling
	for _, k := range textKeys {
		if k.fill == neverFilled {
			continue
		}
		for _, text := range k.texts(s) {
			for _, m := range braced.FindAllStringSubmatch(text, -1) {
				if name := strings.ReplaceAll(strings.ToLower(m[2]), "-", "_"); m[1] == "" && m[0] != "{"+name+"}" {
					found = append(found, misspelling{use{k, name}, m[0]})
				}
			}
		}
	}
	return found
}

// misspeltVars refuses a near miss in a command. Elsewhere it warns, since the braces may be meant as they stand.
func (f *File) misspeltVars(vars map[string]string) (refused, warned Problems) {
	for _, s := range f.Scenarios {
		for _, m := range s.misspelt() {
			if _, known := vars[m.name]; !known && m.name != "today" {
				continue
			}
			problem := Problem{File: f.Path, Line: s.Line, Message: s.ID + ": " + m.String()}
			if m.key.fill == mustFillCommand {
				refused = append(refused, problem)
			} else {
				warned = append(warned, problem)
			}
		}
	}
	return refused, warned
}

// WarningsWith returns the warnings about misspelt vars, and then the file's own.
func (f *File) WarningsWith(vars map[string]string) []Problem {
	_, warned := f.misspeltVars(vars)
	return slices.Concat(warned, f.Warnings)
}
