package bot

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"navismoke/internal/record"
	"navismoke/internal/report"
	"navismoke/internal/smoke"
	"navismoke/internal/text/inert"
)

const helpText = `*%[1]s smoke test*
• /navi-smoke run — run every scenario
• /navi-smoke run T-012 T-003 — run those, after the earlier turns of their threads
• /navi-smoke run tag:jira repeat:3 — run by tag, and each thread three times to find flakes
• /navi-smoke run -tag:slow label:4f2a9c1 — leave a tag out, and say what is deployed
• /navi-smoke list — show the scenarios
• /navi-smoke status — show the current run and the queue
• /navi-smoke cancel — stop the current run and empty the queue
• /navi-smoke history — show recent runs and pass rates
• /navi-smoke explain T-012 — show the evidence behind its latest result; add a run's id for an earlier one
• /navi-smoke audit — find what the scenarios would miss, from the last run or one that you name
• /navi-smoke draft LINK — turn a thread with %[1]s into scenarios to paste
• /navi-smoke doctor — check the set-up
• /navi-smoke help — show this
Add the repeat reaction to a report to run what did not pass again.`

func (b onTarget) help() string {
	text := fmt.Sprintf(helpText, b.agentName())
	var names []string
	for _, target := range b.suite.Others {
		names = append(names, "on:"+target.Name)
	}
	if names != nil {
		text += "\nFor another target, add one of these to a command: " + b.listIDs(names)
	}
	return text
}

// runCommand carries out a command and returns its answer, in one message or more.
func (b *Bot) runCommand(ctx context.Context, c command) []string {
	name, words := parse(c.Text)
	targetName, words, err := parseTarget(words)
	target := b.suite.Target
	if err == nil {
		target, err = b.suite.TargetNamed(targetName)
	}
	on := b.on(cmp.Or(target, b.suite.Target))
	v, known := on.verbs(ctx, c, words)[name]
	switch {
	case name == "" || name == "help":
		return []string{on.help()}
	case !known:
		return []string{on.quote(fmt.Sprintf("%.40q is not a command. Type one of these:", name)) + "\n\n" + on.help()}
	case v.everyTarget && targetName != "":
		err = fmt.Errorf("%s is for the runs of every target; leave out on:%.40s", name, targetName)
	case len(words) > 0 && !v.takesWords:
		err = cmp.Or(err, b.strayWord(name, words[0]))
	}
	refuse := on.refusal
	if v.everyTarget || err != nil {
		refuse = b.refusalOnAll
	}
	if refusal := refuse(ctx, c.User); refusal != "" {
		return []string{refusal}
	}
	if err != nil {
		return []string{on.errorMessage("Nothing was done", err)}
	}
	b.suite.Log.Info().Str("user", c.User).Str("command", name).Msg("command")
	return v.do()
}

// strayWord says what to type in place of a word that its verb does not take.
func (b *Bot) strayWord(verb, word string) error {
	remedy := "type /navi-smoke " + verb + " alone"
	if _, err := b.suite.TargetNamed(word); err == nil {
		remedy = "a target is named as in on:" + word
	} else if verb == "history" {
		remedy += fmt.Sprintf(", or for one scenario /navi-smoke explain %.40s", word)
	}
	return fmt.Errorf("%.40q is not understood after %s; %s", word, verb, remedy)
}

// verb is what a command's first word asks for.
type verb struct {
	do         func() []string
	takesWords bool
	// everyTarget is set for a verb about the queue, which all targets share.
	everyTarget bool
}

func (b onTarget) verbs(ctx context.Context, c command, words []string) map[string]verb {
	return map[string]verb{
		"run":     {takesWords: true, do: func() []string { return []string{b.run(c, words)} }},
		"explain": {takesWords: true, do: func() []string { return b.explain(ctx, c.User, words) }},
		"audit":   {takesWords: true, do: func() []string { return b.audit(ctx, c, words) }},
		"draft":   {takesWords: true, do: func() []string { return b.draft(ctx, words) }},
		"status":  {everyTarget: true, do: func() []string { return []string{b.status()} }},
		"cancel":  {everyTarget: true, do: func() []string { return []string{b.cancel(c)} }},
		"list":    {do: b.list},
		"history": {do: b.history},
		"doctor":  {do: func() []string { return inert.Split(b.quote(b.target.Doctor(ctx).String()), inert.MaxMessage) }},
	}
}

func (b onTarget) run(c command, words []string) string {
	request, err := parseRun(words)
	request.Target, request.User = b.target.Name, c.User
	// A typo is best answered to its author. The run reads the file again when it starts.
	if err == nil && len(words) > 0 {
		err = b.queue.Check(request)
	}
	if err != nil {
		return b.errorMessage("Nothing was run", err)
	}
	receipt, err := b.queue.Submit(request, smoke.Key("trigger", c.TriggerID))
	if err != nil {
		return b.errorMessage("Nothing was run", err)
	}
	if len(b.suite.Others) > 0 {
		return admitted(receipt) + " It tests " + b.quote(b.target.Config.Trace.Environment) + "."
	}
	return admitted(receipt)
}

func admitted(receipt smoke.Receipt) string {
	switch {
	case receipt.Admission == smoke.Repeated:
		return fmt.Sprintf("That command was received already, as run %s.", receipt.RunID)
	case receipt.Admission == smoke.Joined:
		return fmt.Sprintf("The same request is queued already, as run %s, so yours joins it.", receipt.RunID)
	case receipt.Ahead > 0:
		return fmt.Sprintf("Run %s is queued, with %d ahead of it.", receipt.RunID, receipt.Ahead)
	}
	return fmt.Sprintf("Starting run %s.", receipt.RunID)
}

func (b *Bot) status() string {
	text := "No run is in progress."
	waiting := b.queue.Status(func(run *record.Run) { text = report.Progress(run, time.Now()) })
	if len(waiting) > 0 {
		text += "\nQueued: " + strings.Join(waiting, ", ")
	}
	return text
}

func (b onTarget) cancel(c command) string {
	ids, err := b.queue.Cancel("cancelled by " + cmp.Or(c.UserName, c.User))
	switch {
	case err != nil:
		return b.errorMessage("Cancelled, but the history could not record it", err)
	case len(ids) == 0:
		return "No run is in progress, so there is nothing to cancel."
	}
	return fmt.Sprintf("Cancelled %s. Nothing more will be sent; %s may still finish what it has been sent.",
		strings.Join(ids, ", "), b.agentName())
}
