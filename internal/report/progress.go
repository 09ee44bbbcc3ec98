package report

import (
	"cmp"
	"fmt"
	"time"

	"navismoke/internal/record"
	"navismoke/internal/text/inert"
	"navismoke/internal/text/lists"
)

// maxInFlight is how many waiting turns a progress message or line names.
const maxInFlight = 8

// Progress returns the text of the one Slack message that follows a run.
func Progress(run *record.Run, now time.Time) string {
	r := slackRun{run}
	head := func(state string) string {
		return joined(" · ", "*"+state+"*", labelled("run ", r.quote(run.ID, slackName)), r.quote(run.Request.Label, slackName),
			labelled("on ", r.quote(run.Request.Target, slackName)))
	}
	switch run.Phase {
	case record.Queued:
		return head("Queued") + "\nWaiting to run " + r.quote(selection(run.Request), slackRemark) + "."
	case record.Refused:
		return head("Not started") + "\n" + r.excerpt(run.Stopped)
	case record.Running:
		return head("Running") + "\n" + counts(run, now) + r.ancestors() + r.waiting(now)
	}
	state := "Finished"
	if run.Stopped != "" {
		state = "Stopped"
	}
	return joined("\n", head(state), counts(run, run.FinishedAt),
		r.quote(run.Stopped, slackLong), r.quote(unposted(run), slackLong))
}

// selection words which scenarios were asked for.
func selection(request record.Request) string {
	var failed string
	if request.Failed {
		failed = "the scenarios that last did not pass"
	}
	tagged := labelled("the scenarios tagged ", lists.Some(request.Tags, maxInFlight, ", "))
	asked := joined("; ", lists.Some(request.IDs, maxInFlight, ", "), tagged, failed)
	return joined(", ", cmp.Or(asked, "every scenario"), skippedTags(request))
}

// excerpt quotes as many whole lines as fit beside a heading.
func (r slackRun) excerpt(text string) string {
	parts := inert.Split(inert.Slack(text, r.Setup.AgentID, r.Setup.AgentName()), inert.MaxMessage-slackLong)
	if len(parts) > 1 {
		return parts[0] + "\n…"
	}
	return joined("", parts...)
}

func (r slackRun) ancestors() string {
	var ids []string
	for i := range r.Turns {
		if t := &r.Turns[i]; t.Added && t.Skip == "" && t.Attempt == 0 && t.Try == 0 {
			ids = append(ids, t.Scenario.ID)
		}
	}
	return labelled("\nAlso sent, to start their threads: ", r.quote(lists.Some(ids, maxInFlight, ", "), slackShort))
}

func (r slackRun) waiting(now time.Time) string {
	var text string
	turns := inFlight(r.Run)
	for i, t := range turns {
		if i == maxInFlight {
			return text + fmt.Sprintf("\n• and %d more", len(turns)-i)
		}
		text += fmt.Sprintf("\n• %s — %s (%s)", r.quote(t.Scenario.ID, slackName), r.quote(planned(t).Title, slackShort),
			joined("; ", attempt(t), try(t), waited(t, now)))
	}
	return text
}

func inFlight(run *record.Run) []*record.Turn {
	var turns []*record.Turn
	for i := range run.Turns {
		if t := &run.Turns[i]; t.Stage == record.Sending || t.Stage == record.Sent {
			turns = append(turns, t)
		}
	}
	return turns
}

// attempt numbers a turn that is not its scenario's first.
func attempt(t *record.Turn) string {
	if t.Attempt == 0 {
		return ""
	}
	return fmt.Sprintf("attempt %d", t.Attempt+1)
}

// try numbers a turn of a family that is played again.
func try(t *record.Turn) string {
	if t.Try == 0 {
		return ""
	}
	return fmt.Sprintf("try %d", t.Try+1)
}

func waited(t *record.Turn, now time.Time) string {
	if t.Stage == record.Sending {
		return "sending"
	}
	return duration(now.Sub(t.SentAt))
}

// counts goes by turns in a repeated run, so that it moves with every attempt. A retry adds nothing to the total.
func counts(run *record.Run, now time.Time) string {
	n, total, done := map[record.Status]int{}, 0, "done"
	if repeats(run) > 1 {
		done = "turns done"
		for i := range run.Turns {
			if t := &run.Turns[i]; !t.Retried {
				n[shownStatus(t)]++
				total++
			}
		}
	} else {
		for _, r := range run.Results() {
			n[shownStatus(r.Turn)]++
			total++
		}
	}
	return joined(" · ", fmt.Sprintf("%d/%d %s", total-n[pending], total, done),
		joined(", ", tally(n[record.Pass], "passed"), tally(n[record.Fail], "failed"), knownFailures(n[known]),
			tally(n[record.Error], "could not be tested"), tally(n[record.Skip], "skipped")),
		tally(len(retries(run)), "retried"), duration(now.Sub(run.StartedAt)))
}

// Status returns one line for a terminal's live progress, with no newline.
func Status(run *record.Run, now time.Time) string {
	switch run.Phase {
	case record.Queued:
		return "queued"
	case record.Refused:
		return "not started: " + inert.Line(run.Stopped, terminalTitle)
	case record.Running:
		return counts(run, now) + labelled(" · waiting for ", inert.Line(someIDs(inFlight(run)), terminalTitle))
	}
	return counts(run, run.FinishedAt) + labelled(" · stopped: ", inert.Line(run.Stopped, terminalTitle))
}

// TurnLine returns one line for a turn that has just been judged, with no newline.
// It is not shaped like the report's lines, so that a log holds each of those once.
func TurnLine(turn record.Turn) string {
	var took string
	if turn.Took() > 0 {
		took = duration(turn.Took())
	}
	what := withDetails(inert.Line(turn.Scenario.ID+" "+turn.Scenario.Title, terminalTitle), attempt(&turn), try(&turn), took)
	return fmt.Sprintf("%-5s %s%s", shownStatus(&turn), what, labelled(": ", inert.Line(turn.Verdict.Diverged, terminalTitle)))
}
