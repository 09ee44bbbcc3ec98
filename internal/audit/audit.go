// Package audit tests the scenarios. It takes each turn that passed in a past run,
// breaks its evidence in six ways, and judges it again by today's scenario. If the
// create call is taken away and the turn still passes, the audit offers
//
//	writes: [jira_create_issue]
//
// once the rules have shown that this line fails the broken turn and passes the
// real one. It also compares the scenarios with the specialists and tools that are
// really used. It sends nothing, runs no command and stores nothing.
package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"

	"navismoke/internal/config"
	"navismoke/internal/record"
	"navismoke/internal/record/history"
	"navismoke/internal/rejudge"
	"navismoke/internal/scenario"
	"navismoke/internal/text/lists"
	"navismoke/internal/trace"
	"navismoke/judge"
)

// atOnce bounds the turns that are judged at one time.
const atOnce = 4

// Auditor audits the scenarios of one target.
type Auditor struct {
	Config  config.Config
	Judge   *judge.Judge
	History history.Environment
	// Traces is nil if the agent keeps none.
	Traces trace.Archive
	// Mask removes secrets from a text.
	Mask func(string) string
	// Announce is told, before a model is asked anything, how many questions there will be at most.
	Announce func(questions int)
}

// subject is a scenario that is being audited.
type subject struct {
	// written is the scenario as the file has it, with its placeholders.
	written scenario.Scenario
	family  string
	real    judge.Case
	trials  []*trial
	// leftOut has a reason if the scenario cannot be audited.
	leftOut record.LeftOut
}

// Audit audits today's scenarios on a finished run.
func (a Auditor) Audit(ctx context.Context, run *record.Run) (record.Audit, error) {
	if run.Phase != record.Finished && run.Phase != record.Reported {
		return record.Audit{}, fmt.Errorf("run %s is %s, so it has no evidence to audit; name a run that has finished", run.ID, run.Phase)
	}
	file, err := scenario.Load(a.Config.Scenarios)
	if err != nil {
		return record.Audit{}, err
	}
	plan, err := file.Plan(scenario.Selection{}, a.Config.ForPlan(), run.StartedAt.Local())
	if err != nil {
		return record.Audit{}, err
	}
	coverage, known, err := a.cover(ctx, run, plan)
	if err != nil {
		return record.Audit{}, err
	}
	subjects := a.subjects(run, file, plan)
	b := breaker{known: known, subjects: subjects, statuses: a.Config.Trace.Statuses, agent: a.Config.Agent}
	for i, s := range subjects {
		if s.leftOut.Reason == "" {
			s.trials = b.trials(i)
		}
	}
	if questions := a.questions(subjects); questions > 0 && ctx.Err() == nil {
		a.Announce(questions)
	}
	a.judgeAll(ctx, subjects)
	if ctx.Err() != nil {
		return record.Audit{}, fmt.Errorf("the audit was not finished: %w", context.Cause(ctx))
	}

	audit := record.Audit{RunID: run.ID, Setup: run.Setup, File: filepath.Base(file.Path), Coverage: coverage}
	audit.Setup.Judge = a.Config.Judge.Name()
	for _, s := range subjects {
		if s.leftOut.Reason == "" {
			audit.Scenarios = append(audit.Scenarios, a.conclude(s))
		} else {
			s.leftOut.ID, s.leftOut.Reason = s.written.ID, a.Mask(s.leftOut.Reason)
			audit.LeftOut = append(audit.LeftOut, s.leftOut)
		}
	}
	audit.PasteProblems = a.pasteProblems(file, audit.Scenarios)
	return audit, nil
}

// subjects pairs each of today's scenarios with its turn. Only one that passed then,
// and passes the rules today, is audited: any other would seem to catch every breakage.
func (a Auditor) subjects(run *record.Run, file *scenario.File, plan scenario.Plan) (subjects []*subject) {
	cases, turns := rejudge.Cases(run, plan, a.Config, a.Judge, a.Mask), map[string]*record.Turn{}
	for _, result := range run.Results() {
		turns[strings.ToLower(result.Scenario.ID)] = result.Turn
	}
	for i, step := range plan.Steps {
		turn := turns[strings.ToLower(step.Scenario.ID)]
		s := &subject{written: file.Scenarios[i], family: step.Family, real: cases[turn].Case}
		if len(s.written.Ends) > 0 {
			s.real.Expectation.Ends = s.written.Ends
		}
		s.real.Turn.Tree = s.real.Turn.Tree.WithEffects(a.Config.Agent)
		s.real.Expectation.Claims = nil // they were drawn from that day's expect
		switch {
		case step.Skip != "":
			s.leftOut.Reason = "skipped: " + step.SkipReason
		case turn == nil || turn.Verdict.Status == record.Skip:
			s.leftOut.Reason = "not sent in that run"
		case turn.Verdict.Status != record.Pass:
			s.leftOut.Reason = "did not pass in that run"
		default:
			s.leftOut.Reason = cmp.Or(cases[turn].Misfit.Diverged, notGreen(a.Judge.Rules(s.real)))
		}
		subjects = append(subjects, s)
	}
	return subjects
}

