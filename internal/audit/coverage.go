package audit

import (
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"navismoke/internal/record"
	"navismoke/internal/scenario"
	"navismoke/internal/text/lists"
	"navismoke/internal/text/match"
	"navismoke/internal/trace"
)

// names are the specialists and tools that the agent is known to have, from which breakages are made.
type names struct{ agents, tools []string }

// tally counts specialists and tools by name.
type tally struct{ agents, tools map[string]int }

func newTally() tally { return tally{map[string]int{}, map[string]int{}} }

func (t tally) add(agents, tools []string) {
	for _, name := range agents {
		t.agents[name]++
	}
	for _, name := range tools {
		t.tools[name]++
	}
}

// cover compares what the scenarios reach with what is used. Its error is the history's.
func (a Auditor) cover(ctx context.Context, run *record.Run, plan scenario.Plan) (record.Coverage, names, error) {
	ever, reached, err := a.readHistory(run, plan)
	if err != nil {
		return record.Coverage{}, names{}, err
	}
	inHistory := trace.Usage{Agents: trace.MostUsedFirst(ever.agents), Tools: trace.MostUsedFirst(ever.tools)}
	c, used := a.usage(ctx, run, inHistory)
	agents, tools := namesOf(inHistory.Agents, used.Agents), namesOf(inHistory.Tools, used.Tools)
	known := names{agents: agents, tools: tools}
	if c.Source == record.NoNames {
		return c, known, nil
	}
	isUnused := func(u trace.Use) bool { return u.Count == 0 }
	used.Agents, used.Tools = slices.DeleteFunc(used.Agents, isUnused), slices.DeleteFunc(used.Tools, isUnused)
	c.Used = len(used.Agents) + len(used.Tools)
	c.Agents, c.Tools = unreached(used.Agents, reached.agents), unreached(used.Tools, reached.tools)
	c.Idle = a.idleGlobs(plan, tools)
	return c, known, nil
}

// usage returns the counts in users' traces, or else those in the history, and says which.
func (a Auditor) usage(ctx context.Context, run *record.Run, inHistory trace.Usage) (record.Coverage, trace.Usage) {
	if a.Traces == nil {
		return record.Coverage{Source: record.NoNames, Why: "there are no traces (trace.source: none)"}, trace.Usage{}
	}
	users := trace.Users{Since: time.Now().AddDate(0, 0, -record.CoverageDays), TestEmail: a.Config.Trace.SenderEmail}
	for _, turn := range run.Turns {
		if tree := turn.Evidence.Tree; len(tree) > 0 && turn.Verdict.Status == record.Pass {
			users.TestRoots = append(users.TestRoots, tree.Root().ID)
		}
		if turn.Evidence.Sent != "" {
			users.TestTexts = append(users.TestTexts, turn.Evidence.Sent)
		}
	}
	used, err := a.Traces.Usage(ctx, users)
	if why, ok := errors.AsType[trace.NotKept](err); ok {
		return record.Coverage{Source: record.NamesInHistory, Why: string(why)}, inHistory
	} else if err != nil {
		return record.Coverage{
			Source: record.NamesInHistory, Why: "the traces could not be read: " + a.Mask(err.Error()), Unread: true,
		}, inHistory
	}
	for _, uses := range [][]trace.Use{used.Agents, used.Tools} {
		for i := range uses {
			uses[i].Name = a.Mask(uses[i].Name)
		}
	}
	return record.Coverage{Source: record.NamesInTables, Latest: used.Latest}, used
}

// readHistory counts the names in every result, and those that today's scenarios reach:
// in the run or, for a scenario that it did not send, in the latest result.
func (a Auditor) readHistory(run *record.Run, plan scenario.Plan) (ever, reached tally, err error) {
	ever, reached = newTally(), newTally()
	// wanted has the ids of today's scenarios, and whether the run has no evidence for one.
	wanted := map[string]bool{}
	for _, step := range plan.Steps {
		if step.Skip == "" {
			wanted[strings.ToLower(step.Scenario.ID)] = true
		}
	}
	for i := range run.Turns {
		turn := &run.Turns[i]
		id, p := strings.ToLower(turn.Scenario.ID), run.Past(record.Result{Turn: turn})
		if _, today := wanted[id]; today && len(turn.Evidence.Tree) > 0 {
			wanted[id] = false
			reached.add(p.Agents, p.Tools)
		}
	}
	outcomes, err := a.History.Outcomes()
	if err != nil {
		return ever, reached, err
	}
	for _, id := range slices.Sorted(maps.Keys(outcomes)) {
		results, err := a.History.Past(id, len(outcomes[id]))
		if err != nil {
			return ever, reached, err
		}
		for i, p := range results {
			if ever.add(p.Agents, p.Tools); i == 0 && wanted[strings.ToLower(id)] {
				reached.add(p.Agents, p.Tools)
			}
		}
	}
	return ever, reached, nil
}

// namesOf returns each name once, sorted, so that two audits of one agent break it in the same way.
func namesOf(uses ...[]trace.Use) (all []string) {
	for _, u := range slices.Concat(uses...) {
		all = append(all, u.Name)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func unreached(uses []trace.Use, reached map[string]int) []trace.Use {
	folded := map[string]bool{}
	for name := range reached {
		folded[strings.ToLower(strings.TrimSpace(name))] = true
	}
	return slices.DeleteFunc(slices.Clone(uses), func(u trace.Use) bool { return folded[strings.ToLower(strings.TrimSpace(u.Name))] })
}

var placeholder = regexp.MustCompile(`\{[a-z][a-z0-9_]*\}`)

// idleGlobs leaves out a glob that still holds a placeholder, since nobody knows what it will match.
func (a Auditor) idleGlobs(plan scenario.Plan, tools []string) (idle []record.IdleGlob) {
	firsts := map[string]string{}
	firstMatch := func(glob string) string {
		if _, done := firsts[glob]; !done {
			firsts[glob] = ""
			if at := slices.IndexFunc(tools, func(tool string) bool { return match.Tool(glob, tool) }); at >= 0 {
				firsts[glob] = tools[at]
			}
		}
		return firsts[glob]
	}
	for _, step := range plan.Steps {
		for _, glob := range lists.Distinct(step.Scenario.Globs()) {
			if placeholder.MatchString(glob) || firstMatch(glob) != "" {
				continue
			}
			g := record.IdleGlob{ID: step.Scenario.ID, Glob: a.Mask(glob)}
			if wider := "*" + strings.Trim(glob, "*") + "*"; firstMatch(wider) != "" {
				g.Wider, g.Match = a.Mask(wider), firstMatch(wider)
			}
			idle = append(idle, g)
		}
	}
	return idle
}
