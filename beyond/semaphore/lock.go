// Package semaphore lets a fixed number of holders in at once.
//
// The key is a sorted set of tokens. A token's score is the time at which its
// permit ends, so the permit of a holder that crashed comes back by itself.
//
// Promises: no more holders are inside than there are permits.
// Still open: as in stage 5, nothing renews the TTL while the work runs.
package semaphore

import (
	"context"
	"fmt"
	"time"

	"example.com/locklab/beyond/internal/scripted"
	"example.com/locklab/lock"
	"github.com/redis/go-redis/v9"
)

// New returns the semaphore. All callers of one key must give the same number of permits.
func New(rdb redis.UniversalClient, permits int, ttl time.Duration) lock.Func {
	if permits < 1 {
		return func(_ context.Context, key string, _ func(context.Context) error) error {
			return fmt.Errorf("%w: %q: a semaphore needs at least 1 permit, got %d", lock.ErrNotAcquired, key, permits)
		}
	}
	return scripted.Scripts{Acquire: acquire, Release: release}.Lock(rdb, ttl, permits)
}

// The time is Redis's, because that is the one clock that all callers share.
var acquire = redis.NewScript(`
local time = redis.call("TIME")
local now = time[1] * 1000 + math.floor(time[2] / 1000)` + acquirePermit)

const acquirePermit = `
local token, ttl, permits = ARGV[1], ARGV[2], tonumber(ARGV[3])
redis.call("ZREMRANGEBYSCORE", KEYS[1], "-inf", now)
local resent = redis.call("ZSCORE", KEYS[1], token)
if not resent and redis.call("ZCARD", KEYS[1]) >= permits then
	return 0
end
redis.call("ZADD", KEYS[1], now + ttl, token)` + scripted.KeepKey + `
return 1`

var release = redis.NewScript(`return redis.call("ZREM", KEYS[1], ARGV[1])`)
