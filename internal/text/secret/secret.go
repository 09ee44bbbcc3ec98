// Package secret masks credentials in text: our own by their value, and other
// people's by their shape or by the name that they stand under, as in "api_key: …".
// A mask names the kind, as in "[secret: slack token]". Masking takes linear time,
// keeps JSON valid, and leaves its own output as it is.
package secret

import (
	"cmp"
	"io"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Marker opens every mask.
const Marker = "[secret: "

// The kinds of secret.
const (
	SlackToken = "slack token"
	APIKey     = "api key"
	Password   = "password"
	privateKey = "private key"
	// suspected is a value that only its surroundings give away.
	suspected = "credential"
)

// minLength is the shortest value that is masked wherever it stands. A shorter
// one, such as the password "navi", would eat ordinary words.
const minLength = 8

// shortest is the least text that can hold a secret, as in "pwd=x".
const shortest = 5

// Value is a credential of ours.
type Value struct{ Kind, Text string }

// URLPassword returns the password within a database address, as written and as decoded.
func URLPassword(address string) []Value {
	var values []Value
	password := regexp.MustCompile(`://[^/:@]*:(.*)@|password\s*=\s*(?:'([^']*)'|([^\s&]+))`)
	for _, match := range password.FindAllStringSubmatch(address, -1) {
		written := cmp.Or(match[1:]...)
		decoded, _ := url.PathUnescape(written)
		values = append(values, Value{Password, written}, Value{Password, decoded})
	}
	return values
}

// Masker replaces secrets with masks. It is safe for concurrent use.
type Masker struct{ values []Value }

// New returns a masker that knows the given values as well as the common shapes and names.
func New(values ...Value) *Masker {
	return &Masker{slices.DeleteFunc(slices.Clone(values), func(v Value) bool { return len(v.Text) < minLength })}
}

// span is where a secret stands in a text.
type span struct {
	start, end int
	kind       string
	// quote goes round the mask of a JSON number, which would otherwise be no JSON.
	quote string
	// opensLink is set on the part of an address that lets its reader in, such as a signature.
	opensLink bool
}

func between(start, end int, kind string) span { return span{start: start, end: end, kind: kind} }

// Mask returns text without its secrets. Those that overlap get one mask. A text that has any also loses its colours.
func (m *Masker) Mask(text string) string {
	if len(text) < shortest {
		return text
	}
	plain := withoutColours(text)
	spans := merged(m.findValues(plain), findShapes(plain), findNamed(plain))
	if len(spans) == 0 {
		return text
	}
	var out strings.Builder
	done := 0
	for _, s := range spans {
		out.WriteString(plain[done:s.start] + s.quote + maskOf(s.kind) + s.quote)
		done = s.end
	}
	return out.String() + plain[done:]
}

// colour matches a terminal's code for one, also as JSON or Python escapes it.
var colour = regexp.MustCompile(`(?:\x1b|\\+(?:u001[bB]|x1[bB]))\[[0-9;]*m`)

// withoutColours joins a name to its value again, where a logger has coloured them.
func withoutColours(text string) string {
	if !strings.ContainsAny(text, "\x1b\\") {
		return text
	}
	return colour.ReplaceAllString(text, "")
}

// merged returns the spans in order, with those that overlap as one. That is only suspected if all of them are.
func merged(found ...[]span) (apart []span) {
	spans := slices.Concat(found...)
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	for len(spans) > 0 {
		whole := spans[0]
		for spans = spans[1:]; len(spans) > 0 && spans[0].start < whole.end; spans = spans[1:] {
			whole.end = max(whole.end, spans[0].end)
			if whole.kind == suspected {
				whole.kind = spans[0].kind
			}
		}
		apart = append(apart, whole)
	}
	return apart
}

func maskOf(kind string) string { return Marker + kind + "]" }

func (m *Masker) findValues(text string) (spans []span) {
	for _, v := range m.values {
		for at := index(text, v.Text, 0); at >= 0; at = index(text, v.Text, at+len(v.Text)) {
			spans = append(spans, between(at, at+len(v.Text), v.Kind))
		}
	}
	return spans
}

// index is [strings.Index] from an offset on.
func index(text, part string, from int) int {
	if i := strings.Index(text[from:], part); i >= 0 {
		return from + i
	}
	return -1
}

// Writer masks each write to w. A secret must not be split between two.
func (m *Masker) Writer(w io.Writer) io.Writer { return writer{m, w} }

type writer struct {
	masker *Masker
	out    io.Writer
}

func (w writer) Write(p []byte) (int, error) {
	if _, err := io.WriteString(w.out, w.masker.Mask(string(p))); err != nil {
		return 0, err
	}
	return len(p), nil
}
