package rules

import (
	"navismoke/internal/record"
	"navismoke/judge/internal/assess"
)

// checkEvidence raises a doubt for each reason why the evidence cannot show a pass.
func (a *checker) checkEvidence() {
	t := a.Turn
	for _, doubt := range t.Doubts {
		a.Doubt("%s", a.Mask(doubt))
	}
	if t.ChatError != "" {
		a.Doubt("Slack could not be read: %s", assess.Brief(t.ChatError))
	}
	if t.TraceError != "" {
		a.Doubt("the trace could not be read: %s", assess.Brief(t.TraceError))
	} else if missing := t.Tree.Root().Gap; missing != "" {
		a.Doubt("the trace is not whole: %s", assess.Brief(missing))
	}
	if err := RefuseTraceChecks(a.Scenario); t.Untraced && err != nil {
		a.Doubt("%v", err)
	}
	a.BlocksFollowUps = a.BlocksFollowUps || len(a.Doubts) > 0
}

// listUnchecked lists the claims about actions, which only a trace can decide.
func (a *checker) listUnchecked() {
	for _, claim := range a.Expectation.Claims {
		if claim.Kind == record.AgentDid || claim.Kind == record.AgentMustNot {
			a.Unchecked = append(a.Unchecked, claim.Text)
		}
	}
}
