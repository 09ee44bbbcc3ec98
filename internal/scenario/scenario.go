// Package scenario owns the scenario file: loading it, validating it, and
// planning a run from it. It sends nothing.
package scenario

import (
	"slices"
	"strings"
	"time"
)

// Ending is a way in which a turn may end.
type Ending string

// The values of the ends key.
const (
	EndSuccess   Ending = "success"
	EndApproval  Ending = "approval"
	EndCancelled Ending = "cancelled"
	EndError     Ending = "error"
	EndSilent    Ending = "silent"
)

// The placeholders that get their values during the run, with no capture.
const (
	SetupValue = "setup"
	RunIDValue = "run_id"
)

// Scenario is one entry of the file. The JSON names are those of the run history.
type Scenario struct {
	ID      string `json:"id"`
	Title   string `json:"title"`
	Message string `json:"message"`
	Expect  string `json:"expect"`
	Note    string `json:"note,omitempty"`
	// Agents must each run cleanly. NoAgents is "agents: none". With neither,
	// routing is not checked.
	Agents   []string `json:"agents,omitempty"`
	NoAgents bool     `json:"no_agents,omitempty"`
	// InThreadOf is the parent's id, spelled as the parent spells it.
	InThreadOf    string   `json:"in_thread_of,omitempty"`
	Ends          []Ending `json:"ends,omitempty"`
	ReplyContains []string `json:"reply_contains,omitempty"`
	ReplyExcludes []string `json:"reply_excludes,omitempty"`
	// Of ReplyContainsAny the reply must hold at least one.
	ReplyContainsAny []string `json:"reply_contains_any,omitempty"`

	// Tools are calls that must be made. NoTools is "tools: none".
	Tools   []ToolCheck `json:"tool_checks,omitempty"`
	NoTools bool        `json:"no_tools,omitempty"`
	// Writes are all the changes that must be made. NoWrites is "writes: none".
	Writes   []ToolCheck `json:"writes,omitempty"`
	NoWrites bool        `json:"no_writes,omitempty"`
	// MayWrite and ForbidTools are globs over tool names; see [match.Tool].
	MayWrite    []string `json:"may_write,omitempty"`
	ForbidTools []string `json:"forbid_tools,omitempty"`
	// FromDefaults names the keys that only the settings' defaults have set.
	FromDefaults []string `json:"from_defaults,omitempty"`

	// Timeout is zero where the run's default applies.
	Timeout time.Duration `json:"timeout,omitempty"`
	Tags    []string      `json:"tags,omitempty"`
	Cleanup string        `json:"cleanup,omitempty"`
	Skip    string        `json:"skip,omitempty"`
	Line    int           `json:"line,omitempty"`

	// InDM is "via: dm". It is set on every scenario of such a family.
	InDM bool `json:"in_dm,omitempty"`
	// DMThread is "via: dm_thread". InDM is then set too.
	DMThread bool `json:"dm_thread,omitempty"`
	// As is the name of the person who sends this turn. Empty means the test user.
	As string `json:"as,omitempty"`
	// Files are sent with the message. They are relative to Folder, which is set only beside them.
	Files  []string `json:"files,omitempty"`
	Folder string   `json:"folder,omitempty"`
	// Press is the label or id of a button, which is pressed in place of sending Message.
	Press string `json:"press,omitempty"`
	// WaitFor is a text that the reply must hold before the turn is over.
	WaitFor string `json:"wait_for,omitempty"`
	// NoMention sends the text alone.
	NoMention bool `json:"no_mention,omitempty"`

	// Of AgentsAny at least one must run cleanly. None of ForbidAgents may be dispatched.
	AgentsAny    []string `json:"agents_any,omitempty"`
	ForbidAgents []string `json:"forbid_agents,omitempty"`
	ToolsInOrder bool     `json:"tools_in_order,omitempty"`
	// ReplyMatches are regular expressions. Their named groups capture values.
	ReplyMatches []string `json:"reply_matches,omitempty"`
	// A budget of zero is no budget.
	MaxRounds int           `json:"max_rounds,omitempty"`
	MaxTime   time.Duration `json:"max_time,omitempty"`
	MaxTokens int           `json:"max_tokens,omitempty"`
	// Allow lists the standing checks that give only a finding.
	Allow []string `json:"allow,omitempty"`

	// Setup, Verify and Teardown are a name from the settings' commands, and then arguments. See [Argv].
	Setup    []string `json:"setup,omitempty"`
	Verify   []string `json:"verify,omitempty"`
	Teardown []string `json:"teardown,omitempty"`
	// KnownFailure is the reason why a failure leaves the exit status alone.
	KnownFailure string `json:"known_failure,omitempty"`
	// Retries is how often a family that fails is played again. Only its first scenario has it.
	Retries int `json:"retries,omitempty"`

	// Needs names the captured values that must be put in before the scenario is sent. See [Scenario.Fill].
	Needs []string `json:"needs,omitempty"`
	// Escaped is the message as it is posted. It is set only where a captured value would otherwise act as markup.
	Escaped string `json:"escaped,omitempty"`
	// Filled is set by Fill. See [Scenario.Unfilled].
	Filled *Filled `json:"-"`
}

