package locktest_test

import (
	"context"
	"os"
	"regexp"
	"testing"
	"time"

	"example.com/locklab/beyond/pitfalls"
	"example.com/locklab/internal/testkit/faketest"
	"example.com/locklab/internal/testkit/tier"
	"example.com/locklab/lock"
	"example.com/locklab/simulator"
	"example.com/locklab/simulator/locktest"
	"example.com/locklab/stage1_setnx"
	"example.com/locklab/stage2_expire"
	"example.com/locklab/stage3_atomic"
	"example.com/locklab/stage4_uuid"
	"example.com/locklab/stage5_lua"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMain(m *testing.M) {
	_ = os.Setenv("COLUMNS", "108") // these tests look for whole phrases in timelines
	m.Run()
}

func check(t *testing.T, newLock simulator.NewLock, options ...locktest.Option) faketest.Result {
	return faketest.Run(t, func(t testing.TB) { locktest.Check(t, newLock, options...) })
}

func TestStage5PassesAndHearsWhatWasTolerated(t *testing.T) {
	tier.Slow.Require(t)
	t.Parallel()
	result := check(t, stage5_lua.New)
	assert.False(t, result.Failed)
	assert.Contains(t, result.Output, "2 workers, at most 1 fault (crash, slow, expire, pause, panic, cancel, lost-reply, failover, error, delay, skew)")
	assert.Contains(t, result.Output, "Tolerated: overlap under slow, expire, pause, failover, delay:")
	assert.Contains(t, result.Output, "Tolerated: lost-update under slow, expire, pause, failover, delay:")
	assert.Contains(t, result.Output, "Tolerated: stall under lost-reply, failover, error, delay:")
}

func TestStages1To4Fail(t *testing.T) {
	tier.Slow.Require(t)
	t.Parallel()
	for _, c := range []struct {
		newLock     simulator.NewLock
		says, shows string
	}{
		{stage1_setnx.New, "deadlock under crash", "stage1_setnx/lock.go"},
		{stage2_expire.New, "deadlock under crash", "stage2_expire/lock.go"},
		{stage3_atomic.New, "foreign-unlock under slow", "m.rdb.Del(ctx, m.key)"},
		{stage4_uuid.New, "foreign-unlock under expire", "m.rdb.Get(ctx, m.key)"},
	} {
		result := check(t, c.newLock, locktest.Faults(simulator.Crash, simulator.Slow, simulator.Expire))
		assert.True(t, result.Failed)
		assert.Contains(t, result.Output, c.says)
		assert.Contains(t, result.Output, c.shows)
	}
}

func TestOptionsMoveTheLine(t *testing.T) {
	t.Parallel()
	slow := locktest.Faults(" Slow ")
	for name, c := range map[string]struct {
		newLock simulator.NewLock
		options []locktest.Option
		fails   bool
		says    string
	}{
		"an overlap needs a lost lease": {pitfalls.CheckThenSet, []locktest.Option{slow}, true, "Failed: overlap with no fault."},
		"forbid":                        {stage5_lua.New, []locktest.Option{slow, locktest.Forbid("Lost-Update")}, true, "Failed: lost-update under slow."},
		"forbid elsewhere":              {stage5_lua.New, []locktest.Option{slow, locktest.Forbid("overlap", "pause")}, false, "Tolerated: overlap under slow"},
		"tolerate":                      {stage3_atomic.New, []locktest.Option{slow, locktest.Tolerate("foreign-unlock", "slow")}, false, "Tolerated: foreign-unlock under slow"},
		"bounds": {stage1_setnx.New, []locktest.Option{locktest.Faults(), locktest.Workers(3), locktest.TTL(time.Second)},
			false, "3 workers, no faults, TTL 1s"},

		"unknown fault":    {stage5_lua.New, []locktest.Option{locktest.Faults("flood")}, true, `unknown fault "flood": choose from`},
		"unknown excuse":   {stage5_lua.New, []locktest.Option{locktest.Forbid("stall", "flood")}, true, `unknown fault "flood"`},
		"unknown property": {stage5_lua.New, []locktest.Option{locktest.Forbid("livelock")}, true, `unknown property "livelock": choose from`},
		"one worker":       {stage5_lua.New, []locktest.Option{locktest.Workers(1)}, true, "at least 2 workers"},
		"absurd bounds":    {stage5_lua.New, []locktest.Option{slow, locktest.MaxFaults(99)}, true, "got 99"},
	} {
		t.Run(name, func(t *testing.T) {
			result := check(t, c.newLock, c.options...)
			assert.Equal(t, c.fails, result.Failed)
			assert.Contains(t, result.Output, c.says)
		})
	}
}

// needsTwoFaults is stage 3, but keeps the lock if its work panics after a cancellation.
func needsTwoFaults(rdb redis.UniversalClient, ttl time.Duration) lock.Func {
	return func(ctx context.Context, key string, work func(context.Context) error) error {
		if !rdb.SetNX(ctx, key, "111", ttl).Val() {
			return lock.ErrNotAcquired
		}
		returned := false
		defer func() {
			if returned || ctx.Err() == nil {
				rdb.Del(context.WithoutCancel(ctx), key)
			}
		}()
		err := work(ctx)
		returned = true
		return err
	}
}

func TestFaultsOfDifferentKindsMeet(t *testing.T) {
	tier.Slow.Require(t)
	t.Parallel()
	faults := locktest.Faults(simulator.Cancel, simulator.Panic)
	assert.False(t, check(t, needsTwoFaults, faults).Failed)
	assert.Contains(t, check(t, needsTwoFaults, faults, locktest.MaxFaults(2)).Output, "Failed: stall under cancel, panic.")
}

func TestNoVerdictIsNoPass(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := locktest.Judge(ctx, stage5_lua.New)
	assert.ErrorContains(t, err, "incomplete")

	tooLarge := simulator.Bounds{Workers: 4, MaxFaults: 2, Faults: []simulator.Fault{simulator.Pause}, MemoryMB: 1}
	result := check(t, stage5_lua.New, locktest.Within(tooLarge))
	assert.True(t, result.Failed)
	assert.Contains(t, result.Output, "incomplete")

	result = check(t, func(redis.UniversalClient, time.Duration) lock.Func {
		return func(context.Context, string, func(context.Context) error) error { return nil }
	})
	assert.True(t, result.Failed)
	assert.Contains(t, result.Output, "never admits anyone")
}

func TestAFailureReplays(t *testing.T) {
	t.Parallel()
	output := check(t, stage3_atomic.New, locktest.Faults(simulator.Expire)).Output
	line := regexp.MustCompile(`locktest\.Replay\(t, newLock, "(.*)", options\.\.\.\)`).FindStringSubmatch(output)
	require.NotNil(t, line, output)

	replay := func(newLock simulator.NewLock, schedule string, options ...locktest.Option) faketest.Result {
		return faketest.Run(t, func(t testing.TB) { locktest.Replay(t, newLock, schedule, options...) })
	}
	again := replay(stage3_atomic.New, line[1])
	assert.True(t, again.Failed)
	assert.Contains(t, again.Output, "foreign-unlock")
	assert.False(t, replay(stage5_lua.New, line[1]).Failed)

	const overlap = "v1-2w-A-expire-B"
	assert.False(t, replay(stage5_lua.New, overlap).Failed)
	assert.True(t, replay(stage5_lua.New, overlap, locktest.Forbid(simulator.Overlap)).Failed)
	assert.True(t, replay(stage5_lua.New, "v1-2w-slowA").Failed, "a schedule that does not fit")
}
