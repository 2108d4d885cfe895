package beyond_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"example.com/locklab/internal/testkit/redistest"
	"example.com/locklab/lock"
	"example.com/locklab/simulator/live/redisserver"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

// contend makes callers take turns on key, and checks that they are alone and
// that their numbers rise. The TTL is so long that a missed wake-up fails the test.
func contend(t *testing.T, s stage, rdb redis.UniversalClient, keys ...string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	var callers errgroup.Group
	for _, key := range keys {
		var inside, last atomic.Int64
		for range 3 {
			callers.Go(func() (err error) {
				for turn := 0; turn < 3 && err == nil; turn++ {
					err = s.newLock(rdb, time.Minute)(ctx, key, func(ctx context.Context) error {
						assert.EqualValues(t, 1, inside.Add(1))
						defer inside.Add(-1)
						fence, _ := lock.Fence(ctx)
						assert.Greater(t, fence, last.Swap(fence))
						time.Sleep(time.Millisecond)
						return nil
					})
				}
				return err
			})
		}
	}
	require.NoError(t, callers.Wait())
}

func eachOnReal(t *testing.T, test func(*testing.T, stage)) {
	redistest.RequireIntegration(t)
	for _, s := range fenced {
		t.Run(s.name, func(t *testing.T) { test(t, s) })
	}
}

func TestRealRedisKeepsEveryDigitOfTheCounter(t *testing.T) {
	eachOnReal(t, func(t *testing.T, s stage) {
		rdb := redistest.Client(t, redistest.Start(t).Addr)
		ahead := time.Now().Add(time.Hour).UnixMicro()
		require.NoError(t, rdb.Set(t.Context(), counter, ahead, 0).Err())
		assert.Equal(t, ahead+1, fenceOf(t, s.newLock(rdb, ttl)))
		assert.Equal(t, ahead+2, fenceOf(t, s.newLock(rdb, ttl)))
	})
}

func TestRealRedisReleasesWhenOutOfMemory(t *testing.T) {
	eachOnReal(t, func(t *testing.T, s stage) {
		rdb := redistest.Client(t, redistest.Start(t).Addr)
		require.NoError(t, s.newLock(rdb, ttl)(t.Context(), key, func(ctx context.Context) error {
			return rdb.ConfigSet(ctx, "maxmemory", "1").Err()
		}))
		assert.Zero(t, rdb.Exists(t.Context(), key).Val())
	})
}

func TestRealRedisThatForbidsTIMEKeepsNoLock(t *testing.T) {
	eachOnReal(t, func(t *testing.T, s stage) {
		rdb := redistest.Client(t, redistest.Start(t, "--user", "default", "on", "nopass", "~*", "&*", "+@all", "-time").Addr)
		err := s.newLock(rdb, ttl)(t.Context(), key, func(context.Context) error { return nil })
		require.ErrorIs(t, err, lock.ErrNotAcquired)
		assert.NotContains(t, rdb.Info(t.Context(), "commandstats").Val(), "cmdstat_set:", "others would queue behind it")
	})
}

func TestRealRedisWithEitherProtocol(t *testing.T) {
	eachOnReal(t, func(t *testing.T, s stage) {
		addr := redistest.Start(t).Addr
		for _, protocol := range []int{2, 3} {
			rdb := redis.NewClient(&redis.Options{Addr: addr, Protocol: protocol})
			contend(t, s, rdb, key)
			require.NoError(t, rdb.Close())
		}
	})
}

func TestRealRedisThatForbidsPubSub(t *testing.T) {
	eachOnReal(t, func(t *testing.T, s stage) {
		rdb := redistest.Client(t, redistest.Start(t).Addr)
		require.NoError(t, rdb.Do(t.Context(), "ACL", "SETUSER", "default", "resetchannels").Err())
		contend(t, s, rdb, key)
	})
}

func TestRealRing(t *testing.T) {
	eachOnReal(t, func(t *testing.T, s stage) {
		ring := redis.NewRing(&redis.RingOptions{
			Addrs: map[string]string{"a": redistest.Start(t).Addr, "b": redistest.Start(t).Addr},
		})
		contend(t, s, ring, oddKeys...)
		require.NoError(t, ring.Close())
	})
}

// A Cluster refuses a script whose keys are in two slots, or on another node.
func TestRealCluster(t *testing.T) {
	const half = 8192
	var nodes [2]*redis.Client
	for i := range nodes {
		server := redistest.StartClusterNode(t)
		nodes[i] = redistest.Client(t, server.Addr)
		require.NoError(t, nodes[i].Do(t.Context(), "CLUSTER", "ADDSLOTSRANGE", i*half, (i+1)*half-1).Err())
		require.NoError(t, nodes[0].Do(t.Context(), "CLUSTER", "MEET", redisserver.Host, server.Port, server.Bus).Err())
	}
	for _, node := range nodes {
		require.Eventually(t, func() bool {
			return strings.Contains(node.ClusterInfo(t.Context()).Val(), "cluster_state:ok")
		}, 20*time.Second, 20*time.Millisecond)
	}
	eachOnReal(t, func(t *testing.T, s stage) {
		cluster := redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{nodes[0].Options().Addr}})
		contend(t, s, cluster, oddKeys...)
		require.NoError(t, cluster.Close())
	})
}

// freeze stops a server that has DEBUG enabled, and returns once it is silent.
func freeze(t *testing.T, addr string, d time.Duration) (awaitThaw func()) {
	var sleep errgroup.Group
	sleep.Go(func() error { return redistest.Client(t, addr).Do(t.Context(), "DEBUG", "SLEEP", d.Seconds()).Err() })
	probe := redis.NewClient(&redis.Options{Addr: addr, ReadTimeout: d / 10, MaxRetries: -1})
	require.Eventually(t, func() bool { return probe.Ping(t.Context()).Err() != nil }, time.Minute, time.Millisecond)
	require.NoError(t, probe.Close())
	return func() { require.NoError(t, sleep.Wait()) }
}

func TestRealRedisThatFreezesKeepsNoLock(t *testing.T) {
	redistest.RequireIntegration(t)
	for _, s := range renewing {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			addr := redistest.Start(t, "--enable-debug-command", "yes").Addr
			rdb := redis.NewClient(&redis.Options{Addr: addr, ContextTimeoutEnabled: true})
			defer func() { _ = rdb.Close() }()
			withLock := s.newLock(rdb, time.Hour)
			require.NoError(t, withLock(t.Context(), key, nothing)) // connects, and loads the scripts
			require.NoError(t, rdb.ConfigResetStat(t.Context()).Err())

			awaitThaw := freeze(t, addr, 2*time.Second)
			ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
			defer cancel()
			require.ErrorIs(t, withLock(ctx, key, nothing), lock.ErrNotAcquired)
			awaitThaw()

			require.Eventually(t, func() bool {
				return strings.Contains(rdb.Info(t.Context(), "commandstats").Val(), "cmdstat_del:")
			}, time.Minute, 10*time.Millisecond, "the late acquire ran, and was released")
			assert.Zero(t, rdb.Exists(t.Context(), key).Val())
		})
	}
}
