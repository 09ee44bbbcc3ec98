package history

import (
	"database/sql"
	"encoding/json"
	"slices"

	"navismoke/internal/record"
)

// derive brings the runs and results tables up to date with a stored event.
func derive(tx *sql.Tx, runID string, e record.Event) (err error) {
	switch e.Kind {
	case record.RunStarted:
		_, err = tx.Exec("UPDATE runs SET phase = ?, started_at = ?, environment = ? WHERE id = ?",
			record.Running, e.At.UnixMicro(), e.Setup.Environment, runID)
	case record.RunFinished, record.RunRefused:
		err = summarize(tx, runID, e)
	case record.RunReported:
		_, err = tx.Exec("UPDATE runs SET phase = ?, report_channel = nullif(?, ''), report_ts = nullif(?, '') WHERE id = ?",
			record.Reported, e.Post.Channel, e.Post.TS, runID)
	}
	return err
}

// summarize waits for the end of a run because a turn may be judged twice.
func summarize(tx *sql.Tx, runID string, e record.Event) (err error) {
	run := e.Folded
	if run == nil {
		if run, err = load(tx, byID, runID); err != nil {
			return err
		}
	}
	var seq int64
	sum := run.Summary()
	err = tx.QueryRow(`UPDATE runs SET phase = ?, finished_at = ?, status = ?,
		total = ?, passed = ?, failed = ?, errored = ?, skipped = ? WHERE id = ? RETURNING seq`,
		run.Phase, run.FinishedAt.UnixMicro(), run.Status(), sum.Total, sum.Passed, sum.Failed, sum.Errored, sum.Skipped, runID).Scan(&seq)
	if err != nil {
		return err
	}
	insert, err := tx.Prepare(`INSERT OR REPLACE INTO results
		(run, scenario, status, open, passed, attempts, took, rounds, agents, tools, environment, cause, known_failure)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`)
	if err != nil {
		return err
	}
	defer insert.Close()
	open := map[string]bool{}
	for _, id := range run.Unresolved() {
		open[id] = true
	}
	for _, result := range run.Results() {
		p := run.Past(result)
		_, err := insert.Exec(seq, result.Scenario.ID, p.Status, open[result.Scenario.ID], p.Attempts.Passed, p.Attempts.Total,
			p.Took.Microseconds(), p.Rounds, nameSet(p.Agents), nameSet(p.Tools),
			run.Setup.Environment, p.Cause, result.Scenario.KnownFailure)
		if err != nil {
			return err
		}
	}
	return nil
}

func nameSet(names []string) string {
	slices.Sort(names)
	set, _ := json.Marshal(slices.Compact(names)) // strings always encode
	return string(set)
}
