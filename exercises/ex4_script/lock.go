// Package ex4_script is exercise 4: write the release script.
//
// No fault may make a worker delete another's lock, wherever it strikes.
// Write the Lua.
//
// Flawed on purpose. HINT.md helps. To have your answer judged:
//
//	go test -v ./exercises/ex4_script -judge
package ex4_script

import (
	"context"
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

// Your turn: KEYS[1] is the key, and ARGV[1] is the caller's token.
// Return 1 if the lock was released, and 0 if it was not the caller's.
var release = redis.NewScript(`
return redis.call("DEL", KEYS[1])`)

func (m mutex) Unlock(ctx context.Context) error {
	return given.Released(release.Run(ctx, m.Redis, []string{m.Key}, m.Token).Int64())
}
