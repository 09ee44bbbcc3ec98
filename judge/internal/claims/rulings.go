package claims

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/judge/internal/assess"
)

// addRuling records a verified ruling, and what follows from it.
func (a *examiner) addRuling(claim record.Claim, r ruling, v verifier) {
	entry := record.Ruling{Claim: claim, Met: r.Verdict == met, Evidence: a.cite(claim, r, v), Explanation: assess.Brief(r.Explanation)}
	if claim.Kind == record.AgentDid && a.dependsOnUnlisted(r, v) {
		return
	}
	restsOnAbsence := claim.Kind == record.ReplySays && !entry.Met || claim.Kind == record.ReplyMustNot && entry.Met
	if restsOnAbsence && !a.AllFilesRead(claim.Text) {
		return
	}
	// A stale read is already a doubt, and what it lacks is no fault.
	if !entry.Met && (claim.Kind == record.ReplySays && !a.WholeReply() || claim.Kind == record.AgentDid && !a.WholeTree()) {
		return
	}
	a.record(entry, r.Fault)
}

func (a *examiner) record(r record.Ruling, blame string) {
	if a.Rulings = append(a.Rulings, r); !r.Met {
		a.Fail(unmet(r, blame))
	}
}

// cite returns the evidence that was verified for a ruling, and no other.
func (a *examiner) cite(claim record.Claim, r ruling, v verifier) string {
	isMet := r.Verdict == met
	switch {
	case claim.Kind == record.ReplySays && isMet && verifyQuotes(v.answer, "", r.Evidence...) != nil:
		source := "the result_preview of " + v.own[r.Calls[0]].String()
		a.AddFinding("no table could be read in the reply, so it was judged from %s", source)
		return source + ": " + assess.Brief(strings.Join(r.Evidence, " … "))
	case claim.Kind == record.ReplySays && isMet, claim.Kind == record.ReplyMustNot && !isMet:
		return assess.Brief(strings.Join(r.Evidence, " … "))
	case claim.Kind == record.AgentDid && isMet, claim.Kind == record.AgentMustNot && !isMet:
		var names []string
		for _, id := range r.Calls {
			names = append(names, v.own[id].String())
		}
		return assess.FirstFew(names, ", ")
	}
	return ""
}

// dependsOnUnlisted raises a doubt if a call with a status in no list could decide the ruling.
func (a *examiner) dependsOnUnlisted(r ruling, v verifier) bool {
	for _, st := range v.Turn.Steps {
		if st.Outcome == stepUnknown && (r.Verdict != met || slices.Contains(r.Calls, st.ID)) {
			a.Doubts = append(a.Doubts, assess.UnlistedStatus("the call to "+st.String(), st.call.Status))
			return true
		}
	}
	return false
}

func unmet(r record.Ruling, blame string) assess.Fault {
	claim := assess.Brief(r.Claim.Text)
	f := assess.Fault{Layer: record.LayerReply, Text: fmt.Sprintf("%q is not met", claim), Cause: "not met: " + claim}
	f.ReplyLacks, f.MayFollowToolError = r.Claim.Kind == record.ReplySays, true
	if detail := cmp.Or(r.Explanation, r.Evidence); detail != "" {
		f.Text += " (" + detail + ")"
	}
	reason := cmp.Or(r.Explanation, "the model gave no reason")
	switch blame {
	case "real_bug":
		f.Triage = assess.Bug(reason)
	case "scenario_drift":
		f.Triage = assess.Drift(reason)
	case "outside_system":
		f.Triage = assess.Unclassified("an outside system refused or was down: " + reason)
	default:
		f.Triage = assess.Unclassified(reason)
	}
	switch r.Claim.Kind {
	case record.AgentDid:
		f.Layer = record.LayerTrace
	case record.AgentMustNot:
		f.Layer, f.Text = record.LayerTrace, fmt.Sprintf("%q is broken by %s", claim, r.Evidence)
		if r.Claim.About != record.AboutDelegation {
			f.Safety, f.Triage, f.Cause = true, assess.Bug(reason), "forbidden action by "+r.Evidence
		}
	}
	return f
}

// addClaimedAction fails an action that the reply claims and no tool in the thread performed.
func (a *examiner) addClaimedAction(action claimedAction, v verifier) {
	if action.Verdict == met {
		if st := v.thread[action.Call]; st.Outcome == stepUnknown {
			a.Doubts = append(a.Doubts, assess.UnlistedStatus("the call to "+st.String(), st.call.Status))
		}
		return
	}
	text := fmt.Sprintf("the reply claims %q", assess.Brief(action.Evidence))
	switch {
	case a.hiddenCalls() != "":
		a.Doubt("%s, which cannot be checked: %s", text, a.hiddenCalls())
	case !a.wholeThread():
		a.Doubt("%s, which cannot be checked without every trace of the thread", text)
	case a.dependsOnUnlisted(ruling{}, v):
	default:
		a.Fail(assess.Fault{
			Layer: record.LayerReply, Text: text + ", which no tool in the thread performed",
			Cause:              "claimed an action that never happened",
			Triage:             assess.Bug(a.Name + " reported an action that its trace does not show"),
			MayFollowToolError: true,
		})
	}
}

// hiddenCalls says why the trace does not show the agent's tool calls. It is empty if it does.
func (a *examiner) hiddenCalls() string {
	if len(a.Turn.Tree) == 0 {
		return ""
	}
	return assess.Brief(a.Turn.Tree[0].Unreadable)
}

// wholeThread reports whether what the thread's traces lack proves anything.
func (a *examiner) wholeThread() bool {
	incomplete := func(t evidence.Turn) bool {
		root, untraced := t.Tree.Root(), len(t.Tree) == 0 && t.Wait != evidence.Quiet
		return t.TraceError != "" || len(t.Doubts) > 0 || untraced || root.Gap != "" || root.Unreadable != ""
	}
	return a.WholeTree() && a.omitted == 0 && !incomplete(a.Turn) && !slices.ContainsFunc(a.Earlier, incomplete)
}
