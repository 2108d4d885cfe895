package given

import (
	"context"
	"time"

	"example.com/locklab/lock"
	"github.com/redis/go-redis/v9"
)

// WithFencing returns a lock whose acquire function also gives a fencing number, or 0 if
// another holds the lock. The work gets the number by lock.WithFence.
func WithFencing(rdb redis.UniversalClient, ttl time.Duration, acquire func(context.Context, Mutex) (int64, error)) lock.Func {
	return func(ctx context.Context, key string, work func(context.Context) error) error {
		claim := &fenced{acquire: acquire}
		withLock := New(rdb, ttl, func(m Mutex) lock.Mutex {
			claim.Mutex = m
			return claim
		})
		return withLock(ctx, key, func(ctx context.Context) error { return work(lock.WithFence(ctx, claim.number)) })
	}
}

type fenced struct {
	Mutex
	acquire func(context.Context, Mutex) (int64, error)
	number  int64
}

func (f *fenced) TryLock(ctx context.Context) (acquired bool, err error) {
	f.number, err = f.acquire(ctx, f.Mutex)
	// An acquire that failed halfway may have left the key, so Unlock must run.
	return f.number != 0 || err != nil, err
}
