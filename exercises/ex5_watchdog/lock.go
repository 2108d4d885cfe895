// Package ex5_watchdog is exercise 5: write a watchdog.
//
// Slow work outlasts the TTL, and a second worker starts beside it. Keep the lock
// alive for as long as its holder works, without a longer TTL.
//
// Flawed on purpose. HINT.md helps. To have your answer judged:
//
//	go test -v ./exercises/ex5_watchdog -judge
package ex5_watchdog

import (
	"context"
	"time"

	"example.com/locklab/exercises/given"
	"example.com/locklab/lock"
	"github.com/redis/go-redis/v9"
)

// New returns the lock to be judged.
func New(rdb redis.UniversalClient, ttl time.Duration) lock.Func {
	return given.WithWatchdog(rdb, ttl, keepAlive)
}

// keepAlive runs in a goroutine of its own once the lock is acquired. ctx ends when the
// work is over, and the release waits for keepAlive to return.
func keepAlive(ctx context.Context, m given.Mutex) {
	// Your turn: this renews once, too soon, and without asking whose key it is.
	m.Redis.PExpire(ctx, m.Key, m.TTL)
}
