// Package stage3_atomic sets the key and its TTL in one command.
//
// Fixes: no crash can leave a key without a TTL.
// Flawed on purpose: a holder that outlasts its TTL deletes the next one's lock.
package stage3_atomic

import (
	"context"
	"time"

	"example.com/locklab/lock"
	"github.com/redis/go-redis/v9"
)

// New returns the lock of this stage.
func New(rdb redis.UniversalClient, ttl time.Duration) lock.Func {
	return lock.New(ttl, func(key string) lock.Mutex {
		return mutex{rdb, key, "111", ttl}
	})
}

type mutex struct {
	rdb        redis.UniversalClient
	key, token string
	ttl        time.Duration
}

func (m mutex) TryLock(ctx context.Context) (bool, error) {
	// One command: SET key token NX, with the TTL.
	return m.rdb.SetNX(ctx, m.key, m.token, m.ttl).Result()
}

func (m mutex) Unlock(ctx context.Context) error {
	deleted, err := m.rdb.Del(ctx, m.key).Result()
	if err == nil && deleted == 0 {
		return lock.ErrLost
	}
	return err
}
