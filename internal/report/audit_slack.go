package report

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/slack-go/slack/slackutilsx"

	"navismoke/internal/record"
	"navismoke/internal/text/inert"
)

const (
	// auditMessages leaves one of a command's five answers for the count of questions.
	auditMessages = 4
	// auditItemBytes bounds one weak scenario.
	auditItemBytes = inert.MaxMessage - slackShort
)

// showableGlob matches a glob that can stand as code with no change.
var showableGlob = regexp.MustCompile(`^[\pL\pN_./?*-]{1,100}$`)

// AuditSlack is [Audit] as at most four Slack messages, each under 4,000 bytes.
// If they cannot hold it all, the longest list gives way first.
func AuditSlack(a record.Audit) []string {
	r := auditInSlack{a}
	head := &section{
		header: fmt.Sprintf("*%s audit — %s*   ·   run %s · judged by %s",
			r.quote(a.Setup.AgentName(), slackShort), auditScore(a), r.quote(a.RunID, slackShort), r.quote(a.Setup.Judge, slackShort)),
		items: []string{joined("\n", auditMethod(a), auditVerdict(a), r.quote(coverageNote(a.Coverage), slackLong))},
	}
	weak := &section{header: "*Weak scenarios*", spaced: true}
	for _, s := range a.Scenarios {
		if len(s.Fixes) > 0 {
			weak.items = append(weak.items, r.weak(s))
		}
	}
	sections, notes := []*section{weak}, map[*section]string{}
	for _, l := range auditLists(a) {
		s := &section{header: "*" + l.title + "*"}
		for _, item := range l.items {
			s.items = append(s.items, "• "+joined(" — ", r.quote(item.subject, slackShort), r.quote(item.text, slackLong)))
		}
		sections, notes[s] = append(sections, s), l.note
	}
	idle := &section{header: "*" + idleTitle + "*"}
	globs, more := idleGlobs(a.Coverage)
	for _, g := range globs {
		idle.items = append(idle.items, "• "+r.glob(g.Glob)+" — "+
			joined("; ", "in "+r.quote(g.ID, slackShort), labelled(r.glob(g.Wider)+" would match ", r.quote(g.Match, slackShort))))
	}
	sections, notes[idle] = append(sections, idle), joined(" ", more, idleNote)
	return abridge(head, sections, notes)
}

// abridge packs the sections, each with its note, and takes items from the longest until they fit.
func abridge(head *section, sections []*section, notes map[*section]string) []string {
	sections = slices.DeleteFunc(sections, func(s *section) bool { return len(s.items) == 0 })
	size := func(s *section) int { return len(strings.Join(s.items, "")) }
	for dropped := map[*section]int{}; ; {
		page := []*section{head}
		for _, s := range sections {
			shown := *s
			shown.items = slices.Clip(s.items)
			if dropped[s] > 0 {
				shown.items = append(shown.items, fmt.Sprintf("• %d more in the output of testbot audit", dropped[s]))
			}
			if notes[s] != "" {
				shown.items = append(shown.items, notes[s])
			}
			page = append(page, &shown)
		}
		if messages := overflow(page...); len(messages) <= auditMessages {
			return messages
		}
		longest := slices.MaxFunc(sections, func(a, b *section) int { return size(a) - size(b) })
		drop := max(1, len(longest.items)/10)
		longest.items, dropped[longest] = longest.items[:len(longest.items)-drop], dropped[longest]+drop
	}
}

type auditInSlack struct{ record.Audit }

func (r auditInSlack) quote(text string, maxBytes int) string {
	return inert.SlackLine(text, r.Setup.AgentID, r.Setup.AgentHandle, maxBytes)
}

func (r auditInSlack) namesAgent(text string) bool {
	return r.Setup.AgentID != "" && strings.Contains(text, r.Setup.AgentID)
}

func (r auditInSlack) glob(glob string) string {
	if showableGlob.MatchString(glob) && !r.namesAgent(glob) {
		return "`" + glob + "`"
	}
	return r.quote(glob, slackShort)
}

// weak shows the lines as code, where Slack leaves them as they are. A line is never
// changed or cut: one that could act in Slack, or does not fit, is left to the terminal.
func (r auditInSlack) weak(s record.Audited) string {
	text := fmt.Sprintf("*%s — %s* still passes if %s",
		r.quote(s.ID, slackShort), r.quote(s.Title, slackShort), r.quote(r.Setup.AgentName(), slackShort))
	for _, t := range fixedTrials(s, true) {
		text += "\n• " + r.quote(missed(s, t), slackShort)
	}
	var paste string
	for _, group := range pasteGroups(s) {
		paste += "\n" + r.quote(group.how, slackShort) + "\n```\n" + slackutilsx.EscapeMessage(strings.Join(group.lines, "\n")) + "\n```"
	}
	acts := func(fix record.Fix) bool {
		return strings.ContainsAny(fix.Line, "`\n") || inert.Terminal(fix.Line) != fix.Line || r.namesAgent(fix.Line)
	}
	if len(text+paste) > auditItemBytes || slices.ContainsFunc(s.Fixes, acts) {
		paste = "\nIts lines cannot be shown here. They are in the output of testbot audit."
	}
	return text + paste
}
