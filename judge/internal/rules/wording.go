package rules

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/text/match"
	"navismoke/judge/internal/assess"
)

// redaction matches the words that Redact puts into a reply, which are not the agent's.
var redaction = regexp.MustCompile(`\[secret: [a-z ]+\]|` + regexp.QuoteMeta(evidence.CutMark))

// gap stands where a part of a text is missing. It is not empty, or a phrase could be found across it.
const gap = "\uFFFD"

func (a *checker) checkContains() {
	for _, phrase := range a.Scenario.ReplyContains {
		a.requireOneText(phrase)
	}
}

func (a *checker) checkContainsAny() { a.requireOneText(a.Scenario.ReplyContainsAny...) }

func (a *checker) checkWaitFor() { a.requireOneText(a.Scenario.WaitFor) }

// failWaitFor fails a turn that timed out with an answer, and without the text that it waits for.
func (a *checker) failWaitFor() {
	if a.TrustsChat() {
		a.Fail(assess.Fault{
			Layer: record.LayerReply, Text: fmt.Sprintf("the reply never held %q within %gs", a.Quote(a.Scenario.WaitFor), a.Turn.Timeout.Seconds()),
			Cause: "wait_for never came", Triage: assess.Unclassified("either the job never reported back or its wording changed"),
		})
	}
}

// says reports whether the answer holds a phrase. A placeholder is no answer.
func (a *checker) says(phrase string) bool {
	return match.Says(ownWords(a.Raw.WithoutPlaceholders()), phrase)
}

func (a *checker) requireOneText(phrases ...string) {
	if !a.WholeReply() || slices.ContainsFunc(phrases, a.says) || !a.searchedAll(phrases[0]) {
		return
	}
	lacks := func(show func(string) string) string {
		var quoted []string
		for _, phrase := range phrases {
			// The phrase is given as typed, since a space at its end may be why it was not found.
			quoted = append(quoted, strconv.Quote(assess.Clip(a.Mask(show(phrase)), 200)))
		}
		if len(quoted) > 1 {
			return "the reply holds none of " + assess.FirstFew(quoted, ", ")
		}
		return "the reply lacks " + quoted[0]
	}
	a.failLacking(lacks(match.Unmark), lacks(match.WithoutValues))
}

func (a *checker) failLacking(text, cause string) {
	a.Fail(assess.Fault{
		Layer: record.LayerReply, Text: text, Cause: cause, ReplyLacks: true, MayFollowToolError: true,
		Triage: assess.Unclassified("either the answer is wrong or its wording changed"),
	})
}

// shown returns every message that a person saw, also those that the agent took back.
func shown(turn evidence.Turn) []evidence.Message { return slices.Concat(turn.Reply, turn.Withdrawn) }

func (a *checker) checkExcludes() {
	all := a.Raw
	all.Reply = shown(all)
	texts := []string{ownWords(all)}
	for _, m := range all.Reply {
		for _, button := range m.Buttons {
			texts = append(texts, withGaps(all, button.Label))
		}
	}
	reply := match.NewText(strings.Join(texts, "\n"))
	for _, phrase := range a.Scenario.ReplyExcludes {
		if !reply.Contains(phrase) {
			a.searchedAll(phrase)
			continue
		}
		holds := func(phrase string) string { return fmt.Sprintf("the reply holds %q", a.Quote(phrase)) }
		a.Fail(assess.Fault{
			Layer: record.LayerReply, Text: holds(phrase), Cause: holds(match.WithoutValues(phrase)), MayFollowToolError: true,
			Triage: assess.Bug("the reply holds text that the scenario excludes"),
		})
	}
}

// ownWords returns the reply's text and the names of its files, without the marks that Redact has left.
func ownWords(turn evidence.Turn) string {
	parts := []string{turn.ReplyText()}
	for _, m := range turn.Reply {
		for _, file := range m.Files {
			parts = append(parts, file.Name)
		}
	}
	return withGaps(turn, strings.Join(parts, "\n"))
}

// withGaps puts a gap in place of each mark that Redact has left in a text of the turn.
func withGaps(turn evidence.Turn, text string) string {
	if turn.Masked || turn.Cut {
		return redaction.ReplaceAllString(text, gap)
	}
	return text
}

// searchedAll reports whether we have all of the reply's text, and raises a
// doubt if not: the phrase may be in the part that is missing.
func (a *checker) searchedAll(phrase string) bool {
	if a.Raw.Masked || a.Raw.Cut {
		a.Doubt("the stored reply is masked or cut, so it cannot be checked for %q", a.Quote(phrase))
		return false
	}
	return a.AllFilesRead(phrase)
}
