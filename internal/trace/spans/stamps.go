package spans

import (
	"regexp"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"navismoke/internal/evidence"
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

// stampSize is the memory that one entry takes.
const stampSize = 80

var namingKey = regexp.MustCompile(`(?i)thread|session|conversation|(?:^|[._])ts$`)

func stampsOf(raw ptrace.Span, outgoing bool) stamps {
	var found stamps
	scan := func(attributes pcommon.Map, onlyQuotes bool) {
		for key, value := range attributes.All() {
			text := value.AsString()
			all := findStamps(text)
			if len(all) == 0 {
				continue
			}
			how := carried
			switch {
			case onlyQuotes || slices.ContainsFunc(contentKeys, func(prefix string) bool { return strings.HasPrefix(key, prefix) }):
				how = quoted
			case namingKey.MatchString(key) || strings.Contains(text, "thread_"):
				how = named
			}
			if found == nil {
				found = stamps{}
			}
			for _, ts := range all {
				found[ts] = max(found[ts], how)
			}
		}
	}
	scan(raw.Attributes(), outgoing)
	for _, event := range raw.Events().All() {
		scan(event.Attributes(), true)
	}
	return found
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
