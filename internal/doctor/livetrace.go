package doctor

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"navismoke/internal/config"
	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/text/inert"
	"navismoke/internal/trace"
)

func (d *diagnosis) trace(healthy bool) Check {
	ifNone := "if " + d.name + " keeps no traces, set trace.source to none"
	if _, unset := errors.AsType[trace.NotKept](d.SourceErr); unset {
		d.change.Trace.Source = config.SourceNone
		return fail(liveTrace, "not checked, as "+d.SourceErr.Error(), wrongSetUp+"set it or, "+ifNone)
	}
	switch turn := d.seen.Evidence; {
	case d.SourceErr != nil:
		return fail(liveTrace, "not checked, as the traces cannot be read", "see to that or, "+ifNone)
	case d.Source == nil && d.SawSpans != nil && d.SawSpans():
		d.change.Trace.Source = config.SourceOTLP
		return warn(liveTrace, d.name+" exports spans, but trace.source is none, so its calls go unchecked", "set trace.source as below")
	case d.Source == nil:
		return pass(liveTrace, "%s", untraced.Detail)
	case turn.TraceError != "":
		return fail(liveTrace, turn.TraceError, "see to that or, "+ifNone)
	case turn.Tree == nil:
		if healthy {
			d.change.Trace.Source = config.SourceNone
		}
		return fail(liveTrace, "none for the thread "+string(turn.ThreadTS), "see that these are the traces of this very deployment or, "+ifNone)
	}
	return d.judgeTrace()
}

// judgeTrace leaves it to the user whether their own message asked for a write.
func (d *diagnosis) judgeTrace() Check {
	turn := d.seen.Evidence
	strict := d.verdict(turn)
	verdict := strict
	if d.lines = append(d.lines, strict.Lines...); d.Message != "" {
		verdict = d.verdict(turn, "unasked_action")
	}
	found := fmt.Sprintf("%s has status %.40q", turn.Tree.Root().ID, turn.Tree.Root().Status)
	if calls := describeCalls(turn.Tree); calls != "" {
		found += ", and calls " + calls
	}
	switch wrong := traceFailures(verdict); {
	case wrong != "":
		return fail(liveTrace, wrong, d.readLogs())
	case verdict.Status == record.Error && d.verdict(untracedView(turn)).Status != record.Error:
		return fail(liveTrace, verdict.Diverged, tryAgain)
	case !d.Config.Trace.Statuses.Stopped(turn.Tree) && turn.Wait != evidence.Paused:
		return fail(liveTrace, found+", and is still running after "+seconds(d.seen.watched), d.readLogs())
	case strict.Status != verdict.Status:
		return warn(liveTrace, found, "a scenario with this message must account for each call that is no read, as below")
	case turn.BySender:
		return warn(liveTrace, found+", but was found only by its sender", "have "+d.name+" record the thread's ts in thread_ts")
	}
	return pass(liveTrace, "%s", found)
}

func describeCalls(tree evidence.Tree) string {
	var calls []string
	for _, call := range tree.Calls() {
		calls = append(calls, fmt.Sprintf("%s (%s)", inert.Line(call.Name, 60), call.Effect))
	}
	return some(slices.Compact(calls))
}

// traceFailures gives what a verdict found wrong outside the reply.
func traceFailures(verdict record.Verdict) string {
	var texts []string
	for _, f := range verdict.Failures {
		if f.Layer != record.LayerReply {
			texts = append(texts, f.Text)
		}
	}
	return strings.Join(texts, ", and ")
}
