package rules

import (
	"fmt"
	"slices"

	"navismoke/internal/record"
	"navismoke/judge/internal/assess"
)

// checkSilence fails a turn in which the agent spoke or reacted, even if it took that back.
func (a *checker) checkSilence() {
	// Where someone else addressed the agent too, the answer may be theirs.
	if seen := a.brokeSilence(); seen != "" && len(a.Turn.Doubts) == 0 {
		a.Fail(assess.Fault{
			Layer: record.LayerReply, Text: "expected silence, but " + a.Name + " " + seen, Cause: "did not stay silent",
			Triage: assess.Bug(a.Name + " answered a message that was not meant for it"),
		})
	}
}

// brokeSilence says what the agent showed, or is "" if it showed nothing.
func (a *checker) brokeSilence() string {
	t := a.Turn
	switch messages, reactions := slices.Concat(t.Reply, t.Withdrawn), slices.Concat(t.Reactions, t.WithdrawnReactions); {
	case len(messages) > 0:
		return fmt.Sprintf("wrote %q", a.Quote(messages[0].Text))
	case len(reactions) > 0:
		return "reacted with " + assess.Brief(assess.FirstFew(reactions, ", "))
	}
	return ""
}
