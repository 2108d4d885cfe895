// Package stage7_fencing gives each grant a rising number.
//
// The work reads the number with lock.Fence and shows it with every read and
// write. The resource remembers the highest number it has seen and refuses lower
// ones. A failover can lose the counter, so no number is lower than Redis's
// clock: that holds while the new server's clock is past the old one's last grant.
//
// go-redis resends a command whose reply was lost, so both scripts are safe to
// run twice. The take knows its own token, and the release leaves a receipt.
// The counter and the receipts are in beyond/internal/fencing.
//
// Mends: a holder that lost its lock cannot oversell; a lost reply stalls nobody.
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
	return watchdog.New(rdb, ttl, func(lease *watchdog.Lease) lock.Mutex {
		keys := fencing.Keys(lease.Key)
		lease.Key = keys[0]
		return mutex{lease, keys}
	})
}

type mutex struct {
	*watchdog.Lease
	keys []string
}

var take = fencing.NewScript(`
local holder = redis.call("GET", lock)
if holder and holder ~= token then
	return 0
end
redis.call("SET", lock, token, "PX", ARGV[2])
return next_fence()`)

func (m mutex) TryLock(ctx context.Context) (taken bool, err error) {
	m.Fence, err = take.Run(ctx, m.Redis, m.keys, m.Token, m.TTL.Milliseconds()).Int64()
	// After an error the script may have run all the same, so Unlock must too.
	return m.Fence != 0 || err != nil, err
}

var release = fencing.NewScript(`
if redis.call("GET", lock) ~= token then
	return find_receipt(ARGV[2])
end
redis.call("DEL", lock)
leave_receipt(ARGV[2])
return 1`)

func (m mutex) Unlock(ctx context.Context) error {
	return fencing.Release(ctx, release, m.keys, m.Lease)
}
