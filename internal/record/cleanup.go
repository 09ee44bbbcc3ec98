package record

import (
	"maps"
	"slices"
	"strings"

	"navismoke/internal/evidence"
	"navismoke/internal/scenario"
)

// MayGoOn reports whether the agent may still be at work on a turn of which this was seen.
func MayGoOn(seen evidence.Turn) bool {
	return seen.Sent != "" && !seen.Complete && (!seen.Wait.Ended() || seen.Overdue || seen.ReplyOverdue)
}

// MayHaveActed reports whether the turn was sent or set up. A setup that failed
// does not count: it may have failed because someone else had made the same thing.
func (t Turn) MayHaveActed() bool {
	return t.Evidence.Sent != "" || t.SetUp != nil && t.SetUp.Succeeded()
}

// Cleanup lists what the turn may have left behind for a person to remove. Ask once the run has finished.
func (t Turn) Cleanup() []string {
	const inDoubt = " may not have finished, since the bot stopped; it was not run again"
	left, s := slices.Clip(t.Verdict.Cleanup), t.Scenario
	if t.Evidence.Sent == "" && !t.SetupBegun {
		return left
	}
	if reminder := strings.TrimSpace(s.Cleanup); reminder != "" && !slices.Contains(left, reminder) {
		left = append(left, reminder) // the turn was never judged
	}
	if t.SetupBegun && t.SetUp == nil {
		left = append(left, "the setup "+strings.Join(s.Setup, " ")+inDoubt)
	}
	if MayGoOn(t.Evidence) && (s.Teardown != nil || s.Cleanup != "") {
		left = append(left, "the agent was not seen to finish, so whatever it went on to do may be left behind")
	}
	switch teardown := "the teardown " + t.filledTeardown(); {
	case s.Teardown == nil:
	case !t.TeardownBegun:
		left = append(left, teardown+" was not run")
	case t.TornDown == nil:
		left = append(left, teardown+inDoubt)
	case !t.TornDown.Succeeded():
		left = append(left, "the teardown "+t.TornDown.String())
	}
	return left
}

// filledTeardown returns the teardown with its values if all are known, and else as it is written.
func (t Turn) filledTeardown() string {
	values := map[string]string{}
	maps.Copy(values, t.Values)
	maps.Copy(values, t.Captured)
	if t.SetupBegun {
		values[scenario.SetupValue] = t.SetupValue
	}
	argv, err := scenario.Argv(t.Scenario.Teardown, values)
	if err != nil {
		argv = t.Scenario.Teardown
	}
	return strings.Join(argv, " ")
}
