//go:build full

// Package bench measures the real binary against the sandbox, and prints the
// table of docs/performance.md. A missed target is printed as such. A benchmark
// fails only if a run that it measured did not pass.
package bench

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"navismoke/internal/trial/rig"
)

var (
	shop  rig.Shop
	table []figure
)

func TestMain(m *testing.M) {
	if slices.Contains(os.Args, agentArgument) {
		playAgent()
		return
	}
	code := shop.Main(m)
	if len(table) > 0 {
		fmt.Print("\n| Figure | Target | Measured | Holds | Under `run`, which polls |\n|---|---|---|---|---|\n")
	}
	for _, f := range table {
		fmt.Println(f.row())
	}
	os.Exit(code)
}

// figure is a measure that must not exceed its target.
type figure struct {
	// format prints each of the three numbers, with their unit.
	name, format             string
	target, measured, polled float64
}

func (f figure) row() string {
	holds, polled := "yes", ""
	if f.measured > f.target {
		holds = "NO"
	}
	if f.polled != 0 {
		polled = fmt.Sprintf(f.format, f.polled)
	}
	cells := []string{f.name, "≤ " + fmt.Sprintf(f.format, f.target), fmt.Sprintf(f.format, f.measured), holds, polled}
	return "| " + strings.Join(cells, " | ") + " |"
}

func show(figures ...figure) { table = append(table, figures...) }

func ms(d time.Duration) float64 { return d.Seconds() * 1000 }

func median(samples []float64) float64 { return slices.Sorted(slices.Values(samples))[len(samples)/2] }
