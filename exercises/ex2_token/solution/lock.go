// Package solution answers exercise 2.
//
// Each call signs the key with its own token, and looks before it deletes.
// That fixes slow work. Exercise 3 is about what it leaves open.
package solution

import (
	"context"
	"errors"
	"time"

	"example.com/locklab/exercises/given"
	"example.com/locklab/lock"
	"github.com/redis/go-redis/v9"
)

// New returns the lock to be judged.
func New(rdb redis.UniversalClient, ttl time.Duration) lock.Func {
	return given.New(rdb, ttl, func(m given.Mutex) lock.Mutex { return mutex{m} })
}

type mutex struct{ given.Mutex }

func (m mutex) TryLock(ctx context.Context) (bool, error) {
	return m.Redis.SetNX(ctx, m.Key, m.Token, m.TTL).Result()
}

func (m mutex) Unlock(ctx context.Context) error {
	switch holder, err := m.Redis.Get(ctx, m.Key).Result(); {
	case holder == m.Token:
		return given.Released(m.Redis.Del(ctx, m.Key).Result())
	case err == nil || errors.Is(err, redis.Nil):
		return lock.ErrLost
	default:
		return err
	}
}
