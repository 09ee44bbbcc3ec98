package assess

import (
	"cmp"
	"strings"

	"navismoke/internal/text/lists"
	"navismoke/internal/text/match"
)

// Squeeze makes every run of white space one space.
func Squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }

// Clip keeps the first limit characters, and marks a cut.
func Clip(text string, limit int) string {
	for i := range text {
		if limit == 0 {
			return text[:i] + "…"
		}
		limit--
	}
	return text
}

// Brief fits someone else's text into a line of ours.
func Brief(text string) string { return Clip(Squeeze(text), 200) }

// Quote is Brief for a text that has not been masked yet. The mask comes first, since a cut could split a secret.
func (a *Assessment) Quote(text string) string { return Brief(a.Mask(match.Unmark(text))) }

// FirstFew joins the first few distinct items and counts the rest.
func FirstFew(items []string, separator string) string {
	return lists.Some(lists.Distinct(items), 6, separator)
}

// AgentName words the name of an agent that may have none.
func AgentName(name string) string { return cmp.Or(Brief(name), "an unnamed agent") }
