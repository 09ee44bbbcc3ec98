package navi

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

const undefinedTable = "42P01"

func newUUID() string {
	var b [16]byte
	_, _ = rand.Read(b[:])
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

// write runs a batch, which is one transaction, until the database takes it or ten seconds pass.
// A batch for a table that has been dropped is let go.
func (t *turn) write(ctx context.Context, fill func(*pgx.Batch)) {
	if t.Fault == "no-trace" || t.spansURL != "" || t.failure != nil {
		return
	}
	for range 200 {
		var batch pgx.Batch
		fill(&batch)
		t.failure = t.db.SendBatch(ctx, &batch).Close()
		if refusal, ok := errors.AsType[*pgconn.PgError](t.failure); ok && refusal.Code == undefinedTable {
			t.failure = nil
		}
		if t.failure == nil || ctx.Err() != nil {
			return
		}
		t.db.Reset() // a migration leaves prepared statements stale
		t.pause(ctx, 50*time.Millisecond)
	}
}

func (t *turn) beginTrace(ctx context.Context) {
	const insert = `INSERT INTO agent_traces (trace_id, trace_role, thread_ts, source, user_email, agent_type, status)
		VALUES ($1, 'root', $2, 'slack_message', $3, 'orchestrator', $4) ON CONFLICT DO NOTHING`
	thread, twin := t.Thread, newUUID()
	if t.Fault == "wrong-thread" {
		thread = "1000000000.000001"
	}
	t.write(ctx, func(b *pgx.Batch) {
		b.Queue(insert, t.Trace, thread, t.options.SenderEmail, "running")
		if t.Fault == "two-traces" {
			b.Queue(insert, twin, thread, t.options.SenderEmail, "success")
		}
	})
}

// writeStrayTrace adds a trace of the thread that no other links to, and that has deleted something.
func (t *turn) writeStrayTrace(ctx context.Context, role, status string) {
	id := newUUID()
	t.write(ctx, func(b *pgx.Batch) {
		b.Queue(`INSERT INTO agent_traces (trace_id, trace_role, thread_ts, source, agent_type, status)
			VALUES ($1, $2, $3, 'slack_message', 'jira', $4) ON CONFLICT DO NOTHING`, id, role, t.Thread, status)
		b.Queue(`INSERT INTO agent_trace_tool_calls (trace_id, round_num, tool_name, status)
			VALUES ($1, 1, 'jira_delete_issue', 'success')`, id)
	})
}

func (t *turn) endTrace(ctx context.Context, w work) {
	if t.Fault == "unlinked-child" {
		t.writeStrayTrace(ctx, "child", "error")
	}
	status, message := "success", ""
	switch {
	case w.asks:
		status = "awaiting_approval"
	case t.Fault == "trace-error" || t.Fault == "error-reaction":
		status, message = "error", "KeyError: 'page'"
	case t.Fault == "cancelled":
		status = "cancelled"
	case t.Fault == "trace-never-ends":
		status = "running"
	case t.Fault == "unknown-status":
		status = "wrapped_up"
	}
	if t.spansURL != "" && t.Fault != "no-trace" {
		t.export(ctx, w, message)
	}
	t.write(ctx, func(b *pgx.Batch) {
		b.Queue(`INSERT INTO agent_trace_nodes (trace_id, node_name, duration_ms) VALUES ($1, 'plan', 12), ($1, 'respond', 30)`, t.Trace)
		b.Queue(`INSERT INTO agent_trace_events (trace_id, event_type, event_data)
			VALUES ($1, 'planned', json_build_object('tasks', $2::int))`, t.Trace, len(w.tasks))
	})
	t.write(ctx, func(b *pgx.Batch) {
		for _, task := range w.tasks {
			t.delegate(b, t.Trace, task)
		}
		b.Queue(`UPDATE agent_traces SET status = $2, error_message = nullif($3, ''), round_count = $4,
			duration_ms = 1000 * extract(epoch FROM clock_timestamp() - started_at) WHERE trace_id = $1`,
			t.Trace, status, message, 1+len(w.tasks)+w.extraRounds)
	})
}

func (t *turn) delegate(b *pgx.Batch, parent string, task task) {
	child, status, message := newUUID(), "success", ""
	link := &child
	if t.Fault == "no-child-id" {
		link = nil
	}
	b.Queue(`INSERT INTO agent_trace_delegations VALUES ($1, $2, $3, $4, $5)`, parent, task.requested, task.agent, link, t.Request)
	switch t.Fault {
	case "child-missing":
		return
	case "child-error":
		status, message = "error", "the specialist ran out of rounds"
	}
	b.Queue(`INSERT INTO agent_traces
		(trace_id, parent_trace_id, trace_role, thread_ts, agent_type, status, error_message, round_count, duration_ms)
		VALUES ($1, $2, 'child', $3, $4, $5, nullif($6, ''), 1, 20)`, child, parent, t.Thread, task.agent, status, message)
	for i, c := range task.calls {
		outcome := "success"
		if c.failure != "" {
			outcome = "error"
		}
		b.Queue(`INSERT INTO agent_trace_tool_calls
			(trace_id, round_num, tool_name, status, error_message, result_size, result_preview, arguments)
			VALUES ($1, $2, $3, $4, nullif($5, ''), $6, $7, nullif($8, '')::jsonb)`,
			child, i+1, c.tool, outcome, c.failure, len(c.preview), c.preview, c.arguments)
	}
	if task.helper != nil {
		t.delegate(b, child, *task.helper)
	}
}
