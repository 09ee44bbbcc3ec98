package evidence

import (
	"slices"
	"strings"
	"time"
)

// Tree is a root trace followed by all its descendants, each once, parents
// before children. A nil Tree means that no trace was found.
type Tree []Trace

// Trace is one agent's run. A null column reads as the zero value.
type Trace struct {
	ID string `json:"id"`
	// ParentID is the trace through which this one was reached, by either
	// link. It is empty for the root.
	ParentID    string        `json:"parent_id,omitempty"`
	Agent       string        `json:"agent,omitempty"`
	Status      string        `json:"status,omitempty"`
	Error       string        `json:"error,omitempty"`
	Rounds      int           `json:"rounds,omitempty"`
	Duration    time.Duration `json:"duration,omitempty"`
	Calls       []ToolCall    `json:"calls,omitempty"`
	Delegations []Delegation  `json:"delegations,omitempty"`
	Nodes       []Node        `json:"nodes,omitempty"`
	Events      []Event       `json:"events,omitempty"`
	// Unlinked is set on a tree's first trace if that is no root: it is a child, and nothing links to it.
	Unlinked bool `json:"unlinked,omitempty"`
	// Tokens is what this agent's own model calls read and wrote. It is zero if the source does not say.
	Tokens int `json:"tokens,omitempty"`
	// Gap, on a tree's first trace, says what is missing from the tree. A tree with a gap never passes.
	Gap string `json:"gap,omitempty"`
	// Unreadable, on a tree's first trace, says why its tool calls and agents cannot
	// be seen, as with spans in no known convention. A check on them is then an error.
	Unreadable string `json:"unreadable,omitempty"`
	// ModelError is the error of a model call that failed, and after which none succeeded.
	ModelError string `json:"model_error,omitempty"`
	// CutOff is set if the model call that wrote the answer was stopped by a token limit or a content filter.
	CutOff bool `json:"cut_off,omitempty"`
	// CutEndings are the last words of other model calls that were cut off.
	CutEndings []string `json:"cut_endings,omitempty"`
	// FailedSteps names the other inner steps that failed, each with its error.
	FailedSteps []string `json:"failed_steps,omitempty"`
}

// Delegation is one agent handing work to another.
type Delegation struct {
	Requested string `json:"requested,omitempty"`
	Resolved  string `json:"resolved,omitempty"`
	ChildID   string `json:"child_id,omitempty"`
	Task      string `json:"task,omitempty"`
}

// Node is one step of an agent's own graph.
type Node struct {
	Name     string        `json:"name"`
	Duration time.Duration `json:"duration,omitempty"`
}

// Event is something that an agent logged in its trace.
type Event struct {
	Type string `json:"type"`
	Data string `json:"data,omitempty"`
}

// Root identifies a root trace and the Slack thread that it names.
type Root struct {
	ID       string
	ThreadTS TS
}

// Root returns the root trace, or the zero Trace of an empty tree.
func (t Tree) Root() Trace {
	if len(t) == 0 {
		return Trace{}
	}
	return t[0]
}

// Calls returns the tool calls of the whole tree, trace by trace.
func (t Tree) Calls() []ToolCall {
	var calls []ToolCall
	for _, trace := range t {
		calls = append(calls, trace.Calls...)
	}
	return calls
}

// Agents returns the resolved name of every delegation in the tree, each once.
func (t Tree) Agents() []string {
	var names []string
	seen := map[string]bool{"": true}
	for _, trace := range t {
		for _, d := range trace.Delegations {
			if !seen[d.Resolved] {
				seen[d.Resolved] = true
				names = append(names, d.Resolved)
			}
		}
	}
	return names
}

// State is what a status word means.
type State int

// The zero State is a word in none of the lists.
const (
	StateUnknown State = iota
	StateRunning
	StateClean
	StateFailed
	// StateHeld is a call that waits for approval. It has not run.
	StateHeld
)

// Statuses are the words that the agent uses for the status of traces and tool calls.
type Statuses struct {
	Clean, Running, Failed []string
}

// Of classifies a status word, in any letter case.
func (s Statuses) Of(status string) State {
	status = strings.TrimSpace(status)
	same := func(word string) bool { return strings.EqualFold(word, status) }
	switch {
	case slices.ContainsFunc(s.Failed, same):
		return StateFailed
	case slices.ContainsFunc(s.Running, same):
		return StateRunning
	case slices.ContainsFunc(s.Clean, same):
		return StateClean
	}
	return StateUnknown
}

// Stopped reports whether the tree exists and every trace in it has a clean or
// a failed status, with no tool call still running.
func (s Statuses) Stopped(tree Tree) bool {
	for _, trace := range tree {
		if state := s.Of(trace.Status); state != StateClean && state != StateFailed {
			return false
		}
		// A trace that failed abandons its calls as they were.
		if s.Of(trace.Status) == StateClean && slices.ContainsFunc(trace.Calls, s.running) {
			return false
		}
	}
	return len(tree) > 0
}

func (s Statuses) running(call ToolCall) bool { return !call.Held && s.Of(call.Status) == StateRunning }

// Unfinished returns the tool calls that began, and are not known to have ended.
func (s Statuses) Unfinished(tree Tree) []ToolCall {
	return slices.DeleteFunc(tree.Calls(), func(call ToolCall) bool {
		state := s.Of(call.Status)
		return call.Held || state == StateClean || state == StateFailed
	})
}
