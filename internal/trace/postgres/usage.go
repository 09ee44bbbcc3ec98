package postgres

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"navismoke/internal/trace"
)

// idKey is an id as it compares across tables, whatever the column's type and the writer's spelling.
// No index serves it, which costs nothing in a query that reads every row.
func idKey(column string) string { return "replace(lower(" + column + "::text), '-', '')" }

// usersSQL starts a query with "seen": each trace, with its time and whether a test
// began it. $2 is the test user's address, and $3 some of that user's root traces.
func usersSQL() string {
	id, parent := idKey("trace_id"), idKey("parent_trace_id")
	return `WITH RECURSIVE
	links (parent, child) AS (
		SELECT ` + parent + `, ` + id + ` FROM agent_traces WHERE parent_trace_id IS NOT NULL
		UNION ALL
		SELECT ` + id + `, ` + idKey("child_trace_id") + ` FROM agent_trace_delegations),
	known (id) AS (SELECT ` + idKey("id") + ` FROM unnest($3::text[]) id),
	testers (email) AS (
		SELECT lower($2::text) UNION SELECT lower(user_email::text) FROM agent_traces WHERE ` + id + ` IN (SELECT id FROM known)),
	tests (id) AS (
		SELECT id FROM known
		UNION
		SELECT ` + id + ` FROM agent_traces JOIN testers ON email = lower(user_email::text) AND email <> ''
		UNION
		SELECT child FROM links JOIN tests ON parent = id),
	seen (id, agent, child, started, test) AS (
		SELECT ` + id + `, agent_type::text, parent_trace_id IS NOT NULL AND NOT ` + isRoot + `,
			started_at::timestamptz, tests.id IS NOT NULL
		FROM agent_traces LEFT JOIN tests ON tests.id = ` + id + `)`
}

// countSQL counts, by name, the rows of a query of (name, started, test) that are users' and since $1.
func countSQL(uses string) string {
	return usersSQL() + ` SELECT left(name, 200), count(*) FILTER (WHERE started >= $1::timestamptz AND test IS NOT TRUE)
		FROM (` + uses + `) uses (name, started, test) WHERE name <> '' GROUP BY 1 ORDER BY 2 DESC, 1` + limit()
}

// A specialist's run is a delegation, or a child trace of which no delegation tells.
func agentUsesSQL() string {
	return `SELECT resolved_agent_type::text, started, test FROM agent_trace_delegations LEFT JOIN seen ON id = ` + idKey("trace_id") + `
		UNION ALL
		SELECT agent, started, test FROM seen WHERE child
			AND NOT EXISTS (SELECT FROM agent_trace_delegations WHERE ` + idKey("child_trace_id") + ` = id)
			AND lower(agent) NOT IN (SELECT lower(resolved_agent_type::text) FROM agent_trace_delegations
				WHERE child_trace_id IS NULL AND resolved_agent_type IS NOT NULL GROUP BY 1)`
}

func toolUsesSQL() string {
	return `SELECT tool_name::text, coalesce(started_at::timestamptz, started), test
		FROM agent_trace_tool_calls LEFT JOIN seen ON id = ` + idKey("trace_id")
}

// Usage returns every specialist and tool in the tables, with how often users reached it. It
// reads every row, so it may need a long statement timeout. Only names and counts leave the database.
func (s *Source) Usage(ctx context.Context, users trace.Users) (trace.Usage, error) {
	var usage trace.Usage
	err := s.read(ctx, func(_ context.Context, snap *snapshot) error {
		// The planner cannot estimate a join on idKey, and a loop over two large tables would never end.
		snap.queued.Queue("SET LOCAL enable_nestloop = off")
		who := []any{users.Since, users.TestEmail, users.TestRoots}
		queueRows(snap, &usage.Agents, pgx.RowToStructByPos[trace.Use], countSQL(agentUsesSQL()), who...)
		queueRows(snap, &usage.Tools, pgx.RowToStructByPos[trace.Use], countSQL(toolUsesSQL()), who...)
		return nil
	})
	if err == nil && max(len(usage.Agents), len(usage.Tools)) > maxRows {
		err = fmt.Errorf("there are more than the limit of %d names", maxRows)
	}
	if err != nil {
		return trace.Usage{}, fmt.Errorf("count the specialists and tools in the trace tables: %w", err)
	}
	return usage, nil
}
