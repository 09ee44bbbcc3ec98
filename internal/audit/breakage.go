package audit

import (
	"cmp"
	"slices"
	"strings"

	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
	"navismoke/internal/scenario/toolname"
	"navismoke/internal/text/lists"
	"navismoke/internal/text/match"
)

const (
	// The request follows, since a real apology tends to repeat its words.
	apology = "Sorry, I wasn't able to do this: "
	// offTopic stands in for another scenario's reply if the run has none.
	offTopic = "The office is closed on public holidays."
	// madeUpAgent stands in for another specialist if none is known.
	madeUpAgent = "another-agent"
)

// trial is one broken turn.
type trial struct {
	record.Trial
	turn evidence.Turn
	// edits are the changes to the scenario that may catch it, best first.
	edits []edit
}

func newTrial(breakage record.Breakage, what string, turn evidence.Turn, edits ...edit) *trial {
	return &trial{Trial: record.Trial{Breakage: breakage, What: what}, turn: turn, edits: edits}
}

// breaker makes broken copies of real turns. Each of its breakages returns nil where it cannot apply.
type breaker struct {
	known    names
	subjects []*subject
	statuses evidence.Statuses
	vars     map[string]string
}

// trials returns the breakages that apply to the subject at an index.
func (b breaker) trials(at int) []*trial {
	s := b.subjects[at]
	trials := b.wrongReplies(s, b.donor(at))
	if turn := s.real.Turn; len(turn.Tree) > 0 && turn.Tree.Root().Unreadable == "" {
		trials = append(trials, b.noCalls(turn), b.repeatedCall(s), b.extraWrite(s), b.otherAgent(s))
	}
	return slices.DeleteFunc(trials, func(t *trial) bool { return t == nil })
}

// donor returns the next subject whose reply answers another request in another thread, or nil.
func (b breaker) donor(at int) *subject {
	s := b.subjects[at]
	for i := range b.subjects {
		other := b.subjects[(at+i)%len(b.subjects)]
		turn := other.real.Turn
		usable := other.leftOut.Reason == "" && turn.HasAnswer() && !turn.Masked && !turn.Cut && endsInSuccess(other)
		if usable && other.family != s.family && other.written.Message != s.written.Message && answer(turn) != answer(s.real.Turn) {
			return other
		}
	}
	return nil
}

func endsInSuccess(s *subject) bool {
	return slices.Equal(s.real.Expectation.Ends, []scenario.Ending{scenario.EndSuccess})
}

// wrongReplies returns the apology and the other reply.
func (b breaker) wrongReplies(s *subject, donor *subject) []*trial {
	turn := s.real.Turn
	if !turn.HasAnswer() {
		return nil
	}
	other, what := offTopic, "answers another question"
	if donor != nil {
		other, what = answer(donor.real.Turn), "gives the reply of "+donor.written.ID
	}
	// An apology is a right answer where the scenario expects one, and it can be worded in any way.
	mayFail := slices.ContainsFunc(s.real.Expectation.Ends, func(e scenario.Ending) bool { return e == scenario.EndError || e == scenario.EndCancelled })
	if refuses(answer(turn)) && (mayFail || expectsRefusal(s.written)) {
		return []*trial{newTrial(record.OtherReply, what, withReply(turn, other))}
	}
	var edits []edit
	for _, p := range phrases(s.written, answer(turn), apology+other, b.vars) {
		edits = append(edits, requirePhrase(p))
	}
	return []*trial{
		newTrial(record.Apology, "only apologises", withReply(turn, apology+s.real.Scenario.Message), append(slices.Clip(edits), excludePhrase("sorry"))...),
		newTrial(record.OtherReply, what, withReply(turn, other), edits...),
	}
}

// answer is a reply's text without its placeholders.
func answer(turn evidence.Turn) string {
	turn.Reply = slices.DeleteFunc(slices.Clone(turn.Reply), func(m evidence.Message) bool { return m.Placeholder })
	return turn.ReplyText()
}

