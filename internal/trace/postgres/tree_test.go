package postgres

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"

	"navismoke/internal/evidence"
	"navismoke/internal/trace"
)

func TestColumnTypesMayChangeBetweenReads(t *testing.T) {
	ids := idColumns()
	times := []string{traces + ".started_at", calls + ".started_at", nodes + ".entered_at", events + ".created_at"}
	for name, migration := range map[string]string{
		"uuid ids":           retype("uuid", ids...),
		"varchar ids":        retype("varchar(40)", ids...),
		"uuid key only":      retype("uuid", ids[0]),
		"uuid links only":    retype("uuid", ids[1:]...),
		"times with no zone": retype("timestamp", times...),
		"mixed times":        retype("timestamp", times[0]),
		"json":               retype("json", events+".event_data"),
		"text for json":      retype("text", events+".event_data"),
		"other numbers":      retype("numeric", traces+".duration_ms", calls+".round_num") + retype("float8", nodes+".duration_ms"),
		"a varchar thread":   retype("varchar(20)", traces+".thread_ts"),
		"a numeric thread":   retype("numeric(20,9)", traces+".thread_ts"),
		"a float thread":     retype("float8", traces+".thread_ts"),
		"enums": "CREATE TYPE word AS ENUM ('completed', 'failed', 'running', 'root', 'child');" +
			retype("word", traces+".status", traces+".trace_role"),
		"uuids spelled otherwise": retype("uuid", ids[0]) + `UPDATE agent_trace_tool_calls SET trace_id = upper(trace_id);
			UPDATE agent_traces SET parent_trace_id = replace(parent_trace_id, '-', '');
			UPDATE agent_trace_delegations SET child_trace_id = upper(child_trace_id) WHERE child_trace_id <> :lost`,
		"more columns": `ALTER TABLE agent_trace_delegations ADD id serial, ADD status text, ADD started_at date;
			ALTER TABLE agent_traces ADD id serial, ADD task_summary text; ALTER TABLE agent_trace_tool_calls ADD id serial`,
		"rows moved": `UPDATE agent_trace_tool_calls SET round_num = 1 WHERE tool_name = 'search';
			UPDATE agent_traces SET round_count = 1 WHERE trace_id = :jira`,
	} {
		t.Run(name, func(t *testing.T) {
			d := newDatabase(t)
			r := open(t, server.ReaderURL(d.url)+"&timezone=Asia/Tokyo", Options{})
			wantTree(t, r, sampleTree())
			d.exec("SET timezone = 'UTC';" + migration)
			wantTree(t, r, sampleTree())

			roots, err := r.Roots(t.Context(), ours)
			must(t, err)
			same(t, []string{rootID, laterID}, roots)
			sent, err := r.RootsBySender(t.Context(), "qa@Example.com")
			must(t, err)
			if len(sent) != 1 || sent[0].ID != rootID || sent[0].ThreadTS.Compare(thread) != 0 {
				t.Errorf("the sender's roots are %v", sent)
			}
			for _, id := range []string{lostID, "", "' OR true --"} {
				tree, err := r.Tree(t.Context(), id)
				must(t, err)
				same(t, evidence.Tree(nil), tree)
			}
		})
	}
}

func TestNoRootsIsNil(t *testing.T) {
	d := newDatabase(t)
	roots, err := d.Roots(t.Context(), trace.Ref{Thread: "1.2"})
	must(t, err)
	same(t, []string(nil), roots)
	sent, err := d.RootsBySender(t.Context(), "%")
	must(t, err)
	same(t, []evidence.Root(nil), sent)
}

func TestOddRows(t *testing.T) {
	d := newDatabase(t)
	d.exec(retype("uuid", traces+".trace_id") + `ALTER TABLE agent_traces DROP CONSTRAINT agent_traces_pkey, ALTER trace_id DROP NOT NULL;
		UPDATE agent_trace_delegations SET child_trace_id = 'pending' WHERE child_trace_id = :lost;
		UPDATE agent_traces SET parent_trace_id = :root WHERE trace_id = :root;
		INSERT INTO agent_traces (parent_trace_id, status) VALUES (:deep, 'failed')`)
	want := append(sampleTree(), evidence.Trace{ParentID: deepID, Status: "failed"})
	want[0].Delegations[2].ChildID = "pending"
	wantTree(t, d.Source, want)

	d.exec("INSERT INTO agent_traces (trace_id, status) VALUES (:jira, 'failed')")
	_, err := d.Tree(t.Context(), rootID)
	wantError(t, err, jiraID, "disagree")
}

func TestDeepChain(t *testing.T) {
	d := newDatabase(t)
	d.exec("INSERT INTO agent_traces (trace_id, parent_trace_id) SELECT n, (n + 499) % 500 FROM generate_series(0, 499) n")
	tree, err := d.Tree(t.Context(), "0")
	must(t, err)
	same(t, 500, len(tree))
	same(t, evidence.Trace{ID: "499", ParentID: "498"}, tree[499])
}

func TestLongTextsAreCutAndMarked(t *testing.T) {
	d := newDatabase(t)
	d.exec(`UPDATE agent_trace_tool_calls SET result_preview = repeat('€', 3500000), error_message = repeat('x', 65536),
		status = repeat('x', 65537) WHERE tool_name = 'plan'`)
	tree, err := d.Tree(t.Context(), rootID)
	must(t, err)
	call := tree[0].Calls[0]
	same(t, strings.Repeat("x", maxText), call.Error)
	for _, text := range []string{call.Preview, call.Status} {
		if len(text) > maxText || len(text) < maxText-3 || !utf8.ValidString(text) || !strings.HasSuffix(text, cutMark) {
			t.Errorf("got %d bytes ending in %q", len(text), text[max(0, len(text)-20):])
		}
	}
}

