package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

const (
	lockPatience = 10 * time.Minute
	lockRetry    = 100 * time.Millisecond
)

// ErrLocked means that another run kept the state folder for too long.
var ErrLocked = errors.New("gave up after ten minutes of waiting")

// Lock takes the state folder for one run, in owner's name, until unlock is
// called or the process dies. If another run has it, Lock calls waiting once,
// unless that is nil, and gives up after ten minutes.
func (s *Store) Lock(ctx context.Context, owner string, waiting func(holder string)) (unlock func(), err error) {
	lock := s.runLock()
	held, err := lock.TryLock()
	if err == nil && !held {
		if waiting != nil {
			waiting(holder(lock))
		}
		err = await(ctx, lock)
	}
	if err != nil {
		return nil, fmt.Errorf("lock %s for a run: %w", s.dir, err)
	}
	// The name only tells others whom they wait for. The lock holds without it.
	_ = os.WriteFile(lock.Path(), []byte(owner), 0o600)
	return sync.OnceFunc(func() {
		_ = os.Truncate(lock.Path(), 0)
		lock.Close()
	}), nil
}

func (s *Store) runLock() *flock.Flock { return flock.New(filepath.Join(s.dir, "run.lock")) }

// ErrClaimed means that a live process is playing the run.
var ErrClaimed = errors.New("another process is playing it")

// Claim takes one run for this process, until release is called or the process dies. It does not wait.
func (s *Store) Claim(runID string) (release func(), err error) {
	lock := flock.New(filepath.Join(s.dir, "run-"+runID+".lock"))
	held, err := lock.TryLock()
	if err == nil && !held {
		err = ErrClaimed
	}
	if err != nil {
		return nil, fmt.Errorf("claim run %s: %w", runID, err)
	}
	return func() {
		_ = os.Remove(lock.Path())
		lock.Close()
	}, nil
}

func await(caller context.Context, lock *flock.Flock) error {
	ctx, cancel := context.WithTimeout(caller, lockPatience)
	defer cancel()
	_, err := lock.TryLockContext(ctx, lockRetry)
	if err != nil && ctx.Err() != nil && caller.Err() == nil {
		return fmt.Errorf("%w for %s; try again once that is over, or stop it", ErrLocked, holder(lock))
	}
	return err
}

func holder(lock *flock.Flock) string {
	name, _ := os.ReadFile(lock.Path())
	return cmp.Or(string(name), "another run")
}
