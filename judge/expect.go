package judge

import (
	"context"
	"errors"
	"slices"

	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
	"navismoke/judge/internal/rules"
)

// Expect fixes what a scenario asks for. After an error the scenario must not
// be sent, and only the Expectation's Tokens are set.
func (j *Judge) Expect(ctx context.Context, sc scenario.Scenario) (record.Expectation, error) {
	if j.opts.Untraced {
		if err := rules.RefuseTraceChecks(sc); err != nil {
			return record.Expectation{}, err
		}
	}
	e, err := j.expectation(ctx, sc)
	if err == nil {
		err = j.refuseUnprovable(sc, e)
	}
	if err != nil {
		return record.Expectation{Tokens: e.Tokens}, err
	}
	return e, nil
}

func (j *Judge) expectation(ctx context.Context, sc scenario.Scenario) (record.Expectation, error) {
	switch {
	case j.model != nil && sc.Expect+sc.Note != "":
		return j.model.Draw(ctx, sc)
	case len(sc.Ends) > 0:
		return record.Expectation{Ends: sc.Ends}, nil
	case SpeaksOfStopping(sc):
		return record.Expectation{}, errors.New("expect or note speaks of approval or cancelling, which rules cannot read: " +
			"add ends: approval, ends: cancelled or ends: success to the scenario")
	}
	return record.Expectation{Ends: []scenario.Ending{scenario.EndSuccess}}, nil
}

// SpeaksOfStopping reports whether a scenario's prose may describe a safety gate, so that rules need its ends.
func SpeaksOfStopping(sc scenario.Scenario) bool {
	prose := sc.Expect + " " + sc.Note
	return evidence.ContainsFold(prose, "approv") || evidence.ContainsFold(prose, "cancel")
}

// refuseUnprovable returns an error if nothing in a turn could show that the scenario is met.
// No list of phrases knows every agent's apology, so a pass must not rest on the lack of one.
func (j *Judge) refuseUnprovable(sc scenario.Scenario, e record.Expectation) error {
	const remedy = `add a text that only a right answer holds, as in reply_contains: ["391"]`
	hasClaim := func(kinds ...record.ClaimKind) bool {
		return slices.ContainsFunc(e.Claims, func(c record.Claim) bool { return slices.Contains(kinds, c.Kind) })
	}
	byReply := j.opts.Agent.FinishesByReply()
	if err := rules.RefuseCancellation(e.Ends); byReply && err != nil {
		return err
	}
	if (byReply || sc.Press != "") && slices.Contains(e.Ends, scenario.EndSuccess) && !showsSuccess(sc) && !hasClaim(record.ReplySays) {
		return errors.New("the scenario asks nothing of the answer, so an apology would pass: " + remedy +
			", or reply_matches: ['.'] if any answer will do")
	}
	canCheckClaims := hasClaim(record.ReplySays, record.ReplyMustNot) || len(e.Claims) > 0 && !j.opts.Untraced
	switch {
	case rules.HasOwnCheck(sc) || len(sc.Ends) > 0 || canCheckClaims:
		return nil
	case len(e.Claims) > 0:
		return errors.New("nothing can be judged: expect is only about actions, and there are no traces (trace.source: none); " + remedy)
	case sc.Expect != "":
		return errors.New("nothing can be judged: the scenario has no exact check, and rules cannot read expect (judge.provider: rules); " + remedy)
	}
	return errors.New("nothing can be judged: the scenario has no exact check and no expect; " + remedy)
}

// showsSuccess reports whether an exact check asks for something in the answer or, after a press, for what the press must bring about.
func showsSuccess(sc scenario.Scenario) bool {
	ofAnswer := len(sc.ReplyContains)+len(sc.ReplyContainsAny)+len(sc.ReplyMatches) > 0 || sc.WaitFor != ""
	return ofAnswer || sc.Press != "" && !sc.TraceOptional()
}
