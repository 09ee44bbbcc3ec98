package judge

import (
	"fmt"
	"slices"
	"strings"

	"navismoke/internal/agent"
	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
	"navismoke/internal/text/lists"
	"navismoke/internal/text/match"
)

// assessment collects what is found about one case. Checks only add to it, so
// neither a later check nor the model can undo a failure.
type assessment struct {
	// Case holds the redacted turn. Only the exact checks read raw.
	Case
	raw  evidence.Turn
	mask func(string) string

	agent agent.Profile
	// name is what every message calls the agent.
	name     string
	statuses evidence.Statuses
	button   string
	// allow names the standing checks that the settings allow in every scenario.
	allow []string
	// ending is how the turn was seen to end, or empty if it did not.
	ending scenario.Ending

	faults []fault
	// doubts are the reasons why we cannot tell.
	doubts   []string
	findings []string
	cleanup  []string
	// unchecked holds the claims about actions that cannot be judged without a trace.
	unchecked []string
	// blocksFollowUps is set if later turns cannot rely on what this one left in the thread.
	blocksFollowUps bool
	// captured holds the values of the named groups of reply_matches, and notCaptured why a group that matched has none.
	captured, notCaptured map[string]string
	// unmatched is set if a pattern of reply_matches failed the turn.
	unmatched bool
	// reroutedKeys are the keys, agents and agents_any, that other agents' sound work has failed.
	reroutedKeys []string

	rulings []record.Ruling
	why     string
	tokens  record.Tokens
}

// fault is a definite failure.
type fault struct {
	layer record.Layer
	text  string
	// cause leaves out what is particular to this turn.
	cause  string
	triage record.Triage
	safety bool
	// root marks a cause that explains the turn's other faults.
	root bool
	// rerouted marks sound work done by other agents than the scenario names.
	rerouted bool
	// standing marks the fault of a standing check.
	standing bool
	// mayFollowToolError marks a fault that any failed call of the turn could explain.
	mayFollowToolError bool
	// toolError is the error of the call that is behind the fault.
	toolError string
}

func newAssessment(c Case, opts Options) *assessment {
	a := &assessment{
		Case: c, raw: c.Turn, mask: opts.Mask, captured: map[string]string{}, notCaptured: map[string]string{},
		agent: opts.Agent, name: opts.Agent.Name(), statuses: opts.Statuses, button: opts.ApprovalButton, allow: opts.Allow,
	}
	a.Turn = c.Turn.Redact(opts.Mask)
	a.Expectation.Claims = slices.Clone(c.Expectation.Claims)
	for i, claim := range a.Expectation.Claims {
		a.Expectation.Claims[i].Text = opts.Mask(claim.Text)
	}
	a.ending = a.seenEnding()
	return a
}

func (a *assessment) fail(f fault) { a.faults = append(a.faults, f) }

func (a *assessment) doubt(format string, args ...any) {
	a.doubts = append(a.doubts, fmt.Sprintf(format, args...))
}

func (a *assessment) addFinding(format string, args ...any) {
	a.findings = append(a.findings, fmt.Sprintf(format, args...))
}

func (a *assessment) expects(endings ...scenario.Ending) bool {
	return slices.ContainsFunc(endings, func(e scenario.Ending) bool { return slices.Contains(a.Expectation.Ends, e) })
}

// ended reports whether the turn ended in time, and so was given its grace.
func (a *assessment) ended() bool {
	return a.ending != "" && slices.Contains([]evidence.Wait{evidence.Reacted, evidence.Answered, evidence.Paused}, a.Turn.Wait)
}

func (a *assessment) paused() bool { return a.ending == scenario.EndApproval }

// failureIsExpected reports whether the scenario expects the error or cancellation
// that ended the turn. For a turn that did not end, either will do.
func (a *assessment) failureIsExpected() bool {
	if a.ending == "" {
		return a.expects(scenario.EndError, scenario.EndCancelled)
	}
	return (a.ending == scenario.EndError || a.ending == scenario.EndCancelled) && a.expects(a.ending)
}

// trustsChat reports whether what we read in Slack is fresh, and surely this turn's.
func (a *assessment) trustsChat() bool { return a.Turn.ChatError == "" && len(a.Turn.Doubts) == 0 }

// trustsTrace reports whether the tree that we read, or its absence, is fresh and surely this turn's.
func (a *assessment) trustsTrace() bool {
	return a.Turn.TraceError == "" && a.Turn.Tree.Root().Gap == "" && len(a.Turn.Doubts) == 0
}

// wholeReply reports whether we have all of the reply, so that a text that is missing was never written.
func (a *assessment) wholeReply() bool { return a.ended() && a.trustsChat() }

// wholeTree reports whether we have all of the trace, so that a call that is missing was never made.
func (a *assessment) wholeTree() bool { return a.ended() && a.trustsTrace() && len(a.Turn.Tree) > 0 }

func (a *assessment) status() record.Status {
	switch {
	case len(a.faults) > 0:
		return record.Fail
	case len(a.doubts) > 0:
		return record.Error
	}
	return record.Pass
}

func (a *assessment) verdict() record.Verdict {
	a.blameFailedCall()
	v := record.Verdict{
		Status: a.status(), Findings: lists.Distinct(a.findings), Cleanup: a.cleanup, Unchecked: a.unchecked,
		BlocksFollowUps: a.blocksFollowUps, Rulings: a.rulings, Tokens: a.tokens,
	}
	for _, f := range a.faults {
		v.Failures = append(v.Failures, record.Failure{Layer: f.layer, Text: f.text})
	}
	if len(a.captured) > 0 {
		v.Captured = a.captured
	}
	if len(a.notCaptured) > 0 {
		v.NotCaptured = a.notCaptured
	}
	v.Failures = lists.Distinct(v.Failures)
	switch v.Status {
	case record.Pass:
		v.Why = a.whyPassed()
	case record.Fail:
		v.Diverged = diverged(v)
		if v.Incomplete = len(a.doubts) > 0; v.Incomplete {
			v.Diverged += "; could not tell the rest: " + firstFew(a.doubts, "; ")
		}
		a.triage(&v)
	default:
		v.Diverged = firstFew(a.doubts, "; ")
	}
	return v.Masked(func(text string) string { return a.mask(match.Unmark(text)) })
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
		parts = append(parts, string(layer)+": "+firstFew(texts, "; "))
	}
	return strings.Join(parts, "; ")
}
