package evidence

import (
	"fmt"
	"strings"
)

// Command is what came of a scenario's setup, verify or teardown command.
type Command struct {
	// Argv is a name from the settings and then the arguments. If the command
	// was not run for want of a value, it is as the scenario has it.
	Argv []string `json:"argv"`
	// Exit is the exit status. It means nothing if Error is set.
	Exit   int    `json:"exit,omitempty"`
	Output string `json:"output,omitempty"`
	// Stdout is standard output alone, or empty if that was cut. It is not stored.
	Stdout string `json:"-"`
	// Error says why there is no exit status: the command was not run, or it timed out.
	Error string `json:"error,omitempty"`
	// LacksValue is set if it was not run because a value for it was not captured.
	LacksValue bool `json:"lacks_value,omitempty"`
}

// Succeeded reports whether the command ran and exited with 0.
func (c Command) Succeeded() bool { return c.Error == "" && c.Exit == 0 }

// String says in a line what was run and how it ended.
func (c Command) String() string {
	outcome := c.Error
	if outcome == "" {
		outcome = fmt.Sprintf("exited with %d", c.Exit)
	}
	if output := strings.Join(strings.Fields(c.Output), " "); output != "" {
		outcome += ": " + Cut(output, maxLabel)
	}
	return strings.Join(c.Argv, " ") + " " + outcome
}

// Redact returns the command with its secrets masked and its output cut. It keeps nil as nil.
func (c *Command) Redact(mask func(string) string) *Command {
	if c == nil {
		return nil
	}
	argv := edit(c.Argv, func(arg *string) { *arg = mask(*arg) })
	return &Command{Argv: argv, Exit: c.Exit, Output: Cut(mask(c.Output), maxDetail), Error: mask(c.Error), LacksValue: c.LacksValue}
}
