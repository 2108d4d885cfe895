package cachelab

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"example.com/locklab/lock"
	"example.com/locklab/stage5_lua"
	"github.com/redis/go-redis/v9"
)

func (lab) noLock(*redis.Client) lock.Func {
	return func(ctx context.Context, _ string, work func(context.Context) error) error { return work(ctx) }
}

// localLock is a mutex within one server, like Java's synchronized. It is a
// channel, so that a cancelled request stops waiting.
func (lab) localLock(*redis.Client) lock.Func {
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

// retryDelay replaces lock.RetryInterval, which would add 100 ms to a run for each
// server. However many servers wait, they try about once a millisecond in all.
func (l lab) retryDelay() time.Duration {
	return rand.N(time.Duration(2*len(l.servers)) * time.Millisecond)
}

// redisLock is stage 5 behind the server's mutex, so that one request for each
// server polls Redis rather than all of them.
func (l lab) redisLock(rdb *redis.Client) lock.Func {
	withMutex, withStage5 := l.localLock(rdb), stage5_lua.New(noWaiting{rdb}, longTTL)
	return func(ctx context.Context, key string, work func(context.Context) error) error {
		return withMutex(ctx, key, func(ctx context.Context) error {
			for {
				if err := withStage5(ctx, key, work); !errors.Is(err, errTaken) {
					return err
				}
				arrive(ctx)
				time.Sleep(l.retryDelay())
			}
		})
	}
}

var errTaken = errors.New("another server holds the lock")

// noWaiting turns a refused SET NX into an error, which ends a lock's wait.
type noWaiting struct{ *redis.Client }

func (c noWaiting) SetNX(ctx context.Context, key string, value any, ttl time.Duration) *redis.BoolCmd {
	reply := c.Client.SetNX(ctx, key, value, ttl)
	if reply.Err() == nil && !reply.Val() {
		reply.SetErr(errTaken)
	}
	return reply
}
