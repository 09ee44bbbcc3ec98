package bot

import (
	"cmp"
	"context"
	"fmt"
	"html"
	"strings"
	"time"
	"unicode"

	"navismoke/internal/record"
	"navismoke/internal/report"
	"navismoke/internal/scenario"
	"navismoke/internal/smoke"
)

const help = `*Navi smoke test*
• /navi-smoke run — run every scenario
• /navi-smoke run T-012 T-003 — run those, after the earlier turns of their threads
• /navi-smoke list — show the scenarios
• /navi-smoke status — show the current run and the queue
• /navi-smoke cancel — stop the current run and empty the queue
• /navi-smoke help — show this
Add the repeat reaction to a report to run what did not pass again.`

// parse splits a command's text into its verb and its words.
func parse(text string) (verb string, words []string) {
	words = strings.FieldsFunc(html.UnescapeString(text), func(r rune) bool {
		return unicode.IsSpace(r) || r == ',' || r == '`'
	})
	if len(words) == 0 {
		return "", nil
	}
	return strings.ToLower(words[0]), words[1:]
}

// obey carries out a command and returns its answer, in one message or more.
func (b *Bot) obey(ctx context.Context, c command) []string {
	verb, words := parse(c.Text)
	do, known := map[string]func() []string{
		"run":    func() []string { return []string{b.run(c, words)} },
		"list":   b.list,
		"status": func() []string { return []string{b.status()} },
		"cancel": func() []string { return []string{b.cancel(c)} },
	}[verb]
	if !known {
		return []string{help}
	}
	// Whoever can type in the test channel is in it, which saves asking Slack.
	if len(b.suite.Config.Slack.AllowedUsers) > 0 || c.Channel != b.setup.Channel {
		if refusal := b.refusal(ctx, c.User); refusal != "" {
			return []string{refusal}
		}
	}
	b.suite.Log.Info().Str("user", c.User).Str("command", verb).Msg("command")
	return do()
}

func (b *Bot) run(c command, words []string) string {
	request := record.Request{IDs: words, User: c.User}
	// A typo is best answered to its author. The run reads the file again when it starts.
	if len(words) > 0 {
		if _, _, err := smoke.Plan(b.suite.Config, request); err != nil {
			return b.trouble("Nothing was run", err)
		}
	}
	receipt, err := b.queue.Submit(request, key("trigger", c.TriggerID))
	if err != nil {
		return b.trouble("Nothing was run", err)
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

func (b *Bot) list() []string {
	file, err := scenario.Load(b.suite.Config.Scenarios)
	if err != nil {
		return []string{b.trouble("The scenario file cannot be used", err)}
	}
	return report.List(file.Scenarios, b.setup.NaviID, b.setup.NaviHandle)
}

func (b *Bot) status() string {
	text := "No run is in progress."
	waiting := b.queue.Status(func(run *record.Run) { text = report.Progress(run, time.Now()) })
	if len(waiting) > 0 {
		text += "\nQueued: " + strings.Join(waiting, ", ")
	}
	return text
}

func (b *Bot) cancel(c command) string {
	ids, err := b.queue.Cancel("cancelled by " + cmp.Or(c.UserName, c.User))
	switch {
	case err != nil:
		return b.trouble("Cancelled, but the history could not record it", err)
	case len(ids) == 0:
		return "No run is in progress, so there is nothing to cancel."
	}
	return fmt.Sprintf("Cancelled %s. Nothing more will be sent; Navi may still finish what it has been sent.", strings.Join(ids, ", "))
}
