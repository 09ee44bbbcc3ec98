package rules

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"navismoke/internal/evidence"
	"navismoke/internal/text/lists"
	"navismoke/internal/text/match"
	"navismoke/judge/internal/assess"
)

// maxCapture bounds a captured value, in bytes.
const maxCapture = 500

// checkPatterns applies reply_matches. It captures in any state of the turn, since a teardown after a cancel needs the values.
func (a *checker) checkPatterns() {
	answer := withGaps(a.Raw, a.Raw.WithoutPlaceholders().ReplyText())
	for _, pattern := range a.Scenario.ReplyMatches {
		read := func(text string) []string { return match.Readings(match.WithoutStruck(text, pattern)) }
		compiled, err := compileWithEdges(pattern)
		switch {
		case err != nil:
			a.Doubt("the pattern %q is malformed", a.Quote(pattern))
		case matchesAny(compiled, read(answer)):
			a.capture(compiled, read(a.capturableText()))
		case a.WholeReply() && a.searchedAll(pattern):
			a.unmatched = true
			lacks := "the reply does not match " + a.Quote(pattern)
			a.failLacking(fmt.Sprintf("%s: it says %q", lacks, a.Quote(answer)), lacks)
		}
	}
}

func matchesAny(pattern *regexp.Regexp, readings []string) bool {
	return slices.ContainsFunc(readings, func(text string) bool { return len(wholeMatches(pattern, text)) > 0 })
}

// edgeGroup names the empty groups that stand at a captured value's edges. No scenario can use the name.
const edgeGroup = "Edge"

var (
	// These match a letter or a digit that the pattern itself joins to a value, as in v{version}.
	joinedBefore = regexp.MustCompile(`(^|[^\\])\w$`)
	joinedAfter  = regexp.MustCompile(`^\w($|[^?*])`)
	wordStart    = regexp.MustCompile(`^\w`)
	wordEnd      = regexp.MustCompile(`\w$`)
)

// compileWithEdges compiles a pattern so that its captured values must stand as whole words.
// A \b steers the search past most longer words, and [wholeMatches] refuses the rest.
func compileWithEdges(pattern string) (*regexp.Regexp, error) {
	edge := func(joined, inWord bool) string {
		switch {
		case joined:
			return ""
		case inWord:
			return `(?P<` + edgeGroup + `>\b)`
		}
		return `(?P<` + edgeGroup + `>)`
	}
	parts := strings.Split(pattern, match.Edge) // Every second part is a value.
	for i := 1; i+1 < len(parts); i += 2 {
		value := parts[i]
		parts[i] = edge(joinedBefore.MatchString(parts[i-1]), wordStart.MatchString(value)) + value +
			edge(joinedAfter.MatchString(parts[i+1]), wordEnd.MatchString(value))
	}
	return regexp.Compile(strings.Join(parts, ""))
}

// wholeMatches returns the indexes of each match in which no value runs on: neither one that was filled in, nor one that it captures.
func wholeMatches(pattern *regexp.Regexp, text string) [][]int {
	return slices.DeleteFunc(pattern.FindAllStringSubmatchIndex(text, -1), func(indexes []int) bool {
		for group, name := range pattern.SubexpNames() {
			switch start, end := indexes[2*group], indexes[2*group+1]; {
			case name == "" || start < 0:
			case name == edgeGroup:
				if match.RunsOn(text, start) {
					return true
				}
			// The word that holds the group must not go on outside the match: OPS-(?P<n>\d+) is not in DEVOPS-12.
			case isOneWord(text[indexes[0]:start]) && match.InName(text, indexes[0]),
				isOneWord(text[end:indexes[1]]) && match.InName(text, indexes[1]):
				return true
			}
		}
		return false
	})
}

func isOneWord(text string) bool { return !strings.ContainsFunc(text, unicode.IsSpace) }

