package cachelab

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"strings"
	"sync/atomic"
	"testing"

	"example.com/locklab/catalog"
	"example.com/locklab/internal/testkit/flakyredis"
	"example.com/locklab/internal/testkit/redistest"
	"example.com/locklab/internal/testkit/tier"
	"example.com/locklab/lock"
	"example.com/locklab/simulator/live/redistarget"
	"example.com/locklab/simulator/render/screen"
	"github.com/alicebob/miniredis/v2"
	miniserver "github.com/alicebob/miniredis/v2/server"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var usual = Config{Servers: DefaultServers, Requests: DefaultRequests}

func requireLessonsHold(t *testing.T, report Report) {
	t.Helper()
	n := report.Requests
	rows, queries := map[string]Row{}, map[string]int{}
	for _, row := range report.Rows {
		rows[row.Strategy], queries[row.Strategy] = row, row.DBQueries
	}
	require.Equal(t, map[string]int{
		"no-lock": n, "local-lock": min(n, report.Servers), "redis-lock": 1, "blind-wait": 1,
		"no-second-look": n, "store-after-release": min(n, 2),
		"absence-not-cached": n, "absence-cached": 1,
		"fixed-ttl": n, "random-ttl": n,
	}, queries)
	require.Contains(t, rows["fixed-ttl"].Load, Minute{30, n})
	require.LessOrEqual(t, rows["random-ttl"].Peak, n/10+10+n/50)
	require.Len(t, report.Updates, 2)
	require.Equal(t, []int{600, 700}, []int{report.Updates[0].Balance, report.Updates[1].Balance})
}

func runOnVirtualClock(t *testing.T, config Config) (report Report) {
	t.Helper()
	flakyredis.Test(t, func(t *testing.T, server *flakyredis.Server) {
		var err error
		report, err = measure(t.Context(), config, "miniredis", "", func() *redis.Options {
			dial := func(context.Context, string, string) (net.Conn, error) { return server.Dial() }
			return &redis.Options{Addr: flakyredis.Addr, Dialer: dial, PoolSize: flakyredis.PoolSize}
		})
		require.NoError(t, err)
	})
	require.NoError(t, report.simulate(t.Context(), config)) // The simulator has a virtual clock of its own.
	return report
}

// The 2 of store-after-release must come from its mistake.
func TestNoOrderCostsASecondQueryIfTheStoreIsInsideTheLock(t *testing.T) {
	queries, err := refillRace(server.blindWait, racers).outcome(t.Context())
	require.NoError(t, err)
	assert.Equal(t, 1, queries)
}

func TestARaceWithAWrongAnswerHasNoOutcome(t *testing.T) {
	answersNothing := func(server, context.Context, string) ([]catalog.Category, error) { return nil, nil }
	_, err := refillRace(answersNothing, racers).outcome(t.Context())
	assert.ErrorContains(t, err, "wrong answer")
}

func TestBlindWaitersAnswerLateOrNever(t *testing.T) {
	tier.Slow.Require(t)
	rows := runOnVirtualClock(t, Config{Servers: 1, Requests: 300, Scenarios: []string{Breakdown}}).Rows
	require.Equal(t, "blind-wait", rows[3].Strategy)
	assert.Positive(t, rows[3].GaveUp)
	assert.Equal(t, queryTime+blindWaitLimit, rows[3].Slowest)
}

func TestLessonsHoldAtAnySize(t *testing.T) {
	configs := []Config{usual, {Servers: 1, Requests: 1}, {Servers: 1, Requests: 2}, {Servers: 9, Requests: 2}}
	random := rand.New(rand.NewPCG(4, 4))
	for range 5 {
		configs = append(configs, Config{Servers: 1 + random.IntN(8), Requests: 1 + random.IntN(30)})
	}
	for _, config := range configs {
		t.Run(fmt.Sprintf("%d servers %d requests", config.Servers, config.Requests), func(t *testing.T) {
			tier.Slow.Except(t, "1 servers 1 requests", "9 servers 2 requests")
			report := runOnVirtualClock(t, config)
			requireLessonsHold(t, report)
			catalogue := report.Rows[2]
			assert.GreaterOrEqual(t, catalogue.Slowest, queryTime)
			assert.LessOrEqual(t, catalogue.Slowest, queryTime+lock.RetryInterval)
			assert.Zero(t, catalogue.GaveUp)
		})
	}
}

func runAt(ctx context.Context, addr string, config Config) (report Report, err error) {
	err = redistarget.Use(ctx, addr, config.Footprint(), func(target redistarget.Target) error {
		report, err = RunOn(ctx, config, target)
		return err
	})
	return report, err
}

func TestRealRedisAgreesAtTenTimesTheSize(t *testing.T) {
	// The server refuses this user any other key, and FLUSHALL, CONFIG and the like.
	addr := redistest.Start(t, "--user", "ann", "on", ">pw", "~locklab:*", "+@all", "-@dangerous", "+info", "-script").Addr
	config := Config{Servers: 10 * DefaultServers, Requests: 10 * DefaultRequests}
	onServer, err := runAt(t.Context(), "ann:pw@"+addr, config)
	require.NoError(t, err)
	requireLessonsHold(t, onServer)
	require.Zero(t, redistest.Client(t, addr).DBSize(t.Context()).Val())

	const timed = 6
	require.Equal(t, runOnVirtualClock(t, config).Rows[timed:], onServer.Rows[timed:])
}

