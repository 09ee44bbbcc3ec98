package runner

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"navismoke/internal/record"
)

// schedule groups turns into families. The longest start first, since they
// bound the run's time, unless families run one at a time anyway.
func (r *run) schedule(turns []record.Turn) []*family {
	var families []*family
	byRoot := map[string]*family{}
	for i, turn := range turns {
		// A later attempt's root replaces the earlier one here, before any of its children come.
		if turn.Scenario.InThreadOf == "" {
			byRoot[turn.Family] = &family{run: r, barred: map[string]string{}}
			families = append(families, byRoot[turn.Family])
		}
		byRoot[turn.Family].turns = append(byRoot[turn.Family].turns, i)
	}
	if r.Config.Run.MaxConcurrency > 1 {
		slices.SortStableFunc(families, func(a, b *family) int { return cmp.Compare(len(b.turns), len(a.turns)) })
	}
	for rank, f := range families {
		f.rank = rank
	}
	return families
}

// dispatch runs the families in order, with Navi at work on at most the cap at once.
func (r *run) dispatch(ctx, sending context.Context, families []*family) {
	slots := newSlots(r.Config.Run.MaxConcurrency)
	var wg sync.WaitGroup
	for _, f := range families {
		f.slot = slots.take()
		// The next family starts once this one has its place at the pacer.
		placed := make(chan struct{})
		f.placed = sync.OnceFunc(func() { close(placed) })
		wg.Go(func() {
			defer f.slot.release()
			defer f.placed()
			f.play(ctx, sending)
		})
		<-placed
	}
	wg.Wait()
}

// expectAhead works out the turns' expectations in the order of need, so that a
// send seldom waits for the model.
func (r *run) expectAhead(ctx context.Context, wg *sync.WaitGroup, families []*family) {
	needed := make(chan int, len(r.expects))
	for _, f := range families {
		for _, i := range f.turns {
			r.expects[i] = sync.OnceValues(func() (record.Expectation, error) {
				return r.Judge.Expect(ctx, r.journal.Turn(i).Scenario)
			})
			if turn := r.journal.Turn(i); turn.Stage == record.Pending && turn.Skip == "" {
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
