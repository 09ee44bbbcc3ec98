package claims

import (
	"context"
	"errors"
	"fmt"

	"navismoke/internal/record"
	"navismoke/internal/scenario"
	"navismoke/internal/text/lists"
	"navismoke/internal/text/match"
	"navismoke/judge/internal/assess"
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

// Draw turns a scenario's expect and note into claims, and into its ending if it names none.
func (k *Asker) Draw(ctx context.Context, sc scenario.Scenario) (record.Expectation, error) {
	prose, refill := sc.Unfilled()
	r, tokens, err := k.claimsFor(ctx, prose, len(sc.Ends) > 0)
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
		claim := record.Claim{ID: fmt.Sprintf("c%d", i+1), Kind: c.Kind, Text: assess.Squeeze(k.Mask(refill(c.Text)))}
		if c.About == record.AboutTable || c.About == record.AboutDelegation {
			claim.About = c.About
		}
		e.Claims = append(e.Claims, claim)
	}
	return e, nil
}

func (r drawnClaims) verify(prose scenario.Prose, hasEnds bool, name string) error {
	if len(r.Claims) == 0 && prose.Expect != "" {
		return fmt.Errorf("no claims were found; expect must say what the reply conveys or what %s does", name)
	}
	for _, c := range r.Claims {
		if assess.Squeeze(c.Text) == "" {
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
