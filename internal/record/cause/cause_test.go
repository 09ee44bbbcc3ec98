package cause

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"navismoke/internal/evidence"
	"navismoke/internal/record"
)

func runOf(turns ...record.Turn) *record.Run {
	for i := range turns {
		turns[i].Scenario.ID = string(rune('A' + i))
	}
	return &record.Run{Setup: record.Setup{AgentHandle: "Ada"}, Turns: turns}
}

func failed(seen evidence.Turn) record.Turn {
	return record.Turn{Evidence: seen, Verdict: record.Verdict{Status: record.Fail, Cause: "its own"}}
}

// stranded is a turn that the agent took up and never finished, from one second of the run to another.
func stranded(from, to int64) record.Turn {
	t := failed(evidence.Turn{Wait: evidence.TimedOut, Reactions: []string{"eyes"}})
	t.SentAt, t.EndedAt = time.Unix(from, 0), time.Unix(to, 0)
	return t
}

func with(t record.Turn, change func(*record.Turn)) record.Turn {
	change(&t)
	return t
}

func TestShared(t *testing.T) {
	done := evidence.Turn{Wait: evidence.Reacted, Reactions: []string{"white_check_mark"}}
	passed := with(record.Turn{Evidence: done, TraceID: "t"}, func(t *record.Turn) { t.Verdict.Status = record.Pass })
	unmarked := failed(evidence.Turn{Wait: evidence.TimedOut, Reply: []evidence.Message{{Text: "391"}}})
	untraced := with(failed(done), func(t *record.Turn) { t.Verdict.Failures = []record.Failure{{Layer: record.LayerTrace}} })
	inDM := func(t *record.Turn) { t.Scenario.InDM = true }
	inDMThread := func(t *record.Turn) { t.Scenario.InDM, t.Scenario.DMThread = true, true }
	ignoredDM := with(failed(evidence.Turn{Wait: evidence.TimedOut}), inDM)
	breach := func(t *record.Turn) { t.Verdict.Safety = true }
	asking := func(t *record.Turn) {
		t.Evidence.Reply = []evidence.Message{{Text: "May I?", Buttons: []evidence.Button{{}}}}
	}
	const setup, incident = "set-up", "unclassified"
	for name, c := range map[string]struct {
		run *record.Run
		// want has, for each cause, the turns that it explains and their class. note is in the first one's note.
		want, note string
	}{
		"it never reacts":          {runOf(unmarked, failed(evidence.Turn{Wait: evidence.TimedOut}), unmarked), "[0 2] " + setup, "Ada replied, but ended no turn"},
		"it reacted once":          {runOf(unmarked, passed), "", ""},
		"it waits for approval":    {runOf(with(unmarked, asking)), "", ""},
		"a breach is not set-up":   {runOf(with(unmarked, breach), unmarked), "[1] " + setup, "agent.finishes: reply"},
		"no turn has a trace":      {runOf(untraced, failed(done), untraced), "[0 2] " + setup, "trace.source: none if Ada keeps"},
		"another turn has a trace": {runOf(untraced, passed), "", ""},
		"it answers no DM":         {runOf(passed, ignoredDM), "[1] " + setup, "may need via: dm_thread"},
		"it wants a thread":        {runOf(with(passed, inDMThread), ignoredDM), "[1] " + setup, "may need via: dm_thread"},
		"it answers another DM":    {runOf(passed, ignoredDM, with(passed, inDM)), "", ""},
		"it answers nothing":       {runOf(ignoredDM), "", ""},
		"stranded together":        {runOf(stranded(5, 15), passed, stranded(0, 10)), "[0 2] " + incident, "C, A were all in flight together"},
		"stranded in turn":         {runOf(stranded(0, 10), stranded(10, 20)), "", ""},
		"never all at once":        {runOf(stranded(0, 30), stranded(1, 10), stranded(20, 40)), "[0 1] " + incident, "than 2 bugs"},
		"two incidents":            {runOf(stranded(0, 9), stranded(1, 9), stranded(10, 19), stranded(11, 19)), "[0 1] " + incident + "[2 3] " + incident, "A, B were"},
		"a breach is no incident":  {runOf(stranded(0, 10), with(stranded(0, 10), breach)), "", ""},
		"an approval is none":      {runOf(stranded(0, 10), with(stranded(0, 10), asking)), "", ""},
	} {
		causes, got := Shared(c.run), ""
		for _, cause := range causes {
			turns := slices.Sorted(maps.Keys(cause.Verdicts))
			got += fmt.Sprint(turns, " ", cause.Verdicts[turns[0]].Triage.Class)
			for i, verdict := range cause.Verdicts {
				if verdict.Status != record.Fail {
					t.Errorf("%s: turn %d no longer fails", name, i)
				}
			}
		}
		if got != c.want || got != "" && !strings.Contains(causes[0].Note, c.note) {
			t.Errorf("%s: got %q, want %q and a note with %q: %+v", name, got, c.want, c.note, causes)
		}
	}
}

func explained(run *record.Run, seen Seen) *record.Run {
	journal := record.NewJournal(run, func(...record.Event) error { return nil }, strings.Clone)
	Explain(journal, seen)
	return journal.Snapshot()
}

func TestAnIncidentGivesItsTurnsOneCauseAndKeepsTheirEvidence(t *testing.T) {
	run := explained(runOf(stranded(0, 10), stranded(1, 11)), Seen{AgentAlive: true})
	for _, turn := range run.Turns {
		if !strings.Contains(turn.Verdict.Cause, "Ada was restarted") || turn.Evidence.Wait != evidence.TimedOut || len(run.Notes) != 1 {
			t.Errorf("got %+v, with the notes %q", turn, run.Notes)
		}
	}
}

func TestNotesOnTheWholeRun(t *testing.T) {
	silent := failed(evidence.Turn{Wait: evidence.Silent})
	for name, c := range map[string]struct {
		turn record.Turn
		seen Seen
		want string
	}{
		"rate limited":     {record.Turn{Limited: []evidence.TS{"1.0", "2.0"}}, Seen{Gap: 12 * time.Second}, "turned away 2 of our messages, so the gap between sends grew to 12s"},
		"nothing answered": {silent, Seen{}, "Ada is down"},
		"slow, by reply":   {with(silent, func(t *record.Turn) { t.Evidence.ByReply = true }), Seen{}, "raise run.pickup_timeout"},
		"the agent is up":  {silent, Seen{AgentAlive: true}, ""},
		"Slack was unread": {with(silent, func(t *record.Turn) { t.Evidence.ChatError = "503" }), Seen{}, ""},
		"nothing went out": {record.Turn{}, Seen{}, ""},
	} {
		if got := strings.Join(explained(runOf(c.turn), c.seen).Notes, "\n"); !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
