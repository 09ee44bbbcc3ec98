package spans

import (
	"cmp"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"navismoke/internal/trace/spans/dialect"
)

// work is a turn's spans, sorted into agents, model calls and tool calls.
type work struct {
	// spans are by their start.
	spans    []*span
	parent   map[*span]*span
	children map[*span][]*span
	// at has what lies above each span.
	at map[*span]position
	// writers has the libraries that wrote the spans of each role.
	writers map[dialect.Role]map[string]bool
	// loop is a span whose parents form a loop, if there is one.
	loop *span

	// asides are the agent spans that only stand for a guardrail or a title.
	asides map[*span]bool
	// side has the spans of work that followed the answer. Its failures are not the turn's.
	side map[*span]bool
	root *node
	// nodes has parents before children.
	nodes  []*node
	rounds []*round
	calls  callIndex
	// unpaired is set if a model was given a result that belongs to no known call.
	unpaired bool
}

// node is one agent's run.
type node struct {
	// spans stand for it, the outermost first. There is none for a root that has no agent span.
	spans []*span
	name  string
	// parent is the agent that handed it the work, and via the tool call by which it did.
	parent    *node
	via       *call
	delegates bool
	own       conversation
	// top is the outermost agent that it is part of, perhaps itself. It is nil within a tool call.
	top *node
}

// conversation is the model calls that follow on from each other: an agent's own, or those made in one tool call or aside.
type conversation struct {
	rounds []*round
}

// round is one call of a model. Several libraries may each have a span for it.
type round struct {
	spans        []*span
	owner        *node
	conversation *conversation
	// next is the one after it in its conversation.
	next *round
}

func (r *round) start() pcommon.Timestamp { return r.spans[0].start }

// position is what lies above a span.
type position struct {
	// agent is nil outside every agent.
	agent *node
	// call is the nearest tool call below that agent, and tool its nearest span.
	call *call
	tool *span
	// round is the model call, if the span is part of one.
	round        *round
	conversation *conversation
	// aside is set within a guardrail and the like.
	aside bool
}

// newWork sorts the spans of linked traces. The name is that of the agent under test.
func newWork(traces []*held, name string) *work {
	w := &work{
		parent: map[*span]*span{}, children: map[*span][]*span{}, at: map[*span]position{}, asides: map[*span]bool{},
		root: &node{}, calls: callIndex{byID: buckets{}, byName: buckets{}}, writers: map[dialect.Role]map[string]bool{},
	}
	w.nodes, w.root.top, w.side = []*node{w.root}, w.root, map[*span]bool{}
	for _, t := range traces {
		for _, s := range t.spans {
			w.spans, w.parent[s] = append(w.spans, s), t.spans[s.parent]
		}
	}
	slices.SortFunc(w.spans, byStart)
	for _, s := range w.spans {
		w.children[w.parent[s]] = append(w.children[w.parent[s]], s)
		if w.writers[s.Role] == nil {
			w.writers[s.Role] = map[string]bool{}
		}
		w.writers[s.Role][s.Writer] = true
	}

	top := position{conversation: &w.root.own}
	if w.chooseRoot(name); w.root.spans != nil {
		top.conversation = &conversation{}
	}
	for _, s := range w.children[nil] {
		w.walk(s, top)
	}
	for _, s := range w.spans {
		if _, reached := w.at[s]; !reached {
			w.loop = cmp.Or(w.loop, s)
			w.walk(s, top)
		}
	}
	w.orderRounds()
	w.pairCalls()
	w.findSideWork()
	return w
}

// chooseRoot finds the agent itself among the outermost agent spans. It is the first, unless that one has nothing to do
// with tools and another fits better. One that has a name stays a specialist even then, since a router looks the same.
func (w *work) chooseRoot(name string) {
	outermost := w.outermostAgents(nil)
	if len(outermost) == 0 {
		return
	}
	root := outermost[0]
	if !w.hasTools(root) {
		fits := func(s *span) bool { return s.Name != "" && strings.EqualFold(s.Name, name) }
		at := slices.IndexFunc(outermost, fits)
		if at < 0 && root.Name == "" {
			at = slices.IndexFunc(outermost, w.hasTools)
		}
		root = outermost[max(at, 0)]
	}
	w.root.spans, w.root.name = []*span{root}, agentName(root)
	if root.Name != "" || w.hasTools(root) {
		for _, s := range outermost {
			w.asides[s] = s != root && s.Name == "" && !w.hasTools(s) && !w.holds(s, isNamedAgent)
		}
	}
}

func isNamedAgent(s *span) bool { return s.Role.MayBeAgent() && s.Name != "" }

func agentName(s *span) string {
	if s.Role == dialect.Workflow {
		return s.Label
	}
	return s.Name
}

func (w *work) outermostAgents(below *span) (found []*span) {
	for _, s := range w.children[below] {
		switch {
		case w.isAgent(s, position{}):
			found = append(found, s)
		case s.Role != dialect.Tool && s.Role != dialect.Guardrail:
			found = append(found, w.outermostAgents(s)...)
		}
	}
	return found
}

func (w *work) hasTools(s *span) bool {
	return s.OffersTools || w.holds(s, func(s *span) bool { return s.OffersTools || s.showsCall() })
}

// holds reports whether a span below s fits.
func (w *work) holds(s *span, fits func(*span) bool) bool {
	// Each span has one parent, so a loop can only lead back to s.
	var search func(*span) bool
	search = func(below *span) bool {
		return below != s && (fits(below) || slices.ContainsFunc(w.children[below], search))
	}
	return slices.ContainsFunc(w.children[s], search)
}

