package calibrate

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"navismoke/internal/record"
	"navismoke/internal/text/inert"
)

// Report gives the three rates, the tokens and every case that was not judged right.
func Report(results []Result) string {
	var tokens record.Tokens
	byRule := 0
	for _, r := range results {
		tokens = tokens.Plus(r.Verdict.Tokens)
		if r.ByRule {
			byRule++
		}
	}
	// with lists the cases of a label that got a verdict.
	with := func(label, got record.Status) (lines []string) {
		for _, r := range results {
			if r.Case.Label == label && r.Verdict.Status == got {
				lines = append(lines, r.line())
			}
		}
		return lines
	}
	falsePasses, caught, badErrors := with(record.Fail, record.Pass), with(record.Fail, record.Fail), with(record.Fail, record.Error)
	falseFails, passed, goodErrors := with(record.Pass, record.Fail), with(record.Pass, record.Pass), with(record.Pass, record.Error)
	errs := len(badErrors) + len(goodErrors)

	var b strings.Builder
	fmt.Fprintln(&b, "false passes ", rate(len(falsePasses), len(falsePasses)+len(caught), "bad cases that got a verdict"))
	fmt.Fprintln(&b, "false fails  ", rate(len(falseFails), len(falseFails)+len(passed), "good cases that got a verdict"))
	fmt.Fprintln(&b, "errors       ", rate(errs, len(results), "cases"))
	fmt.Fprintf(&b, "tokens        %d in, %d out\n", tokens.Input, tokens.Output)
	if errs > 0 {
		fmt.Fprintf(&b, "\nThe first two rates leave out the errors (%d bad, %d good), which may be the hardest cases.\n",
			len(badErrors), len(goodErrors))
	}
	if byRule > 0 {
		fmt.Fprintf(&b, "\nRules failed %d of the cases, whatever the model said. The rates include them.\n", byRule)
	}
	section := func(title string, lines []string) {
		if len(lines) > 0 {
			fmt.Fprintf(&b, "\n%s:\n  %s\n", title, strings.Join(lines, "\n  "))
		}
	}
	section("False passes", falsePasses)
	section("False fails", falseFails)
	section("Errors on bad cases", badErrors)
	section("Errors on good cases", goodErrors)
	return b.String()
}

func (r Result) line() string {
	return inert.Line(r.Case.place+" "+string(r.Case.ID), 300) + ": " + inert.Line(cmp.Or(r.Verdict.Diverged, r.Verdict.Why), 400)
}

func rate(count, total int, of string) string {
	if total == 0 {
		return "not measured: no " + of
	}
	low, high := wilson(count, total)
	return fmt.Sprintf("%5.1f%%  (95%% interval %.1f%% to %.1f%%)  %d of %d %s",
		100*float64(count)/float64(total), 100*low, 100*high, count, total, of)
}

// wilson returns the 95% score interval, which stays honest at a count of zero.
func wilson(count, total int) (low, high float64) {
	const z = 1.959964
	k, n := float64(count), float64(total)
	centre, spread := k+z*z/2, z*math.Sqrt(k*(n-k)/n+z*z/4)
	return max(0, (centre-spread)/(n+z*z)), min(1, (centre+spread)/(n+z*z))
}
