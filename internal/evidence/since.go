package evidence

import (
	"cmp"
	"slices"
)

// Since returns what a tree holds that earlier turns were not judged on, or nil if that is nothing.
// A trace that an agent takes up again after a button is pressed keeps only its new calls, delegations and costs.
func (t Tree) Since(earlier []Turn) Tree {
	var rest Tree
	for _, trace := range t {
		known, failedSince := false, false
		for _, turn := range earlier {
			if at := slices.IndexFunc(turn.Tree, func(old Trace) bool { return old.ID == trace.ID }); at >= 0 {
				known, failedSince = true, trace.Error != turn.Tree[at].Error
				trace = trace.without(turn.Tree[at])
			}
		}
		if !known || failedSince || trace.Gap != "" || len(trace.Calls)+len(trace.Delegations) > 0 {
			rest = append(rest, trace)
		}
	}
	if rest != nil {
		rest[0].Unreadable = t[0].Unreadable
	}
	return rest
}

func (t Trace) without(old Trace) Trace {
	// A call that was held, and has run since, is another call. Stored arguments may be masked, so they cannot be compared.
	t.Calls = withoutEach(t.Calls, old.Calls, func(a, b ToolCall) bool { return a.Name == b.Name && a.Held == b.Held && a.Status == b.Status })
	t.Delegations = withoutEach(t.Delegations, old.Delegations, func(a, b Delegation) bool { return a.Resolved == b.Resolved })
	t.Rounds, t.Tokens = max(0, t.Rounds-old.Rounds), max(0, t.Tokens-old.Tokens)
	t.Duration, t.Nodes, t.Events = 0, nil, nil
	return t
}

// withoutEach removes one item for each of old.
func withoutEach[T any](items, old []T, same func(a, b T) bool) []T {
	items = slices.Clone(items)
	for _, gone := range old {
		if at := slices.IndexFunc(items, func(item T) bool { return same(item, gone) }); at >= 0 {
			items = slices.Delete(items, at, at+1)
		}
	}
	return items
}

// Join returns several trees as one, under the first root. It is nil if they all are.
func Join(trees ...Tree) Tree {
	joined := slices.Concat(trees...)
	ids := map[string]bool{}
	for i := range joined {
		trace, root := &joined[i], &joined[0]
		if i == 0 {
			trace.ParentID = ""
		} else if !ids[trace.ParentID] {
			trace.ParentID = root.ID
		}
		ids[trace.ID] = true
		root.Gap, root.Unreadable = cmp.Or(root.Gap, trace.Gap), cmp.Or(root.Unreadable, trace.Unreadable)
	}
	return joined
}
