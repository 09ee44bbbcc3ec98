package rejudge

import (
	"maps"
	"slices"
	"strings"

	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
	"navismoke/judge"
)

// thread is the turns of one Slack thread that have been taken up so far.
type thread struct {
	runID   string
	earlier []evidence.Turn
	// values has what today's patterns capture from each turn and its ancestors, by its id in lower case.
	values map[string]map[string]string
}

// next takes up a turn, and returns today's scenario with the captured values
// in it. If one is missing, the scenario is returned as it is.
func (t *thread) next(j *judge.Judge, turn *record.Turn, today scenario.Scenario, mask func(string) string) scenario.Scenario {
	values := maps.Collect(maps.All(t.values[strings.ToLower(today.InThreadOf)]))
	if values[scenario.RunIDValue] = t.runID; turn.SetupBegun {
		values[scenario.SetupValue] = turn.SetupValue
	}
	if !slices.ContainsFunc(today.Needs, func(name string) bool { return values[name] == "" }) {
		today = today.Fill(values)
	}
	if len(today.ReplyMatches) > 0 {
		c := judge.Case{Scenario: today, Expectation: turn.Expectation, Turn: turn.Evidence, Earlier: t.earlier}
		maps.Copy(values, j.Rules(c).Captured)
	}
	turn.Evidence.Verify = verified(turn.Evidence, today.Verify, values, mask)
	t.values[strings.ToLower(today.ID)], t.earlier = values, append(t.earlier, turn.Evidence)
	return today
}

// verified returns the stored outcome of the verify command, if today's is the same command.
func verified(seen evidence.Turn, command []string, values map[string]string, mask func(string) string) *evidence.Command {
	if command == nil || !seen.Wait.Ended() {
		return nil
	}
	argv, err := scenario.Argv(command, values)
	if err != nil {
		return (&evidence.Command{Argv: command, Error: "was not run: " + err.Error(), LacksValue: true}).Redact(mask)
	}
	today := (&evidence.Command{Argv: argv, Error: "was not run in that run, and rejudge runs no command; run the scenario again"}).Redact(mask)
	if seen.Verify != nil && slices.Equal(seen.Verify.Argv, today.Argv) {
		return seen.Verify
	}
	return today
}
