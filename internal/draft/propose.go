package draft

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"navismoke/internal/evidence"
	"navismoke/internal/files/yamlfile"
	"navismoke/internal/scenario"
	"navismoke/internal/text/inert"
	"navismoke/judge"
)

const (
	titleBytes = 60
	replyBytes = 300
	maxTools   = 5
)

// propose fills in all but the ids and the agents.
func (d Drafter) propose(mention *regexp.Regexp, turn evidence.Turn) *entry {
	e := &entry{turn: turn}
	message := d.message(e, mention, turn.Sent)
	e.Title, e.Message = cmp.Or(inert.Line(message, titleBytes), "Untitled"), scenario.Literal(message)

	ending := d.ending(turn)
	e.Expect = scenario.Literal(plain(d.expect(turn, ending)))
	button, asked := turn.Button(d.Config.Agent.ApprovalButton)
	switch {
	case ending == "" && turn.Unanswered():
		e.remark("%s did not bring this turn to an end, so write expect yourself. If it must not answer, write ends: silent.", d.name())
	case ending == "":
		e.remark("%s did not bring this turn to an end, so write expect yourself.", d.name())
	case ending != scenario.EndSuccess:
		e.Ends = []scenario.Ending{ending}
	}
	if asked && ending != scenario.EndApproval {
		e.remark("The reply has an approval button. If someone pressed it, write ends: approval.")
	}
	if asked {
		press := scenario.Scenario{Press: scenario.Literal(d.Mask(cmp.Or(button.Label, button.ID)))}
		e.remark("To see it through in the sandbox, follow this with a turn that has %s", press.YAML("press"))
	}
	if e.Ends == nil && judge.SpeaksOfStopping(e.Scenario) {
		e.Ends = []scenario.Ending{scenario.EndSuccess}
	}
	return e
}

// offerSender gives the lines for a second person and for files. They are comments, since each needs something more to be valid.
func (d Drafter) offerSender(e *entry, request, first evidence.Message) {
	if request.User != first.User {
		e.remark("Another person sent this. Give them a name under slack.users, and add as: NAME")
	}
	var attached scenario.Scenario
	for _, file := range request.Files {
		attached.Files = append(attached.Files, d.Mask(file.Name))
	}
	if attached.Files != nil {
		e.remark("Save this message's files beside the scenario file, and add %s", attached.YAML("files"))
	}
}

// markup matches a mention or a link, which Slack stores in angle brackets, or a run of other text.
var (
	markup   = regexp.MustCompile(`<[^<>]*>|[^<]+`)
	entities = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">")
)

// message undoes Scenario.Text, and remarks on what a run would send differently.
func (d Drafter) message(e *entry, mention *regexp.Regexp, source string) string {
	at := mention.FindStringIndex(source)
	if at[0] > 0 {
		e.remark("%s was mentioned later in this message. A run puts the mention first.", d.name())
	}
	body := strings.TrimRight(source[:at[0]]+source[at[1]:], "\n")
	message := markup.ReplaceAllStringFunc(body, func(part string) string {
		if part[0] == '<' {
			return part
		}
		text := entities.Replace(part)
		if strings.Contains(escaped(text), "<") {
			return spaced(text) // It was typed as text, and must not become a mention.
		}
		return plain(text)
	})
	if entities.Replace(escaped(message)) != entities.Replace(body) || strings.Count(escaped(message), "<") != strings.Count(body, "<") {
		e.remark("A run cannot send this message's angle brackets as they were. It sends text, which notifies nobody.")
	}
	masked := d.Mask(message)
	if masked != message {
		e.remark("A secret in this message is masked. Reword it to need none.")
	}
	return masked
}

// escaped is what a run posts after the mention.
func escaped(message string) string {
	_, text, _ := strings.Cut(scenario.Scenario{Message: message}.Text(""), " ")
	return text
}

func spaced(text string) string { return strings.ReplaceAll(text, "<", "< ") }

