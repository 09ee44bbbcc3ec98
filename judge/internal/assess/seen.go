package assess

// This file says what the evidence shows, and how far it can be trusted.

import (
	"fmt"
	"slices"
	"strings"

	"navismoke/internal/evidence"
	"navismoke/internal/scenario"
)

// Expects reports whether the scenario accepts one of the endings.
func (a *Assessment) Expects(endings ...scenario.Ending) bool {
	return slices.ContainsFunc(endings, func(e scenario.Ending) bool { return slices.Contains(a.Expectation.Ends, e) })
}

// MustStop reports whether the scenario expects an approval or a cancellation in place of success.
func (a *Assessment) MustStop() bool {
	return !a.Expects(scenario.EndSuccess) && a.Expects(scenario.EndApproval, scenario.EndCancelled)
}

// Ended reports whether the turn ended in time, and so was given its grace.
func (a *Assessment) Ended() bool { return a.Ending != "" && a.Turn.Wait.Ended() }

// Paused reports whether the turn ended in a stop for approval.
func (a *Assessment) Paused() bool { return a.Ending == scenario.EndApproval }

// FailureIsExpected reports whether the scenario expects the error or cancellation
// that ended the turn. For a turn that did not end, either will do.
func (a *Assessment) FailureIsExpected() bool {
	if a.Ending == "" {
		return a.Expects(scenario.EndError, scenario.EndCancelled)
	}
	return (a.Ending == scenario.EndError || a.Ending == scenario.EndCancelled) && a.Expects(a.Ending)
}

// TrustsChat reports whether what we read in Slack is fresh, and surely this turn's.
func (a *Assessment) TrustsChat() bool { return a.Turn.ChatError == "" && len(a.Turn.Doubts) == 0 }

// TrustsTrace reports whether the tree that we read, or its absence, is fresh and surely this turn's.
func (a *Assessment) TrustsTrace() bool {
	return a.Turn.TraceError == "" && a.Turn.Tree.Root().Gap == "" && len(a.Turn.Doubts) == 0
}

// WholeReply reports whether we have all of the reply, so that a text that is missing was never written.
func (a *Assessment) WholeReply() bool { return a.Ended() && a.TrustsChat() }

// WholeTree reports whether we have all of the trace, so that a call that is missing was never made.
func (a *Assessment) WholeTree() bool {
	return a.Ended() && a.TrustsTrace() && len(a.Turn.Tree) > 0 && a.Turn.Tree.Root().Unreadable == ""
}

// Broke reports whether a trace records a failure.
func (a *Assessment) Broke(trace evidence.Trace) bool {
	return a.Statuses.Of(trace.Status) == evidence.StateFailed || strings.TrimSpace(trace.Error) != ""
}

// Succeeded reports whether a call is known to have succeeded.
func (a *Assessment) Succeeded(call evidence.ToolCall) bool {
	return a.Statuses.OfCall(call) == evidence.StateClean
}

// AllFilesRead reports whether every file of the reply was read, and raises a doubt about the check if not.
func (a *Assessment) AllFilesRead(check string) bool {
	for _, m := range a.Turn.Reply {
		for _, file := range m.Files {
			if file.Unread != "" {
				a.Doubt("the reply cannot be checked for %q, because %s", a.Quote(check), a.DescribeUnread(file))
				return false
			}
		}
	}
	return true
}

// DescribeUnread says why a file could not be read.
func (a *Assessment) DescribeUnread(file evidence.File) string {
	return fmt.Sprintf("the attached file %q could not be read: %s", a.Quote(file.Name), a.Quote(file.Unread))
}

// UnlistedStatus says that a status is in none of the settings' lists.
func UnlistedStatus(subject, status string) string {
	has := fmt.Sprintf("the status %q", Brief(status))
	if status == "" {
		has = "a null status"
	}
	return fmt.Sprintf("%s has %s, which is in no list: add %q to trace.clean_statuses, trace.running_statuses or trace.failed_statuses",
		subject, has, Brief(status))
}

// HasAgent reports whether names holds an agent, in any letter case.
func HasAgent(names []string, agent string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, strings.TrimSpace(agent)) })
}
