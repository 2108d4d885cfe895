// Package solution answers exercise 6.
//
// Redis counts the grants, in a key that outlives the lock. A failover can lose
// that counter; stage 7 deals with that too.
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
	return given.WithFencing(rdb, ttl, acquire)
}

var acquireAndCount = redis.NewScript(`
if not redis.call("SET", KEYS[1], ARGV[1], "NX", "PX", ARGV[2]) then
	return 0
end
return redis.call("INCR", KEYS[2])`)

func acquire(ctx context.Context, m given.Mutex) (int64, error) {
	keys := []string{m.Key, m.Key + ":fence"}
	return acquireAndCount.Run(ctx, m.Redis, keys, m.Token, m.TTL.Milliseconds()).Int64()
}
