package rules

import (
	"fmt"
	"slices"

	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
	"navismoke/judge/internal/assess"
)

// checkReply requires a reply that is there and finished, whatever it says.
func (a *checker) checkReply() {
	t, succeeded := a.Turn, a.Ending == scenario.EndSuccess
	empty := !slices.ContainsFunc(t.Reply, func(m evidence.Message) bool { return !m.Empty() })
	noWholeReply := assess.Bug("the user did not get a whole reply")
	broken := func(text string) {
		a.Fail(assess.Fault{Layer: record.LayerReply, Text: text, Cause: text, Triage: noWholeReply})
	}
	switch {
	case t.Streams(evidence.StreamErrored) && !a.FailureIsExpected():
		broken("the reply's stream ended in an error")
	case !a.WholeReply():
	case t.Streams(evidence.StreamInProgress) && !a.Paused():
		broken("the reply's stream never ended")
	case succeeded && t.ByReply && !t.HasAnswer():
		broken("the answer was removed")
	case succeeded && t.ByReply && t.HasCard(evidence.CardInProgress):
		broken("a task card never finished")
	case succeeded && empty && t.OutsideThread != "":
		a.failOutsideThread(record.LayerReply, "success with no reply in the thread")
	case succeeded && empty:
		broken("success with no reply")
	case succeeded && !t.HasAnswer():
		const remedy = "if that is the answer, list the real ones in agent.placeholders"
		text := fmt.Sprintf("the placeholder %q was never replaced; %s", a.Quote(t.ReplyText()), remedy)
		a.Fail(assess.Fault{Layer: record.LayerReply, Text: text, Cause: "only a placeholder", Triage: noWholeReply})
	case empty:
		// An error or a cancellation needs no reply.
	case t.ReplyOverdue && t.ByReply:
		broken("the answer never held still")
	case t.ReplyOverdue:
		broken(fmt.Sprintf("the reply was missing, unfinished or still growing %gs after the turn ended", t.Grace.Seconds()))
	}
}
