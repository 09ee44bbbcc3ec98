//go:build full

package bench

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"navismoke/internal/trial/rig"
)

// costs has what several serves each spent on one run of instant scenarios.
type costs struct {
	// cpu is in milliseconds for each scenario, and peak in MiB.
	cpu, peak []float64
	// acks has the milliseconds that each slash command waited.
	acks []float64
}

// BenchmarkLoad takes the two sizes in turn, so that a slow spell of the machine falls on both.
func BenchmarkLoad(b *testing.B) {
	var small, large costs
	for range 5 {
		small.measure(b, 200)
		large.measure(b, 2000)
	}
	fmt.Printf("2,000 scenarios: %.2f ms each, %.1f MiB, %d slash commands\n", large.cpu, large.peak, len(large.acks))
	fmt.Printf("200 scenarios: %.2f ms each, %.1f MiB\n", small.cpu, small.peak)
	cpu, peak := percentile(50, large.cpu), slices.Max(large.peak)
	show(
		figure{name: "Slash command acknowledged during 2,000 scenarios, p99", format: "%.1f ms", target: 50, measured: percentile(99, large.acks)},
		figure{name: "2,000 scenarios: CPU per scenario", format: "%.2f ms", target: 3, measured: cpu},
		figure{name: "2,000 scenarios: peak memory", format: "%.1f MiB", target: 80, measured: peak},
		figure{name: "From 200 scenarios to 2,000: total CPU", format: "%.1f×", target: 10, measured: 10 * cpu / percentile(50, small.cpu)},
		figure{name: "From 200 scenarios to 2,000: peak memory", format: "%.1f×", target: 10, measured: peak / slices.Max(small.peak)},
	)
}

// measure is a benchmark of its own, so that its sandbox is gone before the next.
func (c *costs) measure(b *testing.B, scenarios int) {
	b.Run(strconv.Itoa(scenarios), func(b *testing.B) {
		r := shop.New(b, "send_gap: 0, max_concurrency: 32")
		r.Write("scenarios.yaml", singles(scenarios, 0))
		bot := serve(r)
		bot.runs++
		c.acks = append(c.acks, ms(bot.slash("run")))
		for deadline := time.Now().Add(5 * rig.Patience); !bot.over() && time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
			c.acks = append(c.acks, ms(bot.slash("status")))
		}
		bot.finish()
		requireTurns(r, scenarios)
		cpu, peak := bot.stop()
		c.cpu, c.peak = append(c.cpu, ms(cpu)/float64(scenarios)), append(c.peak, peak)
	})
}

// BenchmarkIdle compares medians, since a single reading depends on when the collector last ran.
func BenchmarkIdle(b *testing.B) {
	const runs, scenarios = 200, 5
	r := shop.New(b, "send_gap: 0, settle: 10ms, max_concurrency: 32")
	r.Write("scenarios.yaml", singles(scenarios, 0))
	bot := serve(r)
	var resident []float64
	for range runs {
		bot.start()
		bot.finish()
		resident = append(resident, bot.resident())
	}
	requireTurns(r, runs*scenarios)
	b.Logf("MiB after runs 1, 50, 100, 150 and 200: %.1f", []float64{resident[0], resident[49], resident[99], resident[149], resident[199]})
	show(
		figure{name: "Idle `serve` after 200 runs: memory", format: "%.1f MiB", target: 50, measured: resident[runs-1]},
		figure{
			name: "Idle `serve`: growth from run 100 to run 200", format: "%.1f MiB", target: 1,
			measured: percentile(50, resident[180:]) - percentile(50, resident[80:100]),
		},
	)
}
