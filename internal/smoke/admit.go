package smoke

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"navismoke/internal/record"
	"navismoke/internal/record/history"
)

// maxWaiting bounds the requests that wait behind the current run.
const maxWaiting = 20

// ErrQueueFull refuses a request while too many wait.
var ErrQueueFull = fmt.Errorf("%d runs are waiting already; try again when they are done", maxWaiting)

// Admission says what became of a request.
type Admission int

// Only Accepted adds a run.
const (
	Accepted Admission = iota
	// Joined: an equal request was waiting.
	Joined
	// Repeated: a request with this key came before.
	Repeated
	// Rerunning: that report's re-run is queued or running.
	Rerunning
)

// Receipt answers a request with the run that serves it.
type Receipt struct {
	RunID     string
	Admission Admission
	// Ahead is the number of runs before it.
	Ahead int
	// Differs is set when the key of a Repeated request first came with another request.
	Differs bool
}

// Key names a request across redeliveries, by its source and the id that it has there, if any.
func Key(source, id string) string {
	if id == "" {
		return ""
	}
	return source + ":" + id
}

// Knows reports whether a request with that key has come before.
func (q *Queue) Knows(key string) bool {
	_, err := q.suite.History.ByKey(key)
	return err == nil
}

// Submit queues a request. A key, if given, identifies the request across
// redeliveries and restarts.
func (q *Queue) Submit(request record.Request, key string) (Receipt, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	store := q.suite.History
	asked := q.fingerprint(request)
	if key != "" {
		if run, err := store.ByKey(key); err == nil {
			differs := fingerprintIn(run.Setup.Environment, run.Request) != q.fingerprint(q.suite.asStored(request))
			return Receipt{RunID: run.ID, Admission: Repeated, Differs: differs}, nil
		} else if !errors.Is(err, history.ErrNotFound) {
			return Receipt{}, err
		}
	}
	jobs := q.jobs()
	for ahead, j := range jobs {
		receipt := Receipt{RunID: j.id, Admission: Joined, Ahead: ahead}
		if request.RerunOf != "" && request.RerunOf == j.request.RerunOf {
			receipt.Admission = Rerunning
		} else if j == q.current || j.begun || q.fingerprint(j.request) != asked {
			// A run that has started may predate the deploy that this request is about.
			continue
		}
		if key == "" {
			return receipt, nil
		}
		return receipt, store.AddKey(j.id, key)
	}
	if len(q.waiting) >= maxWaiting {
		return Receipt{}, ErrQueueFull
	}
	id, err := q.suite.Create(request, history.Origin{Served: true, Key: key})
	if err != nil {
		return Receipt{}, err
	}
	q.waiting = append(q.waiting, &job{id: id, request: request})
	q.signal()
	return Receipt{RunID: id, Ahead: len(jobs)}, nil
}

// fingerprint is equal for requests that ask for the same run in the same environment, whoever asks.
func (q *Queue) fingerprint(r record.Request) string {
	target, err := q.suite.TargetNamed(r.Target)
	if err != nil {
		return "" // like no request that was accepted
	}
	return fingerprintIn(target.Config.Trace.Environment, r)
}

func fingerprintIn(environment string, r record.Request) string {
	r.Target = environment
	r.IDs, r.Tags, r.SkipTags, r.Repeat, r.User = wordSet(r.IDs), wordSet(r.Tags), wordSet(r.SkipTags), max(r.Repeat, 1), ""
	encoded, _ := json.Marshal(r) // strings, numbers and lists always encode
	return fmt.Sprintf("%x", sha256.Sum256(encoded))
}

func wordSet(words []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(strings.Fields(strings.ToLower(strings.Join(words, " "))))))
}

// Check says why a request would be refused if it started now.
func (q *Queue) Check(request record.Request) error {
	_, _, err := q.suite.Plan(request)
	return err
}
