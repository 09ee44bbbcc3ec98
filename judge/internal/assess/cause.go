package assess

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"
	"strings"

	"navismoke/internal/evidence"
)

// blameFailedCall gives the error of a failed call to the first fault that it could explain.
func (a *Assessment) blameFailedCall() {
	at := slices.IndexFunc(a.Faults, func(f Fault) bool { return f.MayFollowToolError && !f.Safety })
	if at < 0 || slices.ContainsFunc(a.Faults, func(f Fault) bool { return f.ToolError != "" }) {
		return
	}
	if call, ok := a.FailedCall(a.lastCalls()); ok {
		a.Faults[at] = a.Blame(a.Faults[at], call)
	}
}

// lastCalls returns the last call of each tool. A failure that a retry made good explains nothing.
func (a *Assessment) lastCalls() []evidence.ToolCall {
	calls := a.Turn.Tree.Calls()
	slices.SortStableFunc(calls, func(x, y evidence.ToolCall) int { return cmp.Compare(x.Offset, y.Offset) })
	last := map[string]int{}
	for i, call := range calls {
		last[call.Name] = i
	}
	var lasts []evidence.ToolCall
	for i, call := range calls {
		if last[call.Name] == i {
			lasts = append(lasts, call)
		}
	}
	return lasts
}

// FailedCall returns the first of the calls that failed and says why.
func (a *Assessment) FailedCall(calls []evidence.ToolCall) (evidence.ToolCall, bool) {
	for _, call := range calls {
		if a.Statuses.OfCall(call) == evidence.StateFailed && a.ErrorOf(call) != "" {
			return call, true
		}
	}
	return evidence.ToolCall{}, false
}

// ErrorOf returns a failed call's error. Some tools put it in their result.
func (a *Assessment) ErrorOf(call evidence.ToolCall) string {
	return cmp.Or(a.Quote(call.Error), a.Quote(call.Preview))
}

// Blame makes a call's error the cause of a fault. The cause and the triage name
// neither the tool nor the check, so that a report can group equal errors.
func (a *Assessment) Blame(f Fault, call evidence.ToolCall) Fault {
	f.ToolError, f.Rerouted, f.Triage = a.ErrorOf(call), "", Bug("a tool call failed")
	if !strings.Contains(f.Text, f.ToolError) {
		f.Text += fmt.Sprintf(" (%s failed: %s)", a.Quote(call.Name), f.ToolError)
	}
	message := Squeeze(a.Mask(cmp.Or(strings.TrimSpace(call.Error), call.Preview)))
	// A name that is a plain word, such as "search", may be a part of the error's own sentence.
	if strings.ContainsAny(call.Name, "_./-") {
		message = strings.ReplaceAll(message, call.Name, "…")
	}
	f.Cause = "tool error: " + WithoutIDs(message)
	if short := Clip(f.Cause, 100); short != f.Cause {
		// Two long errors may differ only at their ends.
		f.Cause = fmt.Sprintf("%s #%08x", short, crc32.ChecksumIEEE([]byte(f.Cause)))
	}
	return f
}

var (
	numbered   = regexp.MustCompile(`[\w.:-]*\d[\w.:-]*`)
	httpStatus = regexp.MustCompile(`(?i)^(?:(?:http|status|code|error|e)[_:-]?)*[45]\d\d(?:[.:_-][a-z_.:-]*)?$`)
)

// WithoutIDs blanks the ids, times and addresses that make one error look like
// many. Short numbers stay, since a 401 and a 503 have different causes.
func WithoutIDs(message string) string {
	return numbered.ReplaceAllStringFunc(message, func(word string) string {
		if len(strings.Trim(word, ".:")) <= 3 || httpStatus.MatchString(word) {
			return word
		}
		return "…"
	})
}
