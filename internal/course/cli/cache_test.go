package cli_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"example.com/locklab/internal/course/cli"
	"example.com/locklab/internal/testkit/redistest"
	"example.com/locklab/internal/testkit/tier"
	"github.com/alicebob/miniredis/v2"
	"github.com/alicebob/miniredis/v2/server"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func runCache(ctx context.Context, args ...string) (code int, stdout, stderr string) {
	var out, complaints strings.Builder
	code = cli.Run(ctx, append([]string{"cache"}, args...), &out, &complaints)
	return code, out.String(), complaints.String()
}

func requireCacheCounts(t *testing.T, args ...string) (stdout string) {
	t.Helper()
	code, stdout, stderr := runCache(t.Context(), append(args, "--servers", "2", "--requests", "4", "--json")...)
	require.Zero(t, code, stderr)
	var report struct {
		Rows []struct {
			Scenario, Strategy string
			Queries            int `json:"db_queries"`
		}
	}
	require.NoError(t, json.Unmarshal([]byte(stdout), &report))
	counts := map[string]int{}
	for _, row := range report.Rows {
		counts[row.Scenario+" "+row.Strategy] = row.Queries
	}
	require.Subset(t, counts, map[string]int{"breakdown no-lock": 4, "breakdown local-lock": 2, "breakdown redis-lock": 1})
	return stdout
}

func TestCachePrintsJSON(t *testing.T) {
	t.Parallel() // it mostly sleeps
	requireCacheCounts(t)
}

func TestCacheStartsItsOwnRedis(t *testing.T) {
	redistest.RequireIntegration(t)
	assert.Contains(t, requireCacheCounts(t, "--redis", "auto"), "a private Redis server")
}

func TestCacheLeavesAUsersRedisAsItWas(t *testing.T) {
	tier.Slow.Require(t)
	mini := miniredis.RunT(t)
	mini.RequireAuth("s3cret")
	require.NoError(t, mini.Set("orders", "7"))
	before, commands := mini.Dump(), mini.CommandCount()

	stdout := requireCacheCounts(t, "--redis", ` "redis://:s3cret@`+mini.Addr()+`" `)

	assert.NotContains(t, stdout, "s3cret")
	assert.Greater(t, mini.CommandCount(), commands+100)
	assert.Equal(t, before, mini.Dump())
}

func TestCacheCostsAUserNoKey(t *testing.T) {
	for policy, harm := range map[string]string{"allkeys-lru": "evict your keys", "volatile-ttl": "evict your keys", "noeviction": "writes fail"} {
		addr := redistest.Start(t, "--maxmemory", "20mb", "--maxmemory-policy", policy).Addr
		rdb := redistest.Client(t, addr)
		const fill = `for i = 1, ARGV[1] do redis.call("SET", ARGV[1] .. ":" .. i, string.rep("x", 900), "EX", 3600) end return 1`
		require.NoError(t, rdb.Eval(t.Context(), fill, nil, 1000).Err())
		requireCacheCounts(t, "breakdown", "--redis", addr)

		require.NoError(t, rdb.Eval(t.Context(), fill, nil, 16_000).Err())
		code, _, stderr := runCache(t.Context(), "--redis", addr, "--requests", "5000")
		assert.Equal(t, 1, code)
		assert.Regexp(t, `(?s)too full.*`+strings.ReplaceAll(harm, " ", `\s+`), stderr)
		assert.EqualValues(t, 17_000, rdb.DBSize(t.Context()).Val())
	}
}

func TestCacheRefusesAServerThatHidesHowFullItIs(t *testing.T) {
	addr := redistest.Start(t, "--user", "default", "on", "nopass", "~*", "+@all", "-info").Addr
	code, _, stderr := runCache(t.Context(), "--redis", addr)
	assert.Equal(t, 1, code)
	assert.Regexp(t, `allow\s+INFO`, stderr)
}

func TestCacheShowsOnlyTheNamedScenarios(t *testing.T) {
	code, stdout, stderr := runCache(t.Context(), "Penetration,", "lost-update", "--requests", "5", "--ascii")
	require.Zero(t, code, stderr)
	assert.Regexp(t, `absence-not-cached +5  #+ `, stdout)
	assert.Contains(t, stdout, "100 lost")
	assert.NotContains(t, stdout, "breakdown")
	assert.NotRegexp(t, `[^\n -~]`, stdout)
}

func TestCacheDoesNotCreditARedisWithWhatItSimulated(t *testing.T) {
	tier.Slow.Require(t)
	args := []string{"lost-update", "--redis", miniredis.RunT(t).Addr()}
	code, stdout, stderr := runCache(t.Context(), args...)
	require.Zero(t, code, stderr)
	assert.Contains(t, stdout, "For lost-update, the simulator")
	assert.NotContains(t, stdout, "Counted on")

	_, stdout, _ = runCache(t.Context(), append(args, "breakdown", "--requests", "2", "--json")...)
	assert.Equal(t, 3, strings.Count(stdout, `"simulated"`), "store-after-release, and the two updates")
}

func TestCacheRefusesBadInputWithoutShowingAPassword(t *testing.T) {
	mini := miniredis.RunT(t)
	mini.RequireAuth("right")
	url := "redis://:s3cret@" + mini.Addr()
	for args, want := range map[string]string{
		"--servers 0":                "servers must be from 1 to 500",
		"--requests 1000000":         "requests must be from 1 to 10000",
		"--servers many":             `but got "many"`,
		"--redis=":                   "address is empty",
		"--redis " + url:             "wrong user or password",
		"--redis " + url + "/x":      "database",
		"--redis redis://ann:s3cret": "no valid host",
		url:                          "must follow --redis",
		"-redis=" + url:              "write --redis",
		"--redis" + url:              "must follow --redis",
		"--servers " + url:           "must follow --redis",
	} {
		code, stdout, stderr := runCache(t.Context(), strings.Fields(args)...)
		assert.Equal(t, 1, code, args)
		assert.Empty(t, stdout, args)
		assert.Contains(t, stderr, want, args)
		assert.NotContains(t, stderr, "s3cret", args)
	}
}

func TestInterruptedCacheTellsOfKeysThatItCouldNotRemove(t *testing.T) {
	mini := miniredis.RunT(t)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	mini.Server().SetPreHook(func(peer *server.Peer, command string, _ ...string) bool {
		if command == "GET" {
			interrupt()
		}
		refused := command == "SCAN" && ctx.Err() != nil
		if refused {
			peer.WriteError("ERR out of order")
		}
		return refused
	})
	code, _, stderr := runCache(ctx, "--redis", mini.Addr())
	assert.Equal(t, 130, code)
	assert.Contains(t, stderr, "keys may be left")
}
