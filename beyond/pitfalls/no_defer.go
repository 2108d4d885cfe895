package pitfalls

import (
	"context"
	"errors"
	"time"

	"example.com/locklab/lock"
	"github.com/redis/go-redis/v9"
)

// NoDefer is stage 1 with a release that only the normal path reaches.
//
// Mistake: a panic in the work skips the DEL, and the key has no TTL.
// Cure: defer the release as soon as the lock is acquired (in Java, finally).
func NoDefer(rdb redis.UniversalClient, ttl time.Duration) lock.Func {
	return func(ctx context.Context, key string, work func(context.Context) error) error {
		err := acquire(ctx, key, ttl, func(ctx context.Context) (bool, error) {
			return rdb.Do(ctx, "SETNX", key, "111").Bool()
		})
		if err != nil {
			return err
		}
		err = lock.RunWork(ctx, work)
		// The mistake: a panic never gets here.
		return errors.Join(err, rdb.Del(context.WithoutCancel(ctx), key).Err())
	}
}
