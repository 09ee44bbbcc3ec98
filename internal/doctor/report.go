// Package doctor checks what a run needs before anything is sent. It names
// every fault at once, each with its remedy. It opens no socket, and only a
// [Probe] posts anything.
package doctor

import (
	"errors"
	"fmt"
	"strings"

	"navismoke/internal/files/yamlfile"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
	"navismoke/internal/slackchat"
)

// Status is the result of a check.
type Status string

// Only Fail stops a run.
const (
	OK   Status = "ok"
	Warn Status = "warn"
	Fail Status = "fail"
)

// Check is one prerequisite and what was found.
type Check struct {
	Name   string
	Status Status
	Detail string
	// Remedy is empty when Status is OK, or when Detail is a message that gives its own.
	Remedy string
}

// String puts the check on one line.
func (c Check) String() string {
	line := c.Name + ": " + c.Detail
	if c.Remedy != "" {
		line += "; " + c.Remedy
	}
	return strings.Join(strings.Fields(line), " ")
}

// Report is the outcome of Preflight or Examine. Setup and BotID are complete only if Err is nil.
type Report struct {
	// Checks come in a fixed order. One that rests on a failed check is left out.
	Checks []Check
	Setup  record.Setup
	// BotID is our bot's user id.
	BotID string
	// Settings is the YAML that would fit the turn that a Probe watched, if any must change.
	Settings string
	// Lines are what the judge would have pasted for that turn.
	Lines []record.Line

	// plan is that of the whole scenario file, after Examine.
	plan scenario.Plan
}

// String is plain text: a line for each check, then a count. It may quote Slack, the agent or a file.
func (r Report) String() string {
	var text strings.Builder
	count := map[Status]int{}
	for _, c := range r.Checks {
		count[c.Status]++
		fmt.Fprintf(&text, "%-4s  %s\n", strings.ToUpper(string(c.Status)), c)
	}
	fmt.Fprintf(&text, "\nFailed: %d. Warnings: %d. OK: %d.", count[Fail], count[Warn], count[OK])
	if r.Settings != "" {
		text.WriteString("\n\nThese settings fit what was seen. Merge them into your settings file, where the agent section may be called navi:\n\n")
		text.WriteString(strings.TrimSpace(r.Settings))
	}
	for _, line := range r.Lines {
		fmt.Fprintf(&text, "\n\nFor a turn like this one: %s:\n\n%s", line.Advice(), line.Text)
	}
	return text.String()
}

// Err lists the checks that failed, one a line, or is nil.
func (r Report) Err() error {
	var faults []error
	for _, c := range r.Checks {
		if c.Status == Fail {
			faults = append(faults, errors.New(c.String()))
		}
	}
	return errors.Join(faults...)
}

func pass(name, format string, args ...any) Check {
	return Check{Name: name, Status: OK, Detail: fmt.Sprintf(format, args...)}
}

func warn(name, detail, remedy string) Check { return Check{name, Warn, detail, remedy} }
func fail(name, detail, remedy string) Check { return Check{name, Fail, detail, remedy} }

// failure is the check that an error leaves behind. Remedy is empty for an error that gives its own.
func failure(name string, err error, remedy string) Check { return fail(name, err.Error(), remedy) }

// fileFaults makes a check of each of a file's problems, which give their own remedies. Any other error gets the fallback.
func fileFaults(name string, err error, fallback string) []Check {
	problems, ok := errors.AsType[yamlfile.Problems](err)
	if !ok {
		return []Check{failure(name, err, fallback)}
	}
	return problemChecks(name, Fail, problems)
}

func problemChecks(name string, status Status, problems []yamlfile.Problem) (checks []Check) {
	for _, problem := range problems[:min(len(problems), maxListed)] {
		checks = append(checks, Check{Name: name, Status: status, Detail: problem.String()})
	}
	if more := len(problems) - maxListed; more > 0 {
		checks = append(checks, Check{name, status, fmt.Sprintf("%d more", more), "testbot validate lists them"})
	}
	return checks
}

// slackFailure is the check that a failed call to Slack, about subject, leaves behind.
func slackFailure(name, subject string, err error) Check {
	if refusal, ok := errors.AsType[*slackchat.Error](err); ok {
		return fail(name, subject+": "+refusal.Problem(), refusal.Remedy())
	}
	return fail(name, subject+": "+err.Error(), "try again")
}
