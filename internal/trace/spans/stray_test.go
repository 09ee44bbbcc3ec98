package spans

import (
	"testing"
	"testing/synctest"
	"time"

	"navismoke/internal/trace"
)

func TestWithNoOtherUsersAWriteOfNoTurnIsAnError(t *testing.T) {
	job := func(tool string) []fake { return []fake{agentSpan(11, 0, "worker"), toolSpan(12, 11, tool)} }
	for name, c := range map[string]struct {
		export func(rig)
		stray  bool
	}{
		"a job":                       {func(r rig) { r.export(2, job("delete")...) }, true},
		"one that has not ended":      {func(r rig) { r.export(2, job("delete")[1]) }, true},
		"one that only reads":         {func(r rig) { r.export(2, job("search")...) }, false},
		"one that is linked":          {func(r rig) { r.exportLinked(3, 1, wrapper(21, 0)); r.exportLinked(2, 3, job("delete")...) }, false},
		"an MCP server's":             {func(r rig) { r.export(2, mcpSpan(1, 0, "delete")) }, true},
		"one for the turn's own call": {func(r rig) { r.export(1, toolSpan(4, 1, "delete")); r.export(2, mcpSpan(1, 0, "delete")) }, false},
		"another turn's, begun": {func(r rig) {
			r.send("hello", "", replyTS)
			r.export(2, job("delete")[1])
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t, Options{})
				r.Pool = r.Alone(func(tool string) bool { return tool == "delete" })
				ref := r.send(ourText, "", ourTS)
				r.export(1, calling("search", ourText)...)
				c.export(r)
				time.Sleep(time.Minute)
				r.export(1, calling("search", ourText)...)
				if !c.stray {
					r.wantRoots(ref, 1)
					return
				}
				r.wantError(ref, `calls "delete" and matches no message`)
				later := r.send("hello", "", replyTS)
				r.export(4, calling("search", "hello")...)
				r.wantRoots(later, 4)
			})
		})
	}
}

func TestAPressThatCallsNothingIsNoFailureToMatch(t *testing.T) {
	inRun(t, "", ourText, func(r rig, _ trace.Ref) {
		r.export(1, answering(ourText)...)
		press := trace.Ref{Key: "press", Text: ourText, Press: true, Thread: ourTS}
		r.Begin(press)
		press.Message = replyTS
		r.export(2, agentSpan(1, 0, "desk"))
		r.wantRoots(press)
	})
}
