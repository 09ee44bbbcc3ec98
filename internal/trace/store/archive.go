package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"navismoke/internal/evidence"
	"navismoke/internal/trace"
	"navismoke/internal/trace/spans"
)

const (
	// turnLength is how long after a past message its trace is looked for.
	turnLength = 5 * time.Minute
	// usageSpans is how many of the latest spans Usage reads. A month of a busy store would take hours.
	usageSpans = 5000
)

// HasSpans reports whether any span of the project began within a time. Its error says why the store cannot be read.
func (s *Source) HasSpans(ctx context.Context, within time.Duration) (found bool, err error) {
	err = s.client.read(ctx, query{from: time.Now().Add(-within), to: time.Now().Add(margin)}, func(ptrace.Traces) bool {
		found = true
		return false
	})
	return found, err
}

// collection is the spans of several queries, each once.
type collection struct {
	batch ptrace.Traces
	seen  seen
	count int
}

func newCollection() *collection { return &collection{batch: ptrace.NewTraces(), seen: seen{}} }

func (c *collection) add(batch ptrace.Traces) bool {
	c.seen.keepNew(batch)
	c.count += batch.SpanCount()
	batch.ResourceSpans().MoveAndAppendTo(c.batch.ResourceSpans())
	return true
}

// Trees finds each message's trace among those that began between it and the next.
func (s *Source) Trees(ctx context.Context, refs []trace.Ref) ([]evidence.Tree, error) {
	var trees []evidence.Tree
	for i, ref := range refs {
		window := query{from: ref.Message.Time().Add(-clockSkew), to: ref.Message.Time().Add(turnLength)}
		if i+1 < len(refs) && refs[i+1].Message.Time().Before(window.to) {
			window.to = refs[i+1].Message.Time()
		}
		tree, err := s.pastTree(ctx, ref, window, trees)
		if err != nil {
			return nil, fmt.Errorf("message %d: %w", i+1, err)
		}
		trees = append(trees, tree)
	}
	return trees, nil
}

// pastTree returns the one trace that answers a message and began in a window, and that no earlier message has taken.
func (s *Source) pastTree(ctx context.Context, ref trace.Ref, window query, taken []evidence.Tree) (evidence.Tree, error) {
	found := newCollection()
	if err := s.client.read(ctx, query{from: window.from.Add(-margin), to: window.to.Add(margin)}, found.add); err != nil {
		return nil, err
	}
	traces := slices.DeleteFunc(spans.Read(found.batch, s.options), func(t spans.Trace) bool {
		isTaken := slices.ContainsFunc(taken, func(tree evidence.Tree) bool { return tree.Root().ID == t.Tree.Root().ID })
		return isTaken || t.Start.Before(window.from) || !t.Start.Before(window.to) || !t.Answers(ref)
	})
	if len(traces) != 1 {
		return nil, fmt.Errorf("%s has %d traces for it", s, len(traces))
	}

	id := traces[0].Tree.Root().ID
	byID := query{from: window.from.Add(-traceMargin), to: window.to.Add(traceMargin), trace: id}
	if err := s.client.read(ctx, byID, found.add); err != nil {
		return nil, err
	}
	for _, t := range spans.Read(found.batch, s.options) {
		if root := t.Tree.Root(); root.ID == id && root.Gap == "" && !found.seen.unfinished(id) {
			return t.Tree, nil
		}
	}
	return nil, fmt.Errorf("its trace %s is not whole", id)
}

// Usage counts in the latest traces. A store names no sender, so a trace is a test's if it answers a test's message.
func (s *Source) Usage(ctx context.Context, users trace.Users) (trace.Usage, error) {
	found := newCollection()
	err := s.client.read(ctx, query{from: users.Since, to: time.Now().Add(margin)}, func(batch ptrace.Traces) bool {
		return found.add(batch) && found.count < usageSpans
	})
	if err != nil {
		return trace.Usage{}, err
	}
	traces := spans.Read(found.batch, s.options)
	agents, tools := map[string]int{}, map[string]int{}
	for _, t := range traces {
		uses := 1
		answers := func(text string) bool { return t.Answers(trace.Ref{Text: text}) }
		if slices.Contains(users.TestRoots, t.Tree.Root().ID) || slices.ContainsFunc(users.TestTexts, answers) {
			uses = 0
		}
		for _, name := range t.Tree.Agents() {
			agents[name] += uses
		}
		for _, call := range t.Tree.Calls() {
			tools[call.Name] += uses
		}
	}
	usage := trace.Usage{Agents: trace.MostUsedFirst(agents), Tools: trace.MostUsedFirst(tools)}
	if found.count >= usageSpans {
		usage.Latest = len(traces)
	}
	return usage, nil
}
