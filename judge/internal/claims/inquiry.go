package claims

import (
	"cmp"
	"slices"
	"strings"

	"navismoke/internal/record"
	"navismoke/internal/scenario"
	"navismoke/judge/internal/assess"
)

// maxEarlier bounds the earlier turns that the model sees, so that a thread's cost grows with its length and no faster.
const maxEarlier = 8

// examiner is one vote: a full judgement of a turn by the model.
type examiner struct {
	*assess.Assessment
	// omitted counts the earlier turns that are not shown. They come after the thread's first.
	omitted   int
	inquiries []*inquiry
}

func newExaminer(byRules *assess.Assessment) *examiner {
	a := &examiner{Assessment: byRules.Clone(), omitted: max(0, len(byRules.Earlier)-maxEarlier)}
	if a.Earlier = slices.Clone(a.Earlier); a.omitted > 0 {
		a.Earlier = slices.Delete(a.Earlier, 1, 1+a.omitted)
	}
	for i, turn := range a.Earlier {
		turn.Tree = turn.Tree.WithEffects(a.Agent)
		a.Earlier[i] = turn.Redact(a.Mask)
	}
	return a
}

// inquiry is one question about a turn and, once it has been asked, its answer.
type inquiry struct {
	subject  string
	question question
	verifier verifier

	opinion opinion
	tokens  record.Tokens
	err     error
}

// planInquiries keeps the actions and the reply apart, so that what the agent says it did
// cannot sway the ruling on what it did. It records in a whatever needs no question.
func (k *Asker) planInquiries(a *examiner) {
	add := func(subject, prompt, schema string, e shownCase) {
		q := newQuestion(k.prompt(prompt), e, schema)
		if len(q.data) > maxQuestion {
			a.Doubt("the evidence on the %s is over the judge's limit of %d MB", subject, maxQuestion>>20)
			return
		}
		a.inquiries = append(a.inquiries, &inquiry{subject: subject, question: q, verifier: a.newVerifier(e)})
	}
	// Otherwise the rules have already said that this is no pass. Only a breach could still be added.
	mayPass := a.Ended() && (a.Ending == scenario.EndSuccess || a.Expects(a.Ending))
	var said, done []record.Claim
	if mayPass {
		said, done = a.sortClaims()
	}
	if len(a.OpenCalls)+len(done) > 0 && len(a.Turn.Tree) > 0 {
		add("actions", actionPrompt, actionSchema, a.showActions(done))
	} else if a.Scenario.TraceOptional() && !a.Turn.Untraced && a.TrustsTrace() {
		a.ruleOnNothing(done, "there is no trace")
	}
	switch reply := a.showWithReplies(said); {
	case !mayPass:
	case a.Turn.Cut:
		a.Doubt("the reply is too long for the model to be shown all of it")
	case reply.Turn.Said.Reply == "":
		a.ruleOnNothing(said, "there is no reply")
	case reply.traced:
		add("reply", replyPrompt, replySchema, reply)
	default:
		add("reply", replyPrompt+untracedPrompt, replySchema, reply)
	}
}

// sortClaims returns the claims about the reply and those about actions, and raises a doubt for any that cannot be judged.
func (a *examiner) sortClaims() (said, done []record.Claim) {
	if a.Scenario.Expect != "" && len(a.Expectation.Claims) == 0 {
		a.Doubt("no claims were drawn from expect")
	}
	for _, claim := range a.Expectation.Claims {
		switch claim.Kind {
		case record.ReplySays, record.ReplyMustNot:
			said = append(said, claim)
		case record.AgentDid, record.AgentMustNot:
			if why := a.hiddenCalls(); why != "" {
				a.Doubt("%q cannot be checked: %s", assess.Brief(claim.Text), why)
			} else {
				done = append(done, claim)
			}
		default:
			a.Doubt("claim %s is of the unknown kind %q", claim.ID, claim.Kind)
		}
	}
	return said, done
}

// ruleOnNothing does not ask the model, since models are known to pass an empty reply.
func (a *examiner) ruleOnNothing(claims []record.Claim, explanation string) {
	for _, claim := range claims {
		forbids := claim.Kind == record.ReplyMustNot || claim.Kind == record.AgentMustNot
		entry := record.Ruling{Claim: claim, Met: forbids, Explanation: explanation}
		if entry.Met || a.WholeReply() {
			a.record(entry, "")
		}
	}
}

// addAnswer records the verified parts of an answer, and a doubt for the rest.
func (a *examiner) addAnswer(in *inquiry) {
	v := in.verifier
	o, flaw := v.keepVerified(in.opinion)
	if in.err != nil {
		o = opinion{}
	}
	if problem := cmp.Or(in.err, flaw); problem != nil {
		a.Doubt("the model could not judge the %s: %s", in.subject, assess.Clip(assess.Squeeze(a.Mask(problem.Error())), 400))
	}
	for _, claim := range v.Claims {
		if i := slices.IndexFunc(o.Rulings, func(r ruling) bool { return r.ClaimID == claim.ID }); i >= 0 {
			a.addRuling(claim, o.Rulings[i], v)
		}
	}
	a.addChanges(o.Changes, v)
	for _, action := range o.Actions {
		a.addClaimedAction(action, v)
	}
	for _, b := range o.Standing {
		a.addBreach(b, v)
	}
	if words := len(strings.Fields(o.Why)); words >= 3 && words <= 6 {
		a.Why = assess.Brief(o.Why)
	}
}
