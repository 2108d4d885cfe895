package live_test

import (
	"testing"

	"example.com/locklab/internal/testkit/redistest"
	"example.com/locklab/simulator"
	"example.com/locklab/simulator/live"
	"example.com/locklab/simulator/render"
	"example.com/locklab/stage5_lua"
	"github.com/alicebob/miniredis/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// pausedRelease makes stage 4 remove another's lock, after a TTL has run out.
const pausedRelease = "v1-2w-A-A-A-B-pauseA-t-B-t-B-t-B-A"

func requireSameRun(t *testing.T, result live.Result, err error) {
	t.Helper()
	require.NoError(t, err)
	timeline := render.Timeline(result.Trace, render.Options{})
	require.Nil(t, result.Departure, timeline)
	require.Equal(t, result.Simulated, result.Broken, timeline)
	require.True(t, result.Agrees)
}

// This one needs no installed server: the processes are real, and the Redis is not.
func TestEachWorkerIsAProcess(t *testing.T) {
	mini := miniredis.RunT(t)
	result, err := replay(t.Context(), "check-then-set", "v1-3w-A-B-A-B-A-B-crashB", mini.Addr())
	requireSameRun(t, result, err)
	assert.Equal(t, []simulator.Property{simulator.Overlap, simulator.LostUpdate}, result.Broken)
	assert.Len(t, map[int]bool{result.Processes[0]: true, result.Processes[1]: true, result.Processes[2]: true}, 3)
	assert.Empty(t, mini.Keys())
}

func TestWhatCannotBeDoneIsRefusedAndLeavesTheDataAlone(t *testing.T) {
	for _, c := range []struct{ lock, schedule, reason string }{
		{"stage5", "v1-2w-A-failover-B", "a failover kills it"},
		{"stage5", "v1-2w-aheadA-A", "needs a wrong clock"},
		{"stage1", "v1-2w-ttl1-A-B-crashA-t-B-t", "it would take 3m0s"},
		{"writes-elsewhere", "v1-1w-A-A-A-A", "uses the key orders"},
		{"reads-elsewhere", "v1-1w-A-A-A-A", "uses the key orders"},
		{"flushes", "v1-1w-A-A-A-A", "uses the command FLUSHDB"},
		{"blocks", "v1-1w-A-A-A-A", "a command blocks"},
	} {
		mini := miniredis.RunT(t)
		require.NoError(t, mini.Set("orders", "7"))
		_, err := replay(t.Context(), c.lock, c.schedule, mini.Addr())
		assert.ErrorIs(t, err, live.ErrNotForReal, c.lock)
		assert.ErrorContains(t, err, c.reason)
		assert.Equal(t, "- orders\n   \"7\"\n", mini.Dump())
	}
}

func TestAChildThatDiesByItselfIsAnError(t *testing.T) {
	_, err := replay(t.Context(), "exits", "v1-1w-A-A-A", miniredis.RunT(t).Addr())
	require.ErrorContains(t, err, "the process of A ended by itself (exit status 3)")
}

func TestALockMustBeServed(t *testing.T) {
	_, err := live.Replay(t.Context(), live.Lock{Name: "new", New: stage5_lua.New}, "v1-1w-A", "auto")
	require.ErrorContains(t, err, "live.Serve")
}

func TestRealVerdictComesFromTheServer(t *testing.T) {
	redistest.RequireIntegration(t)
	for _, c := range []struct {
		lock, schedule  string
		simulated, real []simulator.Property
		divergesAt      int
	}{
		{"open-on-redis", "v1-2w-A-B", nil, []simulator.Property{simulator.Overlap}, 2},
		{"open-on-miniredis", "v1-2w-A-B-A-B", []simulator.Property{simulator.Overlap, simulator.LostUpdate}, nil, 2},
		{"stuck-on-miniredis", "v1-2w-A-crashA-run", []simulator.Property{simulator.Deadlock}, nil, 3},
	} {
		result, err := replay(t.Context(), c.lock, c.schedule, "auto")
		require.NoError(t, err)
		assert.ElementsMatch(t, c.simulated, result.Simulated, c.lock)
		assert.ElementsMatch(t, c.real, result.Broken, c.lock)
		assert.False(t, result.Agrees)
		require.NotNil(t, result.Departure)
		assert.Equal(t, c.divergesAt, result.Departure.Step)
	}
}

// Counterexamples stop at the first failure. These runs go through what they leave out.
func TestRealRunsThatGoFurther(t *testing.T) {
	redistest.RequireIntegration(t)
	for _, c := range []struct{ name, lock, schedule string }{
		{"the release that stage 5 fixes", "stage5", "v1-2w-A-A-B-pauseA-t-B-t-B-t-B-A-B-B"},
		{"a crash, then a takeover", "stage3", "v1-2w-A-crashA-run"},
		{"a panic that releases", "stage1", "v1-2w-A-panicA-A-B"},
		{"a cancel while stopped", "stage5", "v1-2w-A-pauseA-cancelA-A-A-B"},
		{"a crash while stopped", "stage5", "v1-2w-A-pauseA-crashA-run"},
		{"renewals during slow work", "stage6", "v1-2w-A-B-slowA-t-A-B-t-A-B-t-A-B-A-A"},
		{"a stale fence", "stage7", "v1-2w-A-expire-B-B-A"},
		{"a hand-off", "stage8", "v1-2w-A-B-B-B-A-A-B-B-B"},
		{"a lost hand-off", "stage8", "v1-2w-A-B-B-B-A-A-loseB-run"},
		{"a subscription in a failover", "stage8", "v1-2w-A-B-B-B-failover-B-B"},
		{"two failovers", "stage5", "v1-3w-A-failover-B-failover-C"},
		{"one process for two", "stage8", "v1-2w-shared-A-B-B-B-A-A-B-B-B"},
		{"a transaction", "watch-multi", "v1-2w-A-A-A-A-A-B"},
		{"a transaction that fails", "watch-multi", "v1-2w-A-A-A-A-expire-B-A"},
		{"a request that lands after its time-out", "stage5", "v1-1w-delayA-t-t-A-A2-A-A"},
		{"a request that lands after a crash", "stage5", "v1-2w-delayA-crashA-B-B-B-t-A"},
		{"a reply that lands after a failover", "stage5", "v1-3w-delayReplyA-B-C-t-failover-A-B-A-A"},
		{"a late hand-off", "stage8", "v1-2w-A-B-B-B-A-A-delayReplyB-t-B2-B"},
		{"an error, and a release that is tried again", "stage6", "v1-2w-A-B-A-errorA-A-t-B"},
		{"a cancel before the first command", "stage5", "v1-2w-abortA-B"},
		{"a late arrival during work that takes time", "stage5", "v1-2w-work240-lateB150-A-workA-t-B-B-t-A-A-t-B"},
		{"a replica for the second failover", "stage5", "v1-2w-A-failover-B-sync-failover-B-B"},
		{"another TTL", "stage3", "v1-2w-ttl100-A-B-slowA-t-B"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			result, err := replay(t.Context(), c.lock, c.schedule, "auto")
			requireSameRun(t, result, err)
		})
	}
}

// The simulator lets a paused process's timers run, so its watchdog has a renewal
// waiting. A stopped one wakes up after its lease, and knows better than to send it.
func TestRealStopAlsoStopsTheWatchdog(t *testing.T) {
	redistest.RequireIntegration(t)
	result, err := replay(t.Context(), "stage6", "v1-2w-A-B-pauseA-t-B-t-B-t-B-A-A-A", "auto")
	require.NoError(t, err)
	assert.True(t, result.Agrees)
	require.NotNil(t, result.Departure)
	assert.Contains(t, result.Departure.Simulated, "A: renew script")
	assert.Equal(t, simulator.EventReturn, result.Events[len(result.Events)-1].Kind, "the rest of the schedule is played")
}

func TestADepartureHasShortFencingNumbers(t *testing.T) {
	redistest.RequireIntegration(t)
	result, err := replay(t.Context(), "fence-on-redis", "v1-1w-A-A", "auto")
	require.NoError(t, err)
	require.NotNil(t, result.Departure)
	assert.Regexp(t, `\(1\) -> 1$`, result.Departure.Real)
}
