//go:build full

package bench

import (
	"strings"
	"testing"
	"time"

	"navismoke/internal/text/secret"
)

// BenchmarkMask tries a tool's result, and texts that open a secret again and again without ending it.
func BenchmarkMask(b *testing.B) {
	fastest := func(unit string, size int) float64 {
		text, best := strings.Repeat(unit, size/len(unit)), time.Hour
		for range 3 {
			began := time.Now()
			secret.New().Mask(text)
			best = min(best, time.Since(began))
		}
		return ms(best)
	}
	var growth float64
	for b.Loop() {
		for _, unit := range []string{
			`{"id":"3b1f0c9e","title":"The export is slow","url":"https://example.com/a","by":"kim@example.com"},`,
			"sk-", "eyJ-", "token=$", `password="`, "password={", "a://b:c@", "://a:b", "cookie: a=", "<token>", " ",
			"-----BEGIN PRIVATE" + " KEY-----",
		} {
			growth = max(growth, fastest(unit, 1<<20)/fastest(unit, 256<<10)/4)
		}
	}
	show(figure{name: "Masking four times the text: time per byte", format: "%.2f×", target: 1.5, measured: growth})
}
