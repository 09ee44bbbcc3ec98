package spans

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"navismoke/internal/trace"
)

const oneTraceForEachSpan = "each span arrived as a trace of its own, as with OpenLLMetry used alone, " +
	"so the turn's work cannot be put together; wrap the handling of a message in one parent span"

// roots returns the traces that stand for a send's turn. There should be one.
func (r *run) roots(s *send, agent string) ([]string, error) {
	now := time.Now()
	r.sweep(now)
	if s.lost != "" {
		return nil, errors.New(s.lost)
	}
	if r.full || s.missed {
		return nil, errors.New(r.overCap())
	}

	candidates := r.candidates(s, agent)
	// A trace in no known convention may only be the receipt of Slack's event, with the work
	// in another trace. It stands for the turn once that other one has had time to come.
	otherMayCome := now.Sub(s.askedAt) < r.delay
	if otherMayCome || slices.ContainsFunc(candidates, func(c candidate) bool { return c.rank > unknownWork }) {
		candidates = slices.DeleteFunc(candidates, func(c candidate) bool { return c.rank == unknownWork })
	}
	if len(candidates) == 0 {
		return nil, r.whyNone(s)
	}
	if len(candidates) > 1 && !slices.ContainsFunc(candidates, func(c candidate) bool { return !c.lone() }) {
		return nil, fmt.Errorf("%d traces of one span each could be this turn's: %s", len(candidates), oneTraceForEachSpan)
	}
	best := slices.MaxFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.rank, b.rank) })
	if err := r.doubtAbout(best, s, otherMayCome); err != nil {
		return nil, err
	}
	if best.rank == theAgent {
		r.seenAgent = &stranger{agent: best.agentName(), offersTools: best.offersTools}
	}
	var ids []string
	for _, c := range candidates {
		if !c.isAsideTo(best) {
			ids = append(ids, c.id.String())
		}
	}
	return ids, nil
}

// candidate is a trace that matches a send, with those that are linked to it.
type candidate struct {
	*held
	rank rank
}

// rank is how surely a trace is that of the agent itself. A guardrail or a title call may be given the same text, in a trace of its own.
type rank int

const (
	unknownWork rank = iota
	modelCall
	agentWithoutTools
	// theAgent has tools, or the agent's name.
	theAgent
)

func (t *held) rank(agent string) rank {
	switch name := t.agentName(); {
	case t.showsCall || t.offersTools || name != "" && strings.EqualFold(name, agent):
		return theAgent
	case len(t.agents) > 0:
		return agentWithoutTools
	case t.known:
		return modelCall
	}
	return unknownWork
}

// isAsideTo reports whether the trace is a guardrail or the like. Such a one has no call, so leaving it out hides none.
func (c candidate) isAsideTo(best candidate) bool {
	sameAgent := c.agentName() != "" && c.agentName() == best.agentName()
	return c.rank < best.rank && c.rooted() && !c.lost && !sameAgent
}

func (r *run) candidates(s *send, agent string) (all []candidate) {
	taken := map[*held]bool{}
	for _, t := range s.inOrder() {
		if taken[t] {
			continue
		}
		c := candidate{held: t}
		for _, part := range r.withLinked(t) {
			taken[part], c.rank = true, max(c.rank, part.rank(agent))
		}
		all = append(all, c)
	}
	return all
}

// stranger is a trace that came during a turn and matches no send. It keeps none of that trace's text, which may be anyone's.
type stranger struct {
	id    pcommon.TraceID
	agent string
	// shared counts the words of our message that its request has.
	shared                  int
	hasRequest, offersTools bool
}

// maxStrangers is how many of them are named in an error.
const maxStrangers = 3

