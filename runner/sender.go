package runner

import (
	"context"
	"slices"

	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/trace"
	"navismoke/internal/turn"
)

// markSender records the test user's newest trace from before the run. Without
// that mark, no trace is matched by its sender.
func (r *run) markSender(ctx context.Context) {
	if r.slack.Begun() || r.journal.Snapshot().SenderMark != nil {
		return
	}
	if roots, ok := r.senderRoots(ctx, "Matching traces by sender was off for this run: "); ok {
		marked := record.Event{Kind: record.SenderMarked}
		if len(roots) > 0 {
			marked.Text = roots[len(roots)-1].ID
		}
		r.journal.Record(marked)
	}
}

// senderRoots reads the test user's traces, oldest first, or notes why it could not.
func (r *run) senderRoots(ctx context.Context, note string) (roots []evidence.Root, ok bool) {
	source, ok := r.Source.(trace.Senders)
	if !ok || !r.traced() || r.Config.Trace.SenderEmail == "" {
		return nil, false
	}
	err := r.retryRead(ctx, func() (err error) {
		roots, err = source.RootsBySender(ctx, r.Config.Trace.SenderEmail)
		return err
	})
	if err != nil && ctx.Err() == nil {
		r.journal.Note(note + err.Error())
	}
	return roots, err == nil
}

// matchBySender pairs a turn with a trace if exactly one turn lacks a trace, and exactly one new trace of the test user's is unclaimed.
func (r *run) matchBySender(ctx context.Context) {
	stored := r.journal.Snapshot()
	var untraced []*watch
	for _, f := range r.families {
		for _, i := range f.turns {
			if t := stored.Turns[i]; t.Evidence.Sent != "" && t.TraceID == "" && !t.Scenario.TraceOptional() {
				untraced = append(untraced, f.watches[i])
			}
		}
	}
	if stored.SenderMark == nil || len(untraced) != 1 || untraced[0] == nil {
		return
	}
	w, mark := untraced[0], *stored.SenderMark
	seen := w.state.Evidence
	if seen.Wait != evidence.Reacted && seen.Wait != evidence.Answered || seen.TraceError != "" {
		return
	}
	roots, ok := r.senderRoots(ctx, "Matching traces by sender was not possible: ")
	stale := 1 + slices.IndexFunc(roots, func(root evidence.Root) bool { return root.ID == mark })
	if !ok || stale == 0 && mark != "" {
		return
	}
	roots = slices.DeleteFunc(roots[stale:], func(root evidence.Root) bool {
		return r.slack.HasSent(root.ThreadTS) && root.ThreadTS != seen.TS || root.ThreadTS == seen.ThreadTS
	})
	if len(roots) == 1 && w.await(ctx, turn.LastLook{BySender: roots[0].ID}) == nil {
		w.judgeAgain(ctx)
	}
}
