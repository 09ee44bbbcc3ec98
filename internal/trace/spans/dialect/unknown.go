package dialect

import (
	"regexp"
	"slices"
	"strings"

	"navismoke/internal/agent"
)

// guessRole reads a span in no known dialect by its name and the names of its attributes.
func (r *reading) guessRole() {
	operation, rest, _ := strings.Cut(r.Label, " ")
	switch {
	case operation == "execute_tool": // Some versions of ADK set no attribute on a tool that throws.
		r.Role, r.InLabel = Tool, rest
	case r.mentions("tool", "toolcall", "toolname") || strings.Contains(r.Label, "tools/call"):
		r.Role = Suspect
	default:
		url := r.text("url.full", "url.path", "http.url")
		r.MayBeModel = operation == "chat" || r.mentions("llm", "completion", "completions", "model") || modelEndpoint.MatchString(url)
	}
}

var modelEndpoint = regexp.MustCompile(`/(chat/completions|v1/responses|v1/messages|converse(-stream)?)\b|:(stream)?[gG]enerateContent\b`)

// mentions reports whether one of the words is in the span's name, or in that of an attribute.
func (r *reading) mentions(words ...string) bool {
	holds := func(name string) bool {
		return slices.ContainsFunc(agent.Words(name), func(word string) bool { return slices.Contains(words, word) })
	}
	for key := range r.raw.Attributes().All() {
		lower := strings.ToLower(key)
		if slices.ContainsFunc(words, func(word string) bool { return strings.Contains(lower, word) }) && holds(key) {
			return true
		}
	}
	return holds(r.Label)
}
