// Package stage7_fencing gives each grant a rising number.
//
// The work reads the number with lock.Fence and shows it with every read and
// write. The resource remembers the highest number it has seen and refuses lower
// ones. A failover can lose the counter, so no number is lower than Redis's
// clock: that holds while the new server's clock is past the old one's last grant.
//
// go-redis resends a command whose reply was lost, so both scripts are safe to
// run twice. The acquire knows its own token, and the release leaves a receipt.
// The counter and the receipts are in beyond/internal/fencing.
//
// Fixes: a holder that lost its lock cannot oversell; a lost reply stalls nobody.
// Still open: two holders can overlap, and waiters poll, so some wait very long.
package stage7_fencing

import (
	"context"
	"time"

	"example.com/locklab/beyond/internal/fencing"
	"example.com/locklab/beyond/internal/watchdog"
	"example.com/locklab/lock"
	"github.com/redis/go-redis/v9"
)

// New returns the lock of this stage.
func New(rdb redis.UniversalClient, ttl time.Duration) lock.Func {
	return fencing.New(rdb, ttl, func(lease *watchdog.Lease, keys fencing.Keys) lock.Mutex {
		return mutex{lease, keys}
	})
}

type mutex struct {
	*watchdog.Lease
	fencing.Keys
}

var acquire = redis.NewScript(fencing.NextFence + `
local holder = redis.call("GET", KEYS[1])
if holder and holder ~= ARGV[1] then
	return 0
end
local fence = next_fence(KEYS[2]) -- first, because a script never rolls back
redis.call("SET", KEYS[1], ARGV[1], "PX", ARGV[2])
return fence`)

func (m mutex) TryLock(ctx context.Context) (acquired bool, err error) {
	m.Fence, err = fencing.WaitOutMigration(ctx, func() *redis.Cmd {
		return acquire.Run(ctx, m.Redis, []string{m.Key, m.Counter}, m.Token, m.TTL.Milliseconds())
	}).Int64()
	return m.Fence != 0, err
}

var release = redis.NewScript(fencing.Receipt + `
local mine = redis.call("GET", KEYS[1]) == ARGV[1]
if mine then
	redis.call("DEL", KEYS[1])
end
return receipt(KEYS[2], ARGV[2], mine)`)

func (m mutex) Unlock(ctx context.Context) error {
	return fencing.Release(ctx, release, m.Lease, m.Key, m.Receipts)
}
