package bot

import (
	"context"
	"fmt"
	"strings"

	"navismoke/internal/record"
	"navismoke/internal/smoke"
	"navismoke/internal/text/inert"
)

// rerun answers the repeat reaction on a message, if that is a report of ours.
func (b *Bot) rerun(ctx context.Context, user string, post record.Post, eventID string) {
	log := b.suite.Log.With().Str("user", user).Logger()
	run, err := b.suite.ReportedRun(post)
	if err != nil {
		log.Error().Err(err).Msg("re-run reaction not understood")
	}
	if run == nil {
		return
	}
	who, err := b.suite.Bot.User(ctx, user)
	if who.IsBot {
		return
	}
	on := b.on(b.suite.TargetOf(run))
	refusal := "I could not check who you are, so nothing was run again. Remove the reaction and add it once more."
	if err == nil {
		refusal = on.refusal(ctx, user)
	}
	if refusal != "" {
		err = b.suite.Bot.Whisper(ctx, post.Channel, user, refusal)
	} else if text := on.submitRerun(run, user, eventID); text != "" {
		err = b.suite.Say(ctx, post, text)
	}
	if err != nil {
		log.Warn().Err(err).Msg("re-run reaction not answered")
	}
}

func (b onTarget) submitRerun(run *record.Run, user, eventID string) string {
	request := run.Again(user)
	if len(request.IDs) == 0 && run.Summary().Known > 0 {
		return "This report has only known failures, which are not run again."
	} else if len(request.IDs) == 0 {
		return "Nothing in this report failed, so there is nothing to run again."
	}
	// The newest run's label is the best knowledge of what is deployed now.
	if latest, err := b.suite.HistoryOf(b.target).Recent(1); err == nil && len(latest) == 1 {
		request.Label = latest[0].Label
	}
	plan, _, err := b.suite.Plan(request)
	if err != nil {
		return b.errorMessage("Nothing was run again", err)
	}
	receipt, err := b.queue.Submit(request, smoke.Key("event", eventID))
	switch {
	case err != nil:
		return b.errorMessage("Nothing was run again", err)
	case receipt.Admission == smoke.Repeated:
		return ""
	case receipt.Admission == smoke.Rerunning:
		return fmt.Sprintf("This report is being re-run already, as run %s.", receipt.RunID)
	}
	text := fmt.Sprintf("Re-running %s. %s", b.listIDs(request.IDs), admitted(receipt))
	if request.Repeat > 1 {
		text += fmt.Sprintf("\nAs in the report's run, each is sent %d times.", request.Repeat)
	}
	var ancestors []string
	for _, step := range plan.Steps {
		if step.Added && step.Skip == "" && step.Attempt == 0 {
			ancestors = append(ancestors, step.Scenario.ID)
		}
	}
	if len(ancestors) > 0 {
		text += fmt.Sprintf("\nTo rebuild the thread, %s will be sent too, and will act again.", b.listIDs(ancestors))
	}
	return text
}

// listIDs lists ids, as many as fit in a third of a message.
func (b onTarget) listIDs(ids []string) string {
	shown, size := 0, 0
	for shown < len(ids) && size+len(ids[shown]) < inert.MaxMessage/3 {
		size += len(ids[shown]) + len(", ")
		shown++
	}
	text := b.quote(strings.Join(ids[:shown], ", "))
	if shown < len(ids) {
		text += fmt.Sprintf(" and %d more", len(ids)-shown)
	}
	return text
}
