package assess

import (
	"slices"
	"strings"

	"navismoke/internal/record"
	"navismoke/internal/text/lists"
	"navismoke/internal/text/match"
)

// Status is the status of what has been found so far.
func (a *Assessment) Status() record.Status {
	switch {
	case len(a.Faults) > 0:
		return record.Fail
	case len(a.Doubts) > 0:
		return record.Error
	}
	return record.Pass
}

// Verdict words what has been found, with its secrets masked.
func (a *Assessment) Verdict() record.Verdict {
	a.blameFailedCall()
	v := record.Verdict{
		Status: a.Status(), Findings: lists.Distinct(a.Findings), Cleanup: a.Cleanup, Unchecked: a.Unchecked,
		BlocksFollowUps: a.BlocksFollowUps, Rulings: a.Rulings, Lines: a.missingLines(), Tokens: a.Tokens,
	}
	for _, f := range a.Faults {
		v.Failures = append(v.Failures, record.Failure{Layer: f.Layer, Text: f.Text})
	}
	if len(a.Captured) > 0 {
		v.Captured = a.Captured
	}
	if len(a.NotCaptured) > 0 {
		v.NotCaptured = a.NotCaptured
	}
	v.Failures = lists.Distinct(v.Failures)
	switch v.Status {
	case record.Pass:
		v.Why = a.Why
	case record.Fail:
		v.Diverged = diverged(v)
		if v.Incomplete = len(a.Doubts) > 0; v.Incomplete {
			v.Diverged += "; could not tell the rest: " + FirstFew(a.Doubts, "; ")
		}
		v.ReplyLacks = !slices.ContainsFunc(a.Faults, func(f Fault) bool { return !f.ReplyLacks })
		a.triage(&v)
	default:
		v.Diverged = FirstFew(a.Doubts, "; ")
	}
	return v.Masked(func(text string) string { return a.Mask(match.Unmark(text)) })
}

func diverged(v record.Verdict) string {
	var parts []string
	for _, layer := range v.Layers() {
		var texts []string
		for _, f := range v.Failures {
			if f.Layer == layer {
				texts = append(texts, f.Text)
			}
		}
		parts = append(parts, string(layer)+": "+FirstFew(texts, "; "))
	}
	return strings.Join(parts, "; ")
}
