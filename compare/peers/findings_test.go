package peers_test

import (
	"context"
	"testing"
	"time"

	"example.com/locklab/beyond/stage7_fencing"
	"example.com/locklab/beyond/stage8_queue"
	"example.com/locklab/compare/peers"
	"example.com/locklab/internal/testkit/flakyredis"
	"example.com/locklab/internal/testkit/redistest"
	"example.com/locklab/simulator"
	"github.com/bsm/redislock"
	"github.com/go-redsync/redsync/v4"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The findings of docs/2-beyond/peers.md. The tests in beyond/ put stages 7 and 8 through the same.

const (
	key = "stock"
	ttl = 8 * time.Second
)

func TestAReleaseWithACancelledContextLeavesTheKey(t *testing.T) {
	for _, newLock := range []simulator.NewLock{newRedsync(peers.Callers), newRedislock(peers.Callers)} {
		flakyredis.Test(t, func(t *testing.T, server *flakyredis.Server) {
			ctx, cancel := context.WithCancel(t.Context())
			err := newLock(server.NewClient(), ttl)(ctx, key, func(context.Context) error { cancel(); return nil })
			assert.ErrorContains(t, err, context.Canceled.Error())
			assert.True(t, server.Exists(key))
		})
	}
}

func TestAReleaseThatLosesItsReplyIsCalledAFailure(t *testing.T) {
	for notHeld, newLock := range map[error]simulator.NewLock{
		redsync.ErrLockAlreadyExpired: newRedsync(peers.Detached),
		redislock.ErrLockNotHeld:      newRedislock(peers.Detached),
	} {
		flakyredis.Test(t, func(t *testing.T, server *flakyredis.Server) {
			client := server.NewClient()
			err := newLock(client, ttl)(t.Context(), key, func(context.Context) error {
				client.LoseNextReply(func() { assert.False(t, server.Exists(key), "the release worked") })
				return nil
			})
			assert.ErrorIs(t, err, notHeld)
		})
	}
}

func TestAnAcquireThatLosesItsReplyAndIsCancelledLeavesTheKey(t *testing.T) {
	for _, newLock := range []simulator.NewLock{newRedsync(peers.Detached), newRedislock(peers.Detached)} {
		flakyredis.Test(t, func(t *testing.T, server *flakyredis.Server) {
			ctx, cancel := context.WithCancel(t.Context())
			client := server.NewClient()
			client.LoseNextReply(cancel)
			assert.Error(t, newLock(client, ttl)(ctx, key, func(context.Context) error { return nil }))
			assert.True(t, server.Exists(key))
		})
	}
}

// The search finds that too. It takes two faults, so the matrix cannot show it.
func TestALostReplyAndACancelStallTheOthers(t *testing.T) {
	bounds := simulator.Bounds{
		Workers: 2, MaxFaults: 2, Faults: []simulator.Fault{simulator.LostReply, simulator.Cancel}, Layout: simulator.Apart,
	}
	for name, c := range map[string]struct {
		newLock simulator.NewLock
		want    []simulator.Property
	}{
		"redsync":   {newRedsync(peers.Detached), []simulator.Property{simulator.Stall}},
		"redislock": {newRedislock(peers.Detached), []simulator.Property{simulator.Stall}},
		"stage7":    {stage7_fencing.New, nil},
		"stage8":    {stage8_queue.New, nil},
	} {
		report, err := simulator.Explore(t.Context(), c.newLock, bounds)
		require.NoError(t, err, name)
		assert.True(t, report.Complete, name)
		assert.ElementsMatch(t, c.want, report.Broken(), name)
	}
}

func TestRedislockGrantsATTLUnderAMillisecondWithNoKey(t *testing.T) {
	check := func(t *testing.T, rdb redis.UniversalClient) {
		// Without a deadline of its own, the wait would end with the TTL.
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		for range 2 { // two holders at once
			_, err := redislock.Obtain(ctx, rdb, key, 999*time.Microsecond, nil)
			require.NoError(t, err)
			assert.Zero(t, rdb.Exists(ctx, key).Val())
		}
	}
	flakyredis.Test(t, func(t *testing.T, server *flakyredis.Server) { check(t, server.NewClient()) })
	t.Run("real Redis", func(t *testing.T) { check(t, redistest.Client(t, redistest.Start(t).Addr)) })
}
