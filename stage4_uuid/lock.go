// Package stage4_uuid signs the key with a UUID and checks it before the DEL.
//
// Fixes: slow work no longer ends by deleting the next holder's lock.
// Flawed on purpose: the lock can change hands between the GET and the DEL.
package stage4_uuid

import (
	"context"
	"errors"
	"time"

	"example.com/locklab/lock"
	"github.com/google/uuid"
	"github.com/redis/go-redis/v9"
)

// New returns the lock of this stage.
func New(rdb redis.UniversalClient, ttl time.Duration) lock.Func {
	return lock.New(ttl, func(key string) lock.Mutex {
		return mutex{rdb, key, uuid.NewString(), ttl}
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
	holder, err := m.rdb.Get(ctx, m.key).Result()
	if err != nil && !errors.Is(err, redis.Nil) {
		return err
	}
	if holder != m.token {
		return lock.ErrLost
	}
	// The token is ours, so delete the key.
	deleted, err := m.rdb.Del(ctx, m.key).Result()
	if err == nil && deleted == 0 {
		return lock.ErrLost
	}
	return err
}
