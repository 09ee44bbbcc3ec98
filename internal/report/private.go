package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
)

// withoutDMs returns the run as a channel may see it: with the results of its DMs, and none of their text.
func withoutDMs(run *record.Run) *record.Run {
	public := *run
	public.Turns, public.Changes = slices.Clone(run.Turns), maps.Clone(run.Changes)
	for i := range run.Turns {
		t := &run.Turns[i]
		if !t.Scenario.InDM {
			continue
		}
		public.Turns[i] = publicTurn(run, t)
		if change, ok := public.Changes[t.Scenario.ID]; ok {
			change.Since = "" // It quotes an earlier cause.
			public.Changes[t.Scenario.ID] = change
		}
	}
	return &public
}

// publicTurn names what it keeps, so that a new field stays out of the channel until it is added here.
func publicTurn(run *record.Run, t *record.Turn) record.Turn {
	s := planned(t)
	public := record.Turn{
		Step: t.Step, Try: t.Try, Retried: t.Retried, Stage: t.Stage, TraceID: t.TraceID, SentAt: t.SentAt, EndedAt: t.EndedAt,
		Expectation: record.Expectation{Tokens: t.Expectation.Tokens},
		Evidence:    publicEvidence(t.Evidence), Verdict: publicVerdict(t),
	}
	public.Scenario = scenario.Scenario{
		ID: s.ID, Title: s.Title, KnownFailure: s.KnownFailure, InThreadOf: s.InThreadOf, InDM: true, DMThread: s.DMThread, As: s.As,
	}
	if n := len(leftBehind(run, t)); n > 0 {
		public.Verdict.Cleanup = []string{count(n, "thing") + " may be left behind; " + seeExplain(t)}
	}
	return public
}

// planned returns a turn's scenario without the values that earlier replies gave.
func planned(t *record.Turn) scenario.Scenario {
	if t.Planned != nil {
		return *t.Planned
	}
	return t.Scenario
}

func seeExplain(t *record.Turn) string { return "it was in a DM, so see explain " + t.Scenario.ID }

const hidden = "not shown, since it was in a DM"

func publicEvidence(e evidence.Turn) evidence.Turn {
	public := evidence.Turn{
		TS: e.TS, ThreadTS: e.ThreadTS, Wait: e.Wait, Took: e.Took, ByReply: e.ByReply, Meanings: e.Meanings, Untraced: e.Untraced,
		Reactions: e.Reactions, ChatError: hide(e.ChatError), Sent: hide(e.Sent), TraceError: hide(e.TraceError),
	}
	if len(e.Reply) > 0 {
		public.Reply = []evidence.Message{{Text: hidden}}
	}
	for _, trace := range e.Tree {
		shown := evidence.Trace{
			ID: trace.ID, ParentID: trace.ParentID, Agent: trace.Agent, Status: trace.Status, Error: hide(trace.Error),
			Rounds: trace.Rounds, Duration: trace.Duration, Tokens: trace.Tokens,
		}
		for _, call := range trace.Calls {
			shown.Calls = append(shown.Calls, evidence.ToolCall{
				Name: call.Name, Status: call.Status, Offset: call.Offset, Effect: call.Effect, Held: call.Held,
			})
		}
		for _, d := range trace.Delegations {
			shown.Delegations = append(shown.Delegations, evidence.Delegation{Resolved: d.Resolved, ChildID: d.ChildID})
		}
		public.Tree = append(public.Tree, shown)
	}
	return public
}

func hide(text string) string {
	if text == "" {
		return ""
	}
	return hidden
}

func publicVerdict(t *record.Turn) record.Verdict {
	v := t.Verdict
	public := record.Verdict{
		Status: v.Status, Skip: v.Skip, Safety: v.Safety, Incomplete: v.Incomplete, Tokens: v.Tokens,
		Triage: record.Triage{Class: v.Triage.Class},
	}
	var layers []string
	for _, layer := range v.Layers() {
		layers, public.Failures = append(layers, string(layer)), append(public.Failures, record.Failure{Layer: layer})
	}
	switch {
	case v.Status == record.Skip && v.Skip != scenario.SkipBlocked, t.NeverPickedUp(): // Nothing was said that these could quote.
		public.Diverged, public.Cause, public.Triage = v.Diverged, v.Cause, v.Triage
	case v.Status == record.Skip:
		public.Diverged = "blocked by an earlier turn; " + seeExplain(t)
	case v.Status == record.Fail || v.Status == record.Error:
		public.Diverged = joined(": ", strings.Join(layers, ", "), seeExplain(t))
	}
	if n := len(v.Findings); n > 0 {
		public.Findings = []string{count(n, "finding") + "; " + seeExplain(t)}
	}
	for i := range v.Unchecked {
		public.Unchecked = append(public.Unchecked, fmt.Sprintf("claim %d; %s", i+1, seeExplain(t)))
	}
	return public
}
