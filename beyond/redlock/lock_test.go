package redlock

import (
	"context"
	"testing"
	"time"

	"example.com/locklab/internal/testkit/lessontest"
	"example.com/locklab/internal/testkit/redistest"
	"example.com/locklab/internal/testkit/tier"
	"example.com/locklab/lock"
	"example.com/locklab/simulator"
	"example.com/locklab/simulator/live/redisserver"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var onThree = simulator.OnServers(3, New)

// One server's clock jumps, and it grants the key twice. No worker is slow or paused.
func TestOneServerCanBreakIt(t *testing.T) {
	lessontest.Breaks(t, onThree, simulator.Expire, simulator.Overlap)
}

func TestRowOfTheMatrix(t *testing.T) {
	tier.Slow.Require(t)
	twoHolders := []simulator.Property{simulator.Overlap, simulator.LostUpdate}
	lessontest.HasRow(t, onThree, lessontest.Row{
		simulator.None:     {},
		simulator.Crash:    {},
		simulator.Down:     {},
		simulator.Expire:   twoHolders,
		simulator.Failover: twoHolders,
		simulator.Slow:     twoHolders,
		simulator.Pause:    twoHolders,
	})
}

// A has two grants, but pauses for a TTL before it counts them.
const pausedAcquire = "v1-2w-3s-lateB300-A-A-pauseA-t-B-B-B-B-A"

func TestTheElapsedTimeCatchesAPauseOnlyBeforeItsCheck(t *testing.T) {
	assert.Empty(t, brokenBy(t, onThree, pausedAcquire))
	assert.Contains(t, brokenBy(t, onThree, "v1-2w-3s-lateB300-A-A-A-pauseA-t-B-B-B-B"), simulator.Overlap)
}

// A holds S1 and S2, and S2 loses its keys.
func TestADelayedRestartCoversOnlyWorkWithinTheTTL(t *testing.T) {
	const atWork = "v1-2w-3s-work240-lateB150-A-A-errorA-workA"
	assert.Contains(t, brokenBy(t, onThree, atWork+"-failover2-t-B-B-B-B"), simulator.Overlap)
	lessontest.Survives(t, onThree, atWork+"-down2-t-B-B-B-t-B-B-B-t-B-sleepB100-t-A-A-A-t-A-t-failover2-B-B-B")
	assert.Contains(t, brokenBy(t, onThree, "v1-2w-3s-lateB300-A-A-errorA-slowA-down2-t-failover2-B-B-B-B"), simulator.Overlap)
}

func brokenBy(t *testing.T, newLock simulator.NewLock, schedule string) []simulator.Property {
	t.Helper()
	run, err := simulator.Replay(t.Context(), newLock, schedule)
	require.NoError(t, err)
	return run.Broken
}

func TestRealServersGrantItWhileAMajorityIsUp(t *testing.T) {
	const key, ttl = "stock", 5 * time.Second
	var servers []*redisserver.Server
	var clients []redis.UniversalClient
	for range 3 {
		server := redistest.Start(t)
		client := redis.NewClient(&redis.Options{Addr: server.Addr, ContextTimeoutEnabled: true})
		t.Cleanup(func() { _ = client.Close() })
		servers, clients = append(servers, server), append(clients, client)
	}
	withLock := New(clients, ttl)
	isRefused := func() {
		ctx, cancel := context.WithTimeout(t.Context(), ttl/10)
		defer cancel()
		assert.ErrorIs(t, withLock(ctx, key, func(context.Context) error { return nil }), lock.ErrNotAcquired)
	}

	servers[1].Stop()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var first, last string
	require.NoError(t, withLock(ctx, key, func(ctx context.Context) error {
		isRefused()
		first, last = clients[0].Get(ctx, key).Val(), clients[2].Get(ctx, key).Val()
		return nil
	}))
	assert.NotEmpty(t, first, "the second caller leaves the holder's key alone")
	assert.Equal(t, first, last)
	assert.ErrorIs(t, clients[2].Get(ctx, key).Err(), redis.Nil)

	servers[2].Stop()
	isRefused()
	assert.ErrorIs(t, clients[0].Get(ctx, key).Err(), redis.Nil, "a minority is given back")
}
