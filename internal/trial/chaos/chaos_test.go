package chaos

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
)

// A run mostly waits.
var atOnce = flag.Int("at-once", 16, "how many runs are in play together")

// These seeds have each kind of trace, a model, kills, SIGHUP, a ticket that the agent only found,
// a retry, a leak, a steady rate limit and a full disk, and no deadline to wait out.
func TestChaosSlice(t *testing.T) {
	t.Parallel()
	t.Log(campaign(t, []uint64{332, 827, 855, 2343}))
}

// tally sums runs up.
type tally struct {
	mu                                       sync.Mutex // guards the rest
	planned, runs, recoverable, late, losses int
	teardowns, retries, unconfirmed, listed  int
	breaches, verdicts, struck               map[string]int
	slowestStop                              time.Duration
}

func campaign(t *testing.T, seeds []uint64) *tally {
	sum := &tally{planned: len(seeds), breaches: map[string]int{}, verdicts: map[string]int{}, struck: map[string]int{}}
	servers := make(spares, *atOnce)
	defer servers.close()
	var group errgroup.Group
	group.SetLimit(*atOnce)
	for _, seed := range seeds {
		group.Go(func() error {
			t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
				f := play(t, newPlan(seed), servers)
				for _, b := range f.breaches() {
					t.Errorf("%s: %s", b.promise, b.detail)
				}
				sum.add(f)
			})
			return nil
		})
	}
	_ = group.Wait()
	return sum
}

func (s *tally) add(f facts) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.runs++
	s.slowestStop = max(s.slowestStop, f.slowestStop)
	switch {
	case f.recoverable():
		s.recoverable++
		if slices.ContainsFunc(f.turns, turnFacts.lost) {
			s.losses++
		}
	case slices.ContainsFunc(f.turns, turnFacts.late):
		s.late++
	}
	for _, b := range f.breaches() {
		s.breaches[b.promise]++
	}
	for _, turn := range f.turns {
		s.verdicts[turn.verdict]++
		s.teardowns, s.retries = s.teardowns+turn.teardowns, s.retries+max(0, turn.runs-1)
		if turn.teardownInDoubt && turn.teardowns < turn.runs {
			s.unconfirmed++
		} else if turn.teardownListed {
			s.listed++
		}
	}
	for _, name := range f.struck {
		s.struck[name]++
	}
}

func (s *tally) String() string {
	var text strings.Builder
	line := func(n int, what string) { fmt.Fprintf(&text, "%5d %s\n", n, what) }
	line(s.runs, fmt.Sprintf("runs checked, of %d", s.planned))
	line(s.recoverable, fmt.Sprintf("recoverable, %d of them with a lost send that must be an error", s.losses))
	line(s.runs-s.recoverable, fmt.Sprintf("not recoverable, %d of them because the stand-in was starved", s.late))
	line(s.retries, "retries")
	line(s.teardowns, "teardowns")
	line(s.unconfirmed, "teardowns that a kill kept from starting, as their reports say")
	line(s.listed, "teardowns that their reports list as held back or cut off")
	text.WriteString("\n")
	for _, promise := range promises() {
		line(s.breaches[promise], promise)
	}
	v := s.verdicts
	fmt.Fprintf(&text, "\nScenarios: %d pass, %d fail, %d error, %d skip, %d in refused runs.\n",
		v["pass"], v["fail"], v["error"], v["skip"], v[""])
	fmt.Fprintf(&text, "Slowest stop: %s.\n\nRuns in which each fault struck:\n", s.slowestStop.Round(time.Millisecond))
	for _, name := range slices.Sorted(maps.Keys(s.struck)) {
		line(s.struck[name], name)
	}
	return text.String()
}
