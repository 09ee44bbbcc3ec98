package history

import (
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"navismoke/internal/record"
)

// Origin says where a request came from.
type Origin struct {
	// Served is set when the bot took the request, and so should resume it.
	Served bool
	// Key, unless it is empty, is the same on every delivery of one request.
	Key string
	// Target is the name of the target that was asked for, or empty for the default one.
	Target string
	// Environment is that target's environment.
	Environment string
}

// Create queues a run under a new id. If the origin's key has been seen, it
// returns that key's run instead, and fresh is false.
func (s *Store) Create(request record.Request, origin Origin) (run *record.Run, fresh bool, err error) {
	err = s.write(func(tx *sql.Tx) error {
		if run, err = load(tx, byKey, origin.Key); !errors.Is(err, ErrNotFound) {
			return err
		}
		run, fresh = &record.Run{ID: strings.ToLower(rand.Text()[:8])}, true
		if err := s.insertRun(tx, run, request, origin); err != nil {
			return err
		}
		_, err := tx.Exec(`DELETE FROM runs WHERE phase IN (?, ?)
			AND seq IN (SELECT seq FROM runs WHERE environment = ? ORDER BY seq DESC LIMIT -1 OFFSET ?)`,
			record.Reported, record.Refused, origin.Environment, s.keep)
		return err
	})
	if err != nil {
		return nil, false, s.explain("create a run", err)
	}
	return run, fresh, nil
}

func (s *Store) insertRun(tx *sql.Tx, run *record.Run, request record.Request, origin Origin) error {
	queued := record.Event{
		Kind: record.RunQueued, At: time.Now().UTC(), Request: request, Setup: record.Setup{Environment: origin.Environment},
	}
	run.Apply(queued)
	_, err := tx.Exec("INSERT INTO runs (id, served, label, rerun, phase, queued_at, target, environment) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
		run.ID, origin.Served, request.Label, request.RerunOf != "", run.Phase, queued.At.UnixMicro(), origin.Target, origin.Environment)
	if err != nil {
		return err
	}
	if err := insertEvents(tx, run.ID, queued); err != nil {
		return err
	}
	return insertKey(tx, run.ID, origin.Key)
}

// AddKey makes a key name a run that exists. A key keeps the first
// run that it named, and an empty key names none.
func (s *Store) AddKey(runID, key string) error {
	return s.explain("add a key to run "+runID, s.write(func(tx *sql.Tx) error { return insertKey(tx, runID, key) }))
}

func insertKey(tx *sql.Tx, runID, key string) error {
	if key == "" {
		return nil
	}
	// The update changes nothing. It makes a known key count as a row, so that only an unknown run is ErrNotFound.
	return found(tx.Exec("INSERT INTO request_keys SELECT ?, seq FROM runs WHERE id = ? ON CONFLICT DO UPDATE SET run = run", key, runID))
}

// Append adds events to a run, all or none. When it returns, they survive the
// death of the process. If one of them precedes an action, as a send's intent
// does, they and all earlier events survive a power cut too.
func (s *Store) Append(runID string, events ...record.Event) error {
	operation := "store an event of run " + runID
	if !slices.ContainsFunc(events, precedesAction) {
		return s.explain(operation, insertEvents(s.unsynced, runID, events...))
	}
	err := s.write(func(tx *sql.Tx) error {
		err := insertEvents(tx, runID, events...)
		for i := 0; err == nil && i < len(events); i++ {
			err = derive(tx, runID, events[i])
		}
		return err
	})
	if err == nil && slices.ContainsFunc(events, endsRun) {
		_ = os.Remove(s.endedPath(runID)) // seldom there, and harmless if it stays
	}
	return s.explain(operation, err)
}

// precedesAction is false for what was only learnt of a turn, which a resumed run would learn again.
func precedesAction(e record.Event) bool {
	return e.Kind == record.TurnSending || e.Kind == record.TeardownBegun || !e.Kind.OfTurn()
}

func endsRun(e record.Event) bool { return e.Kind == record.RunReported || e.Kind == record.RunRefused }

// executor is a database or a transaction.
type executor interface {
	Exec(query string, args ...any) (sql.Result, error)
}

func insertEvents(db executor, runID string, events ...record.Event) error {
	list, err := json.Marshal(events)
	if err != nil {
		return err
	}
	const insert = "INSERT INTO events (run, body) SELECT seq, value FROM runs CROSS JOIN json_each(?) WHERE runs.id = ?"
	return found(db.Exec(insert, string(list), runID))
}

// found is ErrNotFound for a statement that touched no row.
func found(result sql.Result, err error) error {
	if err != nil {
		return err
	}
	rows, err := result.RowsAffected()
	if err == nil && rows == 0 {
		return ErrNotFound
	}
	return err
}
