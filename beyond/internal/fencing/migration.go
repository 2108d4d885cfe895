package fencing

import (
	"context"
	"errors"
	"time"

	"example.com/locklab/beyond/internal/watchdog"
	"example.com/locklab/lock"
	"github.com/redis/go-redis/v9"
)

// WaitOutMigration runs a script, again and again while its Cluster slot moves.
func WaitOutMigration(ctx context.Context, run func() *redis.Cmd) *redis.Cmd {
	for {
		reply := run()
		if !slotIsMoving(reply.Err()) {
			return reply
		}
		select {
		case <-ctx.Done():
			return redis.NewCmdResult(nil, errors.Join(ctx.Err(), reply.Err()))
		case <-time.After(lock.RetryInterval):
		}
	}
}

// Release runs a script that ends with a receipt. While its slot moves, it frees
// the lock's own key at once, and leaves the rest of the script for later.
func Release(ctx context.Context, script *redis.Script, lease *watchdog.Lease, keys ...string) error {
	release := func(ctx context.Context) error {
		return lostUnless(script.Run(ctx, lease.Redis, keys, lease.Token, lease.Fence))
	}
	err := release(ctx)
	if !slotIsMoving(err) {
		return err
	}
	if err = lostUnless(releaseKey.Run(ctx, lease.Redis, []string{lease.Key}, lease.Token)); err == nil || errors.Is(err, lock.ErrLost) {
		lease.KeepTrying(ctx, release)
	}
	return err
}

var releaseKey = redis.NewScript(`return redis.call("GET", KEYS[1]) == ARGV[1] and redis.call("DEL", KEYS[1]) or 0`)

func lostUnless(reply *redis.Cmd) error {
	released, err := reply.Bool()
	if err == nil && !released {
		return lock.ErrLost
	}
	return err
}

// slotIsMoving tells whether a Cluster refused a script without running it. While
// a slot migrates, a script with several keys runs only if one node has them all.
// go-redis tries a few times, and returns the last refusal or redirection.
func slotIsMoving(err error) bool {
	if err == nil {
		return false
	}
	_, asked := redis.IsAskError(err)
	_, moved := redis.IsMovedError(err)
	return asked || moved || redis.IsTryAgainError(err)
}
