package conversation

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"navismoke/internal/evidence"
	"navismoke/internal/pace"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
)

// opening is the message under which a thread in a DM begins.
const opening = "A test follows in this thread."

var errAnswersOpening = errors.New("the agent took up our opening message, and has not finished with it; try via: dm")

// openThread posts the opening. An agent may answer that too, which must be over before our turn begins.
func (c *Conversation) openThread(ctx context.Context) (evidence.TS, error) {
	s := scenario.Scenario{As: c.reader}
	root, err := c.Send(ctx, Turn{Scenario: s, Intent: record.Intent{Text: opening, After: c.slack.ledger.see("")}})
	if err != nil {
		return "", err
	}
	if err := pace.Sleep(ctx, c.slack.Agent.Quiet); err != nil {
		return "", err
	}
	stopped := pace.Poll(ctx, c.slack.Pause, time.Now().Add(c.slack.Look), func() bool {
		var part evidence.Part
		part, err = c.ReadPart(ctx, s, evidence.Turn{TS: root, ThreadTS: root})
		tookUp := len(part.Reactions)+len(part.Reply) > 0
		if err == nil && tookUp && !slices.ContainsFunc(part.Reply, c.Authors(s).IsAnswer) {
			err = errAnswersOpening
		}
		return err == nil
	})
	return root, cmp.Or(stopped, err)
}