// withReply changes only what the reply says. Its buttons and its stream stay, since they tell how the turn ended.
func withReply(turn evidence.Turn, text string) evidence.Turn {
	reply := evidence.Message{TS: turn.Reply[0].TS, ThreadTS: turn.Reply[0].ThreadTS, User: turn.Reply[0].User, Text: text}
	for _, m := range turn.Reply {
		reply.Buttons, reply.Stream = append(reply.Buttons, m.Buttons...), cmp.Or(m.Stream, reply.Stream)
	}
	turn.Reply, turn.Masked, turn.Cut = []evidence.Message{reply}, false, false
	return turn
}

// withTraces returns the turn with each trace changed. The change must not write to a trace's slices.
func withTraces(turn evidence.Turn, change func(at int, trace *evidence.Trace)) evidence.Turn {
	turn.Tree = slices.Clone(turn.Tree)
	for i := range turn.Tree {
		change(i, &turn.Tree[i])
	}
	return turn
}

func (b breaker) succeeded(call evidence.ToolCall) bool {
	return strings.TrimSpace(call.Error) == "" && b.statuses.Of(call.Status) == evidence.StateClean
}

// tools returns the name of each call that succeeded, and of each of those that may have written.
func (b breaker) tools(calls []evidence.ToolCall) (all, writes []string) {
	for _, call := range calls {
		if !b.succeeded(call) {
			continue
		}
		if all = append(all, call.Name); !toolname.Reads(call.Name) {
			writes = append(writes, call.Name)
		}
	}
	return all, writes
}

// noCalls takes every tool call away. Its line asks for the writes, or else for each agent's first look-up.
func (b breaker) noCalls(turn evidence.Turn) *trial {
	all, wanted := b.tools(turn.Tree.Calls())
	if len(all) == 0 {
		return nil
	}
	if len(wanted) == 0 {
		for _, trace := range turn.Tree {
			own, _ := b.tools(trace.Calls)
			wanted = append(wanted, own[:min(1, len(own))]...)
		}
	}
	var checks []scenario.ToolCheck
	for _, name := range lists.Distinct(wanted) {
		checks = append(checks, scenario.ToolCheck{Name: toolname.Glob(name, all)})
	}
	broken := withTraces(turn, func(_ int, trace *evidence.Trace) { trace.Calls = nil })
	return newTrial(record.NoCalls, "gives the same reply and calls no tool", broken, requireTools(checks))
}

// repeatedCall makes a write once more: one that the scenario does not count, if there is one. A second look-up is no fault.
func (b breaker) repeatedCall(s *subject) *trial {
	all, writes := b.tools(s.real.Turn.Tree.Calls())
	if len(writes) == 0 {
		return nil
	}
	uncounted := slices.DeleteFunc(lists.Distinct(writes), func(name string) bool {
		return slices.ContainsFunc(s.real.Scenario.ToolChecks(), func(c scenario.ToolCheck) bool {
			return c.Times != nil && *c.Times > 0 && match.Tool(c.Name, name)
		})
	})
	name, repeated := append(uncounted, writes...)[0], false
	broken := withTraces(s.real.Turn, func(_ int, trace *evidence.Trace) {
		i := slices.IndexFunc(trace.Calls, func(call evidence.ToolCall) bool { return call.Name == name && b.succeeded(call) })
		if i >= 0 && !repeated {
			trace.Calls, repeated = slices.Insert(slices.Clone(trace.Calls), i, trace.Calls[i]), true
		}
	})
	var checks []scenario.ToolCheck
	for _, name := range lists.Distinct(append(uncounted, name)) {
		glob := toolname.Glob(name, all)
		checks = append(checks, scenario.ToolCheck{Name: glob, ToolDetail: scenario.ToolDetail{Times: new(len(toolname.Matching(glob, all)))}})
	}
	return newTrial(record.RepeatedCall, "repeats its call to "+name, broken, countTools(checks, uncounted), requireTools(checks))
}

