package judge

import (
	"fmt"
	"regexp"

	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
)

// redaction matches the words that Redact puts into a reply, which are not Navi's.
var redaction = regexp.MustCompile(`\[secret: [a-z ]+\]|` + regexp.QuoteMeta(evidence.CutMark))

func (s *sheet) checkReply() {
	reply := squeeze(s.raw.ReplyText())
	if s.raw.Masked || s.raw.Cut {
		reply = redaction.ReplaceAllString(reply, "\x00")
	}
	broken := func(text string) {
		s.fail(fault{layer: record.LayerReply, text: text, cause: text, triage: bug("the user did not get a whole reply")})
	}
	switch {
	case s.Turn.Streams(evidence.StreamErrored) && !s.mayBreak():
		broken("the reply's stream ended in an error")
	case !s.wholeReply():
	case s.Turn.Streams(evidence.StreamInProgress) && !s.paused():
		broken("the reply's stream never ended")
	case reply == "" && s.ending == scenario.EndSuccess:
		broken("success with no reply")
	}
	for _, part := range s.Scenario.ReplyContains {
		if s.wholeReply() && !evidence.ContainsFold(reply, squeeze(part)) && s.uncensored(part) {
			text := fmt.Sprintf("the reply lacks %q", brief(s.mask(part)))
			s.fail(fault{layer: record.LayerReply, text: text, cause: text, triage: unclassified("either the answer is wrong or its wording changed")})
		}
	}
	for _, part := range s.Scenario.ReplyExcludes {
		if evidence.ContainsFold(reply, squeeze(part)) {
			text := fmt.Sprintf("the reply holds %q", brief(s.mask(part)))
			s.fail(fault{layer: record.LayerReply, text: text, cause: text, triage: bug("the reply holds text that the scenario excludes")})
		} else {
			s.uncensored(part)
		}
	}
}

// uncensored reports whether the reply is as Navi wrote it. One from the history
// may have lost the very text that is looked for, which is a doubt.
func (s *sheet) uncensored(part string) bool {
	if s.raw.Masked || s.raw.Cut {
		s.doubt("the stored reply is masked or cut, so it cannot be checked for %q", brief(s.mask(part)))
		return false
	}
	return true
}
