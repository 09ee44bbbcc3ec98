package main

import (
	"testing"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"navismoke/internal/trial/rig"
)

func TestAnAgentThatHangsAfterAToolFails(t *testing.T) {
	c, _ := spanClinic(t, ", grace: 8s", func(e *rig.Exporter, m rig.Heard) {
		turn := rig.Turn(m.Text, "ok", "track")
		rig.SpansOf(turn).At(2).SetEndTimestamp(1)
		rig.SpansOf(turn).RemoveIf(func(span ptrace.Span) bool { return span.ParentSpanID().IsEmpty() })
		e.Export(turn, "")
		e.Answer(m, "I will ask the depot.")
	})
	c.edit("scenarios.yaml", "title:", "timeout: 8s, title:")
	c.expect("run", "FAIL — parcel", "the trace was still running", "exit status 1")
}