// answerCall returns a call that has a successful status and this result. Both arguments are SQL.
func (d *database) answerCall(preview, size string) evidence.ToolCall {
	d.exec("UPDATE agent_trace_tool_calls SET result_preview = " + preview + ", result_size = " + size + " WHERE tool_name = 'answer'")
	tree, err := d.Tree(d.t.Context(), rootID)
	must(d.t, err)
	return tree[0].Calls[2]
}

func TestAResultIsPartialOnlyIfItWasCut(t *testing.T) {
	d := newDatabase(t)
	for _, c := range []struct {
		preview, size string
		partial       bool
	}{
		{"'Loading...'", "10", false},
		{"'Loading...'", "NULL", false},
		{"'Take 1… [cut]'", "NULL", false},
		{"'Zoë'", "3", false},
		{"'Zoë'", "4", false},
		{"'Loading...'", "5000", true},
		{"'Loading'", "5000", true},
		{"NULL", "5000", true},
		{"repeat('x', 65536)", "NULL", false},
		{"repeat('€', 30000)", "30000", true},
		{"repeat('😀', 30000)", "NULL", true},
	} {
		if got := d.answerCall(c.preview, c.size).Partial; got != c.partial {
			t.Errorf("%s of size %s: partial is %t", c.preview, c.size, got)
		}
	}
}

func TestAResultWithIsErrorIsAFailedCall(t *testing.T) {
	statuses := evidence.Statuses{Clean: []string{"success"}}
	for _, kind := range []string{"text", "jsonb"} {
		d := newDatabase(t)
		d.exec("UPDATE agent_trace_tool_calls SET result_preview = NULL;" + retype(kind, calls+".result_preview"))
		for preview, want := range map[string]evidence.State{
			`'{"content": [{"text": "no such ticket"}], "isError": true}'`: evidence.StateFailed,
			`'{"content": [{"isError": true}], "isError": false}'`:         evidence.StateClean,
		} {
			if got := statuses.OfCall(d.answerCall(preview, "NULL")); got != want {
				t.Errorf("%s as %s: state %d, want %d", preview, kind, got, want)
			}
		}
	}
}

func TestATreePastTheLimitsIsAnError(t *testing.T) {
	for name, sql := range map[string]string{
		"traces": "INSERT INTO agent_traces (trace_id, parent_trace_id) SELECT n, :root FROM generate_series(1, 20000) n",
		"calls":  "INSERT INTO agent_trace_tool_calls (trace_id) SELECT :git FROM generate_series(1, 20000)",
	} {
		t.Run(name, func(t *testing.T) {
			d := newDatabase(t)
			d.exec(sql)
			tree, err := open(t, d.url, Options{StatementTimeout: patience}).Tree(t.Context(), rootID)
			wantError(t, err, "too large", "20000 rows")
			same(t, 0, len(tree))
		})
	}
}

func TestTheAdvisedIndexesServeEveryQuery(t *testing.T) {
	ids := idColumns()
	for name, uuids := range map[string][]string{"text": nil, "uuid": ids, "uuid key": ids[:1], "uuid links": ids[1:]} {
		t.Run(name, func(t *testing.T) {
			d := newDatabase(t)
			d.exec(`INSERT INTO agent_traces (trace_id, parent_trace_id, thread_ts, trace_role)
				SELECT gen_random_uuid(), gen_random_uuid(), n, 'root' FROM generate_series(1, 3000) n`)
			for _, table := range tableNames()[1:] {
				d.exec("INSERT INTO " + table + " (trace_id) SELECT trace_id FROM agent_traces")
			}
			d.exec("UPDATE agent_trace_delegations SET child_trace_id = gen_random_uuid()")
			d.dropIndexes()
			d.addIndexes()
			d.exec(retype("uuid", uuids...) + "ANALYZE " + list(tableNames()...))
			var l layout
			must(t, l.scan(d.owner.QueryRow(t.Context(), layoutSQL, tableNames())))
			some := "{" + rootID + "," + gitID + "}"
			for sql, arg := range map[string]string{
				threadSQL: string(thread), senderSQL: "qa@example.com", l.walkSQL(): rootID, l.ancestorsSQL(): some,
				l.callsSQL(): some, l.delegationsSQL(): some, l.nodesSQL(): some, l.eventsSQL(): some,
			} {
				rows, _ := d.owner.Query(t.Context(), "EXPLAIN "+sql, pgx.QueryExecModeExec, arg)
				lines, err := pgx.CollectRows(rows, pgx.RowTo[string])
				must(t, err)
				if plan := strings.Join(lines, "\n"); strings.Contains(plan, "Seq Scan") || !strings.Contains(plan, "Index Cond") {
					t.Errorf("a whole table is read:\n%s", plan)
				}
			}
		})
	}
}

func BenchmarkTree(b *testing.B) {
	d := newDatabase(b)
	for b.Loop() {
		_, err := d.Tree(b.Context(), rootID)
		must(b, err)
	}
}

func BenchmarkRoots(b *testing.B) {
	d := newDatabase(b)
	for b.Loop() {
		_, err := d.Roots(b.Context(), ours)
		must(b, err)
	}
}
