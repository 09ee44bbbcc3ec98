package report

import (
	"fmt"
	"strings"

	"navismoke/internal/record"
	"navismoke/internal/scenario"
	"navismoke/internal/text/inert"
)

// DryRun describes a plan for the terminal, family by family. Texts and
// expectations go by step index, and either may be nil.
func DryRun(plan scenario.Plan, texts []string, expectations []record.Expectation) string {
	var roots []string
	families := map[string][]string{}
	once, skips := 0, 0
	for i, step := range plan.Steps {
		if step.Attempt > 0 {
			break
		}
		once++
		if families[step.Family] == nil {
			roots = append(roots, step.Family)
		}
		families[step.Family] = append(families[step.Family], plannedStep(step, at(texts, i), at(expectations, i)))
		if step.Skip != "" {
			skips++
		}
	}
	var out strings.Builder
	fmt.Fprintf(&out, "DRY RUN: %d of %s, %d to send, %d to skip. Nothing was sent.\n",
		once, count(plan.InFile, "scenario"), once-skips, skips)
	if once < len(plan.Steps) {
		times := len(plan.Steps) / once
		fmt.Fprintf(&out, "Each family runs %d times, in fresh threads: %s in all.\n", times, count(times*(once-skips), "message"))
	}
	for i, root := range roots {
		steps := families[root]
		fmt.Fprintf(&out, "\nFamily %d of %d (%s)\n%s", i+1, len(roots), count(len(steps), "turn"), strings.Join(steps, ""))
	}
	return out.String()
}

// Programs follows a dry run, and shows the program behind each command that the plan would run.
func Programs(plan scenario.Plan, programs map[string][]string) string {
	var out strings.Builder
	for _, name := range plan.Commands() {
		fmt.Fprintf(&out, "\n%s\n", inert.Line("The command "+name+" runs "+commandLine(programs[name]), terminalText))
	}
	return out.String()
}

func at[T any](items []T, i int) (item T) {
	if i < len(items) {
		return items[i]
	}
	return item
}

func plannedStep(step scenario.Step, text string, want record.Expectation) string {
	s := step.Scenario
	var added string
	if step.Added {
		added = "added as an ancestor"
	}
	head := withDetails(inert.Line(s.ID+": "+s.Title, terminalTitle),
		labelled("in the thread of ", inert.Line(s.InThreadOf, terminalTitle)), inert.Line(manner(s), terminalText), added)
	if step.Skip != "" {
		return "SKIP — " + head + "\n" + field("reason", step.SkipReason)
	}
	var claims []string
	for _, claim := range want.Claims {
		claims = append(claims, inert.Line(strings.ReplaceAll(string(claim.Kind), "_", " ")+": "+claim.Text, terminalText))
	}
	if len(want.Ends) > 0 {
		s.Ends = nil // shown on a line of its own
	}
	verify := commandLine(s.Verify)
	s.Verify = nil // likewise
	return "SEND — " + head + "\n" + optionalField("setup", commandLine(s.Setup)) +
		optionalField("text", text) + optionalField("ends", scenario.JoinEndings(want.Ends)) +
		optionalField("checks", checks(s)) + optionalField("claims", strings.Join(claims, "\n")) +
		optionalField("needs", stillToFill(s)) + optionalField("verify", verify) + optionalField("teardown", commandLine(s.Teardown)) +
		optionalField("retries", plannedRetries(s)) + optionalField("known", s.KnownFailure)
}

func stillToFill(s scenario.Scenario) string {
	if len(s.Needs) == 0 {
		return ""
	}
	return "{" + strings.Join(s.Needs, "}, {") + "}, filled in during the run"
}

func plannedRetries(s scenario.Scenario) string {
	if s.Retries == 0 {
		return ""
	}
	return fmt.Sprintf("up to %d; each sends the whole family again, and the agent acts again", s.Retries)
}

// List returns the scenarios as Slack messages, each under 4,000 bytes.
func List(scenarios []scenario.Scenario, agentID, agentHandle string) []string {
	quote := func(text string) string { return inert.SlackLine(text, agentID, agentHandle, slackShort) }
	lines := []string{fmt.Sprintf("*Scenarios (%d)*", len(scenarios))}
	for _, s := range scenarios {
		lines = append(lines, withDetails("• "+quote(s.ID)+" — "+quote(s.Title), labelled("in the thread of ", quote(s.InThreadOf)),
			quote(manner(s)), labelled("tags: ", quote(strings.Join(s.Tags, ", "))), labelled("skipped: ", quote(s.Skip)),
			labelled("known failure: ", quote(s.KnownFailure))))
	}
	return inert.Split(strings.Join(lines, "\n"), inert.MaxMessage)
}
