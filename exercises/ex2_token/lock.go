// Package ex2_token is exercise 2: leave another's lock alone.
//
// A holder whose work outlasts the TTL deletes the next holder's lock.
// Change the lock so that it can tell its own key from another's.
//
// Flawed on purpose. HINT.md helps. To have your answer judged:
//
//	go test -v ./exercises/ex2_token -judge
package ex2_token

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
	// Your turn: every holder writes the same value.
	return m.Redis.SetNX(ctx, m.Key, "111", m.TTL).Result()
}

func (m mutex) Unlock(ctx context.Context) error {
	// Your turn: whose key is this by now? If it is not ours, return lock.ErrLost.
	return given.Released(m.Redis.Del(ctx, m.Key).Result())
}
