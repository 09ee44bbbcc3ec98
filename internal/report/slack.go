package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/slack-go/slack/slackutilsx"

	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/text/inert"
)

// Limits on quoted text in Slack, in bytes. A failure's block, with every field at
// its limit, fits in one message.
const (
	slackName   = 80
	slackShort  = 200
	slackLong   = 500
	slackRemark = 1000
	// A longer address is left out.
	slackLink = 600
)

// slackRun renders for Slack. All foreign text passes through its quote method.
type slackRun struct{ *record.Run }

func (r slackRun) quote(text string, maxBytes int) string {
	return inert.SlackLine(text, r.Setup.AgentID, r.Setup.AgentName(), maxBytes)
}

// Slack returns the report's top-level message and the replies for its thread,
// each under 4,000 bytes. The thread holds what did not fit, what changed, the
// reasons for the triage, the findings, the clean-up and the notes. None holds a DM's text.
func Slack(run *record.Run) (main string, thread []string) {
	run = withoutDMs(run)
	r := slackRun{run}
	all := scenarioReports(run)
	passed := resultSection("✅ *Passed (%d)*", shownAs(all, record.Pass), r.pass)
	failed := r.failed(shownAs(all, record.Fail))
	errored := resultSection("*Could not test (%d)*", shownAs(all, record.Error), r.reason)
	excused := resultSection("*Known failures (%d)*", shownAs(all, known), r.knownFailure)
	skipped := resultSection("⏭️ *Skipped (%d)*", shownAs(all, record.Skip), r.reason)
	again, paste := r.retried(), r.linesToPaste(all)
	investigate := r.investigate()
	findings, cleanup, notes := closingRemarks(run)
	if used := cost(run); used != "" {
		notes.items = append(slices.Clip(notes.items), "Judged by "+run.Setup.Judge+": "+used)
	}
	changed, triaged, found := r.remarks(changes(run)), r.remarks(triages(run)), r.remarks(findings)
	unchecked := r.remarks(uncheckedClaims(run))
	for _, s := range []*section{passed, skipped, changed, triaged, unchecked, found} {
		s.elsewhere = "the terminal and JSON reports"
	}

	head := r.title() + "\n\n" + r.verdict()
	share(inert.MaxMessage-len(head), investigate, failed, errored, paste, again, excused, skipped, passed)
	main = joined("\n\n", head, passed.top(), failed.top(), errored.top(), excused.top(), again.top(), skipped.top(),
		investigate.top(), paste.top())
	return main, overflow(failed, errored, investigate, paste, again, excused, skipped, passed, changed, triaged, unchecked, found,
		r.remarks(cleanup), r.remarks(notes))
}

// Heading returns the start of the Slack report, which is the same whatever the results.
func Heading(run *record.Run) string {
	return "*" + slackRun{run}.quote(run.Setup.AgentName(), slackName) + " smoke test — "
}

func (r slackRun) title() string {
	return Heading(r.Run) + score(r.Run) + "*   ·   " + joined(" · ", duration(r.Duration()), r.quote(r.Setup.Environment, slackName))
}

func (r slackRun) verdict() string {
	mark := "⚠️"
	if allGreen(r.Run) {
		mark = "✅"
	}
	return mark + " *Verdict:* " + r.quote(verdict(r.Run), slackRemark)
}

func resultSection(header string, results []scenarioReport, render func(scenarioReport) string) *section {
	s := &section{header: fmt.Sprintf(header, len(results))}
	for _, result := range results {
		s.items = append(s.items, render(result))
	}
	return s
}

func (r slackRun) failed(results []scenarioReport) *section {
	s := &section{header: fmt.Sprintf("❌ *Failed (%d)*", len(results)), spaced: true}
	for _, group := range byToolError(results) {
		if len(group) == 1 {
			s.items = append(s.items, r.failure(group[0]))
		} else {
			s.items = append(s.items, r.sharedFailure(group)...)
		}
	}
	return s
}

func (r slackRun) retried() *section {
	all := retries(r.Run)
	s := &section{header: fmt.Sprintf("*Retried (%d)*", len(all))}
	describe := func(t *record.Turn) string {
		return withDetails(r.linkedID(t)+" "+wentWrong(t), r.quote(t.Verdict.Diverged, slackLong))
	}
	agent := r.quote(r.Setup.AgentName(), slackName)
	for _, retry := range all {
		s.items = append(s.items, "• "+r.quote(retry.family, slackName)+" — "+retry.words(agent, describe))
	}
	return s
}