// The server has just the room that the footprint asks for.
func TestTheFootprintCoversARealRun(t *testing.T) {
	for _, config := range []Config{{Servers: 100, Requests: 400}, {Servers: 1, Requests: MaxRequests / 2}} {
		config.Scenarios = []string{Avalanche}
		addr := redistest.Start(t, "--maxmemory-policy", "allkeys-random").Addr
		rdb := redistest.Client(t, addr)
		var err error
		for megabytes := 2; megabytes == 2 || err != nil && strings.Contains(err.Error(), "too full"); megabytes++ {
			require.NoError(t, rdb.ConfigSet(t.Context(), "maxmemory", fmt.Sprint(megabytes, "mb")).Err())
			_, err = runAt(t.Context(), addr, config)
		}
		require.NoError(t, err)
		assert.Equal(t, "0", rdb.InfoMap(t.Context(), "stats").Item("Stats", "evicted_keys"))
	}
}

// The 1 of redis-lock must come from Redis, not from the order that the lab fixes.
func TestRedisThatGrantsEveryLockShowsInTheCount(t *testing.T) {
	tier.Slow.Require(t)
	mini := miniredis.RunT(t)
	mini.Server().SetPreHook(func(peer *miniserver.Peer, command string, args ...string) bool {
		granted := command == "SET" && strings.Contains(args[0], ":redis-lock:lock:")
		if granted {
			peer.WriteOK()
		}
		return granted
	})
	report, err := runAt(t.Context(), mini.Addr(), Config{Servers: 3, Requests: 3, Scenarios: []string{Breakdown}})
	require.NoError(t, err)
	require.Equal(t, "redis-lock", report.Rows[2].Strategy)
	require.Greater(t, report.Rows[2].DBQueries, 1)
}

func TestRunEndsCleanlyWhereverItIsInterrupted(t *testing.T) {
	tier.Slow.Require(t)
	for after, scenarios := range map[int64][]string{20: nil, 50: nil, 100: nil, 200: Scenarios[1:], 400: Scenarios[1:]} {
		for _, cause := range []string{"context canceled", "ERR out of order"} {
			mini := miniredis.RunT(t)
			ctx, cancel := context.WithCancel(t.Context())
			var commands atomic.Int64
			mini.Server().SetPreHook(func(peer *miniserver.Peer, command string, _ ...string) bool {
				if commands.Add(1) < after || command != "GET" {
					return false
				}
				if cause == "context canceled" {
					cancel()
					return false
				}
				peer.WriteError(cause)
				return true
			})
			_, err := runAt(ctx, mini.Addr(), Config{Servers: 3, Requests: 20, Scenarios: scenarios})
			cancel()
			require.ErrorContains(t, err, cause)
			require.Empty(t, mini.Keys())
		}
	}
}

func TestWrongAnswersAreErrors(t *testing.T) {
	serve := func(err error) catalog.Query {
		return func(context.Context, string) ([]catalog.Category, error) { return nil, err }
	}
	assert.ErrorContains(t, request(t.Context(), serve(nil), "shop"), "wrong answer")
	assert.ErrorContains(t, request(t.Context(), serve(nil), missingShop), "wrong answer")
	assert.Error(t, request(t.Context(), serve(catalog.ErrNotFound), "shop"))
	assert.Error(t, request(t.Context(), serve(errors.New("down")), missingShop))
}

func TestConfigIsChecked(t *testing.T) {
	for want, config := range map[string]Config{
		"servers must be from 1 to 500, got 0":        {Requests: 1},
		"servers must be from 1 to 500, got 501":      {Servers: 501, Requests: 1},
		"requests must be from 1 to 10000, got -1":    {Servers: 1, Requests: -1},
		"requests must be from 1 to 10000, got 10001": {Servers: 1, Requests: 10_001},
		"unknown scenario: choose from breakdown":     {Servers: 1, Requests: 1, Scenarios: []string{"flood"}},
	} {
		_, err := Run(t.Context(), config)
		assert.ErrorContains(t, err, want)
	}

	report, err := Run(t.Context(), Config{Servers: 1, Requests: 1, Scenarios: []string{" Lost_Update "}})
	require.NoError(t, err)
	assert.Empty(t, report.Rows)
	assert.Len(t, report.Updates, 2)
}

func TestRender(t *testing.T) {
	report := runOnVirtualClock(t, Config{Servers: 4, Requests: 24})
	plain := report.Render(screen.Style{ASCII: true})
	assert.Regexp(t, `no-lock +24  #{12} +50 ms `, plain)
	assert.Regexp(t, `local-lock +4  #{2} `, plain)
	assert.Regexp(t, `\n +30 +24  #{24} +0\n`, plain)
	assert.Regexp(t, `read-add-write +600  100 lost`, plain)
	assert.Regexp(t, `store-after-release +2  # +simulated `, plain)
	assert.Contains(t, plain, "Counted on miniredis. For store-after-release (with 2 requests) and lost-update, the simulator")
	assert.NotRegexp(t, `[^\n -~]| \n`, plain)

	report.Servers, report.Requests, report.Rows[0].DBQueries = MaxServers, MaxRequests, MaxRequests
	report.Redis = "rediss://" + strings.Repeat("long.", 30) + "test:6379/15"
	assert.Contains(t, report.Render(screen.Style{Color: true}), "▏", "a small count keeps a bar")
	for line := range strings.Lines(report.Render(screen.Style{Color: true})) {
		assert.LessOrEqual(t, screen.Columns(line), screen.Width)
	}
}
