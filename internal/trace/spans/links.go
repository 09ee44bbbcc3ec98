package spans

import (
	"cmp"
	"maps"
	"slices"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

// linkSize is the memory that one link takes, at both its ends.
const linkSize = 160

// links has the traces that a span link joins to each trace, in either direction. A queued job often begins a trace of its own.
type links map[pcommon.TraceID]map[pcommon.TraceID]bool

func (l links) add(a, b pcommon.TraceID) {
	for _, ends := range [][2]pcommon.TraceID{{a, b}, {b, a}} {
		if l[ends[0]] == nil {
			l[ends[0]] = map[pcommon.TraceID]bool{}
		}
		l[ends[0]][ends[1]] = true
	}
}

// remove forgets a trace's links, and returns the traces at their other ends.
func (l links) remove(id pcommon.TraceID) []pcommon.TraceID {
	others := slices.Collect(maps.Keys(l[id]))
	for _, other := range others {
		if delete(l[other], id); len(l[other]) == 0 {
			delete(l, other)
		}
	}
	delete(l, id)
	return others
}

// withLinked returns a trace, and then all that links join to it and that began with its turn and are no other turn's.
func (r *run) withLinked(t *held) []*held {
	all, found := []*held{t}, map[*held]bool{t: true}
	for i := 0; i < len(all) && t.owner != nil; i++ {
		for id := range r.links[all[i].id] {
			other := r.traces[id]
			if other != nil && !found[other] && (other.owner == t.owner || other.owner == nil && t.owner.mayHaveCaused(other)) {
				all, found[other] = append(all, other), true
			}
		}
	}
	slices.SortFunc(all[1:], func(a, b *held) int { return cmp.Compare(a.order, b.order) })
	return all
}
