// Package stage9_mine is yours. It starts as a copy of stage 5: break it, fix it,
// or write another lock. Keep New, add any files, and see what you have made:
//
//	go run ./cmd/locklab explore mine
//	go run ./cmd/locklab diff stage5 mine
//	go run ./cmd/locklab matrix
//	go run ./cmd/locklab site -o lab.html
//	go test ./stage9_mine
package stage9_mine

import (
	"context"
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

// Redis runs no other command in the middle of a script.
var release = redis.NewScript(`
if redis.call("GET", KEYS[1]) == ARGV[1] then
	return redis.call("DEL", KEYS[1])
end
return 0`)

func (m mutex) Unlock(ctx context.Context) error {
	deleted, err := release.Run(ctx, m.rdb, []string{m.key}, m.token).Int()
	if err == nil && deleted == 0 {
		return lock.ErrLost
	}
	return err
}
