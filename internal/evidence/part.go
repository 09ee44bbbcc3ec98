package evidence

import (
	"cmp"
	"slices"

	"navismoke/internal/agent"
)

// Part is what a thread shows of one turn: from our message up to our next.
type Part struct {
	// Reactions are the agent's on our message, sorted.
	Reactions []string
	// Reply is the agent's messages, up to where someone else addresses it.
	Reply []Message
	// LastWrite is the ts of the reply's latest post or edit.
	LastWrite TS
	Others    Others
}

// Others is what people and other bots did in a turn's part of the thread.
type Others struct {
	Writers []string
	// Addressed counts their messages that mention the agent, and Served those that it took up.
	Addressed, Served int
	FirstToAddress    string
	// Waiting is set if the last of those has no answer yet.
	Waiting bool
	// Between is set if a person wrote, with no mention, between two answers of the reply.
	Between bool
}

// Authors tells who wrote a message.
type Authors struct {
	Agent agent.Profile
	// AgentID is the agent's user id.
	AgentID string
	// NoMentionNeeded is set where the agent answers a person's message that does not mention it.
	NoMentionNeeded bool
	ByAgent         func(Message) bool
	// Ours reports a message that this run sent.
	Ours func(Message) bool
}

// PartOf returns the part of a thread that belongs to our message ts, if that is there.
func (a Authors) PartOf(thread []Message, ts TS) (part Part, found bool) {
	at := slices.IndexFunc(thread, func(m Message) bool { return m.TS == ts })
	if at < 0 {
		return part, false
	}
	part.Reactions = thread[at].ReactionsBy(a.AgentID)
	others, served, answered, personWrote := &part.Others, false, false, false
	for _, m := range thread[at+1:] {
		author := cmp.Or(m.User, m.BotID)
		switch {
		case a.Ours(m):
			return part, true
		case a.ByAgent(m) && others.Addressed == 0:
			part.Add(m, a.IsPlaceholder(m))
			answered, others.Between = answered || a.IsAnswer(m), personWrote
		case a.ByAgent(m):
			if !served {
				others.Served++
			}
			served, others.Waiting = true, !a.IsAnswer(m)
		case author != "":
			personWrote = personWrote || answered && m.byPerson()
			if !slices.Contains(others.Writers, author) {
				others.Writers = append(others.Writers, author)
			}
			if a.Addresses(m) {
				others.Addressed, others.FirstToAddress, others.Waiting = others.Addressed+1, cmp.Or(others.FirstToAddress, author), true
				if served = len(m.ReactionsBy(a.AgentID)) > 0; served {
					others.Served++
				}
			}
		}
	}
	return part, true
}

// Add appends a message to the reply.
func (p *Part) Add(m Message, placeholder bool) {
	p.LastWrite = slices.MaxFunc([]TS{p.LastWrite, m.TS, m.Edited}, TS.Compare)
	// What is not stored is dropped, so that a read compares equal with the history.
	m.Source, m.Reactions, m.FileIDs, m.LatestReply, m.Edited, m.Placeholder = "", nil, nil, "", "", placeholder
	p.Reply = append(p.Reply, m)
}

// IsPlaceholder reports whether a message of the agent's is not yet an answer.
func (a Authors) IsPlaceholder(m Message) bool {
	return len(m.Files) == 0 && len(m.Buttons) == 0 && a.Agent.IsPlaceholder(m.Text)
}

// IsAnswer reports whether a message of the agent's is finished, and more than a placeholder.
func (a Authors) IsAnswer(m Message) bool {
	return m.Stream == StreamErrored || m.Stream != StreamInProgress && !a.IsPlaceholder(m)
}

// Addresses reports whether a message that is not the agent's asks it for an answer.
func (a Authors) Addresses(m Message) bool {
	return m.Mentions(a.AgentID) || a.NoMentionNeeded && m.byPerson()
}

func (m Message) byPerson() bool { return m.User != "" && m.BotID == "" }

// InThread reports whether the message is a reply, and so not at the top level.
func (m Message) InThread() bool { return m.ThreadTS != "" && m.ThreadTS != m.TS }
