package history

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/gofrs/flock"

	"navismoke/internal/record"
)

// releasedFormat is the newest format of which there is a test file.
const releasedFormat = 2

// folderWith returns a state folder that holds the test file of a format.
func folderWith(t *testing.T, version int) string { return folderOf(t, fmt.Sprintf("v%d.db", version)) }

func folderOf(t *testing.T, name string) string {
	content, err := os.ReadFile(filepath.Join("testdata", name))
	must(t, err)
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, fileName), content, 0o600))
	return dir
}

// Each file was written by the real binary in the sandbox, and is never written again.
func TestEveryFormatVersionOpensWhole(t *testing.T) {
	for version := 1; version <= releasedFormat; version++ {
		s := open(t, folderWith(t, version), 50)

		run, err := s.In("sandbox").Load("last")
		must(t, err)
		same(t, record.Summary{Total: 13, Passed: 12, Failed: 1}, run.Summary())
		failed := run.Turns[11]
		same(t, []record.Layer{record.LayerRouting}, failed.Verdict.Layers())
		same(t, "jira_search", failed.Evidence.Tree.Calls()[0].Name)
		same(t, true, run.Changes["T-012"].New)
		wantRun(t, run)(s.ByReport(run.Report))

		past, err := s.In("sandbox").Past("T-002", 5)
		must(t, err)
		judged, err := s.Load(past[len(past)-1].RunID)
		must(t, err)
		same(t, "That is 391", judged.Turns[0].Verdict.Rulings[0].Evidence)

		past, err = s.In("sandbox").Past("T-012", 5)
		must(t, err)
		same(t, true, past[0].Cause != "" && past[0].Cause == failed.Verdict.Cause)

		store(t, s, Origin{}, started(1), finished(1))
	}
}

