package rules

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
	"navismoke/internal/text/match"
	"navismoke/judge/internal/assess"
)

// checkDuplicates finds an answer that was given twice, or in the channel too.
func (a *checker) checkDuplicates() {
	if len(a.Turn.Doubts) > 0 {
		return // The second message may answer someone else.
	}
	answers := slices.DeleteFunc(a.Raw.WithoutPlaceholders().Reply, evidence.Message.Empty)
	contents, copies := make([]string, len(answers)), map[string][]int{}
	for i, m := range answers {
		contents[i] = m.Content()
		copies[contents[i]] = append(copies[contents[i]], i)
	}
	for i, m := range answers {
		at, excerpt := copies[contents[i]], assess.Clip(a.Quote(m.Text), 80)
		fail := func(what string) {
			a.FailStanding(scenario.DuplicateReply, assess.Fault{
				Layer: record.LayerReply, Text: fmt.Sprintf("%s: %q", what, excerpt), Triage: assess.Bug("the user got the same answer more than once"),
			})
		}
		switch times, words := repeatsWithin(m.Text); {
		case m.Broadcast, slices.Contains(a.Turn.InChannel, m.TS) && !a.Turn.Private:
			fail("the answer was also sent to the channel")
		case at[0] != i:
		case len(at) > 1 && a.isTheAnswer(answers, at):
			fail(fmt.Sprintf("the same answer was posted %d times", len(at)))
		case len(at) > 1:
			a.AddFinding("a message was posted %d times; if it only shows progress, list it in agent.placeholders: %q", len(at), excerpt)
		case times > 1 && words > shortText:
			fail("one message gives the same answer more than once")
		case times == 2:
			a.AddFinding("one message says the same twice: %q", excerpt)
		}
	}
}

// shortText is the most words of an acknowledgement, or of a pattern such as a row of equal values.
const shortText = 2

// isTheAnswer tells a repeated answer from a repeated word on progress. The answer is what meets
// a check of the scenario or, if it has none, the longest message; and whatever comes last.
func (a *checker) isTheAnswer(messages []evidence.Message, copies []int) bool {
	text := messages[copies[0]].Text
	meets, checks := a.meetsACheck(text)
	switch {
	case meets:
		return true
	case len(strings.Fields(text)) <= shortText && copies[0] > 0 && copies[1] > copies[0]+1:
		return false // It acknowledges one step after another.
	case copies[len(copies)-1] == len(messages)-1:
		return true
	}
	return checks == 0 && !slices.ContainsFunc(messages, func(m evidence.Message) bool { return len(m.Text) > len(text) })
}

// meetsACheck reports whether a text meets one of the scenario's checks on the answer, and counts those.
func (a *checker) meetsACheck(text string) (meets bool, checks int) {
	phrases, patterns := slices.Concat(a.Scenario.ReplyContains, a.Scenario.ReplyContainsAny), a.Scenario.ReplyMatches
	meets = slices.ContainsFunc(phrases, func(phrase string) bool { return match.Says(text, phrase) }) ||
		slices.ContainsFunc(patterns, func(pattern string) bool {
			compiled, err := compileWithEdges(pattern)
			return err == nil && matchesAny(compiled, match.Readings(text))
		})
	return meets, len(phrases) + len(patterns)
}

// repeatsWithin reports how often a text is one passage and then the same again, as when a stream is replayed.
// It also counts the passage's words, which is zero for one with no letter.
func repeatsWithin(text string) (times, words int) {
	fields := strings.Fields(text)
	joined := strings.Join(fields, "")
	if joined == "" {
		return 1, 0
	}
	passage := joined[:1+strings.Index((joined + joined)[1:], joined)]
	times = len(joined) / len(passage)
	switch {
	case strings.ContainsFunc(passage, unicode.IsLetter):
		return times, (len(fields) + times - 1) / times // Where one copy runs into the next, two words become one.
	case len(fields) < times:
		return 1, 0 // 2020 is one number.
	}
	return times, 0
}
