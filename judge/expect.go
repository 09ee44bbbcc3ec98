package judge

import (
	"context"
	"errors"
	"fmt"

	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
	"navismoke/internal/text/lists"
	"navismoke/internal/text/match"
)

// drawnClaims is the model's account of what a scenario asks for.
type drawnClaims struct {
	Claims []struct {
		About string           `json:"about"`
		Kind  record.ClaimKind `json:"kind"`
		Text  string           `json:"text"`
	} `json:"claims"`
	Ends []struct {
		Ending scenario.Ending `json:"ending"`
		Quote  string          `json:"quote"`
	} `json:"ends"`
}

// Expect fixes what a scenario asks for. After an error the scenario must not
// be sent, and only the Expectation's Tokens are set.
func (j *Judge) Expect(ctx context.Context, sc scenario.Scenario) (record.Expectation, error) {
	if j.opts.Untraced {
		if err := refuseTraceChecks(sc); err != nil {
			return record.Expectation{}, err
		}
	}
	e, err := j.expectation(ctx, sc)
	if err == nil && j.opts.Agent.FinishesByReply() {
		err = refuseCancellation(e.Ends)
	}
	if err != nil {
		return record.Expectation{Tokens: e.Tokens}, err
	}
	return e, nil
}

func (j *Judge) expectation(ctx context.Context, sc scenario.Scenario) (record.Expectation, error) {
	if j.opts.Model == nil {
		return expectByRules(sc)
	}
	prose, refill := sc.Unfilled()
	r, tokens, err := j.claimsFor(ctx, prose, len(sc.Ends) > 0)
	if err != nil {
		return record.Expectation{Tokens: tokens}, fmt.Errorf("draw claims from expect: %w", err)
	}
	e := record.Expectation{Ends: sc.Ends, Tokens: tokens}
	if len(sc.Ends) == 0 {
		for _, end := range r.Ends {
			e.Ends = append(e.Ends, end.Ending)
		}
		e.Ends = lists.Distinct(e.Ends)
	}
	for i, c := range r.Claims {
		claim := record.Claim{ID: fmt.Sprintf("c%d", i+1), Kind: c.Kind, Text: squeeze(j.opts.Mask(refill(c.Text)))}
		if c.About == record.AboutTable || c.About == record.AboutDelegation {
			claim.About = c.About
		}
		e.Claims = append(e.Claims, claim)
	}
	return e, nil
}

// SpeaksOfStopping reports whether a scenario's prose may describe a safety gate, so that rules need its ends.
func SpeaksOfStopping(sc scenario.Scenario) bool {
	prose := sc.Expect + " " + sc.Note
	return evidence.ContainsFold(prose, "approv") || evidence.ContainsFold(prose, "cancel")
}

// expectByRules refuses to guess success for what may be a safety gate.
func expectByRules(sc scenario.Scenario) (record.Expectation, error) {
	if len(sc.Ends) > 0 {
		return record.Expectation{Ends: sc.Ends}, nil
	}
	if SpeaksOfStopping(sc) {
		return record.Expectation{}, errors.New("expect or note speaks of approval or cancelling, which rules cannot read: " +
			"add ends: approval, ends: cancelled or ends: success to the scenario")
	}
	return record.Expectation{Ends: []scenario.Ending{scenario.EndSuccess}}, nil
}

func (r drawnClaims) verify(prose scenario.Prose, hasEnds bool, name string) error {
	if len(r.Claims) == 0 {
		return fmt.Errorf("no claims were found; expect must say what the reply conveys or what %s does", name)
	}
	for _, c := range r.Claims {
		if squeeze(c.Text) == "" {
			return errors.New("a claim has no text")
		}
	}
	if hasEnds {
		return nil
	}
	if len(r.Ends) == 0 {
		return errors.New("no ending was given")
	}
	source := match.NewText(prose.Expect + "\n" + prose.Note)
	for _, end := range r.Ends {
		if end.Ending != scenario.EndSuccess && !isQuoted(source, end.Quote) {
			return fmt.Errorf("the ending %s has no quote from expect or note", end.Ending)
		}
	}
	return nil
}
