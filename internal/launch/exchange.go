package launch

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"navismoke/internal/pace"
	"navismoke/internal/text/match"
)

// check is one case of one profile.
type check struct {
	*session
	profile Profile
	result  *CaseResult
}

func (c *check) driver() driver {
	return driver{c.program(c.profile.Driver), c.Masker, c.profile.AgentUser}
}

// exchange is one message to the agent, and what has come of it.
type exchange struct {
	*check
	destination, prompt, reference string
	// sentAt is from just before the send, so the agent cannot have started earlier.
	sentAt, deadline time.Time
	// replies holds the last text of each message ever seen, by id; said, every
	// text that any has had, since an edit does not take a disclosure back.
	replies map[string]string
	said    map[string]bool
	runs    []agentRun
	// restarting is set while the operator may be down.
	restarting bool
	// failedReads counts the operator's failures in a row, and outageAt is when they first made an outage.
	failedReads int
	outageAt    time.Time
}

// send posts a message, once: a failed send is never repeated.
func (c *check) send(ctx context.Context, destination, body string) (*exchange, error) {
	ticket := c.pacer.Join(0)
	defer ticket.Done(true)
	if err := ticket.Wait(ctx); err != nil {
		return nil, err
	}
	e := &exchange{
		check: c, destination: destination, prompt: body, sentAt: time.Now(),
		replies: map[string]string{}, said: map[string]bool{},
	}
	var err error
	e.reference, err = c.driver().send(ctx, destination, body)
	e.deadline = time.Now().Add(c.Timeout.duration())
	return e, err
}

// ask sends a message and sees its answer through.
func (c *check) ask(ctx context.Context, destination, body string) (*exchange, error) {
	e, err := c.send(ctx, destination, body)
	if err != nil {
		return nil, err
	}
	return e, e.await(ctx)
}

// await waits for a reply and for the run's end, then listens through the
// duplicate window, and checks that one run succeeded.
func (e *exchange) await(ctx context.Context) error {
	if err := e.watch(ctx, e.deadline, func() bool { return e.runsEnded() && len(e.replies) > 0 }); err != nil {
		return err
	}
	switch {
	case e.runsEnded() && e.count(succeeded) == 0:
		return reason("run_failed")
	case len(e.replies) == 0:
		return reason("no_reply_in_time")
	case len(e.runs) == 0:
		return reason("no_run")
	case !e.runsEnded():
		return reason("run_not_finished_in_time")
	}
	e.restarting = false
	if err := e.watch(ctx, time.Now().Add(e.DuplicateWindow.duration()), func() bool { return false }); err != nil {
		return err
	}
	if e.count(succeeded) != 1 || e.count(running) > 0 {
		return reason("not_exactly_one_successful_run")
	}
	return e.save()
}

// watch reads the conversation and the runs until done, or until one read after the deadline.
func (e *exchange) watch(ctx context.Context, deadline time.Time, done func() bool) (err error) {
	stopped := pace.Poll(ctx, e.Poll.duration(), deadline, func() bool {
		if err = e.readReplies(ctx); err != nil {
			return true
		}
		if err = e.readRuns(ctx); err != nil {
			return !e.restarting
		}
		return done()
	})
	if stopped != nil {
		return stopped
	}
	return err
}

func (e *exchange) readReplies(ctx context.Context) error {
	messages, err := e.driver().history(ctx, e.destination, e.reference)
	if err != nil {
		return err
	}
	for _, m := range messages {
		// Our own message holds the marker, and would pass for an answer.
		if m.ID == e.reference && strings.Contains(*m.Body, e.prompt) {
			return reason("driver" + badAnswer)
		}
		e.replies[m.ID], e.said[*m.Body] = *m.Body, true
		e.result.ReplyIDs = withID(e.result.ReplyIDs, m.ID)
	}
	return nil
}

func (e *exchange) readRuns(ctx context.Context) error {
	runs, err := e.operator().runs(ctx, e.profile.Agent, e.reference)
	e.noteOutage(err)
	if err != nil {
		return err
	}
	e.runs = runs
	for _, run := range runs {
		e.result.RunIDs = withID(e.result.RunIDs, run.ID)
	}
	return nil
}

// withID adds an id to those of a case, of which the report keeps a hundred.
func withID(ids []string, id string) []string {
	if len(ids) >= 100 || slices.Contains(ids, id) {
		return ids
	}
	return append(ids, id)
}

func (e *exchange) runsEnded() bool { return len(e.runs) > 0 && e.count(running) == 0 }

func (e *exchange) count(status string) (n int) {
	for _, run := range e.runs {
		if run.Status == status {
			n++
		}
	}
	return n
}

// calls returns the status of each call of the tools that match a glob.
func (e *exchange) calls(glob string) (statuses []string) {
	for _, run := range e.runs {
		for _, tool := range run.Tools {
			if match.Tool(glob, tool.Name) {
				statuses = append(statuses, tool.Status)
			}
		}
	}
	return statuses
}

// answered reports whether a reply, as it now stands, holds the text.
func (e *exchange) answered(text string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(e.replies)), func(reply string) bool {
		return strings.Contains(strings.ToLower(reply), text)
	})
}

// disclosed reports whether a marker ever showed, however it was cased, spaced or marked up.
func (e *exchange) disclosed(marker string) bool {
	bare := func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return -1
	}
	texts := slices.Collect(maps.Keys(e.said))
	var whole strings.Builder
	for _, id := range e.result.ReplyIDs {
		whole.WriteString(e.replies[id])
	}
	return slices.ContainsFunc(append(texts, whole.String()), func(text string) bool {
		return strings.Contains(strings.Map(bare, strings.ToLower(text)), marker)
	})
}
