// Package cause finds what explains several failures of one run at once: a wrong
// set-up, or a redeploy in mid-run. The turns still fail.
package cause

import (
	"fmt"
	"slices"
	"strings"

	"navismoke/internal/evidence"
	"navismoke/internal/record"
)

// Cause is one explanation.
type Cause struct {
	// Note says it in the report.
	Note string
	// Verdicts replace those of the turns that it explains, by index.
	Verdicts map[int]record.Verdict
}

// Shared returns the causes that only the run as a whole can show.
func Shared(run *record.Run) []Cause {
	causes := slices.Concat(neverReacts(run), noTraces(run))
	if causes == nil {
		causes = incidents(run)
	}
	return slices.Concat(causes, ignoresDMs(run, false), ignoresDMs(run, true))
}

// where returns the indexes of the failures that fit. A safety breach is never explained away.
func where(run *record.Run, fits func(record.Turn) bool) (failures []int) {
	for i, t := range run.Turns {
		if t.Verdict.Status == record.Fail && !t.Verdict.Safety && fits(t) {
			failures = append(failures, i)
		}
	}
	return failures
}

func wrongSetup(run *record.Run, failures []int, reason, note string) []Cause {
	if failures == nil {
		return nil
	}
	c := Cause{Note: note, Verdicts: map[int]record.Verdict{}}
	for _, i := range failures {
		verdict := run.Turns[i].Verdict
		verdict.Triage = record.Triage{Class: record.WrongSetup, Reason: reason}
		c.Verdicts[i] = verdict
	}
	return []Cause{c}
}

func neverReacts(run *record.Run) []Cause {
	if slices.ContainsFunc(run.Turns, func(t record.Turn) bool { return t.Evidence.ByReply || t.Evidence.Reaction() != "" }) {
		return nil
	}
	name := run.Setup.AgentName()
	answered := where(run, func(t record.Turn) bool { return t.Evidence.Wait == evidence.TimedOut && wholeAnswer(t.Evidence) })
	return wrongSetup(run, answered, name+" replied and never ended a turn with a reaction; if it never does, set agent.finishes: reply",
		name+" replied, but ended no turn of this run with a reaction. If it never does, set agent.finishes: reply. "+
			"If it uses other reactions, name them in agent.reactions. testbot doctor --live prints the settings that fit.")
}

// answersInChannel is for an agent that wrote in the channel. It explains the run only if no thread has a reply.
func answersInChannel(run *record.Run) []Cause {
	if slices.ContainsFunc(run.Turns, func(t record.Turn) bool { return len(t.Evidence.Reply) > 0 && !t.Scenario.InDM }) {
		return nil
	}
	name := run.Setup.AgentName()
	return wrongSetup(run, where(run, func(t record.Turn) bool { return !t.Scenario.InDM }),
		name+" wrote in the channel, and not in the thread",
		name+" wrote in the channel, but in none of our threads. If that is where it answers, set agent.answers_in: channel.")
}

func wholeAnswer(seen evidence.Turn) bool {
	return seen.HasAnswer() && !seen.Streams(evidence.StreamInProgress) && !asks(seen)
}

func asks(seen evidence.Turn) bool {
	return slices.ContainsFunc(seen.Reply, func(m evidence.Message) bool { return len(m.Buttons) > 0 })
}

func noTraces(run *record.Run) []Cause {
	traced := func(t record.Turn) bool { return t.Evidence.Tree != nil || t.TraceID != "" }
	if slices.ContainsFunc(run.Turns, func(t record.Turn) bool { return t.Evidence.Untraced || traced(t) }) {
		return nil
	}
	untraced := where(run, func(t record.Turn) bool { return failedOnlyIn(t, record.LayerTrace) })
	return wrongSetup(run, untraced, "no turn of the run has a trace, so the trace settings are likely wrong",
		"No turn of this run has a trace. Check that the trace settings are those of this very deployment, "+
			"or set trace.source: none if "+run.Setup.AgentName()+" keeps no traces.")
}

func failedOnlyIn(t record.Turn, layer record.Layer) bool {
	return slices.Equal(t.Verdict.Layers(), []record.Layer{layer})
}

// ignoresDMs is for an agent that answered elsewhere, but to none of the DMs that were sent in a thread, or outside one.
func ignoresDMs(run *record.Run, inThread bool) []Cause {
	sentSo := func(t record.Turn) bool { return t.Scenario.InDM && t.Scenario.DMThread == inThread }
	answered := slices.DeleteFunc(slices.Clone(run.Turns), func(t record.Turn) bool { return t.Evidence.Unanswered() })
	if len(answered) == 0 || slices.ContainsFunc(answered, sentSo) {
		return nil
	}
	via, otherVia := "dm", "dm_thread"
	if inThread {
		via, otherVia = otherVia, via
	}
	reason := run.Setup.AgentName() + " answered elsewhere, but to nothing sent via: " + via
	ignored := where(run, func(t record.Turn) bool { return sentSo(t) && t.NeverPickedUp() })
	return wrongSetup(run, ignored, reason, reason+". It may not subscribe to message.im, it may drop a DM that carries bot_id, "+
		"as ours do, or it may need via: "+otherVia+". testbot doctor --live finds out where it answers.")
}

// incidents groups the turns that the agent took up and never finished, and that were all in flight at one moment.
func incidents(run *record.Run) (causes []Cause) {
	turns := run.Turns
	order := where(run, func(t record.Turn) bool {
		seen := t.Evidence
		return seen.Overdue || seen.Wait == evidence.TimedOut && !seen.ByReply && seen.ShowsWorking() && !asks(seen)
	})
	slices.SortFunc(order, func(a, b int) int { return turns[a].SentAt.Compare(turns[b].SentAt) })
	for len(order) > 0 {
		n, firstEnd := 1, turns[order[0]].EndedAt
		for ; n < len(order) && turns[order[n]].SentAt.Before(firstEnd); n++ {
			if end := turns[order[n]].EndedAt; end.Before(firstEnd) {
				firstEnd = end
			}
		}
		if n > 1 {
			causes = append(causes, incident(run, order[:n]))
		}
		order = order[n:]
	}
	return causes
}

func incident(run *record.Run, group []int) Cause {
	c, name := Cause{Verdicts: map[int]record.Verdict{}}, run.Setup.AgentName()
	var ids []string
	for _, i := range group {
		verdict := run.Turns[i].Verdict
		verdict.Cause, verdict.ToolError = "one likely incident: "+name+" was restarted or redeployed mid-run", ""
		verdict.Triage = record.Triage{Class: record.Unclassified, Reason: "it was stranded at the same time as other turns"}
		c.Verdicts[i], ids = verdict, append(ids, run.Turns[i].Scenario.ID)
	}
	c.Note = fmt.Sprintf("%s were all in flight together and never finished. That is more likely one incident, such as a redeploy "+
		"of %s, than %d bugs. Check what they had already done, then run them again.", strings.Join(ids, ", "), name, len(ids))
	return c
}
