package spans

import (
	"cmp"
	"fmt"
	"slices"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"navismoke/internal/evidence"
)

// node is one agent's run, with the spans that are its own.
type node struct {
	// span is nil for a root that no agent span stands for.
	span *span
	name string
	// parent is the agent that handed it the work, and via the tool call by which it did.
	parent *node
	via    *span

	tools, rounds []*span
	tokens        int
	delegates     bool
}

// position is what lies above a span.
type position struct {
	agent *node
	// tool is the nearest tool call below that agent.
	tool *span
	// round is the outermost model call above, and counted is set below one that gave its tokens.
	round   *span
	counted bool
	// talk is the conversation that a model call here would add to.
	talk *conversation
}

// builder walks a trace's spans from the top.
type builder struct {
	children map[pcommon.SpanID][]*span
	visited  map[*span]bool
	root     *node
	// nodes has parents before children.
	nodes []*node
	// talks has outer conversations first.
	talks []*conversation
	// tokensLost is set if a model call's count may have been dropped.
	tokensLost bool
	// counted has the rounds that gave their tokens.
	counted map[*span]bool
}

func buildTree(t *held, gap string, statuses evidence.Statuses) evidence.Tree {
	spans := t.sorted()
	b := builder{children: map[pcommon.SpanID][]*span{}, visited: map[*span]bool{}, counted: map[*span]bool{}, root: &node{}}
	b.nodes, b.talks = []*node{b.root}, []*conversation{{}}
	var start, end pcommon.Timestamp
	for _, s := range spans {
		b.children[s.parent] = append(b.children[s.parent], s)
		start, end = cmp.Or(start, s.start), max(end, s.end)
	}
	for _, s := range spans {
		if t.spans[s.parent] == nil {
			b.walk(s, position{talk: b.talks[0]})
		}
	}
	for _, s := range spans {
		if !b.visited[s] {
			gap = cmp.Or(gap, fmt.Sprintf("the trace %s is not whole: the parents of its span %q form a loop", t.id, s.label))
			b.walk(s, position{talk: b.talks[0]})
		}
	}
	if b.root.span != nil {
		start = b.root.span.start
	}

	tree := b.tree(t.id, start, statuses)
	root := &tree[0]
	root.Duration = between(start, end)
	if root.Error = cmp.Or(root.Error, b.failureAbove(t, spans)); root.Error != "" {
		root.Status = firstWord(statuses.Failed, "failed")
	}
	if root.Gap, root.Unreadable = gap, b.unreadable(t); gap != "" {
		root.Status = firstWord(statuses.Running, "running")
	}
	return tree
}

func (b *builder) walk(s *span, at position) {
	if b.visited[s] {
		return
	}
	b.visited[s] = true
	owner := cmp.Or(at.agent, b.root)
	switch {
	case b.isAgent(s, at):
		at = position{agent: b.addAgent(s, at), talk: at.talk}
	case s.role == tool:
		owner.tools = append(owner.tools, s)
		at.talk.tools = append(at.talk.tools, s)
		at = position{agent: at.agent, tool: s, talk: &conversation{outer: at.talk, via: s}}
		b.talks = append(b.talks, at.talk)
	case s.role == model:
		at.talk.models = append(at.talk.models, s)
		// Two libraries may each record one call, the one within the other.
		if at.round = cmp.Or(at.round, s); at.round == s && at.tool == nil {
			owner.rounds = append(owner.rounds, s)
		}
		if !at.counted {
			owner.tokens += s.tokens
			b.tokensLost = b.tokensLost || s.dropped
		}
		if s.tokens > 0 {
			at.counted, b.counted[at.round] = true, true
		}
	}
	for _, child := range b.children[s.id] {
		b.walk(child, at)
	}
}

func (b *builder) isAgent(s *span, at position) bool {
	switch {
	case s.role == workflow:
		return !b.wrapsAgent(s, maxDepth)
	case s.role != chain:
		return s.role == agent
	case at.agent == nil:
		return true
	case s.name != "" && s.name != at.agent.span.name:
		return true
	}
	// LangChain gives these names to an agent that has none of its own.
	return at.tool != nil && (s.label == "LangGraph" || s.label == "AgentExecutor" || s.label == s.name)
}

// wrapsAgent reports whether an agent lies below s with no tool call between them.
func (b *builder) wrapsAgent(s *span, depth int) bool {
	return depth > 0 && slices.ContainsFunc(b.children[s.id], func(child *span) bool {
		return child.role.mayBeAgent() || child.role != tool && b.wrapsAgent(child, depth-1)
	})
}

