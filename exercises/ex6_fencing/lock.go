// Package ex6_fencing is exercise 6: stop the overselling.
//
// No watchdog helps a frozen process: it wakes up and writes a stale stock. But the
// stock remembers the highest fencing number that it has seen, and refuses lower
// ones. Give each grant a number that makes this work.
//
// Flawed on purpose. HINT.md helps. To have your answer judged:
//
//	go test -v ./exercises/ex6_fencing -judge
package ex6_fencing

import (
	"context"
	"time"

	"example.com/locklab/exercises/given"
	"example.com/locklab/lock"
	"github.com/redis/go-redis/v9"
)

// New returns the lock to be judged.
func New(rdb redis.UniversalClient, ttl time.Duration) lock.Func {
	return given.WithFencing(rdb, ttl, acquire)
}

// acquire tries once. It returns the grant's fencing number, or 0 if another holds the lock.
func acquire(ctx context.Context, m given.Mutex) (int64, error) {
	if acquired, err := m.TryLock(ctx); !acquired {
		return 0, err
	}
	// Your turn: with one number for all, the stock cannot tell old from new.
	return 1, nil
}
