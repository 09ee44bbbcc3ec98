//go:build full

package bench

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"navismoke/internal/trial/rig"
)

// BenchmarkForeignSpans plays a run while other people's spans come in at 1,000 a second, and then a run three times as long.
// A receiver that kept them would need three times the memory.
func BenchmarkForeignSpans(b *testing.B) {
	short, long := amidForeignSpans(b, 20), amidForeignSpans(b, 60)
	if short == 0 || long == 0 {
		return // one failed, or -bench left it out
	}
	show(
		figure{name: "1,000 foreign spans a second: peak memory", format: "%.1f MiB", target: 150, measured: long},
		figure{name: "1,000 foreign spans a second, for three times as long: peak memory", format: "%.2f×", target: 1.25, measured: long / short},
	)
}

// amidForeignSpans returns the peak MiB of a serve that sends one scenario a second. Every fifth calls a forbidden tool, and must fail.
func amidForeignSpans(b *testing.B, scenarios int) (peak float64) {
	b.Run(fmt.Sprint(scenarios), func(b *testing.B) {
		e := rig.NewExporter(b, "send_gap: 1s, max_concurrency: 32", func(e *rig.Exporter, m rig.Heard) {
			tools := []string{"track"}
			if strings.Contains(m.Text, "fragile") {
				tools = append(tools, "delete")
			}
			e.Answer(m, "It is at the depot.")
			e.Export(rig.Turn(m.Text, "at the depot", tools...), "")
		})
		e.Binary = shop.Binary
		var file strings.Builder
		kinds, statuses := []string{"fragile", "plain", "plain", "plain", "plain"}, map[string]string{"fragile": "fail", "plain": "pass"}
		for n := range scenarios {
			fmt.Fprintf(&file, "- {id: %s-%d, title: Finds it, message: Where is %[1]s parcel %[2]d, reply_contains: [depot], tools: [track], forbid_tools: [delete]}\n", kinds[n%5], n)
		}
		e.Write("scenarios.yaml", file.String())

		bot := serve(e.Rig)
		stopFlood, began := flood(e), time.Now()
		bot.start()
		e.Await("the run to end", bot.over)
		spans, took := stopFlood(), time.Since(began)
		peak = bot.stop()

		e.Run(0, "report", "last", "--json", "report.json")
		results := e.JSON("report.json").Results
		for _, r := range results {
			if kind, _, _ := strings.Cut(r.ID, "-"); r.Status != statuses[kind] {
				b.Errorf("%s: %s, want %s: %s", r.ID, r.Status, statuses[kind], r.Diverged)
			}
		}
		rate := float64(spans) / took.Seconds()
		if len(results) != scenarios || rate < 950 {
			b.Fatalf("%d results, amid %.0f foreign spans a second", len(results), rate)
		}
		fmt.Printf("%d scenarios in %.0f s, amid %.0f foreign spans a second: %.1f MiB\n", scenarios, took.Seconds(), rate, peak)
	})
	return peak
}

// flood exports 100 spans every 100 ms: other people's turns, which ask nearly what ours do and call the forbidden tool.
// Stop returns how many were accepted.
func flood(e *rig.Exporter) (stop func() int64) {
	var accepted atomic.Int64
	var exports sync.WaitGroup
	done, result := make(chan struct{}), strings.Repeat("Lorem ipsum. ", 80)
	exports.Go(func() {
		for due, n := time.Now(), 0; ; due = due.Add(100 * time.Millisecond) {
			select {
			case <-done:
				return
			case <-time.After(time.Until(due)):
			}
			batch := ptrace.NewTraces()
			for range 20 {
				n++
				turn := rig.Turn(fmt.Sprintf("Where is plain parcel %d now", n%60), result, "search", "track", "delete")
				turn.ResourceSpans().MoveAndAppendTo(batch.ResourceSpans())
			}
			if e.Export(batch, "") == http.StatusOK {
				accepted.Add(int64(batch.SpanCount()))
			}
		}
	})
	stop = sync.OnceValue(func() int64 { close(done); exports.Wait(); return accepted.Load() })
	e.TB.Cleanup(func() { stop() })
	return stop
}
