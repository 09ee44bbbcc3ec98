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
	"navismoke/internal/text/match"
)

// checkOrigin says why a value that was captured from a reply may name something that
// this family did not make. A reply alone proves nothing: "SBX-3 already has that title".
func (f *family) checkOrigin(name, value string) error {
	var calls []evidence.ToolCall
	var why string
	captured := false
	for _, i := range f.turns {
		seen := f.seen(i)
		if !captured && mentions(seen.Sent, value) && !slices.ContainsFunc(calls, resultMentions(value)) {
			why = "our own message held it"
		}
		captured = captured || f.journal.Turn(i).Captured[name] == value
		calls = append(calls, f.callsOf(seen)...)
	}
	if why == "" && f.traced() {
		why = doubtAboutOrigin(value, calls, f.Config.Trace.Statuses)
	}
	if why == "" {
		return nil
	}
	return fmt.Errorf("{%s} is %s, which this run may not have made: %s", name, value, why)
}

// callsOf returns a turn's calls in the order in which they began.
func (f *family) callsOf(seen evidence.Turn) []evidence.ToolCall {
	calls := seen.Tree.WithEffects(f.Config.Agent).Calls()
	slices.SortStableFunc(calls, func(a, b evidence.ToolCall) int { return cmp.Compare(a.Offset, b.Offset) })
	return calls
}

// doubtAboutOrigin returns "" if the value first appears in the result of a write that succeeded.
// If the trace has no results, it is enough that a write succeeded before the value was used.
func doubtAboutOrigin(value string, calls []evidence.ToolCall, statuses evidence.Statuses) string {
	wrote := func(c evidence.ToolCall) bool {
		return c.Effect == agent.Write && statuses.OfCall(c) == evidence.StateClean
	}
	hasResults := slices.ContainsFunc(calls, func(c evidence.ToolCall) bool { return c.Preview != "" })
	for _, call := range calls {
		switch inResult := resultMentions(value)(call); {
		case mentions(call.Arguments, value):
			return "it was among the arguments of " + call.Name + " before any write returned it"
		case wrote(call) && (inResult || !hasResults):
			return ""
		case inResult && call.Effect == agent.Unknown:
			return "it came from " + call.Name + ", which is not known to be a write; if it is one, add it to agent.write_tools"
		case inResult:
			return "it came from " + call.Name + " before any write returned it"
		}
	}
	if slices.ContainsFunc(calls, wrote) {
		return "it is in the result of no write"
	}
	return "the trace shows no write that succeeded"
}

// resultMentions leaves out hand-overs, which begin before the specialist's calls and end with their news.
func resultMentions(value string) func(evidence.ToolCall) bool {
	return func(c evidence.ToolCall) bool {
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
