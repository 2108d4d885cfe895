// Package solution answers exercise 5.
//
// It renews every third of the TTL, so one renewal may fail. The script compares
// the token, because after a pause the key may be another's.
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
	return given.WithWatchdog(rdb, ttl, keepAlive)
}

var renew = redis.NewScript(`
if redis.call("GET", KEYS[1]) ~= ARGV[1] then
	return 0
end
return redis.call("PEXPIRE", KEYS[1], ARGV[2])`)

func keepAlive(ctx context.Context, m given.Mutex) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(m.TTL / 3):
		}
		held, err := renew.Run(ctx, m.Redis, []string{m.Key}, m.Token, m.TTL.Milliseconds()).Bool()
		if err == nil && !held {
			return // the lock is lost; stage 6 also tells the work
		}
	}
}
