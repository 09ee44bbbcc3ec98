package history

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"navismoke/internal/record"
)

// Environment is the part of the history that ran in one environment.
type Environment struct {
	store *Store
	name  string
}

// In returns the runs and results of the named environment.
func (s *Store) In(environment string) Environment { return Environment{s, environment} }

// IsLast reports whether id stands for the run that finished last.
func IsLast(id string) bool { return strings.EqualFold(strings.TrimSpace(id), "last") }

// Load returns the environment's run that finished last if id is "last", and otherwise any run by its id.
func (e Environment) Load(id string) (*record.Run, error) {
	if !IsLast(id) {
		return e.store.Load(id)
	}
	run, err := load(e.store.reader, `runs.seq = (SELECT seq FROM runs WHERE environment = ? AND finished_at IS NOT NULL AND phase <> ?
		ORDER BY finished_at DESC, seq DESC LIMIT 1)`, e.name, record.Refused)
	return run, e.store.explain(`load run "last"`, err)
}

// UnfinishedIn returns the runs of the bot, or else those of the command line,
// that have been neither reported nor refused, oldest first.
func (s *Store) UnfinishedIn(served bool, environments ...string) ([]*record.Run, error) {
	runs, err := loadAll(s.reader, "environment IN (SELECT value FROM json_each(?)) AND served = ? AND phase NOT IN (?, ?)",
		nameSet(slices.Clone(environments)), served, record.Reported, record.Refused)
	return runs, s.explain("find unfinished runs", err)
}

// StartedOutside is UnfinishedIn for the runs that started in any other environment.
func (s *Store) StartedOutside(served bool, environments ...string) ([]*record.Run, error) {
	runs, err := loadAll(s.reader, "environment NOT IN (SELECT value FROM json_each(?)) AND served = ? AND phase IN (?, ?)",
		nameSet(slices.Clone(environments)), served, record.Running, record.Finished)
	return runs, s.explain("find unfinished runs", err)
}

// errEnough ends a scan early.
var errEnough = errors.New("enough rows")

func (s *Store) each(operation string, scan func(*sql.Rows) error, query string, args ...any) error {
	rows, err := s.reader.Query(query, args...)
	if err == nil {
		err = scanAll(rows, scan)
	}
	return s.explain(operation, err)
}

func scanAll(rows *sql.Rows, scan func(*sql.Rows) error) (err error) {
	defer rows.Close()
	for err == nil && rows.Next() {
		err = scan(rows)
	}
	if errors.Is(err, errEnough) {
		return nil
	}
	return errors.Join(err, rows.Err())
}

// Recent returns the last n finished runs, newest first.
func (e Environment) Recent(n int) (runs []record.Overview, err error) {
	err = e.store.each("list the runs", func(rows *sql.Rows) error {
		var o record.Overview
		var started, finished int64
		sum := &o.Summary
		err := rows.Scan(&o.ID, &o.Label, &o.Rerun, &started, &finished, &o.Status,
			&sum.Total, &sum.Passed, &sum.Failed, &sum.Errored, &sum.Skipped, &sum.Known)
		o.StartedAt, o.Duration = time.UnixMicro(started).UTC(), time.Duration(finished-started)*time.Microsecond
		runs = append(runs, o)
		return err
	}, `SELECT id, label, rerun, started_at, finished_at, status, total, passed, failed, errored, skipped,
		(SELECT count(*) FROM results r WHERE r.run = runs.seq AND r.status = 'fail' AND r.known_failure <> '' AND NOT r.open) FROM runs
		WHERE environment = ? AND started_at IS NOT NULL AND finished_at IS NOT NULL ORDER BY finished_at DESC LIMIT ?`, e.name, n)
	return runs, err
}

