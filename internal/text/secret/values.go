package secret

import (
	"regexp"
	"strings"
)

const (
	// wordPart is a character of an unquoted value. A backslash ends one, unless it escapes a slash or a sign.
	wordPart = `[^\s"'<>\\` + "`" + `]|\\+(?:/|u00[0-9a-f]{2})`
	pair     = `[\w.-]+=(?:\\*"[^\s",}\]][^"\n]*"|[^\s,"'\\]*)`
)

var (
	// gap is what may stand between a separator and its value: the rest of => or :=, the end of bold text, and spaces.
	gap = regexp.MustCompile(`^(?:[>=]|\\+u003e)?(?:\*{1,2} )?[ \t]*`)
	// opening is a quotation mark, which JSON within JSON escapes. It may be the first of a list.
	opening    = regexp.MustCompile(`^(\[\s*)?b?(\\*)["'` + "`]")
	nextInList = regexp.MustCompile(`^\\*["'],\s*`)
	scheme     = regexp.MustCompile(`^[A-Za-z][\w-]{0,30} +`)

	// word is an unquoted value. Within a line, & and ; end it.
	word       = regexp.MustCompile(`^(?:` + wordPart + `)+`)
	wordInLine = regexp.MustCompile(`^(?:\{[^{}\n"]*;[^{}\n"]*\}|(?:[^\s"'<>\\&;` + "`" + `]|\\+/)+)`)
	pairs      = regexp.MustCompile(`^` + pair + `(?:[,;] ?` + pair + `| ` + pair + `)*`)
	restOfLine = regexp.MustCompile(`^[^\s"\\](?:[^\r\n"\\]*[^\s"\\])?`)
	element    = regexp.MustCompile(`^([^<>\n"]+)<\\*/`)
	yamlBlock  = regexp.MustCompile(`^[|>][+-]?\r?\n[ \t]+([\w+/=.-]+(?:\r?\n[ \t]+[\w+/=.-]{16,})*)`)
	nextLine   = regexp.MustCompile(`^(?:\r?\n|\\+n)[ \t]+((?:[\w+/=.-]|\\+/){8,})[ \t]*(?:$|[\r\n"]|\\+[rn"])`)
	lineEnd    = regexp.MustCompile(`^[ \t]*(?:$|[\r\n"#]|\\+[rn"])`)

	// noValue is what stands in a secret's place: a variable, a blank to fill in, a mask, or a word for nothing.
	noValue = regexp.MustCompile(`^(?:\$\{?[A-Z_][A-Z0-9_]*\}?|\$\{.*|\$\(.*|\{+ ?[\w.]* ?\}*|<[^<>]*>|%[sqv]|\[[\w :]*\]|[^\pL\pN]*|` +
		`(?i:null|nil|none|true|false|undefined|redacted|required|missing))$`)
	// plainWords is a word of a sentence or a name in code, such as "expired" or invalid_auth.
	plainWords = regexp.MustCompile(`^(?:\pL\p{Ll}{0,19}(?:[_.-]\p{Ll}{1,20})*|[A-Z]{1,15}(?:_[A-Z]{1,15})*)$`)
)

// values finds the secrets that follow a field's separator, and says how far it has read.
func (f field) values(text string, at int) (spans []span, end int) {
	if f.separator == '>' {
		if m := element.FindStringSubmatch(text[at:]); m != nil && f.mayBeSecret(m[1]) {
			return []span{between(at, at+len(m[1]), suspected)}, at + len(m[1])
		}
		return nil, at
	}
	start := at + len(gap.FindString(text[at:]))
	if opening.MatchString(text[start:]) {
		return f.quotedValues(text, start)
	}
	if m := yamlBlock.FindStringSubmatchIndex(text[start:]); m != nil {
		return []span{between(start+m[2], start+m[3], suspected)}, start + m[3]
	}
	if m := nextLine.FindStringSubmatchIndex(text[start:]); m != nil && !plainWords.MatchString(text[start+m[2]:start+m[3]]) {
		return []span{between(start+m[2], start+m[3], suspected)}, start + m[3]
	}
	assigned := f.separator == '=' && start == at
	start, end = f.bareValue(text, start)
	value := text[start:end]
	fillsLine := f.startsLine && lineEnd.MatchString(text[end:])
	// Elsewhere, what follows a colon may be the rest of a sentence, as in "check the token: it expired".
	if f.mayBeSecret(value) && (assigned || fillsLine || !plainWords.MatchString(value)) {
		return []span{{start: start, end: end, kind: suspected, quote: f.quote, opensLink: f.opensLink}}, end
	}
	return nil, end
}

// bareValue returns the bounds of a value that is in no quotes.
func (f field) bareValue(text string, at int) (start, end int) {
	if f.header {
		if all := pairs.FindString(text[at:]); all != "" {
			return at, at + len(all)
		}
		at += len(scheme.FindString(text[at:]))
		if all := pairs.FindString(text[at:]); all != "" {
			return at, at + len(all)
		}
	}
	rest := text[at:]
	if strings.HasPrefix(rest, "[") || f.quote != "" && strings.HasPrefix(rest, "{") { // a list, an object or a mask
		return at, at
	}
	value := wordInLine.FindString(rest)
	switch {
	case f.quote != "": // a JSON number, or a word for nothing
		value = value[:strings.IndexAny(value+",", ",}]")]
	case f.startsLine && f.password && f.separator == ':' && !f.capitalised:
		value = restOfLine.FindString(rest)
	case f.startsLine:
		value = word.FindString(rest)
	case !strings.HasPrefix(value, "{"):
		value = strings.TrimRight(value, ".,:)]}*|")
	}
	return at, at + len(value)
}

// quotedValues reads one quoted value, or each of a list.
func (f field) quotedValues(text string, at int) (spans []span, end int) {
	for list := false; ; {
		m := opening.FindStringSubmatch(text[at:])
		if m == nil {
			return spans, at
		}
		start := at + len(m[0])
		if f.quote == "" && start < len(text) && strings.IndexByte(",}]", text[start]) >= 0 {
			return spans, at // The mark closes the string that holds the name.
		}
		end = closingQuote(text, start, text[start-1], len(m[2]))
		if f.header {
			start += len(scheme.FindString(text[start:end]))
		}
		if f.mayBeSecret(text[start:end]) {
			spans = append(spans, between(start, end, suspected))
		}
		next := nextInList.FindString(text[end:])
		if list = list || m[1] != ""; !list || next == "" {
			return spans, end
		}
		at = end + len(next)
	}
}

// closingQuote returns where a quoted value ends. escapes is the number of backslashes before its
// opening mark. A value that was cut short ends with its line, or with the string that holds it.
func closingQuote(text string, start int, mark byte, escapes int) int {
	run := 0 // of backslashes
	for i := start; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			run++
			continue
		case c == '\n', c == '"' && run < escapes:
			return i - run
		case c == mark && run%(2*escapes+2) == escapes:
			return i - escapes
		case c == '"' && mark != '"' && run == 0 && strings.IndexAny(text[i+1:min(i+2, len(text))], ",}]\n") == 0:
			return i
		}
		run = 0
	}
	return len(text)
}

func (f field) mayBeSecret(value string) bool {
	if !f.password && (len(value) < minNamed || len(value) < minDigits && strings.Trim(value, "0123456789") == "") {
		return false
	}
	return !noValue.MatchString(value)
}

// A key or a token has at least minNamed characters, or minDigits if it has only digits.
// What is shorter, as in "token": "ETH" or a count, means something else.
const minNamed, minDigits = 6, 12
