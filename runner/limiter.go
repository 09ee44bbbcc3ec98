package runner

import (
	"context"
	"fmt"
	"slices"

	"navismoke/internal/turn"
)

// limiterRetries is how often a turn is sent again after the agent's limiter turned it away.
const limiterRetries = 3

// stillTurnedAway checks that no message of turn i that the limiter turned away has run
// since, as it does if the limiter has a queue. It is asked before each retry, and before the report.
func (f *family) stillTurnedAway(ctx context.Context, i int) error {
	t, name := f.journal.Turn(i), f.setup.AgentName()
	for n, ts := range t.Limited {
		sent, ran := sentAs(t.Intent, ts), false
		err := f.retryRead(ctx, func() error {
			part, err := f.place.ReadPart(ctx, t.Scenario, sent)
			ran = turn.ShowsWork(f.Config.Agent, part.Reactions, part.Reply)
			// In a shared thread, the trace of a retry cannot be told from that of the queued message.
			if err != nil || ran || !f.traced() || sent.ThreadTS != ts && t.Evidence.TS != ts {
				return err
			}
			roots, err := f.Source.Roots(ctx, f.ref(i, n, sent))
			ran = slices.ContainsFunc(roots, func(id string) bool { return id != t.TraceID && !slices.Contains(t.Intent.Traces, id) })
			return err
		})
		switch {
		case err != nil:
			return fmt.Errorf("the rate limiter in %s turned a message away, and we could not confirm that it never ran: %w", name, err)
		case ran && (len(t.Limited) > 1 || t.Evidence.TS != ts):
			return fmt.Errorf("the rate limiter in %s turned a message away and then ran it after all, "+
				"so %[1]s may have acted twice; raise run.send_gap", name)
		case ran:
			return fmt.Errorf("the rate limiter in %s turned the message away and then ran it after all; "+
				"it was not sent again; raise run.send_gap", name)
		}
	}
	return nil
}
