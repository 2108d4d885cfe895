package pitfalls

import (
	"context"
	"time"

	"example.com/locklab/beyond/internal/sound"
	"example.com/locklab/lock"
)

var renewScript = sound.IfMine(`redis.call("PEXPIRE", KEYS[1], ARGV[2])`)

func renew(ctx context.Context, m sound.Mutex) error {
	return sound.Held(renewScript.Run(ctx, m.Redis, []string{m.Key}, m.Token, m.TTL.Milliseconds()).Bool())
}

// acquire waits for the lock as the stages do, but leaves the release to its caller.
func acquire(ctx context.Context, key string, ttl time.Duration, try acquireOnly) error {
	withLock := lock.New(ttl, func(string) lock.Mutex { return try })
	return withLock(ctx, key, func(context.Context) error { return nil })
}

type acquireOnly func(context.Context) (bool, error)

func (try acquireOnly) TryLock(ctx context.Context) (bool, error) { return try(ctx) }
func (acquireOnly) Unlock(context.Context) error                  { return nil }

// startWatchdog calls renew every third of the TTL, until it fails or is stopped.
func startWatchdog(ctx context.Context, ttl time.Duration, renew func(context.Context) error) (stop func()) {
	// Detached from ctx: cancelled work needs the lock until it has returned.
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(ttl / 3):
			}
			if renew(ctx) != nil {
				return
			}
		}
	}()
	return func() {
		cancel()
		<-stopped
	}
}
