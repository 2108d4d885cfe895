package pitfalls

import (
	"context"
	"errors"
	"time"

	"example.com/locklab/lock"
	"github.com/redis/go-redis/v9"
)

// LoserUnlocks tries once, and cleans up whether it got the lock or not.
//
// Mistake: a worker that finds the lock held deletes it on its way out.
// Cure: defer the release only after the lock is acquired, and compare the token.
// Reference: https://github.com/celery/celery/pull/4344
func LoserUnlocks(rdb redis.UniversalClient, ttl time.Duration) lock.Func {
	return func(ctx context.Context, key string, work func(context.Context) error) error {
		acquired, err := rdb.SetNX(ctx, key, "111", ttl).Result()
		// The mistake: this is deferred before anyone has checked the result.
		defer func() {
			rdb.Del(context.WithoutCancel(ctx), key)
		}()
		if !acquired {
			return errors.Join(lock.ErrNotAcquired, err)
		}
		return lock.RunWork(ctx, work)
	}
}