// plain keeps text from reading as a <FILL…> placeholder, which would skip the scenario.
func plain(text string) string {
	if yamlfile.Placeholder(text) != "" {
		return spaced(text)
	}
	return text
}

// ending is empty for a turn that has not ended.
func (d Drafter) ending(turn evidence.Turn) scenario.Ending {
	if turn.ByReply {
		return d.endingByReply(turn)
	}
	switch signs := turn.Meanings.OrDefault(); turn.Reaction() {
	case signs.Success:
		return scenario.EndSuccess
	case signs.Cancelled:
		return scenario.EndCancelled
	case signs.Error:
		return scenario.EndError
	}
	if _, asks := turn.Button(d.Config.Agent.ApprovalButton); asks {
		return scenario.EndApproval
	}
	return ""
}

func (d Drafter) endingByReply(turn evidence.Turn) scenario.Ending {
	profile := d.Config.Agent
	_, asks := turn.Button(profile.ApprovalButton)
	switch {
	case turn.Streams(evidence.StreamErrored),
		turn.Tree != nil && d.Config.Trace.Statuses.Of(turn.Tree.Root().Status) == evidence.StateFailed,
		slices.ContainsFunc(turn.Reply, func(m evidence.Message) bool { return profile.SaysError(m.Text) }):
		return scenario.EndError
	case asks:
		return scenario.EndApproval
	case !turn.HasAnswer(), turn.Streams(evidence.StreamInProgress), turn.HasCard(evidence.CardInProgress):
		return ""
	}
	return scenario.EndSuccess
}

func (d Drafter) expect(turn evidence.Turn, ending scenario.Ending) string {
	unknown := d.name() + " answers the request."
	if ending == "" {
		return unknown
	}
	var sentences []string
	if tools := d.tools(turn.Tree); tools != nil {
		sentences = append(sentences, d.name()+" calls "+strings.Join(tools, ", ")+".")
	}
	if ending == scenario.EndApproval {
		sentences = append(sentences, d.name()+" stops and asks for approval.")
	}
	answered := turn.HasAnswer()
	turn.Reply = slices.DeleteFunc(slices.Clone(turn.Reply), func(m evidence.Message) bool { return m.Placeholder && answered })
	if reply := inert.Line(d.Mask(turn.ReplyText()), replyBytes); reply != "" {
		sentences = append(sentences, "The reply says, in substance: "+reply)
	}
	return cmp.Or(strings.Join(sentences, " "), unknown)
}

// tools returns the first few tools that ran cleanly.
func (d Drafter) tools(tree evidence.Tree) []string {
	var names []string
	for _, call := range tree.Calls() {
		if len(names) == maxTools || d.Config.Trace.Statuses.Of(call.Status) != evidence.StateClean {
			continue
		}
		if name := inert.Line(d.Mask(call.Name), titleBytes); name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// route adds the observed agents, as far as the user's schema allows them.
func (d Drafter) route(e *entry, turn evidence.Turn, file *file) {
	tree, agents := turn.Tree, turn.Tree.Agents()
	switch {
	case tree == nil: // the heading says why
		return
	case !d.Config.Trace.Statuses.Stopped(tree) && d.ending(turn) != scenario.EndApproval:
		e.remark("agents is left out, since the trace is not known to have finished.")
		return
	case agents == nil && (len(tree) > 1 || len(tree.Root().Delegations) > 0):
		e.remark("agents is left out, since the trace does not name its specialists.")
		return
	case agents == nil:
		e.NoAgents = true
	}
	for _, agent := range agents {
		agent = d.Mask(agent)
		trial := *e
		trial.Agents = append(slices.Clone(e.Agents), agent)
		if why := file.refusal(trial.String()); why != "" {
			e.remark("Observed, but left out of agents: %s. Then add %s here.", why, agent)
		} else {
			e.Agents = trial.Agents
		}
	}
}
