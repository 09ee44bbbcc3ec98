package match

import (
	"regexp"
	"strings"
	"unicode"
)

// Edge stands on each side of a value that was put into a phrase or a pattern. The value
// must not run on there: a marked SBX-1 is not found in SBX-107, nor v1.2 in v1.2.3.
const Edge = "\u2063"

var marked = regexp.MustCompile(Edge + `[^` + Edge + `]*` + Edge)

// Unmark returns a phrase as it is shown to a person.
func Unmark(phrase string) string { return strings.ReplaceAll(phrase, Edge, "") }

// WithoutValues puts the same words in place of each marked value, so that the phrase is the same in every run.
func WithoutValues(phrase string) string {
	return Unmark(marked.ReplaceAllString(phrase, "{captured value}"))
}

// around returns the two characters before the byte offset at and the two after it, with spaces for none.
func around(text string, at int) (a, b, c, d rune) {
	const window = 12 // bytes: two characters and their word edges
	before := []rune("  " + strings.ReplaceAll(text[max(0, at-window):at], wordEdge, ""))
	after := []rune(strings.ReplaceAll(text[at:min(len(text), at+window)], wordEdge, "") + "  ")
	return before[len(before)-2], before[len(before)-1], after[0], after[1]
}

// joined reports whether characters of one kind go on across at, side by side or with one of the marks between them.
func joined(text string, at int, kind func(rune) bool, marks string) bool {
	a, b, c, d := around(text, at)
	linked := func(x, mark, y rune) bool { return kind(x) && strings.ContainsRune(marks, mark) && kind(y) }
	return kind(b) && kind(c) || linked(a, b, c) || linked(b, c, d)
}

// RunsOn reports whether a word, or a number with dots in it, goes on across the byte offset at.
func RunsOn(text string, at int) bool {
	return joined(text, at, inWord, "") || joined(text, at, unicode.IsDigit, ".")
}

// InName is RunsOn for a name, which may also be joined by - and _, as in DEV-OPS-12.
func InName(text string, at int) bool { return RunsOn(text, at) || joined(text, at, inWord, "-_") }

func inNumber(text string, at int) bool { return joined(text, at, unicode.IsDigit, ".,") }

// afterSign reports whether the digit at an offset follows a minus sign or a decimal point, as in -391 but not in SBX-391.
func afterSign(text string, at int) bool {
	a, b, c, _ := around(text, at)
	return unicode.IsDigit(c) && (b == '-' && !inWord(a) || b == '.' && a == ' ')
}
