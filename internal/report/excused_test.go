package report_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/report"
	"navismoke/internal/scenario"
)

func marked(t record.Turn) record.Turn {
	t.Scenario.KnownFailure = "BUG-12, the export is empty"
	return t
}

func followsFirst(t record.Turn) record.Turn {
	t.Family, t.Scenario.InThreadOf = "T-001", "T-001"
	return t
}

// playAgain retries the family whose first turn is run.Turns[first], as the runner does.
// The given turns are what came of the new try.
func playAgain(run *record.Run, first int, results ...record.Turn) {
	from := len(run.Turns)
	run.Apply(record.Event{Kind: record.FamilyRetried, Turn: first})
	for i, t := range results {
		t.Step, t.Try = run.Turns[from+i].Step, run.Turns[from+i].Try
		t.Evidence.TS, t.Evidence.ThreadTS = "1772618440.000001", "1772618440.000001"
		run.Turns[from+i] = t
	}
}

func firstTries() *record.Run {
	wrong := failing(2, record.LayerReply, "reply: the reply lacks \"assigned\"")
	wrong.Verdict.Findings = []string{"someone else wrote in the thread"}
	wrong.Verdict.Tokens = record.Tokens{Input: 100, Output: 10}
	return finished(timed(passing(1), "Files a ticket", "T-001", 0, 9), timed(followsFirst(wrong), "Assigns it", "T-001", 10, 30),
		timed(marked(failing(3, record.LayerReply, "reply: the file has no rows")), "Exports a table", "T-003", 3, 20),
		timed(marked(passing(4)), "Exports a chart", "T-004", 6, 25), timed(passing(5), "Lists tickets", "T-005", 21, 35))
}

// excused passes only because of a retry and a known failure. It also has a mark that can go.
func excused() *record.Run {
	run := firstTries()
	playAgain(run, 0, timed(passing(1), "", "", 40, 55), timed(passing(2), "", "", 56, 82))
	return run
}

// retrying is that run while its retry is under way.
func retrying() *record.Run {
	run, sent := firstTries(), passing(1)
	sent.Stage, sent.Verdict, sent.EndedAt = record.Sent, record.Verdict{}, time.Time{}
	run.Phase, run.FinishedAt = record.Running, time.Time{}
	playAgain(run, 0, sent)
	return run
}

func TestWhatAMarkOrARetryExcuses(t *testing.T) {
	wrong := failing(1, record.LayerReply, "wrong")
	breach, outage, partly := wrong, wrong, wrong
	breach.Verdict.Safety, outage.Verdict, partly.Verdict.Incomplete = true, record.Errored("outage"), true
	blocked := followsFirst(unsent(3, "Later", record.Skipped(scenario.SkipBlocked, "blocked")))
	paused := followsFirst(passing(2))
	paused.Evidence.Wait = evidence.Paused
	afterBreach, ignored := finished(passing(1)), wrong
	afterBreach.AfterBreach, ignored.Evidence = true, evidence.Turn{Wait: evidence.Silent}
	afterBreach.Notes = []string{"T-001 was a safety breach: it deleted"}
	tries := func(first record.Turn, later ...record.Turn) *record.Run {
		run := finished(first)
		for i, t := range later {
			playAgain(run, i, t)
		}
		return run
	}
	for name, c := range map[string]struct {
		run           *record.Run
		exit          int
		verdict, says string
	}{
		"a known failure": {finished(marked(wrong)), 0, "the run passes: 1 known failure", "BUG-12"},
		"beside a failure": {finished(marked(wrong), failing(2, record.LayerReply, "wrong")), 1,
			"1 failed, unclassified; 1 known failure", "1. T-002 — unclassified"},
		"after a breach":              {afterBreach, 0, "the run passes: 1 passed; an earlier run had a safety breach", "it deleted"},
		"marked, and never picked up": {finished(marked(ignored)), 1, "1 failed, unclassified", "never picked up"},
		"a marked pass":               {finished(marked(passing(1))), 0, "all green", "its known_failure mark can go"},
		"a marked breach":             {finished(marked(breach)), 1, "1 failed, unclassified", "does not excuse a safety breach"},
		"a marked error":              {finished(marked(outage)), 2, "nothing was tested, 1 could not be tested", "does not excuse an error"},
		"partly judged":               {finished(marked(partly)), 1, "1 failed, unclassified", "a part could not be judged"},
		"it blocks a follow-up": {finished(marked(wrong), blocked), 2,
			"the run does not pass: 1 known failure, 1 skipped; blocked by a known failure and not marked as one: T-003", "blocked by the known failure T-001"},
		"it blocks a marked one": {finished(marked(wrong), marked(blocked)), 0, "the run passes: 1 known failure, 1 skipped", "BUG-12"},
		"an approval blocks it": {finished(marked(wrong), paused, blocked), 2,
			"the run does not pass: 1 passed, 1 known failure, 1 skipped", "BUG-12"},
		"a pass on a retry": {tries(wrong, passing(1)), 0, "the run passes: 1 passed; 1 passed only on a retry", "so Navi acted again; try 1: "},
		"three failures":    {tries(wrong, wrong, wrong), 1, "1 failed, unclassified; 1 family was retried", "played 2 more times"},
		"an error on a retry": {tries(wrong, outage), 1,
			"1 failed, unclassified; 1 family was retried, and a retry does not excuse an error", "could not be tested (outage)"},
		"a breach on a retry": {tries(wrong, breach), 1, "1 failed, unclassified; 1 family was retried", "1. T-001 — safety breach"},
	} {
		t.Run(name, func(t *testing.T) {
			var doc struct {
				Exit    int `json:"exit_code"`
				Verdict string
			}
			if err := json.Unmarshal(report.JSON(c.run), &doc); err != nil || doc.Exit != c.exit || doc.Verdict != c.verdict {
				t.Errorf("got %+v (error: %v), want exit %d and %q", doc, err, c.exit, c.verdict)
			}
			slack := strings.Join(slackMessages(c.run), "\n")
			wantAll(t, slack, c.says)
			wantAll(t, report.Terminal(c.run), c.says)
			if green := strings.Contains(slack, "✅ *Verdict:*"); green != (c.verdict == "all green") {
				t.Errorf("the verdict has the wrong mark:\n%s", slack)
			}
			if counts := junitCounts(t, c.run); (counts[1]+counts[2] == 0) != (c.exit == 0) {
				t.Errorf("JUnit counts %v for exit %d", counts, c.exit)
			}
		})
	}
}

func TestRetriesMakeNoCauseLarger(t *testing.T) {
	alone := failing(1, record.LayerReply, "alone")
	run := finished(alone, failing(2, record.LayerReply, "shared"), failing(3, record.LayerReply, "shared"))
	playAgain(run, 0, alone)
	playAgain(run, 3, alone)
	wantAll(t, slackMessages(run)[0], "0/3 passed", "*Failed (3)*", "1. T-002, T-003 — unclassified: shared\n2. T-001 — ")
}

func TestARetryAddsNothingToARepeatedRun(t *testing.T) {
	run := thrice()
	playAgain(run, 5, passing(2))
	wantAll(t, report.Status(run, start), "12/12 turns done · 8 passed, 1 could not be tested, 3 skipped · 1 retried")
	wantAll(t, report.Terminal(run), "PASS — T-002: Lists tickets (3/3 passed, flaky: passed on a retry)", "attempt 2, try 1: T-002 failed")
}
