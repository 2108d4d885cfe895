// Package solution answers exercise 1.
//
// One command sets the key and its TTL, so a crash comes before both or after both.
package solution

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
	// Despite its name, this sends SET with NX and the TTL.
	return m.Redis.SetNX(ctx, m.Key, m.Token, m.TTL).Result()
}
