package rejudge

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"navismoke/internal/config"
	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
	"navismoke/judge"
)

const scenarios = `
- id: A
  title: Creates
  message: Create a ticket.
  expect: It gives the key.
  reply_matches: ['(?P<ticket>SBX-\d+)']
  verify: [jira, exists, "{ticket}"]
  retries: 1
- id: B
  title: Assigns
  in_thread_of: A
  message: Assign {ticket} to me.
  expect: It confirms.
  reply_contains: ["{ticket}"]
`

func planOf(t *testing.T, text string) scenario.Plan {
	t.Helper()
	path := filepath.Join(t.TempDir(), "scenarios.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := scenario.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	plan, err := file.Plan(scenario.Selection{}, scenario.Settings{}, time.Now())
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

// try is one play of the family: the ticket that A's reply gave, verify's exit status, and B's reply.
type try struct {
	ticket string
	exit   int
	reply  string
}

// stored folds a run of the scenarios. Its verdicts are all errors, so that none can pass for a new one.
func stored(t *testing.T, tries ...try) *record.Run {
	run := &record.Run{ID: "r1"}
	run.Apply(record.Event{Kind: record.RunStarted, Plan: planOf(t, scenarios)})
	for n, try := range tries {
		if n > 0 {
			run.Apply(record.Event{Kind: record.FamilyRetried, Turn: 2 * (n - 1)})
		}
		judged := func(turn int, reply string, verify *evidence.Command) {
			run.Apply(record.Event{Kind: record.TurnJudged, Turn: turn, Verdict: new(record.Errored("stale")), Evidence: &evidence.Turn{
				Sent: run.Turns[turn].Scenario.Message, ThreadTS: evidence.TS(string(rune('1'+n)) + ".0"), Wait: evidence.Reacted, Untraced: true,
				Reactions: []string{"white_check_mark"}, Reply: []evidence.Message{{Text: reply}}, Verify: verify,
			}})
		}
		judged(2*n, "I created "+try.ticket+", like OPS-1.", &evidence.Command{Argv: []string{"jira", "exists", try.ticket}, Exit: try.exit})
		run.Apply(record.Event{Kind: record.TurnFilled, Turn: 2*n + 1, Values: map[string]string{"ticket": try.ticket}})
		judged(2*n+1, try.reply, nil)
	}
	run.Apply(record.Event{Kind: record.RunFinished, At: time.Now()})
	return run
}

func TestRun(t *testing.T) {
	good, wrongTicket, missing := try{"SBX-7", 0, "Assigned SBX-7."}, try{"SBX-1", 0, "Assigned SBX-107."}, try{"SBX-7", 1, "Assigned SBX-7."}
	const verify = "  verify: [jira, exists, \"{ticket}\"]\n"
	for name, c := range map[string]struct {
		tries []try
		// In today's file, old is replaced with today.
		old, today string
		// want is the status of the run, of A and of B. why is in one of their lines.
		want, why string
	}{
		"nothing changed":         {[]try{good}, "", "", "pass pass pass", ""},
		"the wrong ticket":        {[]try{wrongTicket}, "", "", "fail pass fail", `lacks "SBX-1"`},
		"verify did not hold":     {[]try{missing}, "", "", "fail fail pass", "exited with 1"},
		"verify is dropped":       {[]try{missing}, verify, "", "pass pass pass", ""},
		"verify is another":       {[]try{good}, "exists", "is-open", "error error pass", "rejudge runs no command"},
		"verify is new":           {[]try{good}, "  reply_contains:", verify + "  reply_contains:", "error pass error", "rejudge runs no command"},
		"another value is caught": {[]try{good}, "SBX-", "OPS-", "error error error", "its message or its thread has changed"},
		"no value is caught":      {[]try{good}, "SBX-", "ABC-", "fail fail error", "do not capture"},
		"each try has its value":  {[]try{wrongTicket, good}, "", "", "pass pass pass", ""},
		"retries are dropped":     {[]try{wrongTicket, good}, "  retries: 1\n", "", "fail pass fail", `lacks "SBX-1"`},
		"marked as known":         {[]try{wrongTicket}, "  reply_contains:", "  known_failure: BUG-1\n  reply_contains:", "pass pass fail", ""},
		"skipped today":           {[]try{wrongTicket}, "  reply_contains:", "  skip: later\n  reply_contains:", "pass pass skip", "later"},
		"sent by someone else":    {[]try{good}, "  reply_contains:", "  as: intern\n  reply_contains:", "error pass error", "another request"},
		"waits for more":          {[]try{good}, "  reply_contains:", "  wait_for: later\n  reply_contains:", "error pass error", "another request"},
		"the run's id":            {[]try{{"SBX-7", 0, "SBX-7 is in r1."}}, `contains: ["{ticket}"]`, `contains: ["{run_id}"]`, "pass pass pass", ""},
		"gone from the file":      {[]try{wrongTicket}, "id: B", "id: C", "pass pass skip", "no longer in the scenario file"},
	} {
		t.Run(name, func(t *testing.T) {
			run, plan := stored(t, c.tries...), planOf(t, strings.Replace(scenarios, c.old, c.today, 1))
			if err := Run(t.Context(), run, plan, config.Default(), judge.New(judge.Options{Untraced: true}), strings.Clone); err != nil {
				t.Fatal(err)
			}
			got, lines := string(run.Status()), ""
			for _, result := range run.Results() {
				got, lines = got+" "+string(result.Verdict.Status), lines+result.Verdict.Diverged+"\n"
			}
			if got != c.want || !strings.Contains(lines, c.why) || strings.Contains(lines, "stale") {
				t.Errorf("got %q, want %q and %q in:\n%s", got, c.want, c.why, lines)
			}
		})
	}
}
