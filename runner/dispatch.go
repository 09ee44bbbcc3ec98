package runner

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"navismoke/internal/record"
)

// schedule groups turns into families. Those that took longest before start
// first, since they bound the run's time, unless families run one at a time anyway.
func (r *run) schedule(turns []record.Turn) {
	// A turn with no history counts as an average one.
	average := time.Second
	for _, took := range r.Usual {
		average += took / time.Duration(len(r.Usual))
	}
	byRoot := map[string]*family{}
	for i, t := range turns {
		// The root of a later attempt or try replaces the earlier one here, before any of its children come.
		if t.Scenario.InThreadOf == "" {
			byRoot[t.Family] = r.newFamily(r.slack.For(t.Scenario))
		}
		f := byRoot[t.Family]
		f.turns, f.usual = append(f.turns, i), f.usual+cmp.Or(r.Usual[strings.ToLower(t.Scenario.ID)], average)
	}
	if r.Config.Run.MaxConcurrency > 1 {
		slices.SortStableFunc(r.families, func(a, b *family) int { return cmp.Compare(b.usual, a.usual) })
	}
}

// lane is families that go one after another. Most have a lane to themselves.
type lane struct {
	families []*family
	// blocked is why nothing more may be sent in it.
	blocked string
}

func (r *run) lanes() (lanes []*lane) {
	shared := map[string]*lane{}
	for _, f := range r.families {
		name := f.place.Lane()
		if name == "" || shared[name] == nil {
			shared[name] = &lane{}
			lanes = append(lanes, shared[name])
		}
		f.lane = shared[name]
		f.lane.families = append(f.lane.families, f)
	}
	unbegun := func(f *family) int {
		if r.journal.Turn(f.turns[0]).Stage == record.Pending {
			return 1
		}
		return 0
	}
	for _, l := range lanes { // after a restart, those that had begun go first
		slices.SortStableFunc(l.families, func(a, b *family) int { return unbegun(a) - unbegun(b) })
	}
	return lanes
}

// dispatch runs the lanes in order. At most run.max_concurrency wait on the agent, and as many
// more may be settling. That second limit stops the sends when turns cannot be read.
func (r *run) dispatch(ctx, sending context.Context) {
	limit := int64(r.Config.Run.MaxConcurrency)
	working, open := semaphore.NewWeighted(limit), semaphore.NewWeighted(2*limit)
	var wg sync.WaitGroup
	defer wg.Wait()
	for rank, lane := range r.lanes() {
		if open.Acquire(ctx, 1) != nil || working.Acquire(ctx, 1) != nil {
			return
		}
		// The next lane starts once this one has its place at the pacer.
		hasPlace := make(chan struct{})
		queued, freeSlot := sync.OnceFunc(func() { close(hasPlace) }), sync.OnceFunc(func() { working.Release(1) })
		wg.Go(func() {
			defer open.Release(1)
			defer freeSlot()
			defer queued()
			for _, f := range lane.families {
				for f.rank, f.queued, f.freeSlot = rank, queued, freeSlot; f != nil; f = f.retry(ctx, sending) {
					f.play(ctx, sending)
				}
			}
		})
		<-hasPlace
	}
}

// expectAhead works out the turns' expectations in the order of need, so that a
// send seldom waits for the model.
func (r *run) expectAhead(ctx context.Context, wg *sync.WaitGroup) {
	needed := make(chan int, len(r.journal.Snapshot().Turns))
	for _, f := range r.families {
		for _, i := range f.turns {
			// A scenario that needs a captured value is not yet as it will be sent.
			if t := r.journal.Turn(i); t.Stage == record.Pending && t.Skip == "" && t.Scenario.Needs == nil {
				r.expects[i] = sync.OnceValues(func() (record.Expectation, error) { return r.Judge.Expect(ctx, r.journal.Turn(i).Scenario) })
				needed <- i
			}
		}
	}
	close(needed)
	for range judgeLimit {
		wg.Go(func() {
			for i := range needed {
				if ctx.Err() == nil {
					_, _ = r.expects[i]() // the turn itself reports an error
				}
			}
		})
	}
}

func (r *run) expect(ctx context.Context, i int) (record.Expectation, error) {
	if ahead := r.expects[i]; ahead != nil {
		return ahead()
	}
	return r.Judge.Expect(ctx, r.journal.Turn(i).Scenario)
}
