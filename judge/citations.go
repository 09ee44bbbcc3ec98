package judge

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"navismoke/internal/record"
	"navismoke/internal/scenario"
	"navismoke/internal/text/match"
)

// opinion is the model's answer about a run. Nothing in it counts until it is verified.
type opinion struct {
	Actions []claimedAction `json:"actions"`
	Rulings []ruling        `json:"rulings"`
	// Standing is nil if the answer has no word on the standing checks.
	Standing []breach `json:"standing"`
	Why      string   `json:"why"`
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
	// wholeThread is set if no step of the thread can be missing.
	wholeThread bool
	// allowed names the standing checks that give only a finding.
	allowed []string
	// tools are the calls that the scenario asks for.
	tools []scenario.ToolCheck
}

func (a *assessment) newVerifier(e shownCase) verifier {
	v := verifier{shownCase: e, tools: a.Scenario.Tools, own: byID(e.Turn), thread: byID(append([]shownTurn{e.Turn}, e.Earlier...)...)}
	v.wholeThread, v.allowed = a.wholeThread(), slices.Concat(a.Scenario.Allow, a.allow)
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
		slices.ContainsFunc(sound.Standing, v.fails) {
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
			return fmt.Errorf("claim %q was invented or ruled on twice", brief(r.ClaimID))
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
			flaw = cmp.Or(flaw, fmt.Errorf("claim %s (%s): %w", claim.ID, clip(claim.Text, 60), err))
		} else {
			sound.Rulings = append(sound.Rulings, o.Rulings[i])
		}
	}
	if !v.traced {
		return sound, flaw // With no trace, nothing shows whether the agent did what it says.
	}
	if v.standing {
		var err error
		sound.Standing, err = v.keepVerifiedBreaches(o.Standing)
		flaw = cmp.Or(flaw, err)
	}
	for _, action := range o.Actions {
		if err := v.verifyAction(action); err != nil {
			flaw = cmp.Or(flaw, fmt.Errorf("the action %q: %w", clip(squeeze(action.Evidence), 60), err))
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
		return fmt.Errorf("the ruling is unclear: %s", brief(r.Explanation))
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

func verifyQuotes(source match.Text, name string, quotes ...string) error {
	if len(quotes) == 0 {
		return errors.New("nothing is quoted from " + name)
	}
	for _, quote := range quotes {
		if !isQuoted(source, quote) {
			return fmt.Errorf("the quote %q is not in %s", clip(squeeze(quote), 60), name)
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
			return fmt.Errorf("%q is not a tool call of this turn that succeeded", brief(id))
		}
	}
	return nil
}

func (v verifier) verifyEveryStep(r ruling) error {
	ruled := map[string]bool{}
	for _, id := range slices.Concat(r.Calls, r.Cleared) {
		if _, ok := v.own[id]; !ok || ruled[id] {
			return fmt.Errorf("step %q is not of this turn, or was ruled on twice", brief(id))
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
		return fmt.Errorf("%q is not a tool call that succeeded", brief(action.Call))
	}
	return verifyQuotes(v.reply, "the reply", action.Evidence)
}
