// Package fencing holds what stages 7 and 8 share: the names of their keys,
// the counter behind fencing numbers, and the receipts for releases.
package fencing

import (
	"context"
	"fmt"
	"time"

	"example.com/locklab/beyond/internal/watchdog"
	"example.com/locklab/lock"
	"github.com/redis/go-redis/v9"
)

// New is watchdog.New for a lock that keeps more keys beside its own.
func New(rdb redis.UniversalClient, ttl time.Duration, newMutex func(*watchdog.Lease, Keys) lock.Mutex) lock.Func {
	withLock := watchdog.New(rdb, ttl, func(lease *watchdog.Lease) lock.Mutex {
		return newMutex(lease, keysOf(lease.Key))
	})
	return func(ctx context.Context, key string, work func(context.Context) error) error {
		if owner, owned := ownerOf(key); owned {
			return fmt.Errorf("%w: %q: the lock %q keeps its data in that key; choose another name", lock.ErrNotAcquired, key, owner)
		}
		return withLock(ctx, key, work)
	}
}

// NextFence is a Lua function that returns the next fencing number, as text.
//
// A failover can lose the counter or set it back, so the number is the server's
// clock in microseconds. The counter only covers for a clock that stands still
// or steps back, so it can expire, after an hour without a grant.
const NextFence = `
local function next_fence(counter)
	local time = redis.call("TIME")
	-- Lua would write a number this long as 1.7e+15, and drop its last digits.
	local fence = time[1] .. string.sub("00000" .. time[2], -6)
	local last = redis.call("SET", counter, fence, "PX", "3600000", "GET")
	if last and tonumber(last) >= tonumber(fence) then
		fence = string.format("%d", last + 1)
		redis.call("SET", counter, fence, "PX", "3600000")
	end
	return fence
end
`

// Receipt is a Lua function that ends a release. It returns 1 if this run or an
// earlier copy of it released the grant, and 0 if the grant was lost.
//
// A resent release finds its lock gone, and so does a holder whose lease ran
// out. A list of the last 10,000 releases tells them apart. It expires after a
// minute without one.
const Receipt = `
local function receipt(receipts, fence, released)
	if fence == "0" then return 1 end -- a failed attempt has no grant to lose
	if not released then
		return redis.call("LPOS", receipts, fence) and 1 or 0
	end
	if redis.call("LPUSH", receipts, fence) > 11000 then
		redis.call("LTRIM", receipts, 0, 9999)
	end
	redis.call("PEXPIRE", receipts, "60000")
	return 1
end
`
