package record

import (
	"slices"

	"navismoke/internal/trace"
)

// Breakage is a way in which an audit spoils the evidence of a turn that passed.
type Breakage string

// The breakages.
const (
	Apology      Breakage = "apology"
	OtherReply   Breakage = "other_reply"
	NoCalls      Breakage = "no_calls"
	RepeatedCall Breakage = "repeated_call"
	ExtraWrite   Breakage = "extra_write"
	OtherAgent   Breakage = "other_agent"
)

// Breakages lists them in the order of reports.
func Breakages() []Breakage {
	return []Breakage{Apology, OtherReply, NoCalls, RepeatedCall, ExtraWrite, OtherAgent}
}

// Audit is what today's scenarios would catch, as tried on a past run. It is not stored.
type Audit struct {
	RunID string
	// Setup is the run's, with today's judge.
	Setup Setup
	// File is the name of the scenario file.
	File      string
	Scenarios []Audited
	// LeftOut are the file's other scenarios.
	LeftOut []LeftOut
	// PasteProblems say what the file's schema has against the lines to paste.
	PasteProblems []string
	Coverage      Coverage
}

// Audited is a scenario whose real turn passes, with a trial for each breakage that applies to it.
type Audited struct {
	ID, Title string
	// Line is where it starts in the file.
	Line   int
	Trials []Trial
	Fixes  []Fix
	// Verifies is set if it has a verify command, which an audit does not run.
	Verifies bool
}

// Trial is the verdict on one broken turn. Fail means that the breakage was caught, and Pass that it was missed.
type Trial struct {
	Breakage Breakage
	// What continues "if the agent", as in "calls create_issue twice".
	What   string
	Status Status
	// Reason is set on an Error.
	Reason string
	// Fixed is set on a miss that the scenario's fixes catch.
	Fixed bool
}

// Fix is a line of YAML for a scenario. It keeps the real turn green.
type Fix struct {
	Key, Line string
	// Replaces is set if the scenario has the key. Line then holds the old entries too.
	Replaces bool
}

// LeftOut is a scenario that could not be audited.
type LeftOut struct {
	ID, Reason string
	// Errored is set if the model could not judge its real turn.
	Errored bool
}

// NameSource says where an audit found the names of specialists and tools.
type NameSource string

// The sources of names. NamesInTables stands for users' traces wherever they are kept, in a store too.
const (
	NamesInTables  NameSource = "trace_tables"
	NamesInHistory NameSource = "history"
	NoNames        NameSource = "none"
)

// CoverageDays is how far back the counts of users' traces go.
const CoverageDays = 30

// Coverage compares the scenarios with what the agent is seen to use.
type Coverage struct {
	Source NameSource
	// Latest is how many traces were counted, if those were only the latest of CoverageDays. It is zero if all were.
	Latest int
	// Why says why the source is not users' traces. Unread is set if that is an error.
	Why    string
	Unread bool
	// Agents and Tools are used and reached by no scenario, most used first. Used counts all names that are used.
	Agents, Tools []trace.Use
	Used          int
	Idle          []IdleGlob
}

// IdleGlob is a scenario's glob that matches no tool ever seen.
type IdleGlob struct {
	ID, Glob string
	// Wider is the glob with a * at both ends, and Match a tool that it matches. Both are empty if there is none.
	Wider, Match string
}

// Count returns how many trials have a status.
func (a Audit) Count(status Status) (n int) {
	for _, s := range a.Scenarios {
		n += len(s.With(status))
	}
	return n
}

// With returns the trials that have a status.
func (s Audited) With(status Status) []Trial {
	return slices.DeleteFunc(slices.Clone(s.Trials), func(t Trial) bool { return t.Status != status })
}

// Measured reports whether a scenario was audited, and nothing was left open by an error.
func (a Audit) Measured() bool {
	errored := slices.ContainsFunc(a.LeftOut, func(l LeftOut) bool { return l.Errored })
	return len(a.Scenarios) > 0 && a.Count(Error) == 0 && !errored && !a.Coverage.Unread
}
