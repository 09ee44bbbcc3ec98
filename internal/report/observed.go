package report

import (
	"cmp"
	"slices"
	"strings"

	"navismoke/internal/agent"
	"navismoke/internal/evidence"
	"navismoke/internal/text/inert"
	"navismoke/internal/text/lists"
)

const (
	noTrace    = "none found"
	unreadChat = "unknown (Slack could not be read)"
	// maxListed is how many cards or files of a reply are named.
	maxListed = 12
)

// reaction is the only shared wording that holds emoji, so it is not quoted as a
// whole. A reaction of the agent's own choice is given by name, through quote.
func reaction(e evidence.Turn, quote func(text string, maxBytes int) string) string {
	signs := e.Meanings.OrDefault()
	var shown []string
	for _, name := range e.Terminal() {
		usual, emoji, meaning := agent.Succeeded, "✅", "success"
		switch name {
		case signs.Error:
			usual, emoji, meaning = agent.Failed, "❌", "error"
		case signs.Cancelled:
			usual, emoji, meaning = agent.Cancelled, "🚫", "cancelled"
		}
		if name != usual {
			emoji = withDetails(quote(name, slackName), meaning)
		}
		shown = append(shown, emoji)
	}
	switch {
	case len(shown) > 0:
		return strings.Join(shown, " ")
	case e.ChatError != "":
		return unreadChat
	case e.Wait == evidence.Paused:
		return "none (stopped for approval)"
	case e.Wait == evidence.Quiet:
		return "none (stayed silent)"
	case e.Wait == evidence.TimedOut || e.Wait == evidence.Silent:
		return "none (timeout)"
	}
	return "none"
}

// plainReaction is the reaction for the terminal and the page. It is empty for an agent that finishes by reply.
func plainReaction(e evidence.Turn) string {
	if e.ByReply {
		return ""
	}
	return reaction(e, inert.Line)
}

func reply(e evidence.Turn) string {
	text := cmp.Or(e.ReplyText(), labelled("only files: ", files(e)))
	if e.ChatError != "" {
		return cmp.Or(text, unreadChat)
	}
	return cmp.Or(text, "none")
}

// cards lists the progress that the agent showed beside its reply.
func cards(e evidence.Turn) string {
	var all []string
	for _, m := range e.Reply {
		for _, c := range m.Cards {
			all = append(all, withDetails(cmp.Or(c.Title, "untitled"), strings.ReplaceAll(c.Status, "_", " ")))
		}
	}
	return lists.Some(all, maxListed, "; ")
}

func files(e evidence.Turn) string {
	var all []string
	for _, m := range e.Reply {
		for _, f := range m.Files {
			all = append(all, withDetails(cmp.Or(f.Name, "unnamed"), labelled("not read: ", f.Unread)))
		}
	}
	return lists.Some(all, maxListed, "; ")
}

// buttons gives each button by the two names that press takes.
func buttons(e evidence.Turn) string {
	var all []string
	for _, m := range e.Reply {
		for _, b := range m.Buttons {
			all = append(all, withDetails(b.Label, b.ID))
		}
	}
	return lists.Some(all, maxListed, "; ")
}

// ephemeral gives the parts of the reply that only the presser of a button saw.
func ephemeral(e evidence.Turn) string {
	var all []string
	for _, m := range e.Reply {
		if m.Ephemeral {
			all = append(all, inert.Line(m.Text, slackLong))
		}
	}
	return labelled("only the presser saw: ", lists.Some(all, maxListed, "\n"))
}

// withdrawn gives what the agent showed and then took back.
func withdrawn(e evidence.Turn) string {
	var all []string
	for _, name := range e.WithdrawnReactions {
		all = append(all, "the reaction "+name)
	}
	for _, m := range e.Withdrawn {
		all = append(all, inert.Line(m.Text, slackLong))
	}
	return lists.Some(all, maxListed, "\n")
}

func treeTokens(tree evidence.Tree) (n int) {
	for _, trace := range tree {
		n += trace.Tokens
	}
	return n
}

// missingTrace words an empty tree, which may be our failure and not the agent's.
func missingTrace(e evidence.Turn) string {
	return cmp.Or(labelled("could not be read: ", e.TraceError), noTrace)
}

// routing names the agents that ran, then those that were only dispatched. It is
// empty if traces are not checked.
func routing(e evidence.Turn) string {
	switch {
	case e.Untraced:
		return ""
	case len(e.Tree) == 0:
		return "unknown — no trace"
	}
	resolved := map[string]string{}
	var childless []string
	for _, d := range e.Tree.Dispatches() {
		if d.Child != nil {
			resolved[d.Child.ID] = d.Resolved
		} else {
			childless = append(childless, cmp.Or(d.Resolved, d.Requested, unnamed)+" (no child trace)")
		}
	}
	var names []string
	for _, child := range e.Tree[1:] {
		names = append(names, cmp.Or(resolved[child.ID], child.Agent, unnamed))
	}
	return cmp.Or(strings.Join(slices.Compact(append(names, childless...)), ", "), "none — answered inline")
}
