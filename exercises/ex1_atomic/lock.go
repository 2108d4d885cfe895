// Package ex1_atomic is exercise 1: make TryLock atomic.
//
// A worker that dies at the wrong moment leaves this lock held for ever.
// Change TryLock so that there is no such moment.
//
// Flawed on purpose. HINT.md helps. To have your answer judged:
//
//	go test -v ./exercises/ex1_atomic -judge
package ex1_atomic

import (
	"context"
	"time"

	"example.com/locklab/exercises/given"
	"example.com/locklab/lock"
	"github.com/redis/go-redis/v9"
)

// New returns the lock to be judged.
func New(rdb redis.UniversalClient, ttl time.Duration) lock.Func {
	return given.New(rdb, ttl, func(m given.Mutex) lock.Mutex { return mutex{m} })
}

type mutex struct{ given.Mutex }

func (m mutex) TryLock(ctx context.Context) (bool, error) {
	// Your turn: where can a crash strike in here?
	if acquired, err := m.Redis.Do(ctx, "SETNX", m.Key, m.Token).Bool(); !acquired {
		return false, err
	}
	return true, m.Redis.PExpire(ctx, m.Key, m.TTL).Err()
}
