// Package judge turns the evidence of one turn into a verdict.
//
// Package rules decides the ending, the trace's status, routing and the exact checks. With a model,
// package claims then rules on the scenario's prose and on each call that the scenario does not
// account for, and code verifies what the model cites. Both add to one assess.Assessment, so the
// model can fail what the rules passed, never the reverse, and missing evidence is never a pass.
package judge

import (
	"cmp"
	"context"
	"time"

	"navismoke/internal/agent"
	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/judge/internal/assess"
	"navismoke/judge/internal/claims"
	"navismoke/judge/internal/rules"
)

// Case is one turn to be judged.
type Case = assess.Case

// Options configures a Judge.
type Options struct {
	// Model is nil to judge by rules alone.
	Model     claims.Model
	ModelName string
	Statuses  evidence.Statuses
	// Agent describes the agent under test. With no Finishes, it has the default's error texts and approval button.
	Agent agent.Profile
	// Untraced is set if traces are not checked. Expect then refuses a scenario that checks them.
	Untraced bool
	// Allow lists the standing checks that give a finding and no failure, in every scenario.
	Allow []string
	// Timeout bounds one question, retries and repair included. Zero means 90 s.
	Timeout time.Duration
	// Votes is how many times the model must agree to a pass. Zero means one.
	Votes int
	// CacheDir is the folder that keeps claims between runs. Empty keeps none.
	CacheDir string
	// Mask removes secrets from all that leaves the judge. Nil masks nothing.
	Mask func(string) string
}

// Judge is safe for concurrent use.
type Judge struct {
	opts Options
	// model is nil if there is none.
	model *claims.Asker
}

// New returns a Judge. It does no I/O.
func New(opts Options) *Judge {
	if opts.Mask == nil {
		opts.Mask = func(text string) string { return text }
	}
	if opts.Agent.Finishes == "" {
		opts.Agent.ErrorTexts, opts.Agent.ApprovalButton = agent.Default().ErrorTexts, agent.Default().ApprovalButton
	}
	j := &Judge{opts: opts}
	if opts.Model != nil {
		j.model = &claims.Asker{
			Model: opts.Model, ModelName: opts.ModelName, AgentName: opts.Agent.Name(), Mask: opts.Mask,
			Timeout: cmp.Or(opts.Timeout, 90*time.Second), Votes: max(1, opts.Votes), CacheDir: opts.CacheDir,
		}
	}
	return j
}

// Rules judges by the rules alone, with no I/O. If there is a model, its pass is not final:
// the calls that the scenario does not account for are left to Verdict.
func (j *Judge) Rules(c Case) record.Verdict { return j.applyRules(c).Verdict() }

// Verdict judges by the rules and then, if there is one, by the model.
func (j *Judge) Verdict(ctx context.Context, c Case) record.Verdict {
	a := j.applyRules(c)
	if j.model != nil {
		a = j.model.Apply(ctx, a)
	}
	return a.Verdict()
}

// Questions returns the most questions that Verdict would ask about c, not counting the one repair
// that a flawed answer gets. It does no I/O. If c has no claims yet, the count allows for
// any claims, but not for the one question by which Expect may draw them.
func (j *Judge) Questions(c Case) int {
	if j.model == nil {
		return 0
	}
	return j.model.Questions(j.applyRules(c))
}

func (j *Judge) applyRules(c Case) *assess.Assessment {
	a := assess.New(c, assess.Settings{Agent: j.opts.Agent, Statuses: j.opts.Statuses, Allow: j.opts.Allow, Mask: j.opts.Mask})
	rules.Apply(a)
	if j.model == nil {
		a.RuleOnOpenCalls()
	}
	return a
}
