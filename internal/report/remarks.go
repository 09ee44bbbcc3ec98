package report

import (
	"cmp"
	"slices"

	"navismoke/internal/record"
	"navismoke/internal/text/lists"
)

// scenarioReport is all that a run has to say of one scenario.
type scenarioReport struct {
	record.Result
	Change record.Change
	// Findings, Cleanup and Unchecked are those of every attempt and try, each once.
	Findings, Cleanup, Unchecked []string
	// Lines are likewise those of every attempt and try.
	Lines []record.Line
	// MarkNote says why a known_failure mark does not help, or that it can go.
	MarkNote string
	// Retry says that the scenario's family was played again, and why.
	Retry string
	// TraceID names the root trace. Either link may be empty.
	TraceID, ThreadLink, TraceLink string
}

// scenarioReports returns one scenarioReport for each scenario, in file order.
func scenarioReports(run *record.Run) []scenarioReport {
	turns, retryOf := map[string][]*record.Turn{}, map[string]string{}
	for i := range run.Turns {
		t := &run.Turns[i]
		turns[t.Scenario.ID] = append(turns[t.Scenario.ID], t)
	}
	for _, r := range retries(run) {
		retryOf[r.family] = r.plain(run)
	}
	var all []scenarioReport
	for _, result := range run.Results() {
		s := scenarioReport{
			Result: result, Change: run.Changes[result.Scenario.ID], MarkNote: markNote(run, result), Retry: retryOf[result.Family],
			TraceID: cmp.Or(result.Evidence.Tree.Root().ID, result.TraceID), ThreadLink: threadLink(run, result.Turn),
		}
		s.TraceLink = traceLink(run.Setup, s.TraceID)
		if run.Setup.Untraced && !s.Evidence.Untraced && s.Evidence.Sent != "" { // The turn was cut short before it was read.
			s.Turn = new(*s.Turn)
			s.Evidence.Untraced = true
		}
		for _, t := range turns[s.Scenario.ID] {
			s.Findings, s.Unchecked = append(s.Findings, t.Verdict.Findings...), append(s.Unchecked, t.Verdict.Unchecked...)
			s.Cleanup = append(s.Cleanup, leftBehind(run, t)...)
			for _, line := range t.Verdict.Lines {
				if !slices.Contains(s.Lines, line) {
					s.Lines = append(s.Lines, line)
				}
			}
		}
		s.Findings, s.Cleanup, s.Unchecked = lists.Distinct(s.Findings), lists.Distinct(s.Cleanup), lists.Distinct(s.Unchecked)
		all = append(all, s)
	}
	return all
}

// leftBehind lists a turn's clean-up. Until the run has finished, its teardown may still come.
func leftBehind(run *record.Run, t *record.Turn) []string {
	if run.FinishedAt.IsZero() {
		return t.Verdict.Cleanup
	}
	return t.Cleanup()
}

// shownAs returns the scenarios that a person sees under a status.
func shownAs(all []scenarioReport, status record.Status) []scenarioReport {
	return slices.DeleteFunc(slices.Clone(all), func(s scenarioReport) bool { return shownStatus(s.Turn) != status })
}

// remarks is a titled list that follows the results.
type remarks struct {
	title string
	items []string
}

func (list *remarks) add(id string, texts ...string) {
	for _, text := range texts {
		if text != "" {
			list.items = append(list.items, id+" — "+text)
		}
	}
}

// closingRemarks returns the findings, the clean-up and the notes.
func closingRemarks(run *record.Run) (findings, cleanup, notes remarks) {
	findings.title, cleanup.title = "Findings", "Clean-up"
	for _, s := range scenarioReports(run) {
		findings.add(s.Scenario.ID, s.Findings...)
		cleanup.add(s.Scenario.ID, s.Cleanup...)
	}
	return findings, cleanup, remarks{"Notes", run.Notes}
}

// notesOfFile adds to the run's notes what Slack cannot say of itself.
func notesOfFile(run *record.Run) []string {
	if run.ReportError == "" {
		return run.Notes
	}
	return append(slices.Clip(run.Notes), unposted(run))
}

// uncheckedClaims lists the claims about actions that nothing could check, for want of traces.
func uncheckedClaims(run *record.Run) remarks {
	list := remarks{title: "Not checked"}
	for _, s := range scenarioReports(run) {
		list.add(s.Scenario.ID, s.Unchecked...)
	}
	return list
}

// changes lists how the run stands against earlier ones, failures first.
func changes(run *record.Run) remarks {
	list, results := remarks{title: "What changed"}, run.Results()
	for _, r := range results {
		list.add(r.Scenario.ID, run.Changes[r.Scenario.ID].Since)
	}
	for _, r := range results {
		list.add(r.Scenario.ID, run.Changes[r.Scenario.ID].Remarks...)
	}
	return list
}

// changeText is all that a change says in words.
func changeText(c record.Change) string {
	return joined("; ", append([]string{c.Since, c.Again}, c.Remarks...)...)
}
