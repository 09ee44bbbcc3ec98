package spans

import (
	"encoding/json"
	"regexp"
	"strings"
	"unicode"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"navismoke/internal/evidence"
	"navismoke/internal/trace/spans/dialect"
)

// use is how a span uses a Slack ts. A later one says more.
type use uint8

const (
	// quoted is a ts in what was said or fetched, or in a call to another service. Any trace may quote ours.
	quoted use = iota + 1
	// carried is a ts in any other attribute.
	carried
	// named is a ts in an attribute that names a thread, a session or a message.
	named
)

// stamps are the Slack timestamps in a span or a trace.
type stamps map[evidence.TS]use

// maxLabels is the most bytes of an attribute that is searched for ids.
const maxLabels = 8 << 10

// stampSize is the memory that one entry takes.
const stampSize = 80

var (
	namingKey = regexp.MustCompile(`(?i)thread|session|conversation|(?:^|[._])ts$`)
	// labelsKey is that of an attribute whose JSON labels the work. Any other JSON is content.
	labelsKey = regexp.MustCompile(`(?i)(metadata|context|properties|baggage|tags|event)$`)
	// contentKey is that of content in no known dialect.
	contentKey = regexp.MustCompile(`(?i)(input|output|prompt|completion|result|response|content|args|arguments|text)$`)
)

// stampsOf returns a span's stamps. If onlyQuotes is set, none of them says whose trace it is.
func stampsOf(raw ptrace.Span, onlyQuotes bool) stamps {
	found := stamps{}
	scan := func(attributes pcommon.Map, onlyQuotes bool) {
		for key, value := range attributes.All() {
			text := value.AsString()
			if found.note(text, quoted) && !onlyQuotes && !dialect.IsContent(key) {
				found.noteLabel(key, text)
			}
		}
	}
	scan(raw.Attributes(), onlyQuotes)
	for _, event := range raw.Events().All() {
		scan(event.Attributes(), true)
	}
	return found
}

// note adds the stamps of a text, and reports whether it has any.
func (s stamps) note(text string, how use) bool {
	all := findStamps(text)
	for _, ts := range all {
		s[ts] = max(s[ts], how)
	}
	return len(all) > 0
}

// noteLabel adds the stamps that are ids. An id is one word, so a ts in a sentence is only quoted, whatever its attribute.
func (s stamps) noteLabel(key, text string) {
	var fields map[string]json.RawMessage
	var items []json.RawMessage
	var inner string
	switch {
	case contentKey.MatchString(key) && !labelsKey.MatchString(key):
	case len(text) > maxLabels:
	case strings.HasPrefix(text, `"`) && json.Unmarshal([]byte(text), &inner) == nil:
		s.noteLabel(key, inner)
	case json.Unmarshal([]byte(text), &fields) == nil:
		for name, value := range fields {
			if labelsKey.MatchString(key) {
				s.noteLabel(name, string(value))
			}
		}
	case json.Unmarshal([]byte(text), &items) == nil:
		for _, item := range items {
			if item[0] != '{' && item[0] != '[' {
				s.noteLabel(key, string(item))
			}
		}
	case strings.ContainsFunc(text, unicode.IsSpace), strings.HasPrefix(text, "{"), strings.HasPrefix(text, "["):
	case namingKey.MatchString(key) || strings.Contains(text, "thread_"):
		s.note(text, named)
	default:
		s.note(text, carried)
	}
}

// findStamps returns each run of ten digits, a dot and exactly six digits. More digits may come before it, as after "%22".
func findStamps(text string) []evidence.TS {
	const seconds, fraction = 10, 6
	var found []evidence.TS
	digits := func(from, direction int) (n int) {
		for i := from; i >= 0 && i < len(text) && '0' <= text[i] && text[i] <= '9'; i += direction {
			n++
		}
		return n
	}
	for dot := range len(text) {
		if text[dot] == '.' && digits(dot+1, 1) == fraction && digits(dot-1, -1) >= seconds {
			found = append(found, evidence.TS(strings.Clone(text[dot-seconds:dot+1+fraction])))
		}
	}
	return found
}
