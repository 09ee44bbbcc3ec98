package history

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"navismoke/internal/record"
)

func TestOnlyTheOwnerHasAccess(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "state ?#%41")
	s := open(t, dir, 5)
	store(t, s, Origin{})
	unlock, err := s.Lock(t.Context(), "me", nil)
	must(t, err)
	defer unlock()
	modes := map[string]fs.FileMode{}
	must(t, filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		modes[info.Name()] = info.Mode().Perm()
		return err
	}))
	same(t, map[string]fs.FileMode{
		"state ?#%41": 0o700, "history.db": 0o600, "history.db-wal": 0o600, "history.db-shm": 0o600, "format.lock": 0o600, "run.lock": 0o600,
	}, modes)
}

func TestBadSettings(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(file, nil, 0o600))
	_, err := Open(file, 5)
	wantError(t, err, file, "state_dir")
	_, err = Open(t.TempDir(), 0)
	wantError(t, err, "keep_runs")
}

func TestABadFileIsRefusedAndLeftAlone(t *testing.T) {
	for name, c := range map[string]struct {
		sql, want string
		spoil     func([]byte) []byte
	}{
		"newer":     {sql: "PRAGMA user_version = 99", want: "upgrade testbot"},
		"foreign":   {sql: "PRAGMA application_id = 0; PRAGMA user_version = 0; PRAGMA journal_mode = DELETE", want: "another program's"},
		"text":      {spoil: func([]byte) []byte { return []byte("my notes\n") }, want: "move its folder aside"},
		"truncated": {spoil: func(b []byte) []byte { return b[:len(b)/2] }, want: "move its folder aside"},
		"bad page":  {spoil: func(b []byte) []byte { clear(b[3*4096 : 4*4096]); return b }, want: "move its folder aside"},
	} {
		t.Run(name, func(t *testing.T) {
			s := open(t, t.TempDir(), 5)
			store(t, s, Origin{}, started(1))
			must(t, s.Close())
			db, err := sql.Open("sqlite", s.path())
			must(t, err)
			_, err = db.Exec(c.sql)
			must(t, errors.Join(err, db.Close()))
			before, err := os.ReadFile(s.path())
			must(t, err)
			if c.spoil != nil {
				before = c.spoil(before)
				must(t, os.WriteFile(s.path(), before, 0o600))
			}

			_, err = Open(s.dir, 5)
			wantError(t, err, s.path(), c.want)
			after, err := os.ReadFile(s.path())
			must(t, err)
			if !bytes.Equal(before, after) {
				t.Error("the file was changed")
			}
		})
	}
}

func TestReadingDoesNotWait(t *testing.T) {
	s := open(t, t.TempDir(), 5)
	run := store(t, s, Origin{})
	unlock, err := s.Lock(t.Context(), "me", nil)
	must(t, err)
	defer unlock()
	must(t, s.write(func(tx *sql.Tx) error {
		_, err := tx.Exec("DELETE FROM runs")
		wantRun(t, run)(s.Load(run.ID))
		wantRun(t, run)(open(t, s.dir, 5).Load(run.ID))
		return err
	}))
}

// child runs the calling test again in another process, which finds dir in HISTORY_CHILD.
func child(t *testing.T, dir string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), "HISTORY_CHILD="+dir)
	return cmd
}

func TestProcessesShareANewHistory(t *testing.T) {
	const processes, notes = 4, 20
	if dir := os.Getenv("HISTORY_CHILD"); dir != "" {
		s := open(t, dir, 5)
		run, _, err := s.Create(record.Request{}, Origin{Key: "shared", Environment: "dev"})
		must(t, err)
		for i := range notes {
			must(t, s.Append(run.ID, record.Event{Kind: record.RunNoted, Text: fmt.Sprint(os.Getpid(), i)}))
		}
		return
	}
	dir := t.TempDir()
	var wg sync.WaitGroup
	for range processes {
		wg.Go(func() {
			if out, err := child(t, dir).CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
	wg.Wait()
	runs, err := open(t, dir, 5).UnfinishedIn(false, "dev")
	must(t, err)
	same(t, 1, len(runs))
	same(t, processes*notes, len(runs[0].Notes))
}

func TestAKilledOwnerLosesNoEventAndHoldsNothing(t *testing.T) {
	if dir := os.Getenv("HISTORY_CHILD"); dir != "" {
		s := open(t, dir, 5)
		unlock, err := s.Lock(t.Context(), "the child", nil)
		must(t, err)
		defer unlock()
		fmt.Println(store(t, s, Origin{}, append([]record.Event{started(1)}, turnEvents(0, record.Pass)...)...).ID)
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	dir := t.TempDir()
	cmd := child(t, dir)
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	must(t, errors.Join(inErr, outErr, cmd.Start()))
	defer in.Close()
	var id, holder string
	_, err := fmt.Fscanln(out, &id)
	must(t, err)

	s := open(t, dir, 5)
	unlock, err := s.Lock(t.Context(), "the parent", func(name string) {
		holder = name
		must(t, cmd.Process.Kill())
		wantError(t, cmd.Wait(), "killed")
	})
	must(t, err)
	defer unlock()
	same(t, "the child", holder)
	run, err := s.Load(id)
	must(t, err)
	same(t, record.Pass, run.Turns[0].Verdict.Status)
}

func TestWaitingForTheLock(t *testing.T) {
	s := open(t, t.TempDir(), 5)
	synctest.Test(t, func(t *testing.T) {
		var waits []string
		waiting := func(holder string) { waits = append(waits, holder) }
		unlock, err := s.Lock(t.Context(), "run one", waiting)
		must(t, err)

		start := time.Now()
		_, err = s.Lock(t.Context(), "run two", waiting)
		wantError(t, err, "ten minutes", "run one")
		same(t, 10*time.Minute, time.Since(start))
		same(t, []string{"run one"}, waits)

		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		if _, err = s.Lock(ctx, "run two", nil); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v, want a cancellation", err)
		}

		time.AfterFunc(time.Minute, unlock)
		second, err := s.Lock(t.Context(), "run two", nil)
		must(t, err)
		defer second()
		unlock()
		_, err = s.Lock(t.Context(), "run three", nil)
		wantError(t, err, "run two")
	})
}
