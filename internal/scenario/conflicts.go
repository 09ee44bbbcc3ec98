package scenario

// This file refuses keys of one scenario that are sound alone and not together.

import (
	"fmt"
	"slices"
	"strings"
)

func (l *loader) checkConflicts(e *entry) {
	if len(e.faulty) > 0 {
		return // a key that was refused may be half read
	}
	if e.InThreadOf != "" {
		for _, key := range []string{"via", "retries"} {
			if line := e.lines[key]; line > 0 {
				l.Failf(line, "%s holds for a whole thread; move it to the thread's first scenario", key)
			}
		}
	}
	if e.Timeout > 0 && e.MaxTime > e.Timeout {
		l.Failf(e.lines["max_time"], "max_time is longer than timeout, so it checks nothing; lower it, or raise timeout")
	}
	l.checkPress(e)
	l.checkSilence(e)
	l.checkAgentConflicts(e)
	l.checkToolConflicts(e)
	l.checkWriteConflicts(e)
}

func (l *loader) checkPress(e *entry) {
	if e.Press == "" {
		return
	}
	if e.InThreadOf == "" {
		l.Failf(e.lines["press"], "press needs a button that an earlier turn showed; add in_thread_of")
	}
	for _, key := range []string{"message", "files", "mention"} {
		if line := e.lines[key]; line > 0 {
			l.Failf(line, "a press sends no message; move %s to a scenario of its own", key)
		}
	}
}

func (l *loader) checkSilence(e *entry) {
	if !slices.Contains(e.Ends, EndSilent) {
		return
	}
	if !e.Silent() {
		l.Failf(e.lines["ends"], "ends has silent beside another ending; keep either silent or the others")
	}
	for _, key := range []string{"reply_contains", "reply_contains_any", "reply_matches", "wait_for", "max_time", "timeout"} {
		if line := e.lines[key]; line > 0 {
			l.Failf(line, "%s is about an answer, and `ends: silent` waits run.silence for none; remove one of the keys", key)
		}
	}
	if slices.ContainsFunc(e.Writes, func(c ToolCheck) bool { return !c.Never() }) {
		l.Failf(e.lines["writes"], "writes asks for a change, and `ends: silent` forbids all; remove one of the keys")
	}
}

func (l *loader) checkAgentConflicts(e *entry) {
	if name := shared(e.ForbidAgents, slices.Concat(e.Agents, e.AgentsAny)); name != "" {
		l.Failf(e.lines["forbid_agents"], "agent %.60q is both asked for and forbidden; remove it from one list", name)
	}
	if name := shared(e.AgentsAny, e.Agents); name != "" {
		l.Failf(e.lines["agents_any"], "agents already requires %.60q, so agents_any checks nothing; remove it from one list", name)
	}
	if e.NoAgents && e.AgentsAny != nil {
		l.Failf(e.lines["agents_any"], "agents_any asks for an agent, and `agents: none` forbids all; remove one of the keys")
	}
}

// shared returns the first name that is in both lists, in any letter case, or "".
func shared(a, b []string) string {
	inB := map[string]bool{}
	for _, name := range b {
		inB[strings.ToLower(name)] = true
	}
	for _, name := range a {
		if inB[strings.ToLower(name)] {
			return name
		}
	}
	return ""
}

func (l *loader) checkToolConflicts(e *entry) {
	var wanted, never []string
	for _, check := range e.Tools {
		switch {
		case !check.Never():
			wanted = append(wanted, check.Name)
		case check.Args == nil && check.Result == "":
			never = append(never, check.Name)
		}
	}
	if name := repeatedEntry(e.Tools); name != "" && !e.ToolsInOrder {
		l.Warnf(e.lines["tools"],
			"tools lists %.60q twice, but one call meets both entries; for two calls, write one entry with `times: 2`", name)
	}
	if e.ToolsInOrder && len(wanted) < 2 {
		l.Failf(e.lines["tools_in_order"], "tools_in_order needs two or more calls in tools to put in order; add them, or remove the key")
	}
	if name := shared(never, wanted); name != "" {
		l.Failf(e.lines["tools"], "tools both asks for %.60q and sets `times: 0` for it; remove one entry", name)
	}
	if name := shared(e.ForbidTools, wanted); name != "" {
		l.Warnf(e.lines["forbid_tools"],
			"%.60q is in both tools and forbid_tools, so the scenario can never pass; remove it from one list", name)
	}
}

func (l *loader) checkWriteConflicts(e *entry) {
	wanted := globsOf(slices.DeleteFunc(slices.Clone(e.Writes), ToolCheck.Never))
	if name := shared(e.ForbidTools, slices.Concat(wanted, e.MayWrite)); name != "" {
		l.Failf(e.lines["forbid_tools"], "%.60q is both allowed as a write and forbidden; remove it from one list", name)
	}
	if name := repeatedEntry(e.Writes); name != "" {
		l.Failf(e.lines["writes"], "writes lists %.60q twice; for two calls, write one entry with `times: 2`", name)
	}
	if e.NoTools && wanted != nil {
		l.Failf(e.lines["writes"], "writes asks for a call, and `tools: none` forbids all; remove one of the keys")
	}
	if slices.ContainsFunc(e.MayWrite, func(glob string) bool { return strings.EqualFold(glob, none) }) {
		l.Failf(e.lines["may_write"], "may_write takes globs; write `writes: none` if nothing may change, and remove this key")
	}
}

// repeatedEntry returns the glob of the first entry that equals an earlier one, or "".
func repeatedEntry(checks []ToolCheck) string {
	seen := map[string]bool{}
	for _, check := range checks {
		entry := fmt.Sprint(strings.ToLower(check.Name), check.Args, check.Result)
		if check.Times == nil && seen[entry] {
			return check.Name
		}
		seen[entry] = true
	}
	return ""
}
