package chaos

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"path/filepath"
)

// flip is a stored verdict that a later one replaced, although nothing new had been seen.
type flip struct{ id, from, to string }

type storedEvidence struct {
	Sent                             string
	Reply, Reactions, Tree, Complete json.RawMessage
}

// addsTo reports whether a part is there that was not there before, or not the same. A part that we have lost adds nothing.
func (e storedEvidence) addsTo(before storedEvidence) bool {
	adds := func(now, before json.RawMessage) bool { return now != nil && !bytes.Equal(now, before) }
	return adds(e.Reply, before.Reply) || adds(e.Reactions, before.Reactions) ||
		adds(e.Tree, before.Tree) || adds(e.Complete, before.Complete)
}

// flips reads the history's events as they are stored, with none of the product's code.
func (t *trial) flips() (found []flip) {
	db, err := sql.Open("sqlite", "file:"+filepath.Join(t.Dir, ".navi-smoke", "history.db")+"?mode=ro")
	t.Must(err)
	defer db.Close()
	rows, err := db.Query(`SELECT coalesce(body ->> '$.turn', 0), body ->> '$.verdict.status', coalesce(body -> '$.evidence', '{}')
		FROM events WHERE body ->> '$.kind' = 'judged' ORDER BY seq`)
	t.Must(err)
	defer rows.Close()
	statuses, evidence := map[int]string{}, map[int]storedEvidence{}
	for rows.Next() {
		var turn int
		var status string
		var text []byte
		t.Must(rows.Scan(&turn, &status, &text))
		var seen storedEvidence
		t.Must(json.Unmarshal(text, &seen))
		if before := statuses[turn]; before != "" && status != before && !seen.addsTo(evidence[turn]) {
			found = append(found, flip{t.plan.idOf(evidence[turn].Sent), before, status})
		}
		if statuses[turn] = status; seen.Sent != "" {
			evidence[turn] = seen
		}
	}
	t.Must(rows.Err())
	return found
}
