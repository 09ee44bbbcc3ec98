//go:build full

package bench

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"navismoke/internal/trial/rig"
)

// BenchmarkThreadWithSpans plays six turns of 1 s in one thread, with the default settings and an exporter that sends every 5 s.
func BenchmarkThreadWithSpans(b *testing.B) {
	servedTurn, servedRun := waitsInThread(b, "serve", func(r *rig.Rig) {
		bot := serve(r)
		bot.start()
		bot.finish()
	})
	polledTurn, polledRun := waitsInThread(b, "run", func(r *rig.Rig) { r.Run(0, "run") })
	show(
		figure{"With spans: our longest wait between two turns of a thread", "%.2f s", 1.5, servedTurn, polledTurn},
		figure{"With spans: our wait from the last span to the report", "%.2f s", 7, servedRun, polledRun},
	)
}

// waitsInThread returns, in seconds, the longest time from a turn's export to the next message, and that from the last to the report.
func waitsInThread(b *testing.B, command string, play func(*rig.Rig)) (perTurn, perRun float64) {
	const turns, batchEvery = 6, 5 * time.Second
	var mu sync.Mutex
	var heard, exported []time.Time
	note := func(times *[]time.Time) {
		mu.Lock()
		defer mu.Unlock()
		*times = append(*times, time.Now())
	}
	began := time.Now()
	e := rig.NewExporter(b, "", func(e *rig.Exporter, m rig.Heard) {
		note(&heard)
		time.Sleep(time.Second)
		e.Answer(m, "It is at the depot.")
		time.Sleep(batchEvery - time.Since(began)%batchEvery)
		note(&exported)
		e.Export(rig.Turn(m.Text, "at the depot", "search"), "")
	})
	e.Binary = shop.Binary
	var file strings.Builder
	for n := range turns {
		fmt.Fprintf(&file, "- id: P-%d\n  title: Finds it\n  message: Where is parcel %[1]d\n  reply_contains: [depot]\n  tools: [search]\n", n)
		if n > 0 {
			fmt.Fprintf(&file, "  in_thread_of: P-%d\n", n-1)
		}
	}
	e.Write("scenarios.yaml", file.String())
	play(e.Rig)

	mu.Lock()
	defer mu.Unlock()
	if len(heard) != turns || len(exported) != turns {
		b.Fatalf("%d messages and %d exports, want %d", len(heard), len(exported), turns)
	}
	var waits []float64
	for n := range turns - 1 {
		waits = append(waits, heard[n+1].Sub(exported[n]).Seconds())
	}
	end := lastReportAt(e.Rig)
	fmt.Printf("Under %s the thread took %.1f s, with waits of %.2f s.\n", command, end.Sub(heard[0]).Seconds(), waits)
	return slices.Max(waits), end.Sub(exported[turns-1]).Seconds()
}
