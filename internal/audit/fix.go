package audit

import (
	"slices"

	"navismoke/internal/record"
	"navismoke/internal/scenario"
	"navismoke/internal/text/inert"
)

// edited is a scenario as it would be written in the file, and as it would be judged.
type edited struct{ written, filled scenario.Scenario }

// edit adds a check to a scenario. It must not write to the scenario's slices.
type edit func(*edited)

func (e *edited) both(change func(*scenario.Scenario)) {
	change(&e.written)
	change(&e.filled)
}

// fix returns the lines that catch what a scenario missed, and marks the trials that they catch.
// An edit is kept only if the rules then pass the real turn and not the broken one.
func (a Auditor) fix(s *subject) []record.Fix {
	kept := edited{s.written, s.real.Scenario}
	status := func(e edited, t *trial) record.Status {
		c := s.real
		if c.Scenario = e.filled; t != nil {
			c.Turn = t.turn
		}
		return a.Judge.Rules(c).Status
	}
	missed := slices.DeleteFunc(slices.Clone(s.trials), func(t *trial) bool { return t.Status != record.Pass })
	for _, t := range missed {
		for _, change := range t.edits {
			if status(kept, t) != record.Pass {
				break
			}
			next := kept
			change(&next)
			catches := status(next, nil) == record.Pass && status(next, t) != record.Pass
			if catches && a.printable(changes(s.written, next.written)) {
				kept = next
			}
		}
	}
	for _, t := range missed {
		t.Fixed = status(kept, t) != record.Pass
	}
	return changes(s.written, kept.written)
}

// printable reports whether the lines reach the reader unchanged. One with a secret would not.
func (a Auditor) printable(fixes []record.Fix) bool {
	return !slices.ContainsFunc(fixes, func(f record.Fix) bool { return inert.Terminal(a.Mask(f.Line)) != f.Line })
}

// requireAgents sets agents, which a scenario that missed another agent cannot have had. With no names it sets none.
func requireAgents(names []string) edit {
	return func(e *edited) {
		e.both(func(s *scenario.Scenario) {
			s.Agents = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return hasName(s.ForbidAgents, name) })
			s.NoAgents = len(names) == 0
		})
	}
}

// requireTools adds entries to tools.
func requireTools(checks []scenario.ToolCheck) edit {
	return func(e *edited) {
		e.both(func(s *scenario.Scenario) { s.Tools = slices.Concat(s.Tools, checks) })
	}
}

// listWrites sets writes in a scenario that lacks it. With no entries it sets none.
func listWrites(checks []scenario.ToolCheck) edit {
	return func(e *edited) {
		e.both(func(s *scenario.Scenario) {
			if !s.ListsWrites() {
				s.Writes, s.NoWrites = checks, len(checks) == 0
			}
		})
	}
}

// changes returns a whole line for each key that differs.
func changes(before, after scenario.Scenario) (fixes []record.Fix) {
	for _, key := range []string{"agents", "tools", "writes"} {
		if old, now := before.YAML(key), after.YAML(key); now != old {
			fixes = append(fixes, record.Fix{Key: key, Line: now, Replaces: old != ""})
		}
	}
	return fixes
}
