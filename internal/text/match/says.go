package match

import (
	"regexp"
	"strings"
)

var (
	codeOrStruck  = regexp.MustCompile(code.String() + `|~~?[^\s~](?:[^~\n]*[^\s~])?~~?`)
	hiddenAddress = regexp.MustCompile(` ` + address)
	addressLike   = regexp.MustCompile(`/|\pL\.\pL`)
)

// Says reports whether a text states a phrase. It is stricter than [Contains], since finding the phrase makes a pass.
//
// The phrase must start where a word starts, so "assigned" is not in "unassigned". A number is whole, so "391" is
// not in 3910, 1,391, 391.5 or -391. What is struck out does not count, nor does a link's address unless the phrase looks like one.
func Says(text, phrase string) bool {
	text = WithoutStruck(text, phrase)
	if !addressLike.MatchString(phrase) {
		text = hiddenAddress.ReplaceAllString(text, "")
	}
	e := edgesOf(phrase)
	e.startsWord, e.wholeNumbers = true, true
	return NewText(text).find(phrase, e)
}

// WithoutStruck puts a mark in place of struck-out text, so that nothing is found across it.
// It leaves the text alone if what is sought has a ~ itself.
func WithoutStruck(text, sought string) string {
	if strings.Contains(sought, "~") {
		return text
	}
	var kept strings.Builder
	end := 0
	for _, at := range codeOrStruck.FindAllStringIndex(text, -1) {
		if before, after := neighbours(text, at[0], at[1]); text[at[0]] == '~' && !inWord(before) && !inWord(after) {
			kept.WriteString(text[end:at[0]] + "\uFFFD")
			end = at[1]
		}
	}
	return kept.String() + text[end:]
}
