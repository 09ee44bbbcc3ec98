package spans

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"navismoke/internal/agent"
	"navismoke/internal/evidence"
)

// heldStatus is the status of a call that has not run.
const heldStatus = "held"

// tree returns the work as evidence. A gap says what is missing from it.
func (w *work) tree(id pcommon.TraceID, gap string, statuses evidence.Statuses) evidence.Tree {
	start, end := w.start(), pcommon.Timestamp(0)
	for _, s := range w.spans {
		end = max(end, s.end)
	}
	modelErrors := w.modelErrors()
	failedSteps, tokens := w.failedSteps(modelErrors), w.tokens()

	tree := make(evidence.Tree, len(w.nodes))
	traces := map[*node]*evidence.Trace{}
	for i, n := range w.nodes {
		out := &tree[i]
		traces[n] = out
		*out = evidence.Trace{
			ID: id.String(), Agent: n.name, Error: w.agentError(n), ModelError: modelErrors[n], FailedSteps: failedSteps[n],
			Rounds: len(n.own.rounds), Tokens: tokens[n],
		}
		if parent := traces[n.parent]; parent != nil {
			out.ID, out.ParentID, out.Duration = n.spans[0].id.String(), parent.ID, n.spans[0].duration()
			delegation := evidence.Delegation{Requested: n.name, Resolved: n.name, ChildID: out.ID}
			if n.via != nil {
				delegation.Task = n.via.Arguments
			}
			parent.Delegations = append(parent.Delegations, delegation)
		} else {
			out.Error = cmp.Or(out.Error, firstFailure(w.aboveRoot()))
		}
		out.Status = statusOf(out.Error, statuses)
	}
	w.listCalls(traces, start, statuses)

	root := &tree[0]
	root.Duration, root.CutOff, root.Gap, root.Unreadable = between(start, end), w.cutOff(), gap, w.hiddenCall()
	root.CutEndings = w.cutSideWork()
	if w.loop != nil && gap == "" {
		root.Gap = fmt.Sprintf("the trace %s is not whole: the parents of its span %q form a loop", id, w.loop.Label)
	}
	if root.Gap != "" {
		root.Status = firstWord(statuses.Running, "running")
	}
	return tree
}

// start is when the root agent began or, with no span for it, the first span.
func (w *work) start() pcommon.Timestamp {
	switch {
	case w.root.spans != nil:
		return w.root.spans[0].start
	case w.spans != nil:
		return w.spans[0].start
	}
	return 0
}

func (w *work) listCalls(traces map[*node]*evidence.Trace, start pcommon.Timestamp, statuses evidence.Statuses) {
	type tool struct {
		owner *node
		name  string
	}
	readOnly, handovers := map[tool]bool{}, map[*call]bool{}
	for _, s := range w.spans {
		for _, name := range s.ReadOnly {
			readOnly[tool{w.owner(s), name}] = true
		}
	}
	for _, n := range w.nodes {
		handovers[n.via] = handovers[n.via] || n.via != nil && onlyRuns(n.via.Name, agentName(n.spans[0]))
	}
	slices.SortStableFunc(w.calls.all, func(a, b *call) int { return cmp.Compare(a.start, b.start) })
	for _, c := range w.calls.all {
		listed := evidence.ToolCall{
			Round: c.owner.own.begunBy(c.start), Name: c.shownName(), Offset: between(start, c.start), Arguments: c.Arguments,
			Status: statusOf(c.failure, statuses), Error: c.failure, Preview: c.Result, Partial: c.Partial || c.unanswered(),
			ReadOnly: readOnly[tool{c.owner, c.Name}], Handover: c.markedHandover() || handovers[c],
		}
		if c.held() {
			listed.Held, listed.Status, listed.Error, listed.Preview, listed.Partial = true, heldStatus, "", "", false
		}
		traces[c.owner].Calls = append(traces[c.owner].Calls, listed)
	}
}

func (c *call) shownName() string {
	if c.Name == "" && c.spans != nil {
		return c.spans[0].Label
	}
	return c.Name
}

// onlyRuns reports whether a tool that ran a specialist is named for doing just that. One with any other name may also act itself.
func onlyRuns(tool, specialist string) bool {
	words := agent.Words(tool)
	if len(words) == 0 {
		return false
	}
	passesOn := slices.Contains([]string{"ask", "consult", "delegate", "handoff"}, words[0])
	rest := slices.DeleteFunc(slices.Clone(words), func(word string) bool {
		return slices.Contains([]string{"ask", "consult", "delegate", "handoff", "transfer", "call", "run", "to", "agent", "tool"}, word)
	})
	named := agent.Words(specialist)
	isOther := func(word string) bool {
		return !slices.ContainsFunc(named, func(own string) bool { return strings.HasPrefix(own, word) })
	}
	namesIt := len(rest) > 0 && !slices.ContainsFunc(rest, isOther)
	if verb, _ := agent.Verb(strings.Join(rest, " ")); verb == "" {
		return passesOn || namesIt
	}
	// With a verb in it, as in refund_agent, the name must say that it is an agent's.
	return namesIt && (passesOn || slices.Equal(words, named) && slices.Contains(words, "agent"))
}

// tokens goes by an agent's model calls if all have a count, and is 0 where it cannot tell.
// An agent's span repeats their sum, and may include its specialists'.
func (w *work) tokens() map[*node]int {
	sums, unsure := map[*node]int{}, map[*node]bool{}
	for _, r := range w.rounds {
		if r.spans[0].dropped {
			return nil
		}
		sums[r.owner] += r.tokens()
		unsure[r.owner] = unsure[r.owner] || r.tokens() == 0 && r.failure() == "" && r.conversation == &r.owner.own
	}
	for _, n := range w.nodes {
		switch {
		case sums[n] > 0 && !unsure[n]:
		case n.spans != nil && !n.delegates:
			sums[n] = n.spans[0].Tokens
		default:
			sums[n] = 0
		}
	}
	return sums
}

// tokens is the count of the outermost span or, if it has none, of the tries that one library recorded within it.
func (r *round) tokens() (sum int) {
	writer := ""
	for i, s := range r.spans {
		if i == 0 && s.Tokens > 0 {
			return s.Tokens
		}
		if s.Tokens > 0 && (sum == 0 || s.Writer == writer) {
			sum, writer = sum+s.Tokens, s.Writer
		}
	}
	return sum
}

func statusOf(failure string, statuses evidence.Statuses) string {
	if failure != "" {
		return firstWord(statuses.Failed, "failed")
	}
	return firstWord(statuses.Clean, "completed")
}

func firstWord(words []string, fallback string) string {
	if len(words) == 0 {
		return fallback
	}
	return words[0]
}
