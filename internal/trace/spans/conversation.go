package spans

import (
	"cmp"
	"fmt"
	"slices"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

// conversation is what the agents at one level share, across handoffs. Each tool call opens a new level.
type conversation struct {
	outer *conversation
	// via is the tool call that opened it.
	via           *span
	tools, models []*span
}

// lostCall says if a model was given more results than there are tool spans. A tool span that never came
// leaves no other mark. Talks has outer conversations first.
func lostCall(talks []*conversation) string {
	// above counts the calls before a conversation, whose results its caller may have passed on.
	above := map[*conversation]int{}
	for _, talk := range talks {
		slices.SortFunc(talk.tools, byStart)
		slices.SortFunc(talk.models, byStart)
		if talk.outer != nil {
			above[talk] = above[talk.outer] + begunBy(talk.outer.tools, talk.via.start) - 1 // via has no result yet
		}
		for _, call := range talk.models {
			passedOn := min(above[talk], talk.models[0].toolResults)
			if spans := passedOn + begunBy(talk.tools, call.start); call.toolResults > spans {
				return fmt.Sprintf("the model was given more tool results (%d) than there are tool spans (%d), so a call was not recorded or its span was lost",
					call.toolResults, spans)
			}
		}
	}
	return ""
}

// begunBy counts the sorted spans that began no later than a moment.
func begunBy(spans []*span, moment pcommon.Timestamp) int {
	n, _ := slices.BinarySearchFunc(spans, moment+1, func(s *span, at pcommon.Timestamp) int { return cmp.Compare(s.start, at) })
	return n
}