// Past returns a scenario's results, newest first and without skips: the last n,
// and beyond them as many as it takes to reach a pass.
func (e Environment) Past(scenario string, n int) (past []record.Past, err error) {
	passed := false
	scan := func(rows *sql.Rows) error {
		var p record.Past
		var agents, tools []byte
		err := rows.Scan(&p.RunID, &p.Label, &p.Status, &p.Attempts.Passed, &p.Attempts.Total,
			&p.Took, &p.Rounds, &agents, &tools, &p.Cause)
		if err != nil {
			return err
		}
		p.Took *= time.Microsecond
		err = errors.Join(json.Unmarshal(agents, &p.Agents), json.Unmarshal(tools, &p.Tools))
		past, passed = append(past, p), passed || p.Status == record.Pass
		if err == nil && passed && len(past) >= n {
			return errEnough
		}
		return err
	}
	const query = `SELECT id, label, r.status, r.passed, attempts, took, rounds, agents, tools, cause
		FROM results r CROSS JOIN runs ON seq = run WHERE scenario = ? AND r.environment = ? AND r.status <> ? ORDER BY run DESC`
	err = e.store.each("read the results of "+scenario, scan, query, scenario, e.name, record.Skip)
	return past, err
}

// Outcomes returns every scenario's results, newest first and without skips.
// Only their status, attempts and time are set.
func (e Environment) Outcomes() (map[string][]record.Past, error) {
	outcomes := map[string][]record.Past{}
	return outcomes, e.store.each("read the results", func(rows *sql.Rows) error {
		var id string
		var p record.Past
		err := rows.Scan(&id, (*string)(&p.Status), &p.Attempts.Passed, &p.Attempts.Total, (*int64)(&p.Took))
		p.Took *= time.Microsecond
		outcomes[id] = append(outcomes[id], p)
		return err
	}, `SELECT scenario, status, passed, attempts, took FROM results
		WHERE environment = ? AND status <> ? ORDER BY scenario DESC, run DESC`, e.name, record.Skip)
}

// usualWindow is how many of a scenario's latest results say how long it usually takes.
const usualWindow = 5

// Usual returns the median duration of each scenario's latest results, by its id in lower case.
func (e Environment) Usual() (map[string]time.Duration, error) {
	outcomes, err := e.Outcomes()
	times := map[string][]time.Duration{}
	for id, results := range outcomes {
		id = strings.ToLower(id)
		for _, p := range results {
			if p.Took > 0 && len(times[id]) < usualWindow {
				times[id] = append(times[id], p.Took)
			}
		}
	}
	usual := map[string]time.Duration{}
	for id, took := range times {
		slices.Sort(took)
		usual[id] = took[len(took)/2]
	}
	return usual, err
}

// Unresolved returns the ids of the scenarios whose latest result a re-run would take up. A known failure is not among them.
func (e Environment) Unresolved() (ids []string, err error) {
	err = e.store.each("find the failed scenarios", func(rows *sql.Rows) error {
		ids = append(ids, "")
		return rows.Scan(&ids[len(ids)-1])
	}, "SELECT scenario FROM (SELECT scenario, open, max(run) FROM results WHERE environment = ? GROUP BY scenario) WHERE open", e.name)
	return ids, err
}

// ErrNoResult means that no finished run has a result for the scenario.
var ErrNoResult = errors.New("no such scenario in the history")

// Latest returns the last finished run in which a scenario was not skipped, or ErrNoResult.
func (e Environment) Latest(scenario string) (*record.Run, error) {
	run, err := load(e.store.reader, "runs.seq = (SELECT max(run) FROM results WHERE scenario = ? AND environment = ? AND status <> ?)",
		scenario, e.name, record.Skip)
	if errors.Is(err, ErrNotFound) {
		return nil, fmt.Errorf("%w: %q has no result in environment %s", ErrNoResult, scenario, e.name)
	}
	return run, e.store.explain("find the latest result of "+scenario, err)
}

// WithResult returns the run of that id, or [Environment.Latest] if the id is empty.
// It is ErrNoResult if the run has no verdict for the scenario.
func (e Environment) WithResult(scenario, runID string) (*record.Run, error) {
	if runID == "" {
		return e.Latest(scenario)
	}
	run, err := e.Load(runID)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(run.Turns, func(t record.Turn) bool {
		return t.Stage == record.Judged && strings.EqualFold(t.Scenario.ID, scenario)
	}) {
		return nil, fmt.Errorf("%w: %q has no result in run %s", ErrNoResult, scenario, run.ID)
	}
	return run, nil
}
