//go:build full

package bench

import (
	"slices"
	"strings"
	"testing"
	"time"

	"navismoke/internal/text/secret"
)

// BenchmarkMask tries a tool's result, and texts that open a secret again and again without ending it.
func BenchmarkMask(b *testing.B) {
	took := func(unit string, size int) float64 {
		text, began := strings.Repeat(unit, size/len(unit)), time.Now()
		secret.New().Mask(text)
		return ms(time.Since(began))
	}
	// The sizes take turns, so that a change in the host's load falls on both.
	medianGrowth := func(unit string) float64 {
		var ratios []float64
		for range 7 {
			ratios = append(ratios, took(unit, 1<<20)/took(unit, 256<<10)/4)
		}
		slices.Sort(ratios)
		return ratios[len(ratios)/2]
	}
	var growth float64
	for b.Loop() {
		for _, unit := range []string{
			`{"id":"3b1f0c9e","title":"The export is slow","url":"https://example.com/a","by":"kim@example.com"},`,
			"sk-", "eyJ-", "token=$", `password="`, "password={", "a://b:c@", "://a:b", "cookie: a=", "<token>", " ",
			"-----BEGIN PRIVATE" + " KEY-----",
		} {
			growth = max(growth, medianGrowth(unit))
		}
	}
	show(figure{name: "Masking four times the text: time per byte", format: "%.2f×", target: 1.5, measured: growth})
}
