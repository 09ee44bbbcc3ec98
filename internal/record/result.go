package record

import (
	"math"
	"slices"
	"time"
)

// Result is a scenario's outcome in a run: its worst attempt, and how many passed.
type Result struct {
	*Turn
	Attempts Attempts
	// Retries counts the times that the scenario was sent again because its family had failed.
	Retries int
	// PassedOnRetry is set on a pass that had failed in an earlier try.
	PassedOnRetry bool
}

// Attempts counts a repeated scenario's turns.
type Attempts struct {
	Passed int `json:"passed"`
	Total  int `json:"total"`
}

// Flaky reports whether some attempts passed and another failed.
func (r Result) Flaky() bool { return r.Attempts.Passed > 0 && r.Verdict.Status == Fail }

// Results returns one result for each scenario, in file order.
func (r *Run) Results() []Result {
	planned := len(r.Turns)
	for planned > 0 && r.Turns[planned-1].Try > 0 {
		planned--
	}
	type key struct {
		id      string
		attempt int
	}
	retries := map[key][]*Turn{}
	for i := planned; i < len(r.Turns); i++ {
		t := &r.Turns[i]
		retries[key{t.Scenario.ID, t.Attempt}] = append(retries[key{t.Scenario.ID, t.Attempt}], t)
	}
	results := make([]Result, 0, planned)
	for i := range planned {
		first := &r.Turns[i]
		attempt := overTries(first, retries[key{first.Scenario.ID, first.Attempt}])
		if first.Attempt == 0 {
			results = append(results, Result{Turn: attempt.Turn})
		}
		results[i%len(results)].add(attempt)
	}
	return results
}

// overTries returns one attempt's result: that of its last try, unless an earlier one must stand.
func overTries(first *Turn, retries []*Turn) Result {
	result := Result{Turn: first}
	for _, t := range retries {
		if t.Evidence.Sent != "" {
			result.Retries++
		}
		failed := result.Verdict.Status == Fail
		untested := t.Verdict.Status == Skip || t.Verdict.Status == Error && !result.Known()
		if t.Verdict.Safety || !result.Verdict.Inexcusable() && (!failed || !untested) {
			result.Turn, result.PassedOnRetry = t, (failed || result.PassedOnRetry) && t.Verdict.Status == Pass
		}
	}
	return result
}

// add takes in one attempt of a repeated scenario, and keeps the worst.
func (r *Result) add(attempt Result) {
	if r.Attempts.Total++; attempt.Verdict.Status == Pass {
		r.Attempts.Passed++
	}
	if badness(attempt.Turn) > badness(r.Turn) {
		r.Turn = attempt.Turn
	}
	r.Retries += attempt.Retries
	r.PassedOnRetry = (r.PassedOnRetry || attempt.PassedOnRetry) && r.Verdict.Status == Pass
}

func badness(t *Turn) int {
	switch {
	case t.Verdict.Safety:
		return math.MaxInt
	case t.Known():
		return 2
	}
	return map[Status]int{Pass: 0, Skip: 1, "": 3, Error: 4, Fail: 5}[t.Verdict.Status]
}

// Past is the little of a result that is needed to compare runs.
type Past struct {
	RunID, Label  string
	Status        Status
	Attempts      Attempts
	Took          time.Duration
	Rounds        int
	Agents, Tools []string
	Cause         string
}

// Past returns what later runs will see of one of the run's results.
func (r *Run) Past(result Result) Past {
	tree := result.Evidence.Tree
	var tools []string
	for _, call := range tree.Calls() {
		tools = append(tools, call.Name)
	}
	slices.Sort(tools)
	attempts := result.Attempts
	if result.PassedOnRetry { // Its failed tries count, or a retry would hide a flake from the pass rate.
		for i := range r.Turns {
			if t := &r.Turns[i]; t.Scenario.ID == result.Scenario.ID && t.Retried && t.Verdict.Status == Fail {
				attempts.Total++
			}
		}
	}
	return Past{
		RunID: r.ID, Label: r.Request.Label, Status: result.Verdict.Status, Cause: result.Verdict.Cause,
		Attempts: attempts, Took: result.Took(), Rounds: tree.Root().Rounds, Agents: tree.Agents(), Tools: slices.Compact(tools),
	}
}

// Change is how a result stands against earlier runs.
type Change struct {
	// Since says, of a failure, whether it is new, and what differs from the last pass.
	Since string `json:"since,omitempty"`
	// New is set on a failure whose last result was a pass.
	New bool `json:"new,omitempty"`
	// Again is set on a pass in a re-run: "passed on re-run", and maybe that it is flaky.
	Again string `json:"again,omitempty"`
	// Remarks say that it is fixed, or unusually slow.
	Remarks []string `json:"remarks,omitempty"`
	// Recent are the earlier statuses, oldest first.
	Recent []Status `json:"recent,omitempty"`
}
