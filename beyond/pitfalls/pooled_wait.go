package pitfalls

import (
	"context"
	"time"

	"example.com/locklab/beyond/internal/sound"
	"example.com/locklab/beyond/waitreplica"
	"example.com/locklab/lock"
	"github.com/redis/go-redis/v9"
)

// PooledWait sets the key, and then asks in a second call whether a replica has it.
//
// Mistake: each call takes any connection of the pool, and WAIT speaks only of
// its own connection's writes. On another one it says yes at once.
// Cure: send both on one connection, as package waitreplica does.
// Reference: https://redis.io/commands/wait
func PooledWait(rdb redis.UniversalClient, ttl time.Duration) lock.Func {
	return lock.New(ttl, func(key string) lock.Mutex {
		return pooledWait{sound.New(rdb, key, ttl)}
	})
}

type pooledWait struct{ sound.Mutex }

func (m pooledWait) TryLock(ctx context.Context) (bool, error) {
	if acquired, err := m.Mutex.TryLock(ctx); !acquired {
		return false, err
	}
	// The mistake: the connection of the SET is back in the pool.
	replicas, err := m.Redis.Do(ctx, "WAIT", 1, 100).Int()
	if err == nil && replicas < 1 {
		err = waitreplica.ErrNotReplicated
	}
	return true, err
}
