package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"navismoke/internal/audit"
	"navismoke/internal/config"
	"navismoke/internal/record"
	"navismoke/internal/record/history"
	"navismoke/internal/report"
)

// usageTimeout bounds each count over the trace tables, which reads all their rows.
const usageTimeout = 2 * time.Minute

type auditCmd struct {
	ID   string `arg:"" name:"run" default:"last" help:"A run's id. Default: last."`
	JSON string `name:"json" placeholder:"FILE" help:"Write the audit as JSON to FILE."`
}

func (auditCmd) Help() string {
	return `Breaks the evidence of each turn that passed, judges it again by today's scenarios, and prints the lines that would catch what still passes. Then lists the specialists and tools that users reach and no scenario does. Sends nothing and runs no command.

Exits 0 once measured, whatever was missed, and otherwise 2.`
}

func (c auditCmd) Run(ctx context.Context, p *process) error {
	if err := (outputs{JSON: c.JSON}).prepare(); err != nil {
		return err
	}
	cfg, store, err := p.openHistory()
	if err != nil {
		return err
	}
	defer store.Close()
	run, err := store.In(cfg.Trace.Environment).Load(c.ID)
	if errors.Is(err, history.ErrNotFound) {
		return fmt.Errorf("%w; an audit needs a past run: testbot run makes one, and testbot history lists them", err)
	} else if err != nil {
		return err
	}
	cfg = p.settingsFor(run, cfg)
	result, err := p.audit(ctx, cfg, store, run, func(questions int) { p.say("%s", report.AuditQuestions(questions)) })
	if err != nil {
		return err
	}
	p.print(report.Audit(result))
	if c.JSON != "" {
		err = writeReport(c.JSON, report.AuditJSON(result))
	}
	if err == nil && !result.Measured() {
		err = errors.New("the audit is not whole; its page says what could not be measured")
	}
	return err
}

// audit audits a target's scenarios on a run. It opens the trace source for itself, so that its long queries hold up no run.
func (p *process) audit(ctx context.Context, cfg config.Config, store *history.Store, run *record.Run, announce func(int)) (record.Audit, error) {
	j, err := p.newJudge(cfg)
	if err != nil {
		return record.Audit{}, err
	}
	source := p.newSourceWithTimeout(cfg, usageTimeout)
	defer source.close()
	if source.err != nil {
		return record.Audit{}, source.err
	}
	auditor := audit.Auditor{
		Config: cfg, Judge: j, History: store.In(cfg.Trace.Environment), Traces: source.archive,
		Mask: p.masker.Mask, Announce: announce,
	}
	return auditor.Audit(ctx, run)
}
