package smoke

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"navismoke/internal/record"
	"navismoke/internal/record/history"
	"navismoke/runner"
)

// storeRetry is the time between two tries to store the runs that the history could not take.
const storeRetry = 5 * time.Second

// ErrNotServed means that a run was left unfinished on a target which the bot no longer has.
var ErrNotServed = errors.New("this bot no longer serves its environment, and will not go on with it; ask for a new run")

// Queue plays the bot's runs one at a time, in the order of their requests.
type Queue struct {
	suite *Suite
	wake  chan struct{}

	mu      sync.Mutex // guards the rest
	waiting []*job
	current *job
	// unstored are the runs that are over and whose end the history may lack,
	// oldest first. They are answered from memory. There cannot be many, since a
	// history that cannot be written takes no new run.
	unstored []*job
}

type job struct {
	id      string
	request record.Request
	// begun is set on a run that started, or was stopped, before a restart.
	begun bool
	// cancelled says why the run must not go on, even if the history could not record that.
	cancelled string
	cancel    context.CancelCauseFunc
	journal   *record.Journal
}

// NewQueue returns the queue as the bot last left it.
func NewQueue(suite *Suite) (*Queue, error) {
	q := &Queue{suite: suite, wake: make(chan struct{}, 1)}
	runs, err := suite.unfinished(true)
	for _, run := range runs {
		j := &job{id: run.ID, request: run.Request, cancelled: run.Cancelled}
		j.request.Target = suite.TargetOf(run).Name // the environment may have moved to another name
		if time.Since(run.UpdatedAt) > maxPause {
			j.cancelled = errTooOld.Error()
		}
		j.begun = run.Phase != record.Queued || j.cancelled != "" || suite.History.MarkedEnded(run.ID)
		q.waiting = append(q.waiting, j)
	}
	return q, err
}

func (q *Queue) jobs() []*job {
	if q.current == nil {
		return q.waiting
	}
	return append([]*job{q.current}, q.waiting...)
}

// Work plays runs until ctx ends, and hands each to ended. The run then in
// progress, like those that wait, is left in the history for the next start.
func (q *Queue) Work(ctx context.Context, ended func(*record.Run)) {
	defer q.storeEnded()
	process, suspend := context.WithCancelCause(context.WithoutCancel(ctx))
	defer suspend(nil)
	defer context.AfterFunc(ctx, func() { suspend(runner.ErrSuspended) })()
	for ctx.Err() == nil {
		var retry <-chan time.Time
		if !q.storeEnded() {
			retry = time.After(storeRetry)
		}
		running, cancel := context.WithCancelCause(process)
		if j := q.next(cancel); j != nil {
			q.play(running, process, j, ended)
		} else {
			select {
			case <-q.wake:
			case <-retry:
			case <-ctx.Done():
			}
		}
		cancel(nil)
	}
}

func (q *Queue) next(cancel context.CancelCauseFunc) *job {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) > 0 {
		q.current = q.waiting[0]
		q.waiting = slices.Delete(q.waiting, 0, 1)
		q.current.cancel = cancel
	}
	return q.current
}

func (q *Queue) play(ctx, process context.Context, j *job, ended func(*record.Run)) {
	run, err := q.suite.execute(ctx, process, j.id, j.request.File, func(journal *record.Journal) {
		q.mu.Lock()
		defer q.mu.Unlock()
		if j.journal = journal; j.cancelled != "" {
			journal.Record(record.Event{Kind: record.RunCancelled, Text: j.cancelled})
		}
	})
	if err != nil {
		q.suite.Log.Error().Err(err).Str("run", j.id).Msg("run not played")
	}
	q.mu.Lock()
	q.current = nil
	if errors.Is(err, errBusy) {
		q.waiting = slices.Insert(q.waiting, 0, j)
	} else if err != nil {
		run = q.refuse(j, err.Error())
	}
	over := run != nil && (run.Phase == record.Reported || run.Phase == record.Refused)
	if over {
		q.keepUntilStored(j)
	} else if run != nil {
		// It is suspended. Until the bot has stopped, a client must still see it as waiting.
		q.waiting = slices.Insert(q.waiting, 0, &job{id: j.id, request: j.request, begun: true})
	}
	q.mu.Unlock()
	if over {
		ended(j.journal.Snapshot())
	}
}

