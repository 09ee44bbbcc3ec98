package scenario

// This file refuses checks that could never match. Such a check is worse than
// none: a forbidden tool or an excluded phrase would pass on every run.

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"gopkg.in/yaml.v3"

	"navismoke/internal/files/yamlfile"
	"navismoke/internal/text/match"
)

const (
	curlyQuotes  = "“”„‟‘’‚‛«»‹›＂＇"
	severalLines = `runs over several lines, which are read as one entry; start each entry with "- " on a line of its own`
	areCurly     = `has curly quotes, which YAML reads as part of the text; type straight ones: "`
)

// reject records a fault of a value, unless there is none.
func (l *loader) reject(f yamlfile.Field, fault string) {
	if fault != "" {
		l.Failf(f.Line, "%s %s", f.Key, fault)
	}
}

// hidden reports whether a character takes no room, or only looks like a space.
func hidden(r rune) bool {
	const brailleBlank = '\u2800'
	return r != ' ' && unicode.IsSpace(r) || r == brailleBlank ||
		unicode.In(r, unicode.Cc, unicode.Cf, unicode.Other_Default_Ignorable_Code_Point)
}

func visible(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return r != ' ' && !hidden(r) && !unicode.Is(unicode.Variation_Selector, r) })
}

func phraseProblem(text string) string {
	if !visible(text) {
		return "has an entry with no visible character, which checks nothing; fill it in or remove it"
	}
	return ""
}

// curlyQuoted matches “a”, and the first half of “a, b”, which a [list] splits at its comma.
var curlyQuoted = regexp.MustCompile(`(?s)^[` + curlyQuotes + `].*[` + curlyQuotes + `"']$|^[“„‘«][^“”„«»]*$`)

// phrase reads text to look for in the reply.
func (l *loader) phrase(f yamlfile.Field) string {
	text := l.prose(f)
	switch {
	case text == "":
	case f.Value.Style == 0 && curlyQuoted.MatchString(text):
		l.reject(f, areCurly+". To look for the curly ones, put straight ones around them")
	default:
		l.reject(f, phraseProblem(text))
	}
	return text
}

var patternInPhrase = regexp.MustCompile(`\.[*+]\S|\S\.[*+]$|\\[bdsw]|\(\?i\)|\w\|\w`)

func (l *loader) excludedPhrase(f yamlfile.Field) string {
	text := l.phrase(f)
	switch {
	case l.SpansLines(f.Value):
		l.reject(f, severalLines+", or put one long phrase in quotes")
	case patternInPhrase.MatchString(text):
		l.Warnf(f.Line, "%s looks for %.60q letter by letter, not as a regular expression; give each phrase its own entry", f.Key, text)
	}
	return text
}

// nameProblem says why text cannot be the name of one agent, tag or tool.
func nameProblem(text string) string {
	switch {
	case strings.ContainsAny(text, "\r\n"):
		return severalLines
	case strings.ContainsAny(text, strings.ReplaceAll(curlyQuotes, "’", "")): // ’ may be an apostrophe
		return areCurly
	case strings.ContainsFunc(text, hidden):
		return fmt.Sprintf("has an invisible character in %+.60q; type it again", text)
	case strings.ContainsAny(text, ",;，、"):
		return fmt.Sprintf("has several names in %.60q; write a list as [a, b], with quotes around each name and not around all", text)
	}
	return phraseProblem(text)
}

// name reads the name of an agent or a tag. It returns "" for one that it refuses.
func (l *loader) name(f yamlfile.Field) string { return l.single(f, nameProblem) }

func (l *loader) single(f yamlfile.Field, faultOf func(string) string) string {
	text := l.text(f)
	if text == "" || yamlfile.Placeholder(text) != "" {
		return text
	}
	fault := faultOf(text)
	if l.SpansLines(f.Value) {
		fault = severalLines
	}
	if fault != "" {
		l.reject(f, fault)
		return ""
	}
	return text
}

var (
	// regularExpression leaves out "jira.*", which is also a glob for the tools under "jira.", and "jira.*.delete".
	regularExpression = regexp.MustCompile(`(^|[_-])\.[*?]|\.\*[^.]+\.\*$|[.\]]\+|\\[bdswBDSW]|\(\?|^\(.*\)$|\)[*+?]$|^\^|\$$|^/.*/i?$`)
	// foreignGlob matches the syntax of shells and SQL, stray quotes, and look-alikes of * and _.
	foreignGlob = regexp.MustCompile("[,|\"`’∗＊＿？]|\\[!|^['!%-]|['%]$")
	// severalGlobs matches a space beside a wildcard, or between names in snake_case.
	severalGlobs = regexp.MustCompile(`\* +\*|\* +\S*\*|\*\S* +\*|_.* .*_`)
)

func globProblem(glob string) string {
	switch {
	case regularExpression.MatchString(glob):
		return fmt.Sprintf("has a malformed glob %.60q: that is a regular expression; write * for any text, as in *delete*", glob)
	case !match.ValidToolGlob(glob) || foreignGlob.MatchString(glob):
		return fmt.Sprintf("has a malformed glob %.60q; use *, ?, [abc] and [^abc], with one glob per list entry", glob)
	case severalGlobs.MatchString(glob):
		return spaceProblem(glob)
	}
	return nameProblem(glob)
}

func spaceProblem(glob string) string {
	return fmt.Sprintf("has a space in %.60q; give each glob its own list entry, or write ? for a space in a tool's name", glob)
}

var unfilledBraces = regexp.MustCompile(`\{[A-Z][\w-]*\}|\{ +\w+ *\}|\{\w+-[\w-]*\}`)

func forbiddenGlobProblem(glob string) string {
	switch {
	case strings.HasPrefix(glob, `\*`), strings.HasSuffix(glob, `\*`):
		return fmt.Sprintf("has %.60q, which matches only a name with a star in it; write each * in the scenario itself, with no backslash", glob)
	case unfilledBraces.MatchString(glob):
		return fmt.Sprintf("has braces in %.60q that no var fills; write a var as {lower_case_name}", glob)
	}
	return globProblem(glob)
}

func (l *loader) glob(f yamlfile.Field) string { return l.single(f, globProblem) }

// forbiddenGlob allows a space only inside quotes. Without them it is most likely a missing comma.
func (l *loader) forbiddenGlob(f yamlfile.Field) string {
	quoted := f.Value.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0
	return l.single(f, func(glob string) string {
		if fault := forbiddenGlobProblem(glob); fault != "" || quoted || !strings.Contains(glob, " ") {
			return fault
		}
		return spaceProblem(glob)
	})
}
