// Package stage6_watchdog renews the lock while the work runs, as Redisson does.
//
// Every third of the TTL, a script compares the token and resets the TTL. The
// renewals stop when the work returns or panics. If one finds the lock gone, or
// Redis confirms none for a whole TTL, the work's context is cancelled, and its
// context.Cause wraps lock.ErrLost. The loop is in beyond/internal/watchdog.
//
// Fixes: slow work keeps its lock, so the TTL only has to outlast a pause.
// An acquire that fails or times out is released too, in case Redis ran it.
// Still open: a paused process pauses its watchdog too. It wakes up inside the
// work, beside the next holder, and writes before it hears of the loss.
package stage6_watchdog

import (
	"context"
	"time"

	"example.com/locklab/beyond/internal/watchdog"
	"example.com/locklab/lock"
	"github.com/redis/go-redis/v9"
)

// New returns the lock of this stage.
func New(rdb redis.UniversalClient, ttl time.Duration) lock.Func {
	// Like lock.New, but it renews the lease from TryLock until Unlock.
	return watchdog.New(rdb, ttl, func(lease *watchdog.Lease) lock.Mutex {
		return mutex{lease}
	})
}

type mutex struct{ *watchdog.Lease }

func (m mutex) TryLock(ctx context.Context) (bool, error) {
	return m.Redis.SetNX(ctx, m.Key, m.Token, m.TTL).Result()
}

var release = redis.NewScript(`
if redis.call("GET", KEYS[1]) == ARGV[1] then
	return redis.call("DEL", KEYS[1])
end
return 0`)

func (m mutex) Unlock(ctx context.Context) error {
	deleted, err := release.Run(ctx, m.Redis, []string{m.Key}, m.Token).Int()
	if err == nil && deleted == 0 {
		return lock.ErrLost
	}
	return err
}