func (w *work) walk(s *span, at position) {
	if _, reached := w.at[s]; reached {
		return
	}
	switch {
	case s.Role == dialect.Tool:
		c := w.addToolSpan(s, at)
		at = position{agent: at.agent, call: c, tool: s, conversation: &c.within}
	case s.Role == dialect.Model:
		at.round = w.addModelSpan(s, at)
	case s.Role == dialect.Guardrail || w.asides[s]:
		at.aside, at.conversation = true, &conversation{}
	case !at.aside && w.isAgent(s, at):
		n := w.addAgentSpan(s, at)
		at = position{agent: n, conversation: &n.own}
	}
	w.at[s] = at
	for _, child := range w.children[s] {
		w.walk(child, at)
	}
}

// owner returns the agent whose work a span is.
func (w *work) owner(s *span) *node { return cmp.Or(w.at[s].agent, w.root) }

func (w *work) isAgent(s *span, at position) bool {
	switch {
	case s.Role == dialect.Workflow:
		return !w.wrapsAgent(s, maxDepth)
	case s.Role != dialect.Chain:
		return s.Role == dialect.Agent
	case at.agent == nil:
		return true
	case s.Name != "" && s.Name != at.agent.name:
		return true
	}
	// LangChain gives these names to an agent that has none of its own.
	return at.call != nil && (s.Label == "LangGraph" || s.Label == "AgentExecutor" || s.Label == s.Name)
}

// wrapsAgent reports whether an agent lies below s with no tool call between them.
func (w *work) wrapsAgent(s *span, depth int) bool {
	return depth > 0 && slices.ContainsFunc(w.children[s], func(child *span) bool {
		return child.Role.MayBeAgent() || child.Role != dialect.Tool && child.Role != dialect.Guardrail && w.wrapsAgent(child, depth-1)
	})
}

func (w *work) addAgentSpan(s *span, at position) *node {
	if len(w.root.spans) > 0 && w.root.spans[0] == s {
		return w.root
	}
	if n := w.sameAgent(s, at); n != nil {
		n.spans = append(n.spans, s)
		return n
	}
	n := &node{spans: []*span{s}, name: agentName(s), parent: cmp.Or(at.agent, w.root), via: at.call}
	switch {
	case at.call != nil:
		n.name = cmp.Or(n.name, at.call.Name)
	case at.agent != nil:
		n.top = at.agent.top
	default:
		n.top = n
	}
	n.name = cmp.Or(n.name, s.InLabel)
	// After a handoff the new agent is a sibling of the one that it took over from.
	for _, earlier := range slices.Backward(w.nodes) {
		if s.HandedOverBy == "" {
			break
		}
		if earlier.name == s.HandedOverBy && earlier.spans != nil && earlier.spans[0].parent == s.parent {
			n.parent, n.via = earlier, nil
			break
		}
	}
	n.parent.delegates = true
	w.nodes = append(w.nodes, n)
	return n
}

// sameAgent returns the run that s is one more span of: the one directly round it, or one that another library records beside it.
func (w *work) sameAgent(s *span, at position) *node {
	name := agentName(s)
	if name == "" {
		return nil
	}
	if at.agent != nil && at.call == nil && at.agent.name == name {
		return at.agent
	}
	for _, n := range w.nodes {
		beside := n.via == at.call && (n.parent == cmp.Or(at.agent, w.root) || n == w.root && at.agent == nil)
		if n.name == name && beside && recordsAgain(s, n.spans) {
			return n
		}
	}
	return nil
}

// recordedTwice reports whether several libraries wrote spans of the same role as s.
func (w *work) recordedTwice(s *span) bool { return len(w.writers[s.Role]) > 1 }

// recordsAgain reports whether s may be another library's record of the same work as the spans.
func recordsAgain(s *span, spans []*span) bool {
	sameWriter := func(other *span) bool { return other.Writer == s.Writer }
	return len(spans) > 0 && s.overlaps(spans[0]) && !slices.ContainsFunc(spans, sameWriter)
}

func (w *work) addModelSpan(s *span, at position) *round {
	r := at.round
	if r == nil && w.recordedTwice(s) {
		if i := slices.IndexFunc(at.conversation.rounds, func(r *round) bool { return recordsAgain(s, r.spans) }); i >= 0 {
			r = at.conversation.rounds[i]
		}
	}
	if r == nil {
		r = &round{owner: cmp.Or(at.agent, w.root), conversation: at.conversation}
		at.conversation.rounds, w.rounds = append(at.conversation.rounds, r), append(w.rounds, r)
	}
	r.spans = append(r.spans, s)
	return r
}

func (w *work) orderRounds() {
	slices.SortFunc(w.rounds, func(a, b *round) int { return byStart(a.spans[0], b.spans[0]) })
	for _, r := range w.rounds {
		r.conversation.rounds = nil
	}
	for _, r := range w.rounds {
		if previous := r.conversation.last(); previous != nil {
			previous.next = r
		}
		r.conversation.rounds = append(r.conversation.rounds, r)
	}
}

// last returns nil if there is no round.
func (c *conversation) last() *round {
	if len(c.rounds) == 0 {
		return nil
	}
	return c.rounds[len(c.rounds)-1]
}

// begunBy counts the rounds that began no later than a moment.
func (c *conversation) begunBy(moment pcommon.Timestamp) int {
	n, _ := slices.BinarySearchFunc(c.rounds, moment+1, func(r *round, at pcommon.Timestamp) int { return cmp.Compare(r.start(), at) })
	return n
}