// noteStranger remembers a trace that matches no send, since it may yet be this one's, with its request rewritten.
func (r *run) noteStranger(s *send, t *held, requests []string) {
	n := stranger{id: t.id, agent: t.agentName(), hasRequest: len(requests) > 0, offersTools: t.offersTools}
	if t.showsCall && !t.namesThread && t.rooted() {
		s.rivals = r.keepNearest(s.rivals, n)
	}
	if len(s.traces) > 0 || s.press && !t.showsCall { // A press has no text to be matched by, and takes a call by itself.
		return
	}
	words := strings.Fields(strings.ToLower(s.text))
	for _, request := range requests {
		request = strings.ToLower(request)
		lacks := func(word string) bool { return !strings.Contains(request, word) }
		n.shared = max(n.shared, len(slices.DeleteFunc(slices.Clone(words), lacks)))
	}
	s.strangers = slices.DeleteFunc(s.strangers, func(old stranger) bool { return old.id == t.id })
	if !t.namesThread || n.shared == len(words) {
		s.strangers = r.keepNearest(s.strangers, n)
	}
}

func (r *run) keepNearest(all []stranger, n stranger) []stranger {
	all = slices.DeleteFunc(r.unclaimedOf(all), func(old stranger) bool { return old.id == n.id })
	all = append(all, n)
	slices.SortStableFunc(all, func(a, b stranger) int { return cmp.Compare(b.shared, a.shared) })
	return all[:min(len(all), maxStrangers)]
}

// unclaimedOf leaves out those that have since proved to be a turn's.
func (r *run) unclaimedOf(all []stranger) []stranger {
	return slices.DeleteFunc(slices.Clone(all), func(n stranger) bool {
		t := r.traces[n.id]
		return t != nil && (t.owner != nil || r.isLinkedToTurn(t))
	})
}

func (r *run) isLinkedToTurn(t *held) bool {
	if r.links[t.id] == nil {
		return false
	}
	joins := func(own *held) bool { return slices.Contains(r.withLinked(own), t) }
	return slices.ContainsFunc(r.sends, func(s *send) bool { return slices.ContainsFunc(s.inOrder(), joins) })
}

const addTS = "add the thread's ts to a span as an attribute"

// isOtherThan reports whether this is the trace of another agent than that of a candidate with no tools.
func (n stranger) isOtherThan(c candidate) bool { return n.agent != c.agentName() || n.offersTools }

// doubtAbout returns an error if the best candidate may be a guardrail's trace, while the agent's own is late or could not be matched.
func (r *run) doubtAbout(best candidate, s *send, otherMayCome bool) error {
	if best.rank == theAgent {
		return nil
	}
	if otherMayCome && (best.rank == modelCall || r.seenAgent != nil && r.seenAgent.isOtherThan(best)) {
		return fmt.Errorf("only the trace %s has arrived, which has no tools and may be a guardrail's; raise run.grace", best.id)
	}
	for _, n := range r.unclaimedOf(s.rivals) {
		if n.isOtherThan(best) {
			return fmt.Errorf("the trace %s matches this message, but has no tools and may be a guardrail's, while %s called tools "+
				"and matches no message; %s, or give the agent's span the name in agent.handle", best.id, n.id, addTS)
		}
	}
	return nil
}

// whyNone returns an error if a send's lack of a trace may not be the agent's fault.
func (r *run) whyNone(s *send) error {
	strangers := r.unclaimedOf(s.strangers)
	switch {
	case len(s.traces) > 0:
		return errors.New("only spans in no known convention have arrived for this message, and more may be on their way; raise run.grace")
	case r.loneSpans > 1 && !r.linked:
		return fmt.Errorf("%w: %s", trace.ErrNoMatch, oneTraceForEachSpan)
	case len(strangers) == 0:
		return nil
	}
	var nearest []string
	for _, n := range strangers {
		has := fmt.Sprintf("%d of our %d words", n.shared, len(strings.Fields(s.text)))
		if !n.hasRequest {
			has = "neither a request nor a Slack ts"
		}
		nearest = append(nearest, fmt.Sprintf("%s (%s)", n.id, has))
	}
	return fmt.Errorf("%w; have the agent record its inputs, or %s. The nearest: %s", trace.ErrNoMatch, addTS, strings.Join(nearest, ", "))
}