// capturableText returns the reply without placeholders and secrets, with a gap wherever its text breaks off.
func (a *checker) capturableText() string {
	var parts []string
	for _, m := range a.Turn.Reply {
		text := strings.TrimSpace(m.Text)
		if m.Placeholder || text == "" {
			continue
		}
		unfinished := m.Stream == evidence.StreamInProgress || m.Stream == evidence.StreamErrored
		if unfinished || slices.ContainsFunc(m.Files, func(f evidence.File) bool { return f.Unread != "" }) {
			text += gap
		}
		parts = append(parts, text)
	}
	return withGaps(a.Turn, strings.Join(parts, "\n\n"))
}

// capture keeps the value of each named group, or says why it does not.
func (a *checker) capture(pattern *regexp.Regexp, readings []string) {
	readings = fromBestReading(pattern, readings)
	for group, name := range pattern.SubexpNames() {
		if name == "" || name == edgeGroup || a.Captured[name] != "" {
			continue
		}
		switch value, problem := onlyValue(pattern, group, readings); {
		case problem != "":
			a.NotCaptured[name] = problem
			a.AddFinding("{%s} was not captured: %s", name, problem)
		case value != "":
			a.Captured[name] = value
		}
	}
}

// onlyValue returns a group's value in the first reading, or why it must not be used.
// It never chooses among several values, since a teardown could then delete the wrong thing.
func onlyValue(pattern *regexp.Regexp, group int, readings []string) (value, problem string) {
	if len(readings) == 0 {
		return "", "it is in a placeholder or a secret, or the reply breaks off there"
	}
	for _, text := range readings { // Markup may hide a match from the first.
		var values []string
		for _, indexes := range wholeMatches(pattern, text) {
			if start, end := span(text, indexes, group); start < end {
				values = append(values, text[start:end])
			}
		}
		if values = lists.Distinct(values); len(values) > 1 {
			return "", "it could be any of " + assess.Brief(assess.FirstFew(values, ", ")) + "; narrow the pattern"
		}
	}
	return groupValue(readings[0], wholeMatches(pattern, readings[0])[0], group)
}

// fromBestReading returns the readings from the least changed one that the pattern matches.
// It prefers one in which no group takes in a * or a backtick, which are usually markup.
func fromBestReading(pattern *regexp.Regexp, readings []string) (best []string) {
	for i, text := range readings {
		switch matches := wholeMatches(pattern, text); {
		case len(matches) == 0:
		case !takesMarkup(text, matches[0]):
			return readings[i:]
		case best == nil:
			best = readings[i:]
		}
	}
	return best
}

func takesMarkup(text string, indexes []int) bool {
	for group := 1; 2*group < len(indexes); group++ {
		if start, end := span(text, indexes, group); start < end && strings.ContainsAny(text[start:end], "*`") {
			return true
		}
	}
	return false
}

// linkAddress matches a link's address in its brackets, and whatever follows with no space.
var linkAddress = regexp.MustCompile(`^\((` + match.LinkAddress + `)\)\S*$`)

// span returns where a group of a match is. One that holds a link's address ends before the closing bracket.
func span(text string, indexes []int, group int) (start, end int) {
	start, end = indexes[2*group], indexes[2*group+1]
	if start > 0 {
		if link := linkAddress.FindStringSubmatch(text[start-1 : end]); link != nil {
			end = start + len(link[1])
		}
	}
	return start, end
}

// groupValue returns the text of one group of a match, or why it must not be used.
func groupValue(text string, indexes []int, group int) (value, problem string) {
	switch start, end := span(text, indexes, group); {
	case start == end:
		return "", ""
	case strings.Contains(text[start:end], gap), strings.HasSuffix(text[:start], gap), strings.HasPrefix(text[end:], gap):
		// SBX-1 before a gap may be the start of SBX-107.
		return "", "it touches a secret, or the reply breaks off there"
	case end-start > maxCapture:
		return "", fmt.Sprintf("it is over %d bytes long", maxCapture)
	default:
		return match.Unmark(text[start:end]), ""
	}
}
