// Package waitreplica is stage 5, but the work starts only once a replica has the key.
//
// Fixes: a failover to that replica keeps the lock.
// Still open: a failover to another replica, and a TTL that runs out during the work.
package waitreplica

import (
	"context"
	"errors"
	"fmt"
	"time"

	"example.com/locklab/beyond/internal/sound"
	"example.com/locklab/lock"
	"github.com/redis/go-redis/v9"
)

// ErrNotReplicated is the reason for lock.ErrNotAcquired when no replica confirmed the key in time.
var ErrNotReplicated = errors.New("no replica confirmed the lock")

// New returns the lock. rdb must be the client of one primary, such as Sentinel's.
func New(rdb redis.UniversalClient, ttl time.Duration) lock.Func {
	return lock.New(ttl, func(key string) lock.Mutex {
		return mutex{sound.New(rdb, key, ttl)}
	})
}

// mutex releases as stage 5 does.
type mutex struct{ sound.Mutex }

func (m mutex) TryLock(ctx context.Context) (bool, error) {
	switch m.Redis.(type) {
	case *redis.ClusterClient, *redis.Ring: // WAIT names no key, so they send it to any server
		return false, fmt.Errorf("%w: WAIT needs the client of one primary", errors.ErrUnsupported)
	}
	// The wait uses up the TTL, and must end before go-redis's read time-out. 0 means for ever.
	timeout := max(min(m.TTL/3, time.Second), time.Millisecond)

	// WAIT speaks only of its own connection's writes. A pipeline uses one connection.
	pipe := m.Redis.Pipeline()
	set := pipe.SetNX(ctx, m.Key, m.Token, m.TTL)
	wait := pipe.Do(ctx, "WAIT", 1, timeout.Milliseconds())
	if _, err := pipe.Exec(ctx); err != nil || !set.Val() {
		return set.Val(), err
	}
	// A time-out is no error: WAIT answers with the number of replicas that it has.
	replicas, err := wait.Int()
	if err == nil && replicas < 1 {
		err = ErrNotReplicated
	}
	return true, err // with an error, lock.New releases the key and skips the work
}
