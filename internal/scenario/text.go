package scenario

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/slack-go/slack/slackutilsx"
)

const (
	// Slack splits a longer post into several messages.
	maxPostBytes = 4000
	// mentionBytes is the room kept for the mention and its space.
	mentionBytes = 20
	shorten      = "is too long for one Slack post (4,000 bytes with the mention and escapes); shorten it"
)

// special matches a user, a channel or a link in Slack's syntax, or else one character to escape.
var special = regexp.MustCompile(`<(?:@[UW][A-Z0-9]+|#[CGD][A-Z0-9]+|(?:https?://|mailto:|tel:)[^\s<>|]+)(?:\|[^<>\n]*)?>|[&<>]`)

// Text is the exact text to post: the agent's mention unless it is left out, and the escaped message.
// For a press, of which nothing is posted, it says what was done.
func (s Scenario) Text(agentID string) string {
	if s.Press != "" {
		return s.Request()
	}
	if s.NoMention {
		return s.body()
	}
	return "<@" + agentID + "> " + s.body()
}

// Request is what the person asks of the agent: the message, or the press in words.
func (s Scenario) Request() string {
	if s.Press != "" {
		return "[presses the button " + s.Press + "]"
	}
	return s.Message
}

func (s Scenario) body() string { return cmp.Or(s.Escaped, escape(s.Message)) }

// escapeAddress keeps a value from ending the address of a link.
var escapeAddress = strings.NewReplacer("&", "&amp;", "<", "%3C", ">", "%3E", "|", "%7C", " ", "%20", "\t", "%09", "\n", "%0A", "\r",
	"%0D")

// escapeFilled escapes a message and fills it. The message's own markup acts, and that of the values does not.
func escapeFilled(message string, values map[string]string) string {
	var b strings.Builder
	for _, p := range split(escape(message)) {
		escaper := slackutilsx.EscapeMessage
		// Once a message is escaped, a < can only open markup.
		if so := b.String(); strings.LastIndex(so, "<") > strings.LastIndexAny(so, "|>") {
			escaper = escapeAddress.Replace
		}
		b.WriteString(p.fill(values, escaper))
	}
	return strings.TrimRight(b.String(), "\n")
}

func escape(message string) string {
	if message = strings.TrimRight(message, "\n"); !strings.ContainsAny(message, "&<>") {
		return message
	}
	return special.ReplaceAllStringFunc(message, func(match string) string {
		if len(match) == 1 {
			return slackutilsx.EscapeMessage(match)
		}
		return match
	})
}

func tooLong(message string) bool {
	return len(message) > maxPostBytes || mentionBytes+len(escape(message)) > maxPostBytes
}
