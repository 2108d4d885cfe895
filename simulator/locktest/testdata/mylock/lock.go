// Package mylock is a lock from another module. It keeps its holder in a hash.
package mylock

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"example.com/locklab/lock"
	"github.com/redis/go-redis/v9"
)

var acquire = redis.NewScript(`
if redis.call("HSETNX", KEYS[1], "holder", ARGV[1]) == 0 then return 0 end
return redis.call("PEXPIRE", KEYS[1], ARGV[2])`)

var release = redis.NewScript(`
if redis.call("HGET", KEYS[1], "holder") ~= ARGV[1] then return 0 end
return redis.call("DEL", KEYS[1])`)

// New makes one try. The simulator calls again if the work did not run.
func New(rdb redis.UniversalClient, ttl time.Duration) lock.Func {
	return func(ctx context.Context, key string, work func(context.Context) error) (err error) {
		keys, token := []string{"locks:" + key}, rand.Text()
		acquired, err := acquire.Run(ctx, rdb, keys, token, ttl.Milliseconds()).Bool()
		if !acquired {
			return errors.Join(lock.ErrNotAcquired, err)
		}
		defer func() {
			err = errors.Join(err, release.Run(context.WithoutCancel(ctx), rdb, keys, token).Err())
		}()
		return lock.RunWork(ctx, work)
	}
}
