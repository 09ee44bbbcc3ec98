// Package trend compares a run with the ones before it: what is new, what is
// fixed, and what differs from the last pass. It changes no verdict.
package trend

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"navismoke/internal/record"
)

const (
	// window is how many earlier results say what is usual, and minSamples how few will do.
	window     = 20
	minSamples = 3
	// minExcess keeps the jitter of a quick turn from counting as slowness.
	minExcess = 500 * time.Millisecond
)

// History returns a scenario's earlier results, newest first: n of them, and at least back to a pass.
type History interface {
	Past(scenario string, n int) ([]record.Past, error)
}

// Compare returns the changes of a run that is not in the history's results yet, by scenario id.
func Compare(run *record.Run, history History) (map[string]record.Change, error) {
	changes := map[string]record.Change{}
	for _, result := range run.Results() {
		past, err := history.Past(result.Scenario.ID, window)
		if err != nil {
			return nil, err
		}
		if len(past) > 0 {
			again := (run.Request.RerunOf != "" || run.Request.Failed) && !result.Added
			changes[result.Scenario.ID] = compare(run.Past(result), past, again)
		}
	}
	return changes, nil
}

func compare(now record.Past, past []record.Past, again bool) (change record.Change) {
	for _, p := range slices.Backward(past[:min(len(past), window)]) {
		change.Recent = append(change.Recent, p.Status)
	}
	// An error says nothing about the agent, so it neither starts a streak nor ends one.
	judged := slices.DeleteFunc(slices.Clone(past), func(p record.Past) bool { return p.Status == record.Error })
	lastPass := slices.IndexFunc(judged, func(p record.Past) bool { return p.Status == record.Pass })
	failures, passes := judged, []record.Past(nil)
	if lastPass >= 0 {
		failures = judged[:lastPass]
		passes = slices.DeleteFunc(slices.Clone(judged[lastPass:]), func(p record.Past) bool { return p.Status != record.Pass })
	}
	switch now.Status {
	case record.Fail:
		change.New, change.Since = since(now, failures, passes)
	case record.Pass:
		flaky := len(failures) > 0 && now.Label != "" && failures[0].Label == now.Label
		switch {
		case again && flaky:
			change.Again = "passed on re-run; flaky, as it failed under the same label"
		case again:
			change.Again = "passed on re-run"
		case flaky:
			change.Remarks = []string{"flaky: it failed in " + name(failures[0]) + ", under the same label"}
		case len(failures) > 0:
			change.Remarks = []string{"fixed: it had been failing since " + name(failures[len(failures)-1])}
		}
	default:
		return change
	}
	change.Remarks = append(change.Remarks, slowness(now, passes)...)
	return change
}

func name(p record.Past) string {
	if p.Label == "" {
		return "run " + p.RunID
	}
	return fmt.Sprintf("run %s (%s)", p.RunID, p.Label)
}

// since says whether a failure is new, and since when it has been failing. A new cause is a new failure.
func since(now record.Past, failures, passes []record.Past) (isNew bool, text string) {
	streak := slices.IndexFunc(failures, func(p record.Past) bool { return p.Cause != now.Cause })
	if streak < 0 {
		streak = len(failures)
	}
	var parts []string
	switch {
	case streak > 0:
		parts = append(parts, fmt.Sprintf("failing since %s, %d runs in a row", name(failures[streak-1]), streak+1))
	case len(failures) > 0:
		last := failures[0]
		isNew, parts = true, append(parts, fmt.Sprintf("new since %s, where it failed for another cause (%s)", name(last), last.Cause))
	case len(passes) > 0:
		isNew, parts = true, append(parts, "new since "+name(passes[0])+", where it passed")
	}
	if len(passes) > 0 {
		parts = slices.Concat(parts, difference("agents", passes[0].Agents, now.Agents), difference("tools", passes[0].Tools, now.Tools))
	}
	return isNew, strings.Join(parts, "; ")
}

func difference(what string, was, is []string) []string {
	only := func(these, others []string) string {
		names := slices.DeleteFunc(slices.Clone(these), func(name string) bool { return slices.Contains(others, name) })
		return strings.Join(names[:min(len(names), 8)], ", ")
	}
	switch lost, gained := only(was, is), only(is, was); {
	case lost != "" && gained != "":
		return []string{fmt.Sprintf("%s: %s instead of %s", what, gained, lost)}
	case lost != "":
		return []string{fmt.Sprintf("%s: no longer %s", what, lost)}
	case gained != "":
		return []string{fmt.Sprintf("%s: now also %s", what, gained)}
	}
	return nil
}

func slowness(now record.Past, passes []record.Past) (remarks []string) {
	if len(passes) < minSamples {
		return nil
	}
	var times []time.Duration
	var rounds []int
	for _, p := range passes {
		times, rounds = append(times, p.Took), append(rounds, p.Rounds)
	}
	slices.Sort(times)
	slices.Sort(rounds)
	if usual := times[len(times)/2]; now.Took >= 2*usual && now.Took-usual >= minExcess {
		remarks = append(remarks, fmt.Sprintf("slow: took %.1fs, against the usual %.1fs", now.Took.Seconds(), usual.Seconds()))
	}
	if usual := rounds[len(rounds)/2]; usual > 0 && now.Rounds >= 2*usual {
		remarks = append(remarks, fmt.Sprintf("took %d rounds, against the usual %d", now.Rounds, usual))
	}
	return remarks
}
