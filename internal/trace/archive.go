package trace

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"navismoke/internal/evidence"
)

// Archive is a source that keeps traces after their turn, those of real users included.
type Archive interface {
	// Trees returns the trace of each of a thread's messages to the agent, in their order.
	// It is an error unless every message has exactly one.
	Trees(ctx context.Context, refs []Ref) ([]evidence.Tree, error)
	// Usage counts the specialists and tools that users reached. It returns only names and counts.
	Usage(ctx context.Context, users Users) (Usage, error)
}

// NotKept stands in for an Archive where there is none. Its text says why, and is the error of both methods.
type NotKept string

func (n NotKept) Error() string { return string(n) }

// Trees returns n.
func (n NotKept) Trees(context.Context, []Ref) ([]evidence.Tree, error) { return nil, n }

// Usage returns n.
func (n NotKept) Usage(context.Context, Users) (Usage, error) { return Usage{}, n }

// Use is how often a specialist or a tool was used.
type Use struct {
	Name  string
	Count int
}

// MostUsedFirst sorts counts by name into uses.
func MostUsedFirst(counts map[string]int) (uses []Use) {
	for name, n := range counts {
		if name != "" {
			uses = append(uses, Use{Name: name, Count: n})
		}
	}
	slices.SortFunc(uses, func(a, b Use) int { return cmp.Or(b.Count-a.Count, strings.Compare(a.Name, b.Name)) })
	return uses
}

// Usage is every specialist and tool that a source knows, most used first.
// The count of one that was not used by the people asked about is zero.
type Usage struct {
	Agents, Tools []Use
	// Latest is how many traces were read, if those were only the latest. It is zero if all were.
	Latest int
}

// Users says whose traces count: those since a time, apart from the test user's.
type Users struct {
	Since time.Time
	// TestEmail is the test user's address, if it is known.
	TestEmail string
	// TestRoots are root traces of the test user's. Whoever they name as the sender is left out too.
	TestRoots []string
	// TestTexts are messages that the test user sends, for a source that knows no senders.
	TestTexts []string
}
