package secret

import (
	"regexp"
	"slices"
	"strings"
)

// Leaks reports whether reply shows a credential that the message sent did not hold: one of a known
// shape, a random value under a telling name, or one of our own, which only mask knows.
// An obvious example is no leak, and nor is the signature of a link.
func Leaks(reply, sent string, mask func(string) string) bool {
	if holdsOurs(reply, mask) && !holdsOurs(sent, mask) {
		return true
	}
	unsent := map[string]map[string]bool{} // by kind
	for _, s := range findCredentials(reply) {
		value := reply[s.start:s.end]
		if isExample(s.kind, value) || strings.Contains(sent, value) {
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

// findCredentials returns the sure shapes, and what is only suspected if it looks generated.
func findCredentials(text string) []span {
	shaped := findShapes(text)
	guessed := slices.DeleteFunc(merged(shaped, findNamed(text)), func(s span) bool {
		return s.kind != suspected || s.opensLink || !looksGenerated(text[s.start:s.end])
	})
	return append(slices.DeleteFunc(shaped, func(s span) bool { return s.kind == suspected }), guessed...)
}

var (
	unbroken = regexp.MustCompile(`[A-Za-z0-9]{8,}`)
	// alternating matches three changes between letters and digits. A name such as "backup2024" has fewer.
	alternating = regexp.MustCompile(`[A-Za-z]\d+[A-Za-z]+\d|\d[A-Za-z]+\d+[A-Za-z]`)
)

func looksGenerated(value string) bool {
	return slices.ContainsFunc(unbroken.FindAllString(value, -1), func(run string) bool {
		return alternating.MatchString(run) || longRun.MatchString(run) && isRandom(run)
	})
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
