// Package agent describes how the agent under test behaves in Slack: its name,
// and how it shows that it is working, done, in error or waiting for approval.
// No other package knows the name of a reaction.
package agent

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"navismoke/internal/text/match"
)

// The values of agent.finishes.
const (
	// ByReaction is an agent that puts a reaction on our message when it is done.
	ByReaction = "reaction"
	// ByReply is an agent that only answers. Its reactions decide nothing.
	ByReply = "reply"
)

// The values of agent.answers_in.
const (
	InThread  = "thread"
	InChannel = "channel"
)

// DefaultName is the agent's name when the settings give none.
const DefaultName = "Navi"

// Profile is the agent section of the settings.
type Profile struct {
	UserID string
	// Handle is the agent's name in Slack, and in all that we write. See [Profile.Name].
	Handle         string
	RateLimitText  string
	ApprovalButton string
	// Finishes is ByReaction or ByReply. Empty means ByReaction.
	Finishes  string
	Reactions Reactions
	// AnswersIn is InThread or InChannel. Empty means InThread.
	AnswersIn string
	// Quiet is how long an answer must hold still when no trace says that it is done.
	Quiet time.Duration
	// Placeholders are globs for messages that are not yet an answer. With
	// none, a placeholder is one short line of words that ends in an ellipsis.
	Placeholders []string
	// ErrorTexts are the words by which the agent tells a user that it failed. See [Profile.SaysError].
	ErrorTexts []string
	// ReadTools and WriteTools are globs that decide what a tool does. See [Profile.EffectOf].
	ReadTools, WriteTools []string
}

// Default returns the profile that applies where the settings are silent.
func Default() Profile {
	return Profile{
		Handle:         DefaultName,
		RateLimitText:  "sending messages too fast",
		ApprovalButton: "approve",
		Finishes:       ByReaction,
		Reactions:      Reactions{}.OrDefault(),
		AnswersIn:      InThread,
		Quiet:          5 * time.Second,
		ErrorTexts:     []string{"something went wrong", "an error occurred"},
	}
}

// Name is what messages, reports and prompts call the agent.
func (p Profile) Name() string {
	return cmp.Or(strings.TrimPrefix(strings.TrimSpace(p.Handle), "@"), DefaultName)
}

// FinishesByReply reports whether the agent's reactions decide nothing.
func (p Profile) FinishesByReply() bool { return p.Finishes == ByReply }

// Ends reports whether a reaction of the agent's ends a turn.
func (p Profile) Ends(reaction string) bool {
	return !p.FinishesByReply() && slices.Contains(p.Reactions.Terminal(), reaction)
}

const maxPlaceholder = 80 // characters

// trailingOff matches an ellipsis at the end, before any closing markup or emoji.
var trailingOff = regexp.MustCompile(`(\.\.\.|…)([\s*_~` + "`" + `\p{So}\x{FE0F}]|:[a-z0-9_+-]+:)*$`)

// IsPlaceholder reports whether a message, such as "Thinking…", is not yet an answer.
func (p Profile) IsPlaceholder(text string) bool {
	text = strings.TrimSpace(text)
	if len(p.Placeholders) > 0 {
		return slices.ContainsFunc(p.Placeholders, func(glob string) bool { return matchGlob(glob, text) })
	}
	if strings.Contains(text, "\n") || utf8.RuneCountInString(text) > maxPlaceholder || !trailingOff.MatchString(text) {
		return false
	}
	return strings.ContainsFunc(trailingOff.ReplaceAllString(text, ""), unicode.IsLetter) // "391..." is an answer
}

// matchGlob knows * and ?, which match any character here, a slash too.
func matchGlob(glob, text string) bool {
	pattern := strings.NewReplacer(`\*`, `.*`, `\?`, `.`).Replace(regexp.QuoteMeta(glob))
	return regexp.MustCompile(`(?is)^` + pattern + `$`).MatchString(text)
}

var (
	leadingMarks = regexp.MustCompile(`^(?::[\w+-]+:|[^\pL\pN>•|-])*`)
	quotation    = regexp.MustCompile(`"[^"\n]*"|“[^”\n]*”|(?m:^>.*)`)
)

// SaysError reports whether the first line of a message holds one of the error texts, or its
// last line starts with one. Anywhere else, an answer is likelier to be telling of some other error.
func (p Profile) SaysError(text string) bool {
	const start = "ᛞ " // a rare letter, to pin the words to the start of the line
	lines := strings.Split(strings.TrimSpace(text), "\n")
	last := start + leadingMarks.ReplaceAllString(lines[len(lines)-1], "")
	introduced := len(lines) > 1 && strings.HasSuffix(lines[len(lines)-2], ":") // as by "The log says:"
	return slices.ContainsFunc(p.ErrorTexts, func(words string) bool {
		return match.Contains(lines[0], words) || !introduced && match.Contains(last, start+words)
	})
}

// SaysRateLimited reports whether a reply is the answer of the agent's rate limiter, and does not just quote it.
func (p Profile) SaysRateLimited(text string) bool {
	return match.Contains(quotation.ReplaceAllString(text, " "), p.RateLimitText)
}
