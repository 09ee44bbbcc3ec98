package report

import (
	"strconv"
	"strings"

	"navismoke/internal/scenario"
	"navismoke/internal/text/match"
)

// expected returns what a scenario asks for in three parts, any of which may be
// empty, so that a renderer can shorten each without losing the others.
func expected(s scenario.Scenario) (expect, exact, note string) {
	return strings.TrimSpace(s.Expect), checks(s), labelled("note: ", strings.TrimSpace(s.Note))
}

func checks(s scenario.Scenario) string { return strings.Join(s.Checks(), "; ") }

// commandLine shows a command, with quotes around an argument that would otherwise read as two, or as none.
func commandLine(argv []string) string {
	words := make([]string, len(argv))
	for i, arg := range argv {
		if words[i] = match.Unmark(arg); len(strings.Fields(arg)) != 1 {
			words[i] = strconv.Quote(words[i])
		}
	}
	return strings.Join(words, " ")
}
