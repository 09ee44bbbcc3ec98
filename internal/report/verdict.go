package report

import (
	"fmt"
	"slices"

	"navismoke/internal/record"
	"navismoke/internal/text/inert"
	"navismoke/internal/text/lists"
)

// allGreen is stricter than a passing status, which excuses some skips, known failures and retries.
func allGreen(run *record.Run) bool {
	return run.Status() == record.Pass && run.Summary().Skipped == 0 && !run.HasCaveats()
}

// verdict is the run's result in one line, with whatever limits its meaning.
func verdict(run *record.Run) string {
	var unjudged, breach string
	if run.AfterBreach {
		breach = "an earlier run had a safety breach"
	}
	if run.Setup.Judge == record.ByRules {
		unjudged = "judged by rules only, so expect was not judged"
	}
	stopped := labelled("stopped early: ", inert.Line(run.Stopped, 200))
	if run.Phase == record.Refused {
		return "nothing ran: " + inert.Line(run.Stopped, 400)
	}
	return joined("; ", withDetails(outcome(run), coverage(run), sentFile(run), repetition(run)), breach, retrySummary(run),
		inert.Line(blockedByKnown(run), 200), untraced(run), unjudged, stopped)
}

// untraced says what went unchecked in a run with no traces.
func untraced(run *record.Run) string {
	var claims string
	if n := len(uncheckedClaims(run).items); n > 0 {
		claims = count(n, "claim") + " about actions not checked"
	}
	if !run.Setup.Untraced {
		return claims
	}
	return withDetails("traces were not checked", claims)
}

func outcome(run *record.Run) string {
	s := run.Summary()
	if allGreen(run) {
		return "all green"
	}
	others := joined(", ", knownFailures(s.Known), tally(s.Errored, "could not be tested"), tally(s.Skipped, "skipped"),
		tally(s.Total-judged(s), "not finished"))
	switch {
	case s.Failed > s.Known:
		return joined("; ", failures(run), others)
	case s.Passed+s.Known > 0:
		return gateResult(run) + joined(", ", tally(s.Passed, "passed"), others)
	}
	return joined(", ", "nothing was tested", others)
}

// gateResult opens the verdict of a run whose counts alone do not tell whether it passed.
func gateResult(run *record.Run) string {
	switch {
	case !run.HasCaveats():
		return ""
	case run.Status() == record.Pass:
		return "the run passes: "
	}
	return "the run does not pass: "
}

func coverage(run *record.Run) string {
	part := fmt.Sprintf("%d of %s", len(run.Results()), count(run.InFile, "scenario"))
	switch {
	case run.Request.RerunOf != "":
		return "partial re-run: " + part
	case run.Partial():
		return "partial run: " + joined(", ", part, inert.Line(skippedTags(run.Request), 200))
	}
	return ""
}

func sentFile(run *record.Run) string {
	if run.Request.File.Digest == "" {
		return ""
	}
	return "with the pipeline's scenario file"
}

func skippedTags(request record.Request) string {
	return labelled("without those tagged ", lists.Some(request.SkipTags, maxLeadIDs, ", "))
}

func repetition(run *record.Run) string {
	if repeats(run) == 1 {
		return ""
	}
	flaky := slices.DeleteFunc(run.Results(), func(r record.Result) bool { return !r.Flaky() })
	return joined(", ", count(repeats(run), "attempt")+" each", tally(len(flaky), "flaky"))
}

// tally words a count, or is empty for none.
func tally(n int, what string) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprintf("%d %s", n, what)
}

func judged(s record.Summary) int { return s.Passed + s.Failed + s.Errored + s.Skipped }
