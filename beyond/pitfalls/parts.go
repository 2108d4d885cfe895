package pitfalls

import (
	"context"
	"time"

	"example.com/locklab/lock"
	"github.com/google/uuid"
	"github.com/redis/go-redis/v9"
)

// sound is stage 5's mutex. A pitfall embeds it and replaces the part that it gets wrong.
type sound struct {
	rdb        redis.UniversalClient
	key, token string
	ttl        time.Duration
}

func newSound(rdb redis.UniversalClient, key string, ttl time.Duration) sound {
	return sound{rdb, key, uuid.NewString(), ttl}
}

func (m sound) TryLock(ctx context.Context) (bool, error) {
	return m.rdb.SetNX(ctx, m.key, m.token, m.ttl).Result()
}

// ifMine makes a script that runs a command only while the key holds the token.
func ifMine(command string) *redis.Script {
	return redis.NewScript(`if redis.call("GET", KEYS[1]) == ARGV[1] then return ` + command + ` end return 0`)
}

var (
	release = ifMine(`redis.call("DEL", KEYS[1])`)
	renew   = ifMine(`redis.call("PEXPIRE", KEYS[1], ARGV[2])`)
)

func (m sound) Unlock(ctx context.Context) error {
	return held(release.Run(ctx, m.rdb, []string{m.key}, m.token).Bool())
}

func (m sound) renew(ctx context.Context) error {
	return held(renew.Run(ctx, m.rdb, []string{m.key}, m.token, m.ttl.Milliseconds()).Bool())
}

// held turns the "no" of a release or a renewal into lock.ErrLost.
func held(yes bool, err error) error {
	if err == nil && !yes {
		return lock.ErrLost
	}
	return err
}

// acquire waits for the lock as the stages do, but leaves the release to its caller.
func acquire(ctx context.Context, key string, ttl time.Duration, try takeOnly) error {
	withLock := lock.New(ttl, func(string) lock.Mutex { return try })
	return withLock(ctx, key, func(context.Context) error { return nil })
}

type takeOnly func(context.Context) (bool, error)

func (try takeOnly) TryLock(ctx context.Context) (bool, error) { return try(ctx) }
func (takeOnly) Unlock(context.Context) error                  { return nil }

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
