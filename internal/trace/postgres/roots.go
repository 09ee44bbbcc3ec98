package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"navismoke/internal/evidence"
	"navismoke/internal/trace"
)

const isRoot = "coalesce(trace_role::text = 'root', false)"

// $1 takes the column's own type, whatever that is.
const threadSQL = `SELECT coalesce(trace_id::text, ''), coalesce(parent_trace_id::text, ''), ` + isRoot + `
	FROM agent_traces WHERE thread_ts = $1 ORDER BY started_at, 1`

// member is a row of threadSQL.
type member struct {
	ID, Parent string
	Root       bool
}

// link is a row of ancestorsSQL.
type link struct {
	Child, Parent string
	ParentIsRoot  bool
}

// Roots returns the ids of a thread's root traces, oldest first. Among them is
// each trace of the thread that no root leads to, whatever its role.
func (s *Source) Roots(ctx context.Context, ref trace.Ref) ([]string, error) {
	var ids []string
	err := s.read(ctx, func(ctx context.Context, snap *snapshot) error {
		var members []member
		queueRows(snap, &members, pgx.RowToStructByPos[member], threadSQL, string(ref.Thread))
		if err := snap.flush(ctx); err != nil {
			return err
		}
		members = withoutChildrenOfRoots(members)
		var others []string
		for _, m := range members {
			if !m.Root {
				others = append(others, m.ID)
			}
		}
		var links []link
		if others != nil {
			queueRows(snap, &links, pgx.RowToStructByPos[link], snap.layout.ancestorsSQL(), others)
			if err := snap.flush(ctx); err != nil {
				return err
			}
		}
		if ids = treeRoots(members, links); slices.Contains(ids, "") {
			return errors.New("one of them has no trace_id")
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("find the traces of thread %s: %w", ref.Thread, err)
	}
	return ids, nil
}

// withoutChildrenOfRoots drops the members whose parent is a root of the same
// thread. That is nearly every child, and saves looking for its ancestors.
func withoutChildrenOfRoots(members []member) []member {
	roots := map[string]bool{}
	for _, m := range members {
		roots[m.ID] = m.Root
	}
	return slices.DeleteFunc(members, func(m member) bool { return !m.Root && roots[m.Parent] })
}

// treeRoots returns the roots among the members, and enough of the others that every
// member is in the tree of one. Of a cycle it takes the oldest.
func treeRoots(members []member, links []link) []string {
	below, hasParent, reached := map[string][]string{}, map[string]bool{}, map[string]bool{}
	for _, l := range links {
		below[l.Parent], hasParent[l.Child] = append(below[l.Parent], l.Child), true
	}
	reach := func(id string) {
		for queue := []string{id}; len(queue) > 0; queue = queue[1:] {
			if !reached[queue[0]] {
				reached[queue[0]] = true
				queue = append(queue, below[queue[0]]...)
			}
		}
	}
	for _, l := range links {
		if l.ParentIsRoot {
			reach(l.Parent)
		}
	}
	for _, m := range members {
		if !hasParent[m.ID] {
			reach(m.ID)
		}
	}
	var ids []string
	for _, m := range members {
		if m.Root || !hasParent[m.ID] || !reached[m.ID] {
			ids = append(ids, m.ID)
			reach(m.ID)
		}
	}
	return ids
}

const senderSQL = `SELECT trace_id::text, coalesce(thread_ts::text, '') FROM agent_traces
	WHERE lower(user_email) = lower($1) AND source = 'slack_message' AND trace_role = 'root' AND trace_id IS NOT NULL
	ORDER BY started_at, 1`

// RootsBySender returns the root traces of all Slack messages from an address,
// in any letter case, oldest first.
func (s *Source) RootsBySender(ctx context.Context, email string) ([]evidence.Root, error) {
	var roots []evidence.Root
	err := s.read(ctx, func(_ context.Context, snap *snapshot) error {
		queueRows(snap, &roots, pgx.RowToStructByPos[evidence.Root], senderSQL, email)
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("find the test user's traces: %w", err)
	}
	return roots, nil
}