func (b *builder) addAgent(s *span, at position) *node {
	name := s.name
	if s.role == workflow {
		name = s.label
	}
	if at.agent == nil && at.tool == nil && b.root.span == nil {
		b.root.span, b.root.name = s, name
		return b.root
	}
	n := &node{span: s, parent: cmp.Or(at.agent, b.root), via: at.tool}
	if at.tool != nil {
		name = cmp.Or(name, at.tool.name)
	}
	n.name = cmp.Or(name, s.inLabel)
	// After a handoff the new agent is a sibling of the one that it took over from.
	for _, earlier := range slices.Backward(b.nodes) {
		if s.handedOverBy == "" {
			break
		}
		if earlier.name == s.handedOverBy && earlier.span != nil && earlier.span.parent == s.parent {
			n.parent, n.via = earlier, nil
			break
		}
	}
	n.parent.delegates = true
	b.nodes = append(b.nodes, n)
	return n
}

func (b *builder) tree(id pcommon.TraceID, start pcommon.Timestamp, statuses evidence.Statuses) evidence.Tree {
	status := func(failure string) string {
		if failure != "" {
			return firstWord(statuses.Failed, "failed")
		}
		return firstWord(statuses.Clean, "completed")
	}
	tree := make(evidence.Tree, len(b.nodes))
	traces := map[*node]*evidence.Trace{}
	for i, n := range b.nodes {
		slices.SortFunc(n.rounds, byStart)
		slices.SortFunc(n.tools, byStart)
		out := &tree[i]
		traces[n] = out
		*out = evidence.Trace{ID: id.String(), Agent: n.name, Error: n.failure(), Status: status(n.failure()), Rounds: len(n.rounds)}
		if !b.tokensLost {
			out.Tokens = b.ownTokens(n)
		}
		for _, s := range n.tools {
			out.Calls = append(out.Calls, evidence.ToolCall{
				Round: begunBy(n.rounds, s.start), Name: cmp.Or(s.name, s.inLabel, s.label), Status: status(s.failure), Error: s.failure,
				Arguments: s.arguments, Preview: s.result, Partial: s.partial, Offset: between(start, s.start),
			})
		}
		if parent := traces[n.parent]; parent != nil {
			out.ID, out.ParentID, out.Duration = n.span.id.String(), parent.ID, n.span.duration()
			delegation := evidence.Delegation{Requested: n.name, Resolved: n.name, ChildID: out.ID}
			if n.via != nil {
				delegation.Task = n.via.arguments
			}
			parent.Delegations = append(parent.Delegations, delegation)
		}
	}
	return tree
}

// failure is the agent's own error, or that of a last model call that it never tried again.
func (n *node) failure() string {
	if n.span != nil && n.span.failure != "" {
		return n.span.failure
	}
	if len(n.rounds) > 0 {
		return n.rounds[len(n.rounds)-1].failure
	}
	return ""
}

// ownTokens goes by the model calls if all have a count, and is 0 if it cannot tell.
// An agent's span repeats their sum, and may include its sub-agents'.
func (b *builder) ownTokens(n *node) int {
	uncounted := func(round *span) bool { return !b.counted[round] && round.failure == "" }
	switch {
	case n.tokens > 0 && !slices.ContainsFunc(n.rounds, uncounted):
		return n.tokens
	case n.span != nil && !n.delegates:
		return n.span.tokens
	}
	return 0
}

// failureAbove returns the error of a span that wraps the root agent, such as the handler of Slack's event.
func (b *builder) failureAbove(t *held, spans []*span) string {
	s := b.root.span
	if s == nil {
		if i := slices.IndexFunc(spans, func(s *span) bool { return t.spans[s.parent] == nil && s.role != tool && s.failure != "" }); i >= 0 {
			return spans[i].failure
		}
	}
	for i := 0; s != nil && i < len(spans); i++ {
		if s.failure != "" {
			return s.failure
		}
		s = t.spans[s.parent]
	}
	return ""
}

// unreadable says why a trace's tool calls and agents cannot be seen.
func (b *builder) unreadable(t *held) string {
	if lost := lostCall(b.talks); lost != "" {
		return lost
	}
	for _, talk := range b.talks {
		if slices.ContainsFunc(talk.tools, func(s *span) bool { return s.name == "" && s.inLabel == "" }) {
			return "a tool's span does not name the tool"
		}
	}
	switch {
	case !t.known:
		return "its spans follow no convention that is read here (OpenTelemetry GenAI, OpenInference, or the AI SDK's ai.*)"
	case len(t.spans) == 1:
		return "it has only one span, so the work may be in other traces; put the spans of one message under one parent span"
	case len(t.agents) == 0 && len(b.talks[0].tools) == 0:
		return "it has no span of an agent or a tool, so tool calls may not be recorded; instrument the agent's framework as well as its model client"
	}
	return ""
}

func firstWord(words []string, fallback string) string {
	if len(words) == 0 {
		return fallback
	}
	return words[0]
}
