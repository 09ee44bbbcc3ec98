package bot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"navismoke/internal/record/history"
	"navismoke/internal/report"
)

// auditTime bounds an audit, which may ask a model hundreds of questions. A command can be answered for 30 minutes.
const auditTime = 25 * time.Minute

// timeFor returns the deadline for a command and its answers.
func timeFor(c command) time.Duration {
	if verb, _ := parse(c.Text); verb == "audit" {
		return auditTime + handlerTime
	}
	return handlerTime
}

// audit audits a past run by its own target's scenarios.
func (b onTarget) audit(ctx context.Context, c command, words []string) []string {
	if len(words) > 1 {
		return []string{"Name one run, or none for the last, as in /navi-smoke audit."}
	}
	run, err := b.suite.HistoryOf(b.target).Load(cmp.Or(strings.Join(words, ""), "last"))
	switch {
	case errors.Is(err, history.ErrNotFound):
		return []string{"The history has no such run. /navi-smoke run makes one, and /navi-smoke history lists them."}
	case err != nil:
		return []string{b.errorMessage("The history cannot be read", err)}
	}
	ranOn := b.suite.TargetOf(run)
	if ranOn.Audit == nil {
		return []string{b.errorMessage("Nothing was audited", errors.New("the settings no longer have the target of that run"))}
	}
	if ranOn != b.target {
		if refusal := b.on(ranOn).refusal(ctx, c.User); refusal != "" {
			return []string{refusal}
		}
	}
	if !b.auditing.TryLock() {
		return []string{"An audit is in progress. Try again when it has ended."}
	}
	defer b.auditing.Unlock()
	tooSlow := fmt.Errorf("it took over %g minutes; use testbot audit, which has no limit", auditTime.Minutes())
	limited, cancel := context.WithTimeoutCause(ctx, auditTime, tooSlow)
	defer cancel()
	audit, err := ranOn.Audit(limited, b.suite.History, run, func(questions int) { b.followUp(ctx, c, report.AuditQuestions(questions)) })
	if err != nil {
		return []string{b.errorMessage("Nothing was audited", err)}
	}
	return report.AuditSlack(audit)
}
