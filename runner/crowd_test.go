package runner

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func crowdOf(w *world, n int) (ids []string) {
	w.cfg.Run.SendGap, w.cfg.Run.MaxConcurrency = 0, n
	for i := range n {
		ids = append(ids, fmt.Sprint("T", i))
	}
	return ids
}

func TestACrowdOfTurnsSparesTheDatabase(t *testing.T) {
	inWorld(t, func(w *world) {
		ids := crowdOf(w, 32)
		w.play(plan(ids...), "pass"+strings.Repeat(" pass", 31))
		// A look at each end of settle, and again in the review.
		if want := 3 * len(ids); w.queries != want {
			t.Errorf("%d queries, want %d", w.queries, want)
		}
	})
}

func TestALateRowRestartsSettleInACrowd(t *testing.T) {
	inWorld(t, func(w *world) {
		w.scripts["T0"] = func(a *act) {
			answers(10 * sec)(a)
			time.Sleep(sec / 2)
			a.status("error")
		}
		w.play(plan(crowdOf(w, 32)...), "fail"+strings.Repeat(" pass", 31))
		w.wantElapsed(12 * sec)
	})
}
