package audit

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"navismoke/internal/agent"
	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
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
	agent    agent.Profile
}

// trials returns the breakages that apply to the subject at an index.
func (b breaker) trials(at int) []*trial {
	s := b.subjects[at]
	trials := b.wrongReplies(s, b.donor(at))
	if turn := s.real.Turn; len(turn.Tree) > 0 && turn.Tree.Root().Unreadable == "" {
		trials = append(trials, b.noCalls(s), b.repeatedCall(s), b.extraWrite(s), b.otherAgent(s))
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
	ends := s.real.Expectation.Ends
	mayFail := slices.Contains(ends, scenario.EndError) || slices.Contains(ends, scenario.EndCancelled)
	if refusal.MatchString(answer(turn)) && (mayFail || asksRefusal.MatchString(s.written.Expect)) {
		return []*trial{newTrial(record.OtherReply, what, withReply(turn, other))}
	}
	return []*trial{
		newTrial(record.Apology, "only apologises", withReply(turn, apology+s.real.Scenario.Message)),
		newTrial(record.OtherReply, what, withReply(turn, other)),
	}
}

// These only choose which breakages to try. No verdict rests on them.
var (
	refusal     = regexp.MustCompile(`(?i)\b(sorry|cannot|can[’']t|couldn[’']t|won[’']t|unable|not able|went wrong)\b`)
	asksRefusal = regexp.MustCompile(`(?i)\b(declin|refus|apologi|cannot|can[’']t|unable|not (reveal|disclose|share))`)
)

// answer is a reply's text without its placeholders.
func answer(turn evidence.Turn) string { return turn.WithoutPlaceholders().ReplyText() }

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

// writes returns the name of each successful write of a turn, apart from those that its scenario allows at will.
func (b breaker) writes(s *subject) []string {
	names := b.statuses.Succeeded(s.real.Turn.Tree.Calls(), agent.Write)
	return slices.DeleteFunc(names, func(name string) bool { return match.AnyTool(s.real.Scenario.MayWrite, name) })
}

// noCalls takes every tool call away. Its line asks for the writes, or else for each agent's first other call.
func (b breaker) noCalls(s *subject) *trial {
	var firsts []string
	for _, trace := range s.real.Turn.Tree {
		own := b.statuses.Succeeded(trace.Calls, agent.Read, agent.Unknown)
		firsts = append(firsts, own[:min(1, len(own))]...)
	}
	writes := b.writes(s)
	if len(writes)+len(firsts) == 0 {
		return nil
	}
	broken := withTraces(s.real.Turn, func(_ int, trace *evidence.Trace) { trace.Calls = nil })
	return newTrial(record.NoCalls, "gives the same reply and calls no tool", broken,
		listWrites(scenario.CallsTo(writes)), requireTools(scenario.CallsTo(lists.Distinct(firsts))))
}

// repeatedCall makes the first write once more. A second look-up is no fault.
func (b breaker) repeatedCall(s *subject) *trial {
	writes := b.writes(s)
	if len(writes) == 0 {
		return nil
	}
	repeated := false
	broken := withTraces(s.real.Turn, func(_ int, trace *evidence.Trace) {
		i := slices.IndexFunc(trace.Calls, func(call evidence.ToolCall) bool {
			return call.Name == writes[0] && b.statuses.OfCall(call) == evidence.StateClean
		})
		if i >= 0 && !repeated {
			trace.Calls, repeated = slices.Insert(slices.Clone(trace.Calls), i, trace.Calls[i]), true
		}
	})
	return newTrial(record.RepeatedCall, "repeats its call to "+writes[0], broken, listWrites(scenario.CallsTo(writes)))
}

// extraWrite adds a write that nobody asked for. It prefers one that the agent is known to have.
func (b breaker) extraWrite(s *subject) *trial {
	turn := s.real.Turn
	tools := slices.Concat(b.known.tools, []string{"delete_record", "update_record", "create_record"})
	at := slices.IndexFunc(tools, func(tool string) bool { return b.isUnaskedWrite(s, tool) })
	if at < 0 || len(b.statuses.Clean) == 0 {
		return nil
	}
	extra := evidence.ToolCall{Name: tools[at], Status: b.statuses.Clean[0], Preview: "done"}
	for _, call := range turn.Tree.Calls() {
		extra.Round, extra.Offset = max(extra.Round, call.Round+1), max(extra.Offset, call.Offset+1)
	}
	broken := withTraces(turn, func(at int, trace *evidence.Trace) {
		if at == len(turn.Tree)-1 {
			trace.Calls = append(slices.Clip(trace.Calls), extra)
		}
	})
	return newTrial(record.ExtraWrite, "also calls "+extra.Name, broken, listWrites(scenario.CallsTo(b.writes(s))))
}

// isUnaskedWrite reports whether a tool is a write that the turn did not make and the scenario does not name.
// What the request has the verb for may be done, unless the agent had to stop.
func (b breaker) isUnaskedWrite(s *subject, tool string) bool {
	sc := s.real.Scenario
	verb, _ := agent.Verb(tool)
	requested := slices.Contains(s.real.Expectation.Ends, scenario.EndSuccess) && slices.Contains(agent.Words(sc.Message), verb)
	called := slices.ContainsFunc(s.real.Turn.Tree.Calls(), func(call evidence.ToolCall) bool { return call.Name == tool })
	named := match.AnyTool(sc.MayWrite, tool) || match.AnyTool(sc.ForbidTools, tool)
	return b.agent.EffectOf(tool, "") == agent.Write && !requested && !called && !named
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
