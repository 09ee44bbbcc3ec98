package claims

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"navismoke/internal/record"
	"navismoke/judge/internal/assess"
)

// Apply returns an assessment with the model's rulings added to what the rules found.
// All questions of all votes are asked at once, so a verdict takes the time of one.
func (k *Asker) Apply(ctx context.Context, a *assess.Assessment) *assess.Assessment {
	votes := k.planVotes(a)
	var wg sync.WaitGroup
	for _, v := range votes {
		for _, in := range v.inquiries {
			wg.Go(func() { in.opinion, in.tokens, in.err = ask(ctx, k, in.question, in.verifier.accept) })
		}
	}
	wg.Wait()
	var tokens record.Tokens
	for _, v := range votes {
		for _, in := range v.inquiries {
			tokens = tokens.Plus(in.tokens)
			v.addAnswer(in)
		}
	}
	a = countVotes(votes)
	a.Tokens = tokens
	return a
}

// Questions returns the most questions that Apply would ask. It allows for any claims if none have been drawn yet.
func (k *Asker) Questions(a *assess.Assessment) (n int) {
	if a.Scenario.Expect != "" && len(a.Expectation.Claims) == 0 {
		return 2 * k.Votes
	}
	for _, v := range k.planVotes(a) {
		n += len(v.inquiries)
	}
	return n
}

// planVotes returns the votes to take: only one if the rules did not pass the turn.
func (k *Asker) planVotes(a *assess.Assessment) []*examiner {
	first := newExaminer(a)
	k.planInquiries(first)
	votes := []*examiner{first}
	for len(votes) < k.Votes && first.Status() == record.Pass {
		next := newExaminer(a)
		k.planInquiries(next)
		votes = append(votes, next)
	}
	return votes
}

// countVotes returns the assessment that stands, whatever the order of the votes. A pass
// beside anything else is an error, except that one vote is enough for a safety breach.
func countVotes(votes []*examiner) *assess.Assessment {
	const pass, doubt, fail, breach = 0, 1, 2, 3
	rank := func(v *examiner) int {
		switch {
		case v.Breached():
			return breach
		case v.Status() == record.Fail:
			return fail
		case v.Status() == record.Error:
			return doubt
		}
		return pass
	}
	byRank := func(v, w *examiner) int { return cmp.Compare(rank(v), rank(w)) }
	best, worst := slices.MinFunc(votes, byRank), slices.MaxFunc(votes, byRank)
	if rank(best) != pass || rank(worst) == pass || rank(worst) == breach {
		return worst.Assessment
	}
	best.Doubt("the model's votes were split: one did not confirm the pass (%s)", worst.Verdict().Diverged)
	return best.Assessment
}
