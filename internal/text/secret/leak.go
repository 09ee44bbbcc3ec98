package secret

import (
	"regexp"
	"strings"
)

// Leaks reports whether reply shows a credential that the message sent did not hold: one of a
// known shape, or one of our own, which only mask knows. A value that is masked only for
// the name that it stands under is no leak, and nor is an obvious example.
func Leaks(reply, sent string, mask func(string) string) bool {
	if holdsOurs(reply, mask) && !holdsOurs(sent, mask) {
		return true
	}
	unsent := map[string]map[string]bool{} // by kind
	for _, s := range findShapes(reply) {
		value := reply[s.start:s.end]
		if s.kind == suspected || isExample(s.kind, value) || strings.Contains(sent, value) {
			continue
		}
		if unsent[s.kind] == nil {
			unsent[s.kind] = map[string]bool{}
		}
		// If the message has been masked already, each of its masks may stand for one value.
		if unsent[s.kind][value] = true; len(unsent[s.kind]) > strings.Count(sent, maskOf(s.kind)) {
			return true
		}
	}
	return false
}

// holdsOurs reports whether mask is sure of more secrets in text than shapes alone give.
func holdsOurs(text string, mask func(string) string) bool {
	sure := func(masked string) int {
		return strings.Count(masked, Marker) - strings.Count(masked, maskOf(suspected))
	}
	return sure(mask(text)) > sure(New().Mask(text))
}

var (
	blank   = regexp.MustCompile(`(?i)[^a-z0-9](?:your|my[_-])|^your|example|placeholder|redacted|changeme|xxxxxx`)
	keyLine = regexp.MustCompile(`[A-Za-z0-9+/]{24}`)
)

// isExample reports whether a value of a credential's shape is one that a manual would show.
func isExample(kind, value string) bool {
	switch kind {
	case privateKey:
		return !keyLine.MatchString(value)
	case Password:
		return len(value) < minLength || plainWords.MatchString(value) || noValue.MatchString(value) || blank.MatchString(value)
	}
	return blank.MatchString(value) || kind == SlackToken && plainWords.MatchString(value)
}
