package rules

import (
	"fmt"
	"html"
	"slices"
	"strings"

	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
	"navismoke/internal/text/match"
	"navismoke/judge/internal/assess"
)

// stackTrace matches a line of one from Python, JavaScript, the JVM, .NET, Ruby or Go.
var stackTrace = anyOf(
	`Traceback \(most recent call last\):`, `File "[^"\n]+", line \d+, in \S+`,
	`(?m:^[ \t>]*at [^\n]*\.[cm]?[jt]sx?:\d+:\d+\)?[ \t]*$)`,
	`\bat [\w.$<>/]+\(\w+\.(?:java|kt|scala):\d+\)`, `\.cs:line \d+`,
	"\\.rb:\\d+:in [`']", `goroutine \d+ \[running\]:`,
)

// checkErrorText finds an error that the user was shown in a turn that does not admit to one.
func (a *checker) checkErrorText() {
	reactionSaysSo := a.Ending == scenario.EndError && !a.Turn.ByReply
	if a.Expects(scenario.EndError) || reactionSaysSo || len(a.Turn.Doubts) > 0 {
		return
	}
	fail := func(what, text string) {
		a.FailStanding(scenario.ErrorText, assess.Fault{
			Layer: record.LayerReply, Text: fmt.Sprintf("%s %q", what, a.Quote(text)), Triage: assess.Bug("the user was shown an error"),
			MayFollowToolError: true,
		})
	}
	for _, m := range shown(a.Raw) {
		own, _ := m.SplitFiles()
		line := stackTrace.FindString(prose(own))
		switch {
		case a.hasErrorText(m):
			fail("the reply says", m.Text)
		case line != "" && a.isFinished(m) && !match.Contains(a.asked(), strings.TrimSpace(line)):
			fail("the reply shows a stack trace:", line)
		}
	}
	if card, ok := lastCard(a.Turn.WithoutPlaceholders()); ok && card.Status == evidence.CardFailed && a.WholeReply() {
		fail("nothing follows the failed task card", card.Title)
	}
}

// hasErrorText leaves out the words that our own message holds, unless an error is what it asks for.
func (a *checker) hasErrorText(m evidence.Message) bool {
	profile := a.Agent
	if !a.Expects(scenario.EndError) {
		profile.ErrorTexts = slices.DeleteFunc(slices.Clone(profile.ErrorTexts), match.NewText(a.asked()).Contains)
	}
	return profile.SaysError(m.Text)
}

// asked returns our message as a person reads it.
func (a *checker) asked() string { return html.UnescapeString(a.Raw.Sent) }

// lastCard returns the card with which a reply ends, if it ends with one.
func lastCard(turn evidence.Turn) (evidence.Card, bool) {
	for _, m := range slices.Backward(turn.Reply) {
		if len(m.Cards) > 0 && (m.EndsInCard || m.Empty()) {
			return m.Cards[len(m.Cards)-1], true
		}
		if !m.Empty() {
			break
		}
	}
	return evidence.Card{}, false
}
