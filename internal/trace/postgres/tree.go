package postgres

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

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
func (s *Source) Tree(ctx context.Context, id string) (evidence.Tree, error) {
	if id == "" {
		return nil, nil
	}
	var tree evidence.Tree
	err := s.read(ctx, func(ctx context.Context, snap *snapshot) error {
		var t treeRead
		t.queueWalk(snap, id)
		err := snap.flush(ctx)
		if err != nil {
			return err
		}
		if tree, err = t.tree(); tree != nil {
			t.queueDetails(snap, tree)
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("read trace %s: %w", id, err)
	}
	return tree, nil
}

// treeRead is one attempt to read a tree.
type treeRead struct {
	// first has the rows of the trace that was asked for, and children all the others.
	first, children []evidence.Trace
	rootStart       pgtype.Float8
	// rows and bytes count what has been read, against the limits.
	rows, bytes int
}

// queueWalk has the traces themselves read.
func (t *treeRead) queueWalk(s *snapshot, id string) {
	var (
		trace      evidence.Trace
		parent     pgtype.Text
		start      pgtype.Float8
		rounds, ms float64
	)
	columns := []any{&start, &trace.ID, &parent, &trace.Agent, &trace.Status, &trace.Error, &rounds, &ms, &trace.Unlinked}
	s.queued.Queue(s.layout.walkSQL(), id).Query(func(rows pgx.Rows) error {
		return t.scan(rows, columns, func() {
			trace.ParentID, trace.Rounds, trace.Duration = parent.String, int(rounds), milliseconds(ms)
			if parent.Valid {
				t.children = append(t.children, trace)
			} else {
				t.first, t.rootStart = append(t.first, trace), start
			}
		})
	})
}

// tree takes each trace once, level by level. One without an id counts, though
// no row can belong to it.
func (t *treeRead) tree() (tree evidence.Tree, err error) {
	below := map[string][]evidence.Trace{}
	for _, child := range t.children {
		below[child.ParentID] = append(below[child.ParentID], child)
	}
	places := map[string]int{}
	for queue := t.first; len(queue) > 0; queue = queue[1:] {
		trace := queue[0]
		if i, seen := places[trace.ID]; !seen || trace.ID == "" {
			places[trace.ID], tree = len(tree), append(tree, trace)
			queue = append(queue, below[trace.ID]...)
			delete(below, trace.ID)
		} else if known := tree[i]; known.Status != trace.Status || known.Error != trace.Error || known.Agent != trace.Agent {
			return nil, fmt.Errorf("%s has rows for trace %s that disagree", traces, trace.ID)
		}
	}
	return tree, nil
}

// queueDetails has each trace filled from the other tables.
func (t *treeRead) queueDetails(s *snapshot, tree evidence.Tree) {
	ids := make([]string, len(tree))
	for i, trace := range tree {
		ids[i] = trace.ID
	}
	var (
		place      int
		at         pgtype.Float8
		round, ms  float64
		size       string
		call       evidence.ToolCall
		delegation evidence.Delegation
		node       evidence.Node
		event      evidence.Event
	)
	queue := func(sql string, keep func(*evidence.Trace), columns ...any) {
		s.queued.Queue(sql, ids).Query(func(rows pgx.Rows) error {
			return t.scan(rows, append([]any{&place, &at}, columns...), func() { keep(&tree[place-1]) })
		})
	}
	queue(s.layout.callsSQL(), func(owner *evidence.Trace) {
		call.Round, call.Offset = int(round), t.offset(at)
		call.Partial = partial(call.Preview, size)
		owner.Calls = append(owner.Calls, call)
	}, &round, &call.Name, &call.Status, &call.Error, &call.Preview, &call.Arguments, &size)
	queue(s.layout.delegationsSQL(), func(owner *evidence.Trace) {
		owner.Delegations = append(owner.Delegations, delegation)
	}, &delegation.Requested, &delegation.Resolved, &delegation.ChildID, &delegation.Task)
	if s.layout.missing(nodes) == nil {
		queue(s.layout.nodesSQL(), func(owner *evidence.Trace) {
			node.Duration = milliseconds(ms)
			owner.Nodes = append(owner.Nodes, node)
		}, &node.Name, &ms)
	}
	if s.layout.missing(events) == nil {
		queue(s.layout.eventsSQL(), func(owner *evidence.Trace) { owner.Events = append(owner.Events, event) }, &event.Type, &event.Data)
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

// partial reports whether a preview is only the start of a result of that size.
// The size may count bytes or characters, so a preview is whole if it fits either.
func partial(preview, size string) bool {
	n, err := strconv.ParseFloat(size, 64)
	longer := err == nil && n > float64(utf8.RuneCountInString(preview)) && n != float64(len(preview))
	cutHere := len(preview) > maxText-utf8.UTFMax && strings.HasSuffix(preview, cutMark)
	return longer || cutHere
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
