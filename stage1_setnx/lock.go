// Package stage1_setnx acquires the lock with SETNX and releases it with DEL.
//
// Fixes: two servers no longer work at once.
// Flawed on purpose: a holder that crashes leaves the key for ever.
package stage1_setnx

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
	return m.rdb.Do(ctx, "SETNX", m.key, m.token).Bool()
}

func (m mutex) Unlock(ctx context.Context) error {
	deleted, err := m.rdb.Del(ctx, m.key).Result()
	if err == nil && deleted == 0 {
		return lock.ErrLost
	}
	return err
}
