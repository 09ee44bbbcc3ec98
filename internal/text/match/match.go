// Package match finds a phrase in a Slack message as a person would.
//
// "Status: can't ❌" is found in "*STATUS:* can’t :x:". Letter case, Unicode
// form, invisible characters, look-alike punctuation and the amount of white
// space never matter, and an emoji equals its name. Accents, digits and letters
// of another alphabet do matter.
//
// A stored message does not say whether a * is markup or is seen, so the text
// is searched both as it is stored and as it would be shown. That is why "**"
// and "max_open_files" are still found, while "5*3" is not found in "53".
//
// Time and memory are linear in the lengths of the text and the phrase.
package match

import (
	"slices"
	"strings"
	"unicode"
)

// Contains reports whether a person would find phrase in text. See [Text.Contains].
func Contains(text, phrase string) bool { return NewText(text).Contains(phrase) }

// Text is a text that is ready to be searched for many phrases. The zero Text is empty.
type Text struct {
	raw string
	// forms are the ways in which the text may read, each with its word edges marked.
	forms []string
}

// NewText prepares a message's text, which may hold markup and :emoji: names.
func NewText(text string) Text {
	stored := fold(text)
	shown := broadcast.ReplaceAllString(replaceEmojiNames(stored), "@$1")
	forms := []string{stored}
	for _, form := range slices.Compact([]string{shown, removeLayout(shown)}) {
		forms = append(forms, removeStyles(form, slackStyles), removeStyles(form, markdownStyles))
	}
	slices.Sort(forms)
	forms = slices.Compact(forms)
	for i, form := range forms {
		forms[i] = markWords(form)
	}
	return Text{raw: text, forms: forms}
}

// Contains reports whether a person would find phrase in the text.
//
// A phrase may be a part of a word, except at an end where it has a space, an
// [Edge] or a style mark: neither " id" nor "_id_" is found in "valid". A phrase that is only
// special punctuation or invisible characters, such as "—", means exactly those.
// A blank phrase is never found.
func (t Text) Contains(phrase string) bool { return t.find(phrase, edgesOf(phrase)) }

func (t Text) find(phrase string, e edges) bool {
	exact, stored := strings.Trim(Unmark(phrase), " \t\r\n"), strings.TrimSpace(fold(phrase))
	switch {
	case exact == "":
		return false
	case stored == "", !HasContent(exact) && strings.ContainsFunc(exact, isSpecial) && stored != exact:
		return strings.Contains(t.raw, exact)
	}
	shown := replaceEmojiNames(stored)
	if t.search(stored, e) || t.search(shown, e) {
		return true
	}
	plain := strings.TrimSpace(removeStyles(shown, slackStyles))
	if !HasContent(plain) {
		return false
	}
	e.startsWord, e.endsWord = e.startsWord || plain[0] != shown[0], e.endsWord || plain[len(plain)-1] != shown[len(shown)-1]
	return t.search(plain, e)
}

// edges says what must hold at the two ends of a phrase.
type edges struct {
	startsWord, endsWord bool
	// startsValue and endsValue are set where a marked value stands, which must not run on.
	startsValue, endsValue bool
	// wholeNumbers is set if a number at either end must not be a part of another.
	wholeNumbers bool
}

func edgesOf(phrase string) edges {
	folded := fold(phrase)
	return edges{
		startsWord:  strings.HasPrefix(folded, " ") || strings.HasPrefix(phrase, Edge),
		endsWord:    strings.HasSuffix(folded, " ") || strings.HasSuffix(phrase, Edge),
		startsValue: strings.HasPrefix(phrase, Edge),
		// A full stop after the value could be the dot of a longer number.
		endsValue: strings.HasSuffix(strings.TrimSuffix(phrase, "."), Edge),
	}
}

// holdAt reports whether a phrase that was found at form[start:end] stands as its edges require.
func (e edges) holdAt(form string, start, end int) bool {
	switch {
	case e.startsValue && RunsOn(form, start), e.endsValue && RunsOn(form, end):
		return false
	case e.wholeNumbers:
		return !inNumber(form, start) && !inNumber(form, end) && !afterSign(form, start)
	}
	return true
}

// search looks for a folded phrase.
func (t Text) search(phrase string, e edges) bool {
	phrase = markWords(strings.TrimSpace(phrase))
	if !e.startsWord {
		phrase = strings.TrimPrefix(phrase, wordEdge)
	}
	if !e.endsWord {
		phrase = strings.TrimSuffix(phrase, wordEdge)
	}
	return phrase != "" && slices.ContainsFunc(t.forms, func(form string) bool {
		for at := 0; ; at++ {
			next := strings.Index(form[at:], phrase)
			if next < 0 {
				return false
			}
			if at += next; e.holdAt(form, at, at+len(phrase)) {
				return true
			}
		}
	})
}

// HasContent reports whether text has a letter, a digit or a picture such as an emoji.
func HasContent(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return r == emojiStyle || unicode.In(r, unicode.L, unicode.N, unicode.So) })
}

func isSpecial(r rune) bool { return r > unicode.MaxASCII }

// wordEdge is a control character, so no folded text holds one of its own.
const wordEdge = "\x01"

// markWords makes each run of white space one space, and puts wordEdge on both
// sides of each word. One substring search can then ask for a word's edge.
func markWords(text string) string {
	var b strings.Builder
	b.Grow(len(text))
	wasWord, wasSpace := false, false
	for _, r := range text {
		word, space := inWord(r), r == ' ' || r == '\n'
		if word != wasWord {
			b.WriteString(wordEdge)
		}
		switch {
		case !space:
			b.WriteRune(r)
		case !wasSpace:
			b.WriteByte(' ')
		}
		wasWord, wasSpace = word, space
	}
	if wasWord {
		b.WriteString(wordEdge)
	}
	return b.String()
}

// inWord is false for the scripts that put no space between words, since a word may end anywhere in them.
func inWord(r rune) bool {
	if r <= unicode.MaxASCII {
		return unicode.IsLetter(r) || unicode.IsDigit(r)
	}
	return unicode.In(r, unicode.L, unicode.N, unicode.M) && r != 'ー' &&
		!unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
}
