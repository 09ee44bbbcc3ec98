package history

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"navismoke/internal/record"
)

// Conditions on the runs table that pick at most one run.
const (
	byID     = "id = ?"
	byKey    = "runs.seq = (SELECT run FROM request_keys WHERE key = ?)"
	byReport = "runs.seq = (SELECT max(seq) FROM runs WHERE report_channel = ? AND report_ts = ?)"
)

// Load returns a run by its id, in any letter case.
func (s *Store) Load(id string) (*record.Run, error) {
	id = strings.ToLower(strings.TrimSpace(id))
	run, err := load(s.reader, byID, id)
	return run, s.explain(fmt.Sprintf("load run %q", id), err)
}

// ByKey returns the run that a request's key names, or ErrNotFound.
func (s *Store) ByKey(key string) (*record.Run, error) {
	run, err := load(s.reader, byKey, key)
	return run, s.explain("find the run of a request", err)
}

// ByReport returns the run whose report is this message, or ErrNotFound.
func (s *Store) ByReport(report record.Post) (*record.Run, error) {
	run, err := load(s.reader, byReport, report.Channel, report.TS)
	return run, s.explain("find the run of a report", err)
}

// Served reports whether a bot took a run's request.
func (s *Store) Served(id string) (served bool, err error) {
	err = s.reader.QueryRow("SELECT served FROM runs WHERE id = ?", id).Scan(&served)
	return served, s.explain("find who took run "+id, err)
}

// querier is a database or a transaction.
type querier interface {
	Query(query string, args ...any) (*sql.Rows, error)
}

func load(q querier, condition string, args ...any) (*record.Run, error) {
	runs, err := loadAll(q, condition, args...)
	if err != nil {
		return nil, err
	}
	if len(runs) == 0 {
		return nil, ErrNotFound
	}
	return runs[0], nil
}

// loadAll folds the events of the runs that meet a condition, in one snapshot.
func loadAll(q querier, condition string, args ...any) ([]*record.Run, error) {
	rows, err := q.Query("SELECT id, body FROM runs LEFT JOIN events ON run = runs.seq WHERE "+condition+
		" ORDER BY runs.seq, events.seq", args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var runs []*record.Run
	for rows.Next() {
		var id string
		var body []byte
		if err := rows.Scan(&id, &body); err != nil {
			return nil, err
		}
		if len(runs) == 0 || runs[len(runs)-1].ID != id {
			runs = append(runs, &record.Run{ID: id})
		}
		if err := fold(runs[len(runs)-1], body); err != nil {
			return nil, fmt.Errorf("%w: an event of run %s: %w", errDamaged, id, err)
		}
	}
	if err := rows.Err(); err != nil {
		return nil, err
	}
	return runs, nil
}

// fold applies a stored event, once it is sure that the event fits the run.
func fold(run *record.Run, body []byte) error {
	var e record.Event
	if err := json.Unmarshal(body, &e); err != nil {
		return err
	}
	switch {
	case !e.Kind.OfTurn() && !e.Kind.OfRun():
		return fmt.Errorf("unknown kind %q", e.Kind)
	case (run.Phase == "") != (e.Kind == record.RunQueued):
		return fmt.Errorf("%q is out of place", e.Kind)
	case e.Kind.OfTurn() && (e.Turn < 0 || e.Turn >= len(run.Turns)):
		return fmt.Errorf("there is no turn %d", e.Turn)
	case e.Kind == record.TurnJudged && e.Verdict == nil:
		return errors.New("a judged turn has no verdict")
	}
	run.Apply(e)
	return nil
}
