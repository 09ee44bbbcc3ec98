package tracedb

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"navismoke/internal/evidence"
)

const (
	maxText  = 64 << 10
	maxRows  = 20_000
	maxBytes = 64 << 20
	cutMark  = "… [cut]"
)

// Tree returns the trace with this id and all its descendants, level by level
// and then in order of their start, or nil if there is no such trace. The same
// rows always give an equal Tree. A text longer than 64 KiB is cut and marked;
// a tree of more than 20,000 rows or 64 MiB is an error.
func (r *Reader) Tree(ctx context.Context, id string) (evidence.Tree, error) {
	var t treeRead
	err := r.read(ctx, func(ctx context.Context, s *snapshot) error {
		t = treeRead{index: map[string]int{}}
		if err := t.walk(ctx, s, id); err != nil || t.tree == nil {
			return err
		}
		t.queueDetails(s)
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("read trace %s: %w", id, err)
	}
	return t.tree, nil
}

// treeRead is a Tree under construction.
type treeRead struct {
	tree        evidence.Tree
	index       map[string]int // a trace's place in tree, by id
	rootStart   pgtype.Float8
	rows, bytes int
}

// walk reads the traces themselves.
func (t *treeRead) walk(ctx context.Context, s *snapshot, id string) error {
	if err := s.flush(ctx); err != nil {
		return err
	}
	rows, err := s.conn.Query(ctx, s.layout.walkSQL(), id)
	if err != nil {
		return err
	}
	var (
		trace      evidence.Trace
		parent     pgtype.Text
		start      pgtype.Float8
		rounds, ms float64
		roots      []evidence.Trace
		children   = map[string][]evidence.Trace{}
	)
	err = t.scan(rows, []any{&start, &trace.ID, &parent, &trace.Agent, &trace.Status, &trace.Error, &rounds, &ms}, func() {
		trace.ParentID, trace.Rounds, trace.Duration = parent.String, int(rounds), milliseconds(ms)
		if parent.Valid {
			children[parent.String] = append(children[parent.String], trace)
		} else {
			roots, t.rootStart = append(roots, trace), start
		}
	})
	if err != nil {
		return err
	}
	err = t.add(roots)
	for i := 0; err == nil && i < len(t.tree); i++ {
		err = t.add(children[t.tree[i].ID])
		delete(children, t.tree[i].ID)
	}
	return err
}

// add appends the traces that are not in the tree yet. One without an id
// counts, though no row can belong to it.
func (t *treeRead) add(found []evidence.Trace) error {
	for _, trace := range found {
		i, seen := t.index[trace.ID]
		if !seen || trace.ID == "" {
			t.index[trace.ID] = len(t.tree)
			t.tree = append(t.tree, trace)
		} else if known := t.tree[i]; known.Status != trace.Status || known.Error != trace.Error || known.Agent != trace.Agent {
			return fmt.Errorf("%s has rows for trace %s that disagree", traces, trace.ID)
		}
	}
	return nil
}

// queueDetails has each trace filled from the other tables.
func (t *treeRead) queueDetails(s *snapshot) {
	ids := make([]string, 0, len(t.index))
	for id := range t.index {
		ids = append(ids, id)
	}
	var (
		owner      string
		at         pgtype.Float8
		round, ms  float64
		call       evidence.ToolCall
		delegation evidence.Delegation
		node       evidence.Node
		event      evidence.Event
	)
	queue := func(sql string, keep func(*evidence.Trace), columns ...any) {
		s.queued.Queue(sql, ids).Query(func(rows pgx.Rows) error {
			return t.scan(rows, append([]any{&owner, &at}, columns...), func() { keep(&t.tree[t.index[owner]]) })
		})
	}
	queue(s.layout.callsSQL(), func(trace *evidence.Trace) {
		call.Round, call.Offset = int(round), t.offset(at)
		trace.Calls = append(trace.Calls, call)
	}, &round, &call.Name, &call.Status, &call.Error, &call.Preview)
	queue(s.layout.delegationsSQL(), func(trace *evidence.Trace) {
		trace.Delegations = append(trace.Delegations, delegation)
	}, &delegation.Requested, &delegation.Resolved, &delegation.ChildID, &delegation.Task)
	if s.layout.missing(nodes) == nil {
		queue(s.layout.nodesSQL(), func(trace *evidence.Trace) {
			node.Duration = milliseconds(ms)
			trace.Nodes = append(trace.Nodes, node)
		}, &node.Name, &ms)
	}
	if s.layout.missing(events) == nil {
		queue(s.layout.eventsSQL(), func(trace *evidence.Trace) {
			trace.Events = append(trace.Events, event)
		}, &event.Type, &event.Data)
	}
}

// scan reads each row into columns, holds it to the limits, and calls keep.
func (t *treeRead) scan(rows pgx.Rows, columns []any, keep func()) error {
	_, err := pgx.ForEachRow(rows, columns, func() error {
		for _, column := range columns {
			if text, ok := column.(*string); ok {
				*text = cut(*text)
				t.bytes += len(*text)
			}
		}
		if t.rows++; t.rows > maxRows || t.bytes > maxBytes {
			return fmt.Errorf("the tree is too large to judge: the limits are %d rows and %d MiB", maxRows, maxBytes>>20)
		}
		keep()
		return nil
	})
	return err
}

// cut finishes in bytes what the query began in characters.
func cut(text string) string {
	if len(text) <= maxText {
		return text
	}
	return strings.ToValidUTF8(text[:maxText-len(cutMark)], "") + cutMark
}

func (t *treeRead) offset(at pgtype.Float8) time.Duration {
	if !at.Valid || !t.rootStart.Valid {
		return 0
	}
	return time.Duration(at.Float64-t.rootStart.Float64) * time.Microsecond
}

func milliseconds(ms float64) time.Duration { return time.Duration(ms * float64(time.Millisecond)) }
