package scenario

// This file carries values along a thread: a named group of reply_matches
// captures one, and the scenario's commands and descendants use it.

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"navismoke/internal/text/match"
)

// Captures returns the names of the groups in reply_matches, in order.
func (s Scenario) Captures() []string {
	var names []string
	for _, pattern := range s.ReplyMatches {
		if re, err := regexp.Compile(pattern); err == nil { // Load refuses a malformed pattern.
			names = append(names, re.SubexpNames()...)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// Fill returns the scenario with the values that it Needs put in. They are the
// agent's text, so each stays text wherever it goes. Ask [Scenario.CheckLength] after.
func (s Scenario) Fill(values map[string]string) Scenario {
	if len(s.Needs) == 0 {
		return s
	}
	s.Filled = &Filled{Before: s, Values: values}
	escaped := escapeFilled(s.Message, values)
	for _, k := range textKeys {
		quote := k.fill.quote
		switch k.fill {
		case neverFilled, mustFillCommand:
			continue
		case mustFillPhrase, mustFillPattern:
			// The judge requires a word's edge at each mark, so that SBX-1 is not found in SBX-107.
			quote = func(value string) string { return match.Edge + k.fill.quote(match.Unmark(value)) + match.Edge }
		}
		k.edit(&s, func(text string) string { return expand(text, values, quote) })
	}
	if escaped != escape(s.Message) {
		s.Escaped = escaped
	}
	s.Needs = nil
	return s
}

// CheckLength refuses a message that has outgrown one post since it was loaded.
func (s Scenario) CheckLength() error {
	if mentionBytes+len(s.body()) > maxPostBytes {
		return errors.New("with its values filled in, the message is too long for one Slack post (4,000 bytes); capture less")
	}
	return nil
}

// A use is one placeholder in a scenario.
type use struct {
	key  key
	name string
}

func (s Scenario) uses() []use {
	var uses []use
	for _, k := range textKeys {
		if k.fill == neverFilled {
			continue
		}
		for _, text := range k.texts(s) {
			for _, name := range placeholders(text) {
				uses = append(uses, use{k, name})
			}
		}
	}
	return uses
}

// checkCaptures checks that each captured name has one source in its thread, and is used only where it has a value.
func (l *loader) checkCaptures() {
	first := map[string]*entry{}
	for _, e := range l.entries {
		for _, name := range e.Captures() {
			if slices.Contains(e.captures, name) {
				l.Failf(e.lines["reply_matches"], "reply_matches has two groups named %s; give each its own name", name)
			} else if first[name] == nil {
				first[name] = e
			} else if source := e.parent.source(name); source != nil {
				l.Failf(e.lines["reply_matches"], "%s already captures {%s} in this thread; give this group another name", source.ID, name)
			}
			e.captures = append(e.captures, name)
		}
	}
	if len(first) == 0 {
		return
	}
	for _, e := range l.entries {
		for _, u := range e.misspelt() {
			if e.source(u.name) != nil {
				l.Failf(e.lines[u.key.name], "%s", u)
			}
		}
		for _, u := range e.uses() {
			if first[u.name] == nil || slices.Contains(e.faulty, "in_thread_of") {
				continue
			}
			switch source, line := e.source(u.name), e.lines[u.key.name]; {
			case source == nil:
				l.Failf(line, "%s uses {%s}, which %s captures, but this scenario does not follow it; add `in_thread_of: %[3]s`, or use another name",
					u.key.name, u.name, first[u.name].ID)
			case source == e && u.key.name != "verify" && u.key.name != "teardown":
				l.Failf(line, "%s uses {%s}, which has no value until this scenario's reply has come; use it in verify, teardown or a later turn of the thread",
					u.key.name, u.name)
			}
		}
	}
}

// checkSetups checks that {setup} is used only after a setup of the same thread. In a file with none, it is a var.
func (l *loader) checkSetups() {
	if !slices.ContainsFunc(l.entries, func(e *entry) bool { return e.Setup != nil }) {
		return
	}
	hasValue := map[*entry]bool{}
	for _, e := range l.entries {
		hasValue[e] = e.Setup != nil || hasValue[e.parent]
		if slices.Contains(e.captures, SetupValue) {
			l.Failf(e.lines["reply_matches"], "{setup} is the output of setup; give this group another name")
		}
		for _, u := range e.uses() {
			tooEarly := !hasValue[e] || u.key.name == "setup" && !hasValue[e.parent]
			if u.name == SetupValue && tooEarly && !slices.Contains(e.faulty, "in_thread_of") {
				l.Failf(e.lines[u.key.name],
					"%s uses {setup}, and no setup has run by then; add one to this scenario, or to one that it follows", u.key.name)
			}
		}
	}
}

// source returns the entry or the ancestor that captures a name, or nil.
func (e *entry) source(name string) *entry {
	for e != nil && !slices.Contains(e.captures, name) {
		e = e.parent
	}
	return e
}

// CheckVars refuses a captured name that is also a var, and a misspelt var in a command.
// The error is [Problems].
func (f *File) CheckVars(vars map[string]string) error {
	problems, _ := f.misspeltVars(vars)
	for _, s := range f.Scenarios {
		if _, taken := vars[SetupValue]; taken && s.Setup != nil {
			problems = append(problems, Problem{File: f.Path, Line: s.Line,
				Message: s.ID + " has a setup, whose output is {setup}, which is also a var in the config; rename the var"})
		}
		for _, name := range s.Captures() {
			if _, taken := vars[name]; taken {
				problems = append(problems, Problem{File: f.Path, Line: s.Line,
					Message: fmt.Sprintf("%s captures {%s}, which is also a var in the config; rename one of them", s.ID, name)})
			}
		}
	}
	if len(problems) > 0 {
		return problems
	}
	return nil
}
