package cachelab

import (
	"context"

	"example.com/locklab/lock"
	"example.com/locklab/stage5_lua"
	"github.com/redis/go-redis/v9"
)

func noLock(*redis.Client) lock.Func {
	return func(ctx context.Context, _ string, work func(context.Context) error) error { return work(ctx) }
}

// localLock is a mutex within one server, like Java's synchronized. It is a
// channel, so that a cancelled request stops waiting.
func localLock(*redis.Client) lock.Func {
	mutex := make(chan struct{}, 1)
	return func(ctx context.Context, _ string, work func(context.Context) error) error {
		select {
		case mutex <- struct{}{}:
		default:
			arrive(ctx)
			select {
			case mutex <- struct{}{}:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		defer func() { <-mutex }()
		return work(ctx)
	}
}

func redisLock(rdb *redis.Client) lock.Func {
	withStage5 := stage5_lua.New(rdb, longTTL)
	return func(ctx context.Context, key string, work func(context.Context) error) error {
		arrive(ctx)
		return withStage5(ctx, key, work)
	}
}

// bothLocks puts the server's mutex in front of stage 5. Where every request needs
// a turn, that lets a large run end: one request for each server polls Redis.
func bothLocks(rdb *redis.Client) lock.Func {
	withMutex, withStage5 := localLock(rdb), redisLock(rdb)
	return func(ctx context.Context, key string, work func(context.Context) error) error {
		return withMutex(ctx, key, func(ctx context.Context) error { return withStage5(ctx, key, work) })
	}
}
