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

// manner says how a turn is sent, unless that is as a plain message of the test user's in the channel.
func manner(s scenario.Scenario) string {
	var place string
	switch {
	case s.DMThread:
		place = "in a thread of a DM"
	case s.InDM:
		place = "in a DM"
	}
	return joined("; ", labelled("a press of ", s.Press), labelled("as ", s.As), labelled("with ", strings.Join(s.Files, ", ")), place)
}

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
