package runner

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"navismoke/internal/agent"
	"navismoke/internal/evidence"
	"navismoke/internal/scenario"
	"navismoke/internal/text/match"
)

// familyCall is a call of one of the family's turns.
type familyCall struct {
	evidence.ToolCall
	// asked is set if the turn's scenario names the tool, or names none.
	asked bool
}

// checkOrigin says why a value that was captured from a reply may name something that
// this family did not make. A reply alone proves nothing: "SBX-3 already has that title".
func (f *family) checkOrigin(name, value string) error {
	var calls []familyCall
	var why, sent string
	captured := false
	for _, i := range f.turns {
		seen := f.seen(i)
		if !captured && mentions(seen.Sent, value) && !slices.ContainsFunc(calls, resultMentions(value)) {
			why = "our own message held it"
		}
		captured = captured || f.journal.Turn(i).Captured[name] == value
		calls, sent = append(calls, f.callsOf(i)...), sent+seen.Sent+"\n"
	}
	if why == "" && f.traced() {
		why = doubtAboutOrigin(value, sent, calls, f.Config.Trace.Statuses)
	}
	if why == "" {
		return nil
	}
	return fmt.Errorf("{%s} is %s, which this run may not have made: %s", name, value, why)
}

// callsOf returns a turn's calls in the order in which they began.
func (f *family) callsOf(i int) (calls []familyCall) {
	s := f.scenarioOf(f.journal.Turn(i))
	entries := s.Tools
	if s.ListsWrites() {
		entries = s.Writes
	}
	for _, call := range f.seen(i).Tree.WithEffects(f.Config.Agent).Calls() {
		names := func(entry scenario.ToolCheck) bool { return !entry.Never() && match.Tool(entry.Name, call.Name) }
		calls = append(calls, familyCall{call, entries == nil && !s.ListsWrites() || slices.ContainsFunc(entries, names)})
	}
	slices.SortStableFunc(calls, func(a, b familyCall) int { return cmp.Compare(a.Offset, b.Offset) })
	return calls
}

// doubtAboutOrigin returns "" if the value first appears in the result of a write that was asked for, and that made it.
// If the trace has no results, it is enough that such a write succeeded before the value was used.
// Known is the text that the agent had beforehand.
func doubtAboutOrigin(value, known string, calls []familyCall, statuses evidence.Statuses) string {
	wrote := func(c familyCall) bool {
		return c.Effect == agent.Write && statuses.OfCall(c.ToolCall) == evidence.StateClean
	}
	hasResults := slices.ContainsFunc(calls, func(c familyCall) bool { return c.Preview != "" })
	for _, call := range calls {
		switch inResult := resultMentions(value)(call); {
		case mentions(call.Arguments, value):
			return "it was among the arguments of " + call.Name + " before any write returned it"
		case wrote(call) && call.asked && (inResult || !hasResults):
			return doubtAboutResult(value, known+call.Arguments, call)
		case inResult && wrote(call):
			return "it came from " + call.Name + ", which is not among the scenario's writes"
		case inResult && call.Effect == agent.Unknown:
			return "it came from " + call.Name + ", which is not known to be a write; if it is one, add it to agent.write_tools"
		case inResult:
			return "it came from " + call.Name + " before any write returned it"
		}
		if call.Effect != agent.Handover {
			known += call.Arguments + "\n" + call.Preview + "\n"
		}
	}
	if slices.ContainsFunc(calls, wrote) {
		return "it is in the result of no write that the scenario asks for"
	}
	return "the trace shows no write that succeeded"
}

var (
	// madeNothing matches, at any depth of quoting, a result that is an error's text, has an HTTP error's status, or has created: false.
	madeNothing = regexp.MustCompile(`(?i)(^|"text\\*":)[\s\\"]*error\b|` +
		`\bstatus(_?code)?[\\"']*:[\s\\"']*[45]\d\d\b|\bcreated[\\"']*:\s*false`)
	digits = regexp.MustCompile(`\d+`)
)

// doubtAboutResult says why a write that returned the value may have made nothing, or something else.
func doubtAboutResult(value, known string, write familyCall) string {
	if madeNothing.MatchString(write.Preview) {
		return "the result of " + write.Name + " does not show that anything was made"
	}
	if digits.FindString(value) == value {
		return "" // most results are full of other numbers
	}
	sameShape := regexp.MustCompile(digits.ReplaceAllLiteralString(regexp.QuoteMeta(strings.ToValidUTF8(value, "")), `\d+`))
	for _, other := range sameShape.FindAllString(write.Preview, maxAlike) {
		if other != value && mentions(write.Preview, other) && !mentions(known, other) {
			return "the result of " + write.Name + " also has " + other + ", and either could be the new one"
		}
	}
	return ""
}

// maxAlike bounds the values of one result that are looked up.
const maxAlike = 100

// resultMentions leaves out hand-overs, which begin before the specialist's calls and end with their news.
func resultMentions(value string) func(familyCall) bool {
	return func(c familyCall) bool {
		return c.Effect != agent.Handover && mentions(c.Preview+"\n"+c.Error, value)
	}
}

// jsonEscape matches one escape, however deeply it is quoted. A result may be cut short, so it cannot be decoded.
var jsonEscape = regexp.MustCompile(`\\+(u[0-9a-fA-F]{4}|["/nrt])`)

// mentions reports whether text, which may be JSON, holds value as a whole word, in any letter case.
func mentions(text, value string) bool {
	decoded := jsonEscape.ReplaceAllStringFunc(text, func(escape string) string {
		code := strings.TrimLeft(escape, `\`)
		if plain, err := strconv.Unquote(`"\` + code + `"`); err == nil {
			return plain
		}
		return code
	})
	text, value = strings.ToLower(text+"\n"+decoded), strings.ToLower(value)
	for at := 0; at < len(text); at++ {
		next := strings.Index(text[at:], value)
		if next < 0 {
			return false
		}
		if at += next; !match.RunsOn(text, at) && !match.RunsOn(text, at+len(value)) {
			return true
		}
	}
	return false
}
