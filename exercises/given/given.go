// Package given is the part of a lock that an exercise does not ask about. An
// exercise embeds Mutex and replaces the method that it is about.
package given

import (
	"context"
	"time"

	"example.com/locklab/lock"
	"github.com/google/uuid"
	"github.com/redis/go-redis/v9"
)

// Mutex is one caller's claim on one key. It acquires and releases as stage 5 does.
type Mutex struct {
	Redis      redis.UniversalClient
	Key, Token string
	TTL        time.Duration
}

// New is lock.New. Each call hands wrap a Mutex with a fresh token.
func New(rdb redis.UniversalClient, ttl time.Duration, wrap func(Mutex) lock.Mutex) lock.Func {
	return lock.New(ttl, func(key string) lock.Mutex {
		return wrap(Mutex{Redis: rdb, Key: key, Token: uuid.NewString(), TTL: ttl})
	})
}

// TryLock tries once to acquire the lock.
func (m Mutex) TryLock(ctx context.Context) (bool, error) {
	return m.Redis.SetNX(ctx, m.Key, m.Token, m.TTL).Result()
}

// Unlock releases the lock if it is still ours.
func (m Mutex) Unlock(ctx context.Context) error {
	return Released(release.Run(ctx, m.Redis, []string{m.Key}, m.Token).Int64())
}

var release = redis.NewScript(`return redis.call("GET", KEYS[1]) == ARGV[1] and redis.call("DEL", KEYS[1]) or 0`)

// Released turns the reply to a release into Unlock's error: 0 means that the lock was lost.
func Released(deleted int64, err error) error {
	if err == nil && deleted == 0 {
		return lock.ErrLost
	}
	return err
}
