package evidence

import (
	"regexp"
	"strings"
)

// rewritten matches what Slack changes in a posted text: it wraps a bare address
// as <https://a.b> or <http://a.b|a.b>, and stores an emoji as its :name:.
var rewritten = regexp.MustCompile(`<(?:https?|mailto):[^|>]*\|([^>]*)>|<((?:https?|mailto):[^|>]*)>|:[a-z0-9_+-]+:|[\p{So}\x{FE0F}\x{200D}\x{1F3FB}-\x{1F3FF}]`)

// Carries reports whether the message is what Slack would make of posting text.
func (m Message) Carries(text string) bool { return asTyped(m.Source) == asTyped(text) }

func asTyped(text string) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(rewritten.ReplaceAllString(text, "$1$2"), "&amp;", "&")), " ")
}