// notGreen words a verdict on a real turn, or is empty for a pass.
func notGreen(v record.Verdict) string {
	switch v.Status {
	case record.Pass:
		return ""
	case record.Fail:
		return "its real turn fails today: " + v.Diverged
	}
	return "its real turn cannot be judged today: " + v.Diverged
}

// questions returns the most that judgeAll will ask a model, repairs apart.
func (a Auditor) questions(subjects []*subject) (n int) {
	for _, s := range subjects {
		each := a.Judge.Questions(s.real)
		if s.leftOut.Reason != "" || each == 0 {
			continue
		}
		n += 1 + each // the claims, and the real turn
		for _, t := range s.trials {
			if a.Judge.Rules(s.brokenBy(t)).Status == record.Pass {
				n += each
			}
		}
	}
	return n
}

func (s *subject) brokenBy(t *trial) judge.Case {
	c := s.real
	c.Turn = t.turn
	return c
}

// judgeAll judges the real turns, and then the broken ones of those that pass.
func (a Auditor) judgeAll(ctx context.Context, subjects []*subject) {
	var group errgroup.Group
	group.SetLimit(atOnce)
	start := func(s *subject, work func()) {
		if s.leftOut.Reason == "" && ctx.Err() == nil {
			group.Go(func() error {
				work()
				return nil
			})
		}
	}
	for _, s := range subjects {
		start(s, func() { a.judgeReal(ctx, s) })
	}
	_ = group.Wait()
	for _, s := range subjects {
		for _, t := range s.trials {
			start(s, func() { a.judgeBroken(ctx, s, t) })
		}
	}
	_ = group.Wait()
}

func (a Auditor) judgeReal(ctx context.Context, s *subject) {
	var err error
	var v record.Verdict
	if s.real.Expectation, err = a.Judge.Expect(ctx, s.real.Scenario); err != nil {
		v = record.Errored(err.Error())
	} else {
		v = a.Judge.Verdict(ctx, s.real)
	}
	s.leftOut = record.LeftOut{Reason: notGreen(v), Errored: v.Status == record.Error}
}

// judgeBroken asks the model only about what the rules let through. An error by the rules counts
// as caught: the real turn has none, so the breakage would turn the run red.
func (a Auditor) judgeBroken(ctx context.Context, s *subject, t *trial) {
	if a.Judge.Rules(s.brokenBy(t)).Status != record.Pass {
		t.Status = record.Fail
		return
	}
	v := a.Judge.Verdict(ctx, s.brokenBy(t))
	if t.Status = v.Status; v.Status == record.Error {
		t.Reason = v.Diverged
	}
}

func (a Auditor) conclude(s *subject) record.Audited {
	audited := record.Audited{
		ID: s.written.ID, Title: a.Mask(s.written.Title), Line: s.written.Line,
		Verifies: s.written.Verify != nil, Fixes: a.fix(s),
	}
	for _, t := range s.trials {
		t.What = a.Mask(t.What)
		audited.Trials = append(audited.Trials, t.Trial)
	}
	return audited
}

// pasteProblems loads the file with every line in it. Its schema may lack a key or an agent.
func (a Auditor) pasteProblems(file *scenario.File, audited []record.Audited) (texts []string) {
	lines := map[string][]string{}
	for _, s := range audited {
		for _, fix := range s.Fixes {
			lines[s.ID] = append(lines[s.ID], fix.Line)
		}
	}
	_, err := file.Pasted(lines)
	problems, located := errors.AsType[scenario.Problems](err)
	if err != nil && !located {
		return []string{a.Mask(err.Error())}
	}
	for _, p := range problems {
		texts = append(texts, a.Mask(p.Message))
	}
	return lists.Distinct(texts)
}
