package postgres

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
)

const (
	traces      = "agent_traces"
	calls       = "agent_trace_tool_calls"
	delegations = "agent_trace_delegations"
	nodes       = "agent_trace_nodes"
	events      = "agent_trace_events"
)

func tableNames() []string { return []string{traces, calls, delegations, nodes, events} }

// columnsRead lists what the queries need of a table.
func columnsRead(table string) []string {
	switch table {
	case traces:
		return []string{"trace_id", "parent_trace_id", "trace_role", "thread_ts", "source", "user_email",
			"agent_type", "status", "error_message", "round_count", "duration_ms", "started_at"}
	case calls:
		return []string{"trace_id", "round_num", "tool_name", "status", "error_message", "result_preview", "started_at"}
	case delegations:
		return []string{"trace_id", "requested_agent_type", "resolved_agent_type", "child_trace_id", "task_summary"}
	case nodes:
		return []string{"trace_id", "node_name", "duration_ms", "entered_at"}
	}
	return []string{"trace_id", "event_type", "event_data", "created_at"}
}

// layout is the part of the trace tables that the role can read.
type layout struct {
	readable, uuids columnList
	// mayHavePolicies is set if a table has row-level security or, like a view, has no file of its own.
	mayHavePolicies bool
	// arguments is Options.ArgumentsColumn.
	arguments string
}

// columnList is a list of table.column, with a space on both sides of each. One
// text is far cheaper to receive than a row for each, and every read has one.
type columnList string

func (c columnList) has(table, name string) bool {
	return strings.Contains(string(c), " "+table+"."+name+" ")
}

const layoutSQL = `SELECT coalesce(string_agg(entry, ''), ''),
		coalesce(string_agg(entry, '') FILTER (WHERE atttypid = 'uuid'::regtype), ''),
		coalesce(bool_or(row_security_active(attrelid) OR pg_relation_filenode(attrelid) IS NULL), false)
	FROM (SELECT ' ' || name || '.' || replace(attname::text, ' ', '?') || ' ' AS entry, atttypid, attrelid
		FROM unnest($1::text[]) name JOIN pg_attribute ON attrelid = to_regclass(name)
		WHERE attnum > 0 AND NOT attisdropped AND has_column_privilege(attrelid, attnum, 'SELECT')) readable`

func (l *layout) scan(row pgx.Row) error {
	return row.Scan((*string)(&l.readable), (*string)(&l.uuids), &l.mayHavePolicies)
}

// tablesRead leaves out the optional tables that cannot be read.
func (l layout) tablesRead() []string {
	return slices.DeleteFunc(tableNames(), func(table string) bool { return l.missing(table) != nil })
}

// missing names the unreadable columns of the tables, or a table if all of its are.
func (l layout) missing(tables ...string) []string {
	var names []string
	for _, table := range tables {
		before, wanted := len(names), columnsRead(table)
		for _, name := range wanted {
			if !l.readable.has(table, name) {
				names = append(names, table+"."+name)
			}
		}
		if len(names)-before == len(wanted) {
			names = append(names[:before], table)
		}
	}
	return names
}

func (l layout) check() error {
	if names := l.missing(traces, calls, delegations); names != nil {
		return fmt.Errorf("missing from the trace database, or not granted to its role: %s; "+
			"check that the URL names the agent's database, and GRANT SELECT on its trace tables", strings.Join(names, ", "))
	}
	if l.arguments != "" && !l.readable.has(calls, l.arguments) {
		return fmt.Errorf("%s has no column %q that the role may read; "+
			"correct trace.arguments_column, minding its letter case, or GRANT SELECT on it", calls, l.arguments)
	}
	return nil
}

// holds is the SQL condition that a column holds the id in a text expression.
// It converts the id and never the column, so that the column's index serves.
func (l layout) holds(table, name, id string) string {
	qualified := table + "." + name
	switch {
	case l.uuids.has(table, name):
		return qualified + " = CASE WHEN " + id + " ~ '^[0-9a-fA-F]{8}(-?[0-9a-fA-F]{4}){4}[0-9a-fA-F]{8}$' THEN " + id + "::uuid END"
	case l.uuids.has(traces, "trace_id"):
		// A uuid prints in one way, but a text column keeps its writer's spelling.
		return qualified + "::text = ANY (ARRAY[" + id + ", upper(" + id + "), replace(" + id + ", '-', '')])"
	}
	return qualified + "::text = " + id
}
