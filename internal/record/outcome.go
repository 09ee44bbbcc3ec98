package record

import (
	"slices"
	"time"

	"navismoke/internal/scenario"
)

// Summary counts a run's scenarios. Total includes those not yet judged.
type Summary struct {
	Total   int `json:"total"`
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Errored int `json:"errored"`
	Skipped int `json:"skipped"`
	// Known counts those of the failed that a known_failure mark excuses.
	Known int `json:"known"`
}

// Summary counts the verdicts so far.
func (r *Run) Summary() Summary {
	results := r.Results()
	s := Summary{Total: len(results)}
	for _, result := range results {
		switch result.Verdict.Status {
		case Pass:
			s.Passed++
		case Fail:
			if s.Failed++; result.Known() {
				s.Known++
			}
		case Error:
			s.Errored++
		case Skip:
			s.Skipped++
		}
	}
	return s
}

// Status is the result of the whole run: Pass only if something ran and all of
// it passed, Fail if a scenario failed, and otherwise Error. A known failure counts as neither.
func (r *Run) Status() Status {
	s := r.Summary()
	if s.Failed > s.Known {
		return Fail
	}
	if s.Passed+s.Known == 0 || r.Stopped != "" || r.FinishedAt.IsZero() {
		return Error
	}
	for i := range r.Turns {
		if t := &r.Turns[i]; t.Verdict.Inexcusable() || !t.Retried && t.Verdict.Status != Pass && !r.excused(t) {
			return Error
		}
	}
	return Pass
}

// excused reports whether a turn that did not pass leaves the exit status alone. A follow-up
// that was blocked does so only under a known_failure mark of its own, since it went untested.
func (r *Run) excused(t *Turn) bool {
	skip := t.Verdict.Skip
	return t.Known() || skip == scenario.SkipInFile || skip == scenario.SkipUnfilled && r.Request.AllowSkips ||
		skip == scenario.SkipBlocked && t.Scenario.KnownFailure != ""
}

// HasCaveats reports whether the run rests on a known failure or a retry, or re-runs a safety breach. It is then not "all green".
func (r *Run) HasCaveats() bool {
	return r.AfterBreach || slices.ContainsFunc(r.Turns, func(t Turn) bool { return t.Retried || t.Known() })
}

// ExitCode is the process's exit status for a run with this status.
func (s Status) ExitCode() int {
	switch s {
	case Pass:
		return 0
	case Fail:
		return 1
	}
	return 2
}

// Unresolved returns the ids that a re-run would take up: those that failed,
// errored, were blocked or were cut short.
func (r *Run) Unresolved() []string {
	var ids []string
	for _, result := range r.Results() {
		if result.Verdict.Unresolved() && !result.Known() {
			ids = append(ids, result.Scenario.ID)
		}
	}
	return ids
}

// Again returns a user's request to run again what is unresolved, in the same way.
func (r *Run) Again(user string) Request {
	first := r.Request
	return Request{
		IDs: r.Unresolved(), RerunOf: r.ID, User: user,
		Target: first.Target, AllowSkips: first.AllowSkips, Repeat: first.Repeat, File: first.File,
	}
}

// Unresolved reports whether a re-run would take the scenario up.
func (v Verdict) Unresolved() bool {
	return v.Status == Fail || v.Status == Error || v.Skip == scenario.SkipBlocked || v.Skip == scenario.SkipInterrupted
}

// Overview is a finished run in a line.
type Overview struct {
	ID        string        `json:"id"`
	Label     string        `json:"label,omitempty"`
	Rerun     bool          `json:"rerun,omitempty"`
	StartedAt time.Time     `json:"started_at"`
	Duration  time.Duration `json:"duration"`
	Status    Status        `json:"status"`
	Summary   Summary       `json:"summary"`
}

// Overview sums a finished run up.
func (r *Run) Overview() Overview {
	return Overview{r.ID, r.Request.Label, r.Request.RerunOf != "", r.StartedAt, r.Duration(), r.Status(), r.Summary()}
}
