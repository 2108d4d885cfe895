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
// Mistake: a worker that finds the lock taken deletes it on its way out.
// Cure: defer the release only after the take has succeeded, and compare the token.
// Reference: https://github.com/celery/celery/pull/4344
func LoserUnlocks(rdb redis.UniversalClient, ttl time.Duration) lock.Func {
	return func(ctx context.Context, key string, work func(context.Context) error) error {
		taken, err := rdb.SetNX(ctx, key, "111", ttl).Result()
		// The mistake: this is deferred before anyone has looked at taken.
		defer func() {
			rdb.Del(context.WithoutCancel(ctx), key)
		}()
		if !taken {
			return errors.Join(lock.ErrNotAcquired, err)
		}
		return lock.RunWork(ctx, work)
	}
}
