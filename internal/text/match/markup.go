package match

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// LinkAddress is a pattern for the address in "label (address)", which is how a reply shows a link.
const LinkAddress = `(?:https?|mailto|tel):(?:[^\s()]|\([^\s()]*\))*`

const address = `\(` + LinkAddress + `\)`

// layout matches what may stand in the middle of a phrase and is not read out. Its groups are what stays.
var layout = regexp.MustCompile(strings.Join([]string{
	` ` + address,                        // label (address)
	`\[([^\[\]\n]*)\]` + address,         // [label](address)
	`(?m:^ *(?:> ?|#{1,6} |[•◦] |\| )+)`, // a quote, a heading, a bullet or a table's row
	`( )[|•]`,                            // between cells or items
	`\\([[:punct:]])`,                    // a Markdown escape
}, "|"))

func removeLayout(text string) string { return layout.ReplaceAllString(text, "$1$2$3") }

// broadcast matches a mention of everyone, which shows as @channel or the like.
var broadcast = regexp.MustCompile(`<!(channel|here|everyone)(?:\|[^<>]*)?>`)

// styles says which of the marks *, _ and ~ may set a style.
type styles int

const (
	// slackStyles are single marks around whole words.
	slackStyles styles = iota
	// markdownStyles may also be doubled, and * and ~ may be inside a word.
	markdownStyles
)

var code = regexp.MustCompile("```(?s:.+?)```|``[^`\n]+``|`[^`\n]+`")

// removeStyles drops the marks of a folded text that pair up as bold, italic,
// struck-out or code. A mark that has no partner, or is inside code, is seen and stays.
func removeStyles(text string, allowed styles) string {
	if !strings.ContainsAny(text, "*_~`") {
		return text
	}
	out := []byte(text)
	const dropped = 0        // No folded text holds this byte.
	open := map[byte][]int{} // where each kind of mark waits for a partner
	spans := code.FindAllStringIndex(text, -1)
	for i, end := 0, 0; i < len(text); i = end {
		end = i + 1
		switch mark := text[i]; {
		case len(spans) > 0 && spans[0][0] == i:
			end, spans = spans[0][1], spans[1:]
			for left, right := i, end-1; left < right && text[left] == '`' && text[right] == '`'; left, right = left+1, right-1 {
				out[left], out[right] = dropped, dropped
			}
		case mark == '\n':
			clear(open)
		case mark == '`':
			if before, after := neighbours(text, i, end); unicode.IsLetter(before) && unicode.IsLetter(after) {
				out[i] = '\'' // can`t
			}
		case mark == '*', mark == '_', mark == '~':
			end = len(text) - len(strings.TrimLeft(text[i:], text[i:end]))
			opens, closes := allowed.roles(text, i, end)
			at := i
			for ; closes && at < end && len(open[mark]) > 0; at++ {
				last := len(open[mark]) - 1
				out[at], out[open[mark][last]] = dropped, dropped
				open[mark] = open[mark][:last]
			}
			for ; opens && at < end; at++ {
				open[mark] = append(open[mark], at)
			}
		}
	}
	return strings.ReplaceAll(string(out), "\x00", "")
}

// roles reports whether the run of one mark at text[start:end] may open a style, and may close one.
func (s styles) roles(text string, start, end int) (opens, closes bool) {
	before, after := neighbours(text, start, end)
	opens, closes = !unicode.IsSpace(after), !unicode.IsSpace(before)
	switch {
	case s == slackStyles && end-start > 1, unicode.IsDigit(before) && unicode.IsDigit(after):
		return false, false
	case s == slackStyles, text[start] == '_':
		return opens && !inWord(before), closes && !inWord(after)
	}
	return opens, closes
}

// neighbours returns the characters on both sides of text[start:end], with a space for none.
func neighbours(text string, start, end int) (before, after rune) {
	before, after = ' ', ' '
	if start > 0 {
		before, _ = utf8.DecodeLastRuneInString(text[:start])
	}
	if end < len(text) {
		after, _ = utf8.DecodeRuneInString(text[end:])
	}
	return before, after
}
