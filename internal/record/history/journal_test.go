package history

import (
	"errors"
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same(t testing.TB, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func wantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

func open(t testing.TB, dir string, keep int) *Store {
	t.Helper()
	s, err := Open(dir, keep)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func at(second int) time.Time { return time.Unix(1_800_000_000+int64(second), 0).UTC() }

func started(turns int) record.Event {
	e := record.Event{Kind: record.RunStarted, At: at(0), Setup: record.Setup{Environment: "dev"}}
	for i := range turns {
		e.Plan.Steps = append(e.Plan.Steps, scenario.Step{Scenario: scenario.Scenario{ID: fmt.Sprintf("T-%03d", i+1), Message: "say 'hi' 👋"}})
	}
	return e
}

func turnEvents(turn int, status record.Status) []record.Event {
	seen := &evidence.Turn{
		Reply: []evidence.Message{{TS: "2.0", Text: strings.Repeat("an answer ", 50)}},
		Tree: evidence.Tree{{
			ID: "trace", Rounds: 3, Delegations: []evidence.Delegation{{Resolved: "jira"}},
			Calls: []evidence.ToolCall{{Name: "search", Preview: strings.Repeat("a result ", 200)}, {Name: "read"}, {Name: "search"}},
		}},
	}
	return []record.Event{
		{Kind: record.TurnSending, At: at(1), Turn: turn, Intent: record.Intent{Text: "hi"}},
		{Kind: record.TurnSent, At: at(2), Turn: turn, TS: "1.0"},
		{Kind: record.TurnClaimed, At: at(3), Turn: turn, Text: "trace"},
		{Kind: record.TurnJudged, At: at(5), Turn: turn, EndedAt: at(4), Evidence: seen, Verdict: &record.Verdict{Status: status}},
	}
}

func finished(second int) record.Event { return record.Event{Kind: record.RunFinished, At: at(second)} }

func reported(ts evidence.TS) record.Event {
	return record.Event{Kind: record.RunReported, At: at(99), Post: record.Post{Channel: "C1", TS: ts}}
}

// store creates a run with these events, and returns it as folded in memory.
func store(t testing.TB, s *Store, origin Origin, events ...record.Event) *record.Run {
	t.Helper()
	if origin.Environment == "" {
		origin.Environment = "dev"
	}
	run, fresh, err := s.Create(record.Request{Label: "v1'; --"}, origin)
	must(t, err)
	same(t, true, fresh)
	for _, e := range events {
		must(t, s.Append(run.ID, e))
		run.Apply(e)
	}
	return run
}

// wantRun checks the results of a look-up. A nil run stands for ErrNotFound.
func wantRun(t *testing.T, want *record.Run) func(*record.Run, error) {
	return func(got *record.Run, err error) {
		t.Helper()
		if want != nil {
			must(t, err)
		} else if !errors.Is(err, ErrNotFound) {
			t.Errorf("got %v, want ErrNotFound", err)
		}
		same(t, want, got)
	}
}

func TestARunComesBackAsItWas(t *testing.T) {
	dir := t.TempDir()
	events := append([]record.Event{started(2)}, turnEvents(0, record.Pass)...)
	events = append(events, turnEvents(1, record.Pass)...)
	events = append(events, turnEvents(1, record.Fail)[3], record.Event{Kind: record.RunNoted, Text: "a\x00note"}, finished(9), reported("9.0"))
	run := store(t, open(t, dir, 5), Origin{Key: "k"}, events...)

	s := open(t, dir, 5)
	wantRun(t, run)(s.Load(" " + strings.ToUpper(run.ID)))
	keyed, err := s.ByKey("k")
	wantRun(t, run)(keyed, err)
	wantRun(t, run)(s.ByReport(run.Report))
	wantRun(t, nil)(s.ByReport(record.Post{Channel: "C2", TS: "9.0"}))
	wantRun(t, nil)(s.Load("absent"))
	wantRun(t, nil)(nil, s.Append("absent", finished(1)))

	var summary, results string
	must(t, s.reader.QueryRow(`SELECT concat_ws(' ', label, phase, status, finished_at - started_at, total, passed, failed, errored, skipped),
		(SELECT group_concat(concat_ws(' ', scenario, status, took, rounds, agents, tools), '; ' ORDER BY scenario) FROM results)
		FROM runs`).Scan(&summary, &results))
	same(t, "v1'; -- reported fail 9000000 2 1 1 0 0", summary)
	same(t, `T-001 pass 2000000 3 ["jira"] ["read","search"]; T-002 fail 2000000 3 ["jira"] ["read","search"]`, results)
}

func TestPhases(t *testing.T) {
	s := open(t, t.TempDir(), 50)
	bot := Origin{Served: true}
	queued, running := store(t, s, bot), store(t, s, bot, started(1))
	store(t, s, bot, record.Event{Kind: record.RunRefused, At: at(50)})
	wantRun(t, nil)(s.In("dev").Load("last"))
	unreported := store(t, s, bot, started(1), finished(9))
	store(t, s, bot, started(1), finished(8), record.Event{Kind: record.RunReported, Text: "Slack is down"})
	typed := store(t, s, Origin{})

	wantRun(t, unreported)(s.In("dev").Load("last"))
	wantRun(t, nil)(s.ByReport(record.Post{}))
	for served, want := range map[bool][]*record.Run{true: {queued, running, unreported}, false: {typed}} {
		got, err := s.UnfinishedIn(served, "dev")
		must(t, err)
		same(t, want, got)
	}
}

func TestKeys(t *testing.T) {
	s := open(t, t.TempDir(), 5)
	first, second := store(t, s, Origin{Key: "a"}), store(t, s, Origin{})
	must(t, s.AddKey(first.ID, "b"))
	must(t, s.AddKey(second.ID, "b"))
	must(t, s.AddKey(second.ID, ""))
	for _, key := range []string{"a", "b"} {
		run, fresh, err := s.Create(record.Request{}, Origin{Key: key})
		wantRun(t, first)(run, err)
		same(t, false, fresh)
		wantRun(t, first)(s.ByKey(key))
	}
	run, err := s.ByKey("")
	wantRun(t, nil)(run, err)
	wantRun(t, nil)(nil, s.AddKey("absent", "c"))
}

func TestPruningSparesUnfinishedRunsAndOtherEnvironments(t *testing.T) {
	s := open(t, t.TempDir(), 2)
	staging := started(1)
	staging.Setup.Environment = "staging"
	elsewhere := store(t, s, Origin{Environment: "staging"}, staging, finished(1), reported("1.0"))
	unfinished := store(t, s, Origin{Environment: "dev"}, started(1), finished(1))
	var runs []*record.Run
	for _, key := range []string{"a", "b", "c"} {
		runs = append(runs, store(t, s, Origin{Key: key, Environment: "dev"}, started(1), finished(1), reported("1.0")))
	}
	wantRun(t, elsewhere)(s.Load(elsewhere.ID))
	wantRun(t, unfinished)(s.Load(unfinished.ID))
	wantRun(t, nil)(s.Load(runs[0].ID))
	wantRun(t, runs[1])(s.Load(runs[1].ID))
	var left [3]int
	must(t, s.reader.QueryRow(`SELECT (SELECT count(DISTINCT run) FROM events), (SELECT count(*) FROM results),
		(SELECT count(*) FROM request_keys)`).Scan(&left[0], &left[1], &left[2]))
	same(t, [3]int{4, 4, 2}, left)
}

func TestABadEventIsDamage(t *testing.T) {
	s := open(t, t.TempDir(), 50)
	for body, want := range map[string]string{
		`{"kind":"sent","turn":1}`:  "no turn 1",
		`{"kind":"sent","turn":-1}`: "no turn -1",
		`{"kind":"judged"}`:         "no verdict",
		`{"kind":"queued"}`:         "out of place",
		`{"kind":"sand"}`:           "unknown kind",
		`{"kind":`:                  "JSON",
	} {
		run := store(t, s, Origin{}, started(1))
		_, err := s.writer.Exec("INSERT INTO events (run, body) SELECT seq, ? FROM runs WHERE id = ?", body, run.ID)
		must(t, err)
		_, err = s.Load(run.ID)
		wantError(t, err, "damaged", run.ID, want, "move its folder aside")
	}
	_, err := s.UnfinishedIn(false, "dev")
	wantError(t, err, "damaged")
}

func TestWhatPrecedesAnActionIsSynced(t *testing.T) {
	s := open(t, t.TempDir(), 5)
	run := store(t, s, Origin{})
	must(t, s.Append(run.ID, started(1)))
	var level int
	must(t, s.writer.QueryRow("PRAGMA synchronous").Scan(&level))
	const full = 2
	same(t, full, level)

	// With the other connection closed, only what is synced can be stored.
	must(t, s.unsynced.Close())
	for _, e := range append(turnEvents(0, record.Pass), finished(9), reported("9.0")) {
		same(t, !e.Kind.OfTurn() || e.Kind == record.TurnSending, s.Append(run.ID, e) == nil)
	}
}

func TestEventsAreStoredAllOrNone(t *testing.T) {
	s := open(t, t.TempDir(), 5)
	run := store(t, s, Origin{}, started(1))
	events := turnEvents(0, record.Pass)
	// The last has no verdict, so the run cannot be summarized.
	wantError(t, s.Append(run.ID, events[0], record.Event{Kind: record.TurnJudged}, finished(9)), "no verdict")
	wantRun(t, run)(s.Load(run.ID))
}

// BenchmarkTurn also reports CPU time, which leaves out the wait for the disk.
func BenchmarkTurn(b *testing.B) {
	s := open(b, b.TempDir(), 5)
	run, events := store(b, s, Origin{}, started(1)), turnEvents(0, record.Pass)
	cpu := func() int64 {
		var usage syscall.Rusage
		must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return usage.Utime.Nano() + usage.Stime.Nano()
	}
	before := cpu()
	for b.Loop() {
		for _, e := range events {
			must(b, s.Append(run.ID, e))
		}
	}
	b.ReportMetric(float64(cpu()-before)/float64(b.N), "cpu-ns/op")
}

// BenchmarkOpen opens 500 runs of 13 scenarios, and loads the last.
func BenchmarkOpen(b *testing.B) {
	dir := b.TempDir()
	s, events := open(b, dir, 500), []record.Event{started(13)}
	for turn := range 13 {
		events = append(events, turnEvents(turn, record.Pass)...)
	}
	for range 500 {
		store(b, s, Origin{}, append(events, finished(9), reported("1.0"))...)
	}
	for b.Loop() {
		s, err := Open(dir, 500)
		must(b, err)
		_, err = s.In("dev").Load("last")
		must(b, errors.Join(err, s.Close()))
	}
}
