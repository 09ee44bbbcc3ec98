package secret

import (
	"regexp"
	"slices"
	"strings"
)

// A name is compared by its ending, in lower case and with letters alone, so that
// "apikey" stands for DD_API_KEY, x-api-key, apiKey and "API key".
var (
	// passwordNames have values of any length, plain words among them.
	passwordNames = strings.Fields("password passwords passwd passphrase passcode pwd dbpass smtppass userpass adminpass")
	// headerNames have values that may open with a scheme, or be a list of pairs.
	headerNames = strings.Fields("authorization cookie")
	keyNames    = strings.Fields(`secret secrets secretstring token credential credentials signature apikey apikeys accesskey secretkey
		secretkeybase privatekey signingkey encryptionkey appkey applicationkey accountkey masterkey licensekey subscriptionkey
		authkey clientkey servicekey rolekey sessionkey routingkey integrationkey clientkeydata accesstokens apitokens authtokens`)
	// wholeNames would be the ending of too many ordinary words.
	wholeNames = strings.Fields("auth sig")
	// linkNames stand, in a query string, over what a link that is made to be shared must hold.
	linkNames = strings.Fields("token sig signature xamzsignature xamzsecuritytoken xgoogsignature xgoogcredential")
	// cursorNames end like a secret's name, but stand over a place in a list.
	cursorNames = strings.Fields("pagetoken nexttoken continuationtoken paginationtoken synctoken cursortoken")
)

// lineStart matches up to where a line begins, or a string of JSON.
var lineStart = regexp.MustCompile(`(?:\n|\\n|: ?\\*")$`)

// maxName bounds how far back a name is read.
const maxName = 80

// field is a name that calls for a secret, and how it is written.
type field struct {
	password, header bool
	// quote is the mark that closes the name, as it is escaped there, if the name is in quotes.
	quote string
	// startsLine is set if only indentation comes before the name.
	startsLine bool
	// capitalised is set for a label such as "Password", which a sentence may follow.
	capitalised bool
	// opensLink is set for one of linkNames in a query string.
	opensLink bool
	// separator is what stands between the name and the value.
	separator byte
}

// findNamed finds the values of telling names in JSON, YAML, XML, tables,
// headers, query strings, environment lines and command lines.
func findNamed(text string) (spans []span) {
	for i := 0; i < len(text); i++ {
		separator, size := separatorAt(text[i:])
		if size == 0 {
			continue
		}
		if f, ok := fieldAt(text, i, separator); ok {
			found, end := f.values(text, i+size)
			spans, i = append(spans, found...), end-1
		}
	}
	return spans
}

// separatorAt returns the separator that text starts with, and its size as written, which is zero for none.
func separatorAt(text string) (separator byte, size int) {
	switch text[0] {
	case ':', '=', '>', '|', ' ':
		return text[0], 1
	case '\\', '%':
		for _, escaped := range []string{`\u003d`, "%3D"} {
			if strings.HasPrefix(text, escaped) {
				return '=', len(escaped)
			}
		}
	}
	return 0, 0
}

// fieldAt reads the name before the separator at i.
func fieldAt(text string, i int, separator byte) (f field, ok bool) {
	from := max(0, i-maxName)
	before := text[from:i]
	f.separator = separator
	if f.separator != ' ' {
		trimmed := strings.TrimRight(before, " \t\"'\\*`")
		before, f.quote = trimmed, strings.Trim(before[len(trimmed):], " \t*`")
	}
	before, name := lastWord(before)
	switch {
	case name == "", name == "PWD", name == "OLDPWD":
		return f, false
	case f.separator == ' ' && !strings.HasPrefix(name, "--"), f.separator == '>' && !strings.HasSuffix(before, "<"):
		return f, false
	case strings.HasPrefix(text[from+len(before):], Marker[1:]) && strings.HasSuffix(before, Marker[:1]):
		return f, false
	}
	key := letters(name)
	switch key {
	case "key", "keys": // as in "API key"
		_, previous := lastWord(strings.TrimSuffix(before, " "))
		key = letters(previous) + key
	case "value": // as in {"name": "DB_PASSWORD", "value": …}
		_, previous := lastWord(strings.TrimRight(strings.ReplaceAll(before, `\n`, " "), " \t\r\n\"'\\,"))
		key = letters(previous)
	}
	key = strings.TrimSuffix(key, "value")
	endsIn := func(names []string) bool {
		return slices.ContainsFunc(names, func(ending string) bool { return strings.HasSuffix(key, ending) })
	}
	f.password, f.header = endsIn(passwordNames), endsIn(headerNames)
	if !f.password && !f.header && !slices.Contains(wholeNames, key) && (!endsIn(keyNames) || endsIn(cursorNames)) {
		return f, false
	}
	f.opensLink = slices.Contains(linkNames, key) && (strings.HasSuffix(before, "?") || strings.HasSuffix(before, "&"))
	f.capitalised = name != strings.ToLower(name) && name[1:] == strings.ToLower(name[1:])
	before = strings.TrimRight(strings.TrimSuffix(before, "export "), " \t-")
	f.startsLine = before == "" && from == 0 || lineStart.MatchString(before)
	return f, true
}

// lastWord cuts a name off the end of text. An escaped line end or ampersand is no part of it.
func lastWord(text string) (rest, word string) {
	i := len(text)
	for i > 0 && (alphanumeric(text[i-1]) || strings.IndexByte("_.-", text[i-1]) >= 0) {
		i--
	}
	for _, escape := range []string{`\n`, `\u0026`} {
		if i > 0 && strings.HasPrefix(text[i-1:], escape) {
			return text[:i-1+len(escape)], text[i-1+len(escape):]
		}
	}
	return text[:i], text[i:]
}

func letters(name string) string {
	return strings.Map(func(r rune) rune {
		if r |= 'a' - 'A'; 'a' <= r && r <= 'z' {
			return r
		}
		return -1
	}, name)
}
