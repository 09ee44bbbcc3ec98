package postgres

import (
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
)

// text selects a column of any type as text that is never null. It takes one
// character more than maxText, by which a cut text is known.
func text(column string) string {
	return "coalesce(left(" + column + "::text, " + strconv.Itoa(maxText+1) + "), '')"
}

func number(column string) string { return "coalesce(" + column + "::float8, 0)" }

// micros selects a time in microseconds since 1970, or null.
func micros(column string) string {
	return "(extract(epoch FROM " + column + "::timestamptz) * 1000000)::float8"
}

func list(expressions ...string) string { return strings.Join(expressions, ", ") }

// orderBy sorts by the first n columns. Sorting by all that are selected
// leaves ties only between rows that read the same.
func orderBy(n int) string {
	positions := make([]string, n)
	for i := range positions {
		positions[i] = strconv.Itoa(i + 1)
	}
	return " ORDER BY " + list(positions...)
}

// limit lets through one row too many, by which a tree that is too large is known.
func limit() string { return " LIMIT " + strconv.Itoa(maxRows+1) }

// wanted is the ids in $1, each with its place there, counted from 1.
const wanted = "unnest($1::text[]) WITH ORDINALITY wanted (id, place)"

// walkSQL selects the trace $1 and all below it, once for each trace that
// links to it. UNION drops a link that it has seen, which ends any cycle.
func (l layout) walkSQL() string {
	const columns = "agent_traces.trace_id::text, agent_type::text, status::text, error_message::text, " +
		"round_count::float8, duration_ms::float8, started_at::timestamptz"
	return `WITH RECURSIVE tree (unlinked, parent, id, agent, status, error, rounds, duration, started) AS (
		SELECT NOT ` + isRoot + `, NULL::text, ` + columns + ` FROM agent_traces WHERE ` + l.holds(traces, "trace_id", "$1::text") + `
		UNION
		SELECT false, tree.id, child.* FROM tree, LATERAL (
			SELECT ` + columns + ` FROM agent_traces WHERE ` + l.holds(traces, "parent_trace_id", "tree.id") + `
			UNION ALL
			SELECT linked.* FROM agent_trace_delegations, LATERAL (
				SELECT ` + columns + ` FROM agent_traces WHERE ` + l.isDelegate() + `) linked
			WHERE ` + l.holds(delegations, "trace_id", "tree.id") + `) child)
	SELECT ` + list(micros("started"), "coalesce(id, '')", "parent",
		text("agent"), text("status"), text("error"), number("rounds"), number("duration"), "unlinked") + `
	FROM (SELECT * FROM tree` + limit() + `) found` + orderBy(9)
}

// ancestorsSQL selects each link, of either kind, on the way up from the traces in $1 to a root.
func (l layout) ancestorsSQL() string {
	return `WITH RECURSIVE up (child, id, root) AS (
		SELECT NULL::text, id, false FROM unnest($1::text[]) id
		UNION
		SELECT up.id, parent.* FROM up, LATERAL (
			SELECT parent_trace_id::text AS id FROM agent_traces WHERE ` + l.holds(traces, "trace_id", "up.id") + `
			UNION ALL
			SELECT trace_id::text FROM agent_trace_delegations WHERE ` + l.holds(delegations, "child_trace_id", "up.id") + `
		) named, LATERAL (
			SELECT trace_id::text, ` + isRoot + ` FROM agent_traces WHERE ` + l.holds(traces, "trace_id", "named.id") + `) parent
		WHERE NOT up.root)
	SELECT child, id, root FROM up WHERE child IS NOT NULL` + limit()
}

func (l layout) isDelegate() string {
	return l.holds(traces, "trace_id", "agent_trace_delegations.child_trace_id::text")
}

// rowsSQL selects a table's rows for the wanted traces: the trace's place, a time, and columns.
func (l layout) rowsSQL(table, join, at string, columns ...string) string {
	return "SELECT wanted.place, " + micros(at) + ", " + list(columns...) +
		" FROM " + wanted + " JOIN " + table + " ON " + l.holds(table, "trace_id", "wanted.id") +
		join + orderBy(2+len(columns)) + limit()
}

func (l layout) callsSQL() string {
	arguments, size := "NULL", "NULL"
	if l.arguments != "" {
		arguments = pgx.Identifier{calls, l.arguments}.Sanitize()
	}
	if l.readable.has(calls, "result_size") {
		size = "result_size"
	}
	return l.rowsSQL(calls, "", "started_at",
		number("round_num"), text("tool_name"), text("status"), text("error_message"), text("result_preview"), text(arguments), text(size))
}

// A delegation has no time of its own, so it takes its child's.
func (l layout) delegationsSQL() string {
	return l.rowsSQL(delegations, " LEFT JOIN agent_traces ON "+l.isDelegate(), "agent_traces.started_at",
		text("agent_trace_delegations.requested_agent_type"), text("agent_trace_delegations.resolved_agent_type"),
		"coalesce(agent_traces.trace_id::text, agent_trace_delegations.child_trace_id::text, '')",
		text("agent_trace_delegations.task_summary"))
}

func (l layout) nodesSQL() string {
	return l.rowsSQL(nodes, "", "entered_at", text("node_name"), number("duration_ms"))
}

func (l layout) eventsSQL() string {
	return l.rowsSQL(events, "", "created_at", text("event_type"), text("event_data"))
}