// refuse ends a job without playing it.
func (q *Queue) refuse(j *job, why string) *record.Run {
	run := &record.Run{ID: j.id, Phase: record.Queued, Request: q.suite.asStored(j.request), QueuedAt: time.Now()}
	if target, err := q.suite.TargetNamed(j.request.Target); err == nil {
		run.Setup.Environment = target.Config.Trace.Environment
	}
	x := q.suite.newExecution(run)
	x.journal.Record(record.Event{Kind: record.RunRefused, Text: why})
	x.close()
	j.journal = x.journal
	return x.run
}

// keepUntilStored has storeEnded see to a job that is over. The caller holds q.mu.
func (q *Queue) keepUntilStored(j *job) {
	q.unstored = append(q.unstored, j)
	q.signal()
}

// signal wakes Work.
func (q *Queue) signal() {
	select {
	case q.wake <- struct{}{}:
	default:
	}
}

// storeEnded stores what the history lacks of the runs that are over, and reports whether it now has it all.
func (q *Queue) storeEnded() bool {
	q.mu.Lock()
	jobs := slices.Clone(q.unstored)
	q.mu.Unlock()
	stored := slices.DeleteFunc(jobs, func(j *job) bool { return j.journal.Flush() != nil })

	q.mu.Lock()
	defer q.mu.Unlock()
	q.unstored = slices.DeleteFunc(q.unstored, func(j *job) bool { return slices.Contains(stored, j) })
	return len(q.unstored) == 0
}

// Cancel stops the current run, which is still reported, and drops those that
// wait. It returns the ids of all of them. They are cancelled even if the error
// says that the history could not record it.
func (q *Queue) Cancel(why string) (ids []string, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, j := range q.jobs() {
		ids, j.cancelled = append(ids, j.id), why
		if j == q.current || j.begun {
			// It may have turns out, so it is cut short and reported. This record keeps a restart from undoing that.
			note := q.suite.newExecution(&record.Run{ID: j.id})
			err = errors.Join(err, note.journal.Append(record.Event{Kind: record.RunCancelled, Text: why}))
		} else {
			q.refuse(j, why)
			q.keepUntilStored(j)
			err = errors.Join(err, j.journal.Flush())
		}
	}
	if q.current != nil {
		q.current.cancel(errors.New(why))
	}
	q.waiting = slices.DeleteFunc(q.waiting, func(j *job) bool { return !j.begun })
	return ids, err
}

// Status calls read with the current run, if there is one, and returns the ids of those that wait.
func (q *Queue) Status(read func(*record.Run)) (waiting []string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, j := range q.jobs() {
		if j.journal != nil {
			j.journal.View(read)
		} else {
			waiting = append(waiting, j.id)
		}
	}
	return waiting
}

// Run returns a run as it stands, whether it is queued, in progress or over.
// The id "last" is the named target's run that finished last.
func (q *Queue) Run(targetName, id string) (*record.Run, error) {
	target, err := q.suite.TargetNamed(targetName)
	if err != nil {
		return nil, err
	}
	q.mu.Lock()
	ours := slices.ContainsFunc(q.jobs(), func(j *job) bool { return strings.EqualFold(j.id, strings.TrimSpace(id)) })
	inMemory := slices.Clone(q.unstored)
	if q.current != nil && q.current.journal != nil {
		inMemory = append(inMemory, q.current)
	}
	q.mu.Unlock()
	for _, j := range slices.Backward(inMemory) {
		if strings.EqualFold(j.id, strings.TrimSpace(id)) {
			return j.journal.Snapshot(), nil
		}
		if history.IsLast(id) {
			run := j.journal.Snapshot()
			finished := run.Phase == record.Finished || run.Phase == record.Reported
			if finished && q.suite.TargetOf(run) == target {
				return run, nil
			}
		}
	}
	run, err := q.suite.HistoryOf(target).Load(id)
	if err == nil && !ours && !history.IsLast(id) && run.Phase != record.Reported && run.Phase != record.Refused {
		// Whoever waits for it must not wait for ever.
		if served, err := q.suite.History.Served(run.ID); err == nil && served {
			return nil, fmt.Errorf("run %s is %s, but %w", run.ID, run.Phase, ErrNotServed)
		}
	}
	return run, err
}

// History returns the runs and results of the named target.
func (q *Queue) History(targetName string) (history.Environment, error) {
	target, err := q.suite.TargetNamed(targetName)
	if err != nil {
		return history.Environment{}, err
	}
	return q.suite.HistoryOf(target), nil
}
