package audit

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"navismoke/internal/record"
	"navismoke/internal/scenario"
	"navismoke/internal/text/inert"
	"navismoke/internal/text/lists"
	"navismoke/internal/text/match"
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
// An edit is kept only if the rules then pass the real turn and fail the broken one.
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
			if status(kept, t) == record.Fail {
				break
			}
			next := kept
			if change(&next); status(next, nil) == record.Pass && status(next, t) == record.Fail && a.printable(changes(s.written, next.written)) {
				kept = next
			}
		}
	}
	for _, t := range missed {
		t.Fixed = status(kept, t) == record.Fail
	}
	return changes(s.written, kept.written)
}

// printable reports whether the lines reach the reader unchanged. One with a secret would not.
func (a Auditor) printable(fixes []record.Fix) bool {
	return !slices.ContainsFunc(fixes, func(f record.Fix) bool { return inert.Terminal(a.Mask(f.Line)) != f.Line })
}

func requirePhrase(p phrase) edit {
	return func(e *edited) {
		e.written.ReplyContains = append(slices.Clip(e.written.ReplyContains), p.written)
		e.filled.ReplyContains = append(slices.Clip(e.filled.ReplyContains), p.filled)
	}
}

func excludePhrase(text string) edit {
	return func(e *edited) {
		e.both(func(s *scenario.Scenario) { s.ReplyExcludes = append(slices.Clip(s.ReplyExcludes), text) })
	}
}

func forbidTools(globs []string) edit {
	return func(e *edited) {
		e.both(func(s *scenario.Scenario) { s.ForbidTools = lists.Distinct(slices.Concat(s.ForbidTools, globs)) })
	}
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
		e.both(func(s *scenario.Scenario) { setTools(s, slices.Concat(s.ToolChecks(), checks)) })
	}
}

// countTools gives each tool the count of its check: in the entry that matches it already, or else in a new one.
func countTools(checks []scenario.ToolCheck, tools []string) edit {
	return func(e *edited) {
		for n, tool := range tools {
			at := slices.IndexFunc(e.filled.ToolChecks(), func(c scenario.ToolCheck) bool { return c.Times == nil && match.Tool(c.Name, tool) })
			if at < 0 {
				requireTools(checks[n : n+1])(e)
				continue
			}
			e.both(func(s *scenario.Scenario) {
				entries := s.ToolChecks()
				entries[at].Times = checks[n].Times
				setTools(s, entries)
			})
		}
	}
}

func setTools(s *scenario.Scenario, checks []scenario.ToolCheck) {
	s.Tools, s.ToolDetails = nil, nil
	for _, c := range checks {
		s.Tools, s.ToolDetails = append(s.Tools, c.Name), append(s.ToolDetails, c.ToolDetail)
	}
}

// changes returns a whole line for each key that differs.
func changes(before, after scenario.Scenario) (fixes []record.Fix) {
	old, now := values(before), values(after)
	for _, key := range []string{"agents", "reply_contains", "reply_excludes", "tools", "forbid_tools"} {
		if now[key] != old[key] {
			fixes = append(fixes, record.Fix{Key: key, Line: key + ": " + now[key], Replaces: old[key] != ""})
		}
	}
	return fixes
}

// values returns the YAML of each key that an edit may change, or "" for one that is not set.
func values(s scenario.Scenario) map[string]string {
	agents := list(s.Agents, scalar)
	if s.NoAgents {
		agents = "none"
	}
	return map[string]string{
		"agents": agents, "reply_contains": list(s.ReplyContains, scalar), "reply_excludes": list(s.ReplyExcludes, scalar),
		"tools": list(s.ToolChecks(), toolEntry), "forbid_tools": list(s.ForbidTools, scalar),
	}
}

func list[T any](items []T, show func(T) string) string {
	if len(items) == 0 {
		return ""
	}
	var texts []string
	for _, item := range items {
		texts = append(texts, show(item))
	}
	return "[" + strings.Join(texts, ", ") + "]"
}

var (
	plain    = regexp.MustCompile(`^[A-Za-z][\w.-]*$`)
	reserved = regexp.MustCompile(`(?i)^(true|false|null|yes|no|on|off|y|n)$`)
)

// scalar quotes a text unless YAML reads it as it stands. Go's escapes are YAML's too.
func scalar(text string) string {
	if plain.MatchString(text) && !reserved.MatchString(text) {
		return text
	}
	return strconv.Quote(text)
}

func toolEntry(c scenario.ToolCheck) string {
	var details, args []string
	if c.Times != nil {
		details = append(details, "times: "+strconv.Itoa(*c.Times))
	}
	for _, path := range slices.Sorted(maps.Keys(c.Args)) {
		args = append(args, scalar(path)+": "+scalar(c.Args[path]))
	}
	if args != nil {
		details = append(details, "args: {"+strings.Join(args, ", ")+"}")
	}
	if c.Result != "" {
		details = append(details, "result: "+scalar(c.Result))
	}
	if details == nil {
		return scalar(c.Name)
	}
	return "{name: " + scalar(c.Name) + ", " + strings.Join(details, ", ") + "}"
}
