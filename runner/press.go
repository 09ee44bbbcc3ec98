package runner

import (
	"context"
	"slices"

	"navismoke/internal/record"
)

const pressNeedsSandbox = "Slack has no API to press a button, so this runs only in the sandbox"

// needsSandbox reports whether turn i is a press, or follows one, and Slack is not the sandbox.
func (f *family) needsSandbox(i int) bool {
	return !f.setup.Sandbox && slices.ContainsFunc(f.lineage(i), func(t record.Turn) bool { return t.Scenario.Press != "" })
}

// closeEarlierTurns has the family's last look before a press. From the press on, the agent
// may edit their messages and go on with their traces, and all of that is the press's.
func (f *family) closeEarlierTurns(ctx context.Context, i int) {
	if t := f.journal.Turn(i); t.Scenario.Press == "" || t.Stage != record.Pending || t.Skip != "" || f.needsSandbox(i) {
		return
	}
	f.judging.Wait()
	f.awaitLateSpans(ctx, f)
	f.lookAgain(ctx)
	for earlier, w := range f.watches {
		if t := f.journal.Turn(earlier); t.Verdict.BlocksFollowUps {
			f.blockFollowUps(t.Scenario.ID, w.state.Evidence, t.Verdict)
		}
	}
}

// closedByPress reports whether a button was pressed after turn i.
func (f *family) closedByPress(i int) bool {
	return slices.ContainsFunc(f.pressesAfter(i), func(t record.Turn) bool { return t.Evidence.Sent != "" })
}

// pressFollows reports whether one is meant to be.
func (f *family) pressFollows(i int) bool { return f.setup.Sandbox && f.pressesAfter(i) != nil }

func (f *family) pressesAfter(i int) (presses []record.Turn) {
	for _, later := range f.turns[slices.Index(f.turns, i)+1:] {
		if t := f.journal.Turn(later); t.Scenario.Press != "" && t.Skip == "" {
			presses = append(presses, t)
		}
	}
	return presses
}