func (r slackRun) pass(s scenarioReport) string {
	return withDetails("• "+r.quote(s.Scenario.ID, slackName)+" — "+r.quote(s.Scenario.Title, slackShort),
		r.quote(s.Verdict.Why, slackName), attempts(s.Result), r.quote(s.Change.Again, slackShort), r.quote(s.MarkNote, slackShort))
}

func (r slackRun) reason(s scenarioReport) string {
	return withDetails("• "+r.linkedID(s.Turn)+" — "+r.quote(s.Verdict.Diverged, slackLong),
		attempts(s.Result), r.quote(s.MarkNote, slackLong), r.link(s.TraceLink, "trace"))
}

func (r slackRun) knownFailure(s scenarioReport) string {
	head := joined(" — ", r.linkedID(s.Turn), r.quote(s.Scenario.Title, slackShort), r.quote(s.Scenario.KnownFailure, slackLong))
	return withDetails("• "+head, r.quote(s.Verdict.Diverged, slackLong), attempts(s.Result), r.link(s.TraceLink, "trace"))
}

func (r slackRun) heading(t record.Result) string {
	return withDetails("*"+joined(" — ", r.linkedID(t.Turn), r.quote(t.Scenario.Title, slackShort))+"*", attempts(t))
}

func (r slackRun) failure(t scenarioReport) string {
	e := t.Evidence
	expect, exact, note := expected(t.Scenario)
	return joined("\n",
		r.heading(t.Result),
		labelled("• sent: ", r.quote(manner(t.Scenario), slackName)),
		"• "+joined("   ·   ", labelled("reaction: ", r.reaction(e)), "reply: "+r.quote(reply(e), slackShort)),
		labelled("• trace: ", r.trace(t)),
		labelled("• routing: ", r.quote(routing(e), slackShort)),
		labelled("• expected: ", withDetails(r.quote(expect, slackLong), r.quote(exact, slackLong), r.quote(note, slackShort))),
		"• diverged: "+r.quote(t.Verdict.Diverged, slackLong),
		labelled("• mark: ", r.quote(t.MarkNote, slackName)))
}

func (r slackRun) reaction(e evidence.Turn) string {
	if e.ByReply {
		return ""
	}
	return reaction(e, r.quote)
}

func (r slackRun) trace(s scenarioReport) string {
	return joined("   ·   ", r.traceSummary(s.Evidence), r.link(s.TraceLink, "open the trace"))
}

func (r slackRun) traceSummary(e evidence.Turn) string {
	if e.Untraced {
		return ""
	}
	if len(e.Tree) == 0 {
		return r.quote(missingTrace(e), slackShort)
	}
	root := e.Tree.Root()
	return fmt.Sprintf("`%s` — %s, %s, %s", cmp.Or(r.quote(root.ID, slackName), "no id"),
		cmp.Or(r.quote(root.Status, slackName), "no status"), count(root.Rounds, "round"),
		cmp.Or(r.quote(root.Error, slackShort), "no error"))
}

// link is empty unless there is an address that fits. The label must be quoted already.
func (r slackRun) link(address, label string) string {
	if address = slackutilsx.EscapeMessage(address); address == "" || len(address) > slackLink {
		return ""
	}
	return "<" + address + "|" + label + ">"
}

func (r slackRun) linkedID(t *record.Turn) string {
	id := r.quote(t.Scenario.ID, slackName)
	return cmp.Or(r.link(threadLink(r.Run, t), id), id)
}

func (r slackRun) investigate() *section {
	s := &section{header: "🔎 *Investigate first*"}
	for i, lead := range leads(r.Run) {
		text := joined(" — ", r.quote(lead.Text, slackShort), r.quote(lead.Since, slackRemark), r.quote(lead.Remedy, slackLong))
		s.items = append(s.items, fmt.Sprintf("%d. %s", i+1, text))
	}
	return s
}

func (r slackRun) remarks(list remarks) *section {
	s := &section{header: "*" + list.title + "*"}
	for _, item := range list.items {
		s.items = append(s.items, "• "+r.quote(item, slackRemark))
	}
	return s
}
