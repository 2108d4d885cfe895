package pitfalls

import (
	"context"
	"sync/atomic"
	"time"

	"example.com/locklab/beyond/internal/sound"
	"example.com/locklab/lock"
	"github.com/redis/go-redis/v9"
)

// SharedHandle makes a fresh token for every call, but remembers it in a field
// that all callers share.
//
// Mistake: the next holder overwrites the field, and a late release sends that token.
// Cure: keep the token with the call, never with the lock value.
// Reference: https://github.com/redis/redis-py/issues/416
func SharedHandle(rdb redis.UniversalClient, ttl time.Duration) lock.Func {
	var lastToken atomic.Pointer[string] // atomic, so the race detector sees nothing wrong
	return lock.New(ttl, func(key string) lock.Mutex {
		return sharedHandle{sound.New(rdb, key, ttl), &lastToken}
	})
}

type sharedHandle struct {
	sound.Mutex
	lastToken *atomic.Pointer[string]
}

func (m sharedHandle) TryLock(ctx context.Context) (bool, error) {
	acquired, err := m.Mutex.TryLock(ctx)
	if acquired {
		m.lastToken.Store(&m.Token)
	}
	return acquired, err
}

func (m sharedHandle) Unlock(ctx context.Context) error {
	// The mistake: the last token may be another caller's by now.
	m.Token = *m.lastToken.Load()
	return m.Mutex.Unlock(ctx)
}
