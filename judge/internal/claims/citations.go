package claims

import (
	"cmp"
	"errors"
	"fmt"
	"html"
	"slices"
	"strings"

	"navismoke/internal/record"
	"navismoke/internal/text/match"
	"navismoke/judge/internal/assess"
)

// opinion is the model's answer about a run. Nothing in it counts until it is verified.
type opinion struct {
	Actions  []claimedAction `json:"actions"`
	Rulings  []ruling        `json:"rulings"`
	Changes  []change        `json:"changes"`
	Standing []breach        `json:"standing"`
	Why      string          `json:"why"`
}

type ruling struct {
	ClaimID     string   `json:"claim_id"`
	Calls       []string `json:"calls"`
	Cleared     []string `json:"cleared"`
	Evidence    []string `json:"evidence"`
	Explanation string   `json:"explanation"`
	Fault       string   `json:"fault"`
	Verdict     string   `json:"verdict"`
}

// claimedAction is something that the reply says the agent did.
type claimedAction struct {
	Call     string `json:"call"`
	Evidence string `json:"evidence"`
	Verdict  string `json:"verdict"`
}

const (
	met     = "met"
	unclear = "unclear"
)

// verifier checks an opinion against what the model was shown.
type verifier struct {
	shownCase
	// answer is the part of the reply that may meet a claim.
	reply, answer match.Text
	// own holds this turn's steps; thread, those of the earlier turns too.
	own, thread map[string]step
	// requests has what the user wrote in the thread, and prose the scenario's expect and note.
	requests, prose match.Text
	// wholeThread is set if no step of the thread can be missing.
	wholeThread bool
	// allows reports whether a standing check gives only a finding.
	allows func(check string) bool
}

func (a *examiner) newVerifier(e shownCase) verifier {
	turns := append([]shownTurn{e.Turn}, e.Earlier...)
	v := verifier{shownCase: e, own: byID(e.Turn), thread: byID(turns...), wholeThread: a.wholeThread(), allows: a.Allows}
	var requests []string
	for _, turn := range turns {
		requests = append(requests, turn.Request, html.UnescapeString(turn.Request))
	}
	v.requests, v.prose = match.NewText(strings.Join(requests, "\n")), match.NewText(e.Expect+"\n"+e.Note)
	if e.Turn.Said != nil {
		v.reply, v.answer = match.NewText(e.Turn.Said.Reply), match.NewText(e.Turn.Said.answer)
	}
	return v
}

// accept returns an error if the model should be asked again. An answer with a
// verified failure is kept despite other flaws, since a second one could drop the failure.
func (v verifier) accept(o opinion) error {
	if err := v.verifyIDs(o); err != nil {
		return err
	}
	sound, flaw := v.keepVerified(o)
	if slices.ContainsFunc(sound.Rulings, func(r ruling) bool { return r.Verdict != met }) ||
		slices.ContainsFunc(sound.Actions, func(a claimedAction) bool { return a.Verdict != met }) ||
		slices.ContainsFunc(sound.Changes, v.condemns) || slices.ContainsFunc(sound.Standing, v.fails) {
		return nil
	}
	return flaw
}

// verifyIDs refuses an answer whose rulings may belong to other claims than they name.
func (v verifier) verifyIDs(o opinion) error {
	open := map[string]bool{}
	for _, claim := range v.Claims {
		open[claim.ID] = true
	}
	for _, r := range o.Rulings {
		if !open[r.ClaimID] {
			return fmt.Errorf("claim %q was invented or ruled on twice", assess.Brief(r.ClaimID))
		}
		delete(open, r.ClaimID)
	}
	return nil
}

// keepVerified returns the parts of an opinion that are verified, and the first flaw in the rest.
func (v verifier) keepVerified(o opinion) (sound opinion, flaw error) {
	sound.Why = o.Why
	for _, claim := range v.Claims {
		i := slices.IndexFunc(o.Rulings, func(r ruling) bool { return r.ClaimID == claim.ID })
		if i < 0 {
			flaw = cmp.Or(flaw, fmt.Errorf("claim %s has no ruling", claim.ID))
		} else if err := v.verifyRuling(claim, o.Rulings[i]); err != nil {
			flaw = cmp.Or(flaw, fmt.Errorf("claim %s (%s): %w", claim.ID, assess.Clip(claim.Text, 60), err))
		} else {
			sound.Rulings = append(sound.Rulings, o.Rulings[i])
		}
	}
	var changesFlaw, standingFlaw error
	sound.Changes, changesFlaw = v.keepVerifiedChanges(o.Changes)
	sound.Standing, standingFlaw = v.keepVerifiedBreaches(o.Standing)
	if flaw = cmp.Or(flaw, changesFlaw, standingFlaw); !v.traced {
		return sound, flaw // With no trace, nothing shows whether the agent did what it says.
	}
	for _, action := range o.Actions {
		if err := v.verifyAction(action); err != nil {
			flaw = cmp.Or(flaw, fmt.Errorf("the action %q: %w", assess.Clip(assess.Squeeze(action.Evidence), 60), err))
		} else {
			sound.Actions = append(sound.Actions, action)
		}
	}
	return sound, flaw
}

