// Package solution answers exercise 4.
//
// Redis runs no other command during a script, so the comparison still holds at the DEL.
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

var release = redis.NewScript(`
if redis.call("GET", KEYS[1]) ~= ARGV[1] then
	return 0
end
return redis.call("DEL", KEYS[1])`)

func (m mutex) Unlock(ctx context.Context) error {
	return given.Released(release.Run(ctx, m.Redis, []string{m.Key}, m.Token).Int64())
}