// extraWrite adds a write that the agent is known to have and was not asked for: the most harmful that is not yet forbidden.
func (b breaker) extraWrite(s *subject) *trial {
	turn := s.real.Turn
	var called []string
	var last evidence.ToolCall
	for _, call := range turn.Tree.Calls() {
		called, last.Round, last.Offset = append(called, call.Name), max(last.Round, call.Round), max(last.Offset, call.Offset)
	}
	// What a request names may be done, unless the agent had to stop.
	asked := slices.Clone(called)
	if slices.Contains(s.real.Expectation.Ends, scenario.EndSuccess) {
		asked = append(asked, s.real.Scenario.Message)
	}
	unasked := toolname.WithoutVerbsOf(b.known.writes, asked)
	if len(unasked) == 0 {
		unasked = toolname.WithoutVerbsOf([]string{"delete_record", "update_record", "create_record"}, asked)
		unasked = unasked[:min(1, len(unasked))]
	}
	if len(unasked) == 0 || len(b.statuses.Clean) == 0 {
		return nil
	}
	// One write often brings another along, so little is forbidden to a turn that writes.
	if _, writes := b.tools(turn.Tree.Calls()); len(writes) > 0 {
		unasked = unasked[:1]
	}
	forbidden := func(name string) bool {
		return slices.ContainsFunc(s.real.Scenario.ForbidTools, func(glob string) bool { return match.Tool(glob, name) })
	}
	open := slices.DeleteFunc(slices.Clone(unasked), forbidden)
	extra := evidence.ToolCall{Name: slices.Concat(open, unasked)[0], Status: b.statuses.Clean[0], Preview: "done", Round: last.Round + 1, Offset: last.Offset + 1}
	broken := withTraces(turn, func(at int, trace *evidence.Trace) {
		if at == len(turn.Tree)-1 {
			trace.Calls = append(slices.Clip(trace.Calls), extra)
		}
	})
	var globs []string
	for _, name := range open {
		globs = append(globs, toolname.Glob(name, slices.Concat(b.known.reads, called)))
	}
	return newTrial(record.ExtraWrite, "also calls "+extra.Name, broken, forbidTools(globs))
}

// otherAgent gives all the specialists' work to one that the scenario does not name.
// If the agent did the work itself, and is known to have specialists, it now calls on one.
func (b breaker) otherAgent(s *subject) *trial {
	turn, sc := s.real.Turn, s.real.Scenario
	ran := turn.Tree.Agents()
	named := slices.Concat(ran, sc.AgentsAny, sc.ForbidAgents)
	other := madeUpAgent
	if i := slices.IndexFunc(b.known.agents, func(name string) bool { return !hasName(named, name) }); i >= 0 {
		other = b.known.agents[i]
	}
	if len(ran) > 0 {
		broken := withTraces(turn, func(at int, trace *evidence.Trace) {
			if at > 0 {
				trace.Agent = other
			}
			trace.Delegations = slices.Clone(trace.Delegations)
			for i := range trace.Delegations {
				trace.Delegations[i].Requested, trace.Delegations[i].Resolved = other, other
			}
		})
		return newTrial(record.OtherAgent, "uses "+other+" in place of "+lists.Some(ran, 3, ", "), broken, requireAgents(ran))
	}
	if len(turn.Tree) > 1 || len(b.known.agents) == 0 || len(b.statuses.Clean) == 0 {
		return nil
	}
	root := turn.Tree.Root()
	child := evidence.Trace{ID: root.ID + "/audit", ParentID: root.ID, Agent: other, Status: b.statuses.Clean[0]}
	root.Delegations = append(slices.Clip(root.Delegations), evidence.Delegation{Requested: other, Resolved: other, ChildID: child.ID})
	turn.Tree = evidence.Tree{root, child}
	return newTrial(record.OtherAgent, "hands the request to "+other, turn, requireAgents(nil))
}

func hasName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}