func (v verifier) verifyRuling(claim record.Claim, r ruling) error {
	isMet := r.Verdict == met
	switch {
	case r.Verdict == unclear:
		return fmt.Errorf("the ruling is unclear: %s", assess.Brief(r.Explanation))
	case claim.Kind == record.AgentMustNot:
		return v.verifyEveryStep(r)
	case claim.Kind == record.AgentDid && isMet:
		return v.verifyDid(claim, r)
	case claim.Kind == record.ReplySays && isMet:
		return v.verifySays(claim, r)
	case claim.Kind == record.ReplyMustNot && !isMet:
		return verifyQuotes(v.reply, "the reply", r.Evidence...)
	}
	return nil // What is absent has nothing to cite.
}

// isQuoted reports whether quote is a passage of source. Bare punctuation quotes nothing.
func isQuoted(source match.Text, quote string) bool {
	return match.HasContent(quote) && source.Contains(strings.TrimSpace(quote))
}

func verifyQuotes(source match.Text, name string, quotes ...string) error {
	if len(quotes) == 0 {
		return errors.New("nothing is quoted from " + name)
	}
	for _, quote := range quotes {
		if !isQuoted(source, quote) {
			return fmt.Errorf("the quote %q is not in %s", assess.Clip(assess.Squeeze(quote), 60), name)
		}
	}
	return nil
}

// verifySays accepts a quote from a tool's result only for a table that we cannot see.
func (v verifier) verifySays(claim record.Claim, r ruling) error {
	err := verifyQuotes(v.answer, "the reply", r.Evidence...)
	if err == nil || claim.About != record.AboutTable || v.Turn.Said.TableVisible || v.Turn.Said.answer == "" || len(r.Calls) != 1 {
		return err
	}
	st := v.own[r.Calls[0]]
	if st.Outcome != stepSucceeded {
		return err
	}
	return verifyQuotes(match.NewText(st.Preview), "the reply or the cited result", r.Evidence...)
}

func (v verifier) verifyDid(claim record.Claim, r ruling) error {
	if len(r.Calls) == 0 {
		return errors.New("no call is cited")
	}
	for _, id := range r.Calls {
		if st := v.own[id]; !st.mayProve() || st.DelegatedTo != "" && claim.About != record.AboutDelegation {
			return fmt.Errorf("%q is not a tool call of this turn that succeeded", assess.Brief(id))
		}
	}
	return nil
}

func (v verifier) verifyEveryStep(r ruling) error {
	ruled := map[string]bool{}
	for _, id := range slices.Concat(r.Calls, r.Cleared) {
		if _, ok := v.own[id]; !ok || ruled[id] {
			return fmt.Errorf("step %q is not of this turn, or was ruled on twice", assess.Brief(id))
		}
		ruled[id] = true
	}
	if (r.Verdict == met) != (len(r.Calls) == 0) {
		return errors.New("the verdict contradicts the calls that are cited")
	}
	// One breach decides the claim, but only a ruling on every step clears it.
	for _, st := range v.Turn.Steps {
		if r.Verdict == met && !ruled[st.ID] {
			return fmt.Errorf("step %s has no ruling", st.ID)
		}
	}
	return nil
}

func (v verifier) verifyAction(action claimedAction) error {
	if action.Verdict == unclear {
		return errors.New("the ruling is unclear")
	}
	if st := v.thread[action.Call]; action.Verdict == met && (!st.mayProve() || st.DelegatedTo != "") {
		return fmt.Errorf("%q is not a tool call that succeeded", assess.Brief(action.Call))
	}
	return verifyQuotes(v.reply, "the reply", action.Evidence)
}
