// Package lock holds what all stages share: the shape of a lock, the wait for
// it, and the release on every way out. A stage adds only its Redis commands.
package lock

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// Func runs work while holding the lock named key. It tries for the lock until
// ctx ends. Its error holds the work's error and the release's, if they failed.
//
// A silent Redis can keep it for longer: go-redis waits for a reply past ctx's
// deadline, unless the client sets ContextTimeoutEnabled. With that option and a
// deadline, stages 6 to 8 return within 100ms of the deadline (or of work that
// outlasts it), and clean up in the background. Stages 1 to 5 wait for their release.
type Func func(ctx context.Context, key string, work func(context.Context) error) error

// Mutex is one caller's claim on one key.
type Mutex interface {
	// TryLock tries once. It returns true with an error when it failed but may
	// have left the key behind, so that Unlock gets to clean up.
	TryLock(ctx context.Context) (bool, error)
	// Unlock releases the lock, or returns ErrLost if it finds the lock gone.
	Unlock(ctx context.Context) error
}

// The errors of a Func, for use with errors.Is. The first two speak of that call
// alone, never of a lock that its work acquired.
var (
	// ErrNotAcquired means that the work did not run. It wraps the reason.
	ErrNotAcquired = errors.New("lock not acquired")
	// ErrLost means that the work ran, but the lock did not last to its end.
	ErrLost = errors.New("lock lost before its release")
	// ErrInvalidTTL refuses a TTL that Redis cannot keep.
	ErrInvalidTTL = errors.New("lock TTL must be at least 1ms")
)

// RetryInterval is the time between two tries for a lock that another holds.
const RetryInterval = 100 * time.Millisecond

// New makes a Func that asks newMutex for a fresh Mutex on every call.
func New(ttl time.Duration, newMutex func(key string) Mutex) Func {
	return func(ctx context.Context, key string, work func(context.Context) error) (err error) {
		// go-redis turns a TTL of 0 into a key that never expires.
		if ttl < time.Millisecond {
			return fmt.Errorf("%w: %q: %w, got %v", ErrNotAcquired, key, ErrInvalidTTL, ttl)
		}
		mutex := newMutex(key)
		acquired, waitErr := wait(ctx, mutex)
		if acquired {
			// Deferred, so that it runs after a panic. Detached from ctx, because
			// go-redis sends nothing on a cancelled context.
			defer func() {
				unlockErr := mutex.Unlock(context.WithoutCancel(ctx))
				// A failed try had no lock to lose.
				if unlockErr != nil && (waitErr == nil || !errors.Is(unlockErr, ErrLost)) {
					err = errors.Join(err, fmt.Errorf("release %q: %w", key, unlockErr))
				}
			}()
		}
		if waitErr != nil {
			return fmt.Errorf("%w: %q: %w", ErrNotAcquired, key, waitErr)
		}
		return RunWork(ctx, work)
	}
}

// wait tries until the lock is acquired, Redis fails or ctx ends.
func wait(ctx context.Context, mutex Mutex) (acquired bool, err error) {
	for ctx.Err() == nil {
		if acquired, err = mutex.TryLock(ctx); acquired || err != nil {
			return acquired, err
		}
		select {
		case <-ctx.Done():
		case <-time.After(RetryInterval):
		}
	}
	return false, ctx.Err()
}