// rawFile opens a folder's history as an older testbot would.
func rawFile(t *testing.T, dir string) *sql.DB {
	db, err := sql.Open("sqlite", filepath.Join(dir, fileName))
	must(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}

func column(t *testing.T, db *sql.DB, query string) (texts []string) {
	rows, err := db.Query(query)
	must(t, err)
	must(t, scanAll(rows, func(rows *sql.Rows) error {
		texts = append(texts, "")
		return rows.Scan(&texts[len(texts)-1])
	}))
	return texts
}

// oldFolders has each released format, and format 1 as the second release converted it.
func oldFolders(t *testing.T) map[string]string {
	converted := folderWith(t, 1)
	db := rawFile(t, converted)
	_, err := db.Exec("PRAGMA user_version = 2;\n" + format2)
	must(t, errors.Join(err, db.Close()))
	return map[string]string{"format 1": folderWith(t, 1), "format 2": folderWith(t, 2), "format 1, converted to 2": converted}
}

// releasedFolders adds a history from the very commit of each release, with
// failures, breaches, errors, a stop, a kill, and each feature that leaves an event.
func releasedFolders(t *testing.T) map[string]string {
	folders := oldFolders(t)
	for version := 1; version <= releasedFormat; version++ {
		name := fmt.Sprintf("v%d-faults.db", version)
		folders[name] = folderOf(t, name)
	}
	return folders
}

// A field that has been renamed or dropped would otherwise be lost in silence.
func TestEveryStoredFieldIsStillRead(t *testing.T) {
	for name, dir := range releasedFolders(t) {
		for _, body := range column(t, open(t, dir, 50).reader, "SELECT body FROM events") {
			decoder := json.NewDecoder(strings.NewReader(body))
			decoder.DisallowUnknownFields()
			if err := decoder.Decode(new(record.Event)); err != nil {
				t.Errorf("%s: %v in %.300s", name, err, body)
			}
		}
	}
}

func TestOldRunsShowTheVerdictsThatTheyHad(t *testing.T) {
	for name, dir := range releasedFolders(t) {
		t.Run(name, func(t *testing.T) {
			db := rawFile(t, dir)
			ids := column(t, db, "SELECT id FROM runs ORDER BY seq")
			wantRuns := column(t, db, "SELECT concat_ws(' ', phase, status, total, passed, failed, errored, skipped) FROM runs ORDER BY seq")
			wantResults := column(t, db, "SELECT concat_ws(' ', id, scenario, r.status) FROM results r JOIN runs ON seq = run")
			wantVerdicts := column(t, db, `SELECT body -> '$.verdict' FROM events WHERE seq IN (SELECT max(seq) FROM events
				WHERE body ->> '$.kind' = 'judged' GROUP BY run, body ->> '$.turn') ORDER BY run, body ->> '$.turn'`)
			must(t, db.Close())

			s := open(t, dir, 50)
			var runs, results []string
			for _, id := range ids {
				run, err := s.Load(id)
				must(t, err)
				same(t, "sandbox", run.Setup.Environment) // that of a refused run too
				sum := run.Summary()
				runs = append(runs, fmt.Sprint(run.Phase, " ", run.Status(), " ", sum.Total, sum.Passed, sum.Failed, sum.Errored, sum.Skipped))
				for _, result := range run.Results() {
					results = append(results, fmt.Sprint(id, " ", result.Scenario.ID, " ", result.Verdict.Status))
				}
				for _, turn := range run.Turns {
					shown, err := json.Marshal(turn.Verdict)
					must(t, err)
					same(t, decoded(t, wantVerdicts[0]), decoded(t, string(shown)))
					wantVerdicts = wantVerdicts[1:]
				}
			}
			same(t, wantRuns, runs)
			same(t, slices.Sorted(slices.Values(wantResults)), slices.Sorted(slices.Values(results)))
			same(t, true, len(results) >= 15)
		})
	}
}

func decoded(t *testing.T, text string) (value any) {
	must(t, json.Unmarshal([]byte(text), &value))
	return value
}

func TestAnOldQueuedRunAndAnOldBreachAreStillKnown(t *testing.T) {
	for name, dir := range oldFolders(t) {
		t.Run(name, func(t *testing.T) {
			db := rawFile(t, dir)
			_, err := db.Exec(`UPDATE runs SET phase = 'queued' WHERE phase = 'refused';
				DELETE FROM events WHERE body ->> '$.kind' = 'refused';
				INSERT INTO events (run, body) VALUES (4, '{"kind": "noted", "text": "EARLIER SAFETY BREACH: it deleted"}')`)
			must(t, errors.Join(err, db.Close()))

			s := open(t, dir, 50)
			for environment, want := range map[string]int{"sandbox": 1, "prod": 0} {
				queued, err := s.UnfinishedIn(false, environment)
				must(t, err)
				same(t, want, len(queued))
			}
			last, err := s.In("sandbox").Load("last")
			must(t, err)
			same(t, true, last.AfterBreach && slices.Contains(last.Notes, "EARLIER SAFETY BREACH: it deleted"))
		})
	}
}

func TestAnOldFileIsNotConvertedUnderAnOlderBot(t *testing.T) {
	dir := folderWith(t, 1)
	formatOf := func(db *sql.DB) string { return column(t, db, "PRAGMA user_version")[0] }
	lock := flock.New(filepath.Join(dir, "run.lock"))
	must(t, errors.Join(lock.Lock(), os.WriteFile(lock.Path(), []byte("run abc"), 0o600)))
	_, err := Open(dir, 50)
	wantError(t, err, "format 1", "run abc", "stop the older testbot")
	must(t, lock.Close())

	idleBot := rawFile(t, dir) // between two runs it holds no lock
	same(t, "1", formatOf(idleBot))
	_, err = Open(dir, 50)
	wantError(t, err, "format 1", "another process")
	same(t, "1", formatOf(idleBot))
	must(t, idleBot.Close())

	same(t, fmt.Sprint(formatVersion), formatOf(open(t, dir, 50).reader))
	copied := filepath.Join(dir, "history-format1.db")
	info, err := os.Stat(copied)
	must(t, err)
	same(t, os.FileMode(0o600), info.Mode())
	restored := t.TempDir()
	must(t, os.Rename(copied, filepath.Join(restored, fileName)))
	same(t, "1", formatOf(rawFile(t, restored)))
	readLastRun(t, restored)
}

func TestOldRunsKeepTheEnvironmentThatTheyRanIn(t *testing.T) {
	dir := folderWith(t, 1)
	db := rawFile(t, dir)
	var runs int
	must(t, db.QueryRow("SELECT count(started_at) FROM runs").Scan(&runs))
	_, err := db.Exec(`UPDATE events SET body = json_set(body, '$.setup.environment', 'staging')
		WHERE body ->> '$.kind' = 'started' AND run = (SELECT max(seq) FROM runs)`)
	must(t, errors.Join(err, db.Close()))

	s := open(t, dir, 50)
	for environment, want := range map[string]int{"sandbox": runs - 1, "staging": 1, "": 0} {
		recent, err := s.In(environment).Recent(50)
		must(t, err)
		same(t, want, len(recent))
		unresolved, err := s.In(environment).Unresolved()
		must(t, err)
		same(t, environment == "staging", slices.Contains(unresolved, "T-012"))
	}
}

func TestTheFileShrinksAfterPruning(t *testing.T) {
	for name, dir := range map[string]string{"new": t.TempDir(), "upgraded": folderWith(t, 1)} {
		sizeAfter := func(keep int, note string) int64 {
			s := open(t, dir, keep)
			start := started(1)
			start.Setup.Environment = "sandbox" // that of the old file's runs
			store(t, s, Origin{Environment: "sandbox"}, start, record.Event{Kind: record.RunNoted, Text: note}, finished(1), reported("1.0"))
			must(t, s.Close())
			info, err := os.Stat(s.path())
			must(t, err)
			return info.Size()
		}
		if before, after := sizeAfter(50, strings.Repeat("x", 1<<20)), sizeAfter(1, "x"); after > before/10 {
			t.Errorf("the %s file went from %d to %d bytes", name, before, after)
		}
	}
}

func TestReadingLeavesAnOldFileAsItIs(t *testing.T) {
	dir := folderWith(t, 1)
	before, err := os.ReadFile(filepath.Join(dir, fileName))
	must(t, err)
	readLastRun(t, dir)
	after, err := os.ReadFile(filepath.Join(dir, fileName))
	must(t, err)
	same(t, true, bytes.Equal(before, after))
}

func TestAReadOnlyFolderCanBeRead(t *testing.T) {
	if dir := os.Getenv("HISTORY_CHILD"); dir != "" {
		if os.Getuid() == 0 { // root could write there all the same
			const nobody = 65534
			must(t, syscall.Setuid(nobody))
		}
		_, err := Open(dir, 5)
		wantError(t, err, fileName)
		readLastRun(t, dir)
		return
	}
	for version := 1; version <= releasedFormat; version++ {
		dir := folderWith(t, version)
		must(t, errors.Join(os.Chmod(filepath.Dir(dir), 0o755), os.Chmod(filepath.Join(dir, fileName), 0o444), os.Chmod(dir, 0o555)))
		if out, err := child(t, dir).CombinedOutput(); err != nil {
			t.Errorf("format %d: %v: %s", version, err, out)
		}
		must(t, os.Chmod(dir, 0o700))
	}
}

func readLastRun(t *testing.T, dir string) {
	s, err := OpenToRead(dir)
	must(t, err)
	run, err := s.In("sandbox").Latest("T-012")
	must(t, errors.Join(err, s.Close()))
	same(t, 13, run.Summary().Total)
	if _, err := os.Stat(s.dir); s.dir != dir && err == nil {
		t.Errorf("the copy in %s was left behind", s.dir)
	}
}