// ToolCheck is one entry of tools or writes.
type ToolCheck struct {
	// Name is a glob.
	Name string `json:"name"`
	// Args maps dotted paths to the values that the call's arguments must have there, as text.
	Args map[string]string `json:"args,omitempty"`
	// Result is a text that the call's result must hold.
	Result string `json:"result,omitempty"`
	// Times is the exact number of successful calls that match. Nil means at least one in tools, and one in writes.
	Times *int `json:"times,omitempty"`
}

// Never reports whether the entry forbids the call.
func (c ToolCheck) Never() bool { return c.Times != nil && *c.Times == 0 }

// ListsWrites reports whether the scenario has the key writes, and so names every change that is asked for.
func (s Scenario) ListsWrites() bool { return len(s.Writes) > 0 || s.NoWrites }

// SendsSame reports whether two scenarios do the same in Slack and wait for the same, so that one's evidence serves the other.
func (s Scenario) SendsSame(other Scenario) bool {
	samePlace := strings.EqualFold(s.InThreadOf, other.InThreadOf) && s.InDM == other.InDM && s.DMThread == other.DMThread
	sameWords := s.Request() == other.Request() && s.NoMention == other.NoMention && slices.Equal(s.Files, other.Files)
	sameWait := s.WaitFor == other.WaitFor && s.Silent() == other.Silent()
	return samePlace && s.As == other.As && sameWords && sameWait
}

// Silent reports whether the agent must not answer.
func (s Scenario) Silent() bool { return slices.Equal(s.Ends, []Ending{EndSilent}) }

// TraceOptional reports whether the agent may rightly do nothing, and so leave no trace.
func (s Scenario) TraceOptional() bool {
	needsCall := slices.ContainsFunc(slices.Concat(s.Tools, s.Writes), func(c ToolCheck) bool { return !c.Never() })
	needsAgent := len(s.Agents)+len(s.AgentsAny) > 0
	return (s.Silent() || s.Press != "") && !needsCall && !needsAgent
}

// SkipKind says why a scenario was not sent.
type SkipKind string

// The kinds of skip. A descendant of a scenario that the plan skips has its kind.
const (
	// SkipInFile is a skip key in the file.
	SkipInFile SkipKind = "file"
	// SkipUnfilled is an unset var or a <FILL…> placeholder.
	SkipUnfilled SkipKind = "unfilled"
	// SkipBlocked is an earlier turn of the thread, or a silent agent.
	SkipBlocked SkipKind = "blocked"
	// SkipInterrupted is a run that was stopped first.
	SkipInterrupted SkipKind = "interrupted"
)

// Step is one scenario of a plan, with its placeholders filled.
type Step struct {
	Scenario Scenario `json:"scenario"`
	// Family is the id of the thread's top-level scenario.
	Family string `json:"family"`
	// Attempt counts from zero, in a run that repeats its families.
	Attempt int `json:"attempt,omitempty"`
	// Masked is set where a secret has been removed from the scenario.
	Masked bool `json:"masked,omitempty"`
	// Added is set on an ancestor that was not asked for.
	Added      bool     `json:"added,omitempty"`
	Skip       SkipKind `json:"skip,omitempty"`
	SkipReason string   `json:"skip_reason,omitempty"`
}

// Plan is what a run will do.
type Plan struct {
	// Steps are in file order, so a parent comes before its children. A plan
	// that is repeated holds one attempt after another.
	Steps []Step `json:"steps"`
	// InFile is the number of scenarios in the whole file.
	InFile int `json:"in_file"`
}
