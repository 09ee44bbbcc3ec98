package tracedb

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"navismoke/internal/evidence"
)

// Roots returns the ids of a thread's root traces, oldest first.
func (r *Reader) Roots(ctx context.Context, thread evidence.TS) ([]string, error) {
	var ids []string
	err := r.read(ctx, func(_ context.Context, s *snapshot) error {
		s.queueStrings(&ids, `SELECT trace_id::text FROM agent_traces
			WHERE thread_ts = $1 AND trace_role = 'root' AND trace_id IS NOT NULL
			ORDER BY started_at, 1`, string(thread))
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("find the traces of thread %s: %w", thread, err)
	}
	return ids, nil
}

// RootsBySender returns the root traces of all Slack messages from an address,
// in any letter case, oldest first.
func (r *Reader) RootsBySender(ctx context.Context, email string) ([]evidence.Root, error) {
	var roots []evidence.Root
	err := r.read(ctx, func(_ context.Context, s *snapshot) error {
		s.queued.Queue(`SELECT trace_id::text, coalesce(thread_ts::text, '') FROM agent_traces
			WHERE lower(user_email) = lower($1) AND source = 'slack_message' AND trace_role = 'root' AND trace_id IS NOT NULL
			ORDER BY started_at, 1`, email).Query(func(rows pgx.Rows) (err error) {
			roots, err = pgx.AppendRows([]evidence.Root(nil), rows, pgx.RowToStructByPos[evidence.Root])
			return err
		})
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("find the test user's traces: %w", err)
	}
	return roots, nil
}
