package rules

import (
	"strings"

	"navismoke/internal/record"
	"navismoke/judge/internal/assess"
)

// checkVerify judges what the scenario's verify command saw in the outside system.
func (a *checker) checkVerify() {
	switch ran := a.Turn.Verify; {
	case ran == nil && !a.Ended(), ran != nil && ran.Succeeded():
		return
	case ran == nil:
		a.Doubt("the verify command was not run")
	case ran.Error == "" && ran.Exit == 1:
		// Arguments after the subcommand are left out of the cause, since they tend to differ by scenario.
		command := strings.Join(a.Scenario.Verify[:min(2, len(a.Scenario.Verify))], " ")
		a.Fail(assess.Fault{
			Layer: record.LayerVerify, Text: ran.String(), Cause: "verify " + a.Quote(command) + " did not hold",
			Triage:             assess.Unclassified("either the outside system does not show what the scenario expects, or the program crashed"),
			MayFollowToolError: true,
		})
	case a.unmatched && ran.LacksValue:
		// The reply lacked the command's value. That is the agent's failure, and no error of ours.
		a.AddFinding("the verify command %s", ran)
	default:
		a.Doubt("the verify command %s", ran)
	}
	a.BlocksFollowUps = true
}
