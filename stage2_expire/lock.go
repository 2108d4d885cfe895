// Package stage2_expire gives the key a TTL, with a second command.
//
// Fixes: a crash during the work no longer blocks the others for ever.
// Flawed on purpose: a crash between the two commands still does.
package stage2_expire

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
	acquired, err := m.rdb.Do(ctx, "SETNX", m.key, m.token).Bool()
	if !acquired {
		return false, err
	}
	// The key is ours, so give it its TTL.
	return true, m.rdb.PExpire(ctx, m.key, m.ttl).Err()
}

func (m mutex) Unlock(ctx context.Context) error {
	deleted, err := m.rdb.Del(ctx, m.key).Result()
	if err == nil && deleted == 0 {
		return lock.ErrLost
	}
	return err
}
