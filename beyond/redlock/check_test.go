package redlock

import (
	"context"
	"testing"
	"time"

	"example.com/locklab/internal/testkit/tier"
	"example.com/locklab/lock"
	"example.com/locklab/simulator"
	"example.com/locklab/simulator/locktest"
	"example.com/locklab/stage5_lua"
	"github.com/google/uuid"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func checkQuorumLock(t *testing.T) {
	locktest.Check(t, simulator.OnServers(3, New))
}

func TestItPassesTheCheck(t *testing.T) {
	tier.Full.Require(t)
	checkQuorumLock(t)
}

// untimed is flawed on purpose: it needs only so many grants, and never looks at the clock.
type untimed struct {
	mutex
	quorum int
}

func (m untimed) TryLock(ctx context.Context) (bool, error) {
	votes, _ := m.ask(ctx, func(ctx context.Context, rdb redis.UniversalClient) (bool, error) {
		return rdb.SetNX(ctx, m.key, m.token, m.ttl).Result()
	})
	if votes < m.quorum {
		_ = m.Unlock(context.WithoutCancel(ctx))
	}
	return votes >= m.quorum, nil
}

func untimedLock(quorum int) simulator.NewLock {
	return simulator.OnServers(3, func(servers []redis.UniversalClient, ttl time.Duration) lock.Func {
		return lock.New(ttl, func(key string) lock.Mutex {
			return untimed{mutex{servers, key, uuid.NewString(), ttl, 0}, quorum}
		})
	})
}

func failures(t *testing.T, newLock simulator.NewLock, options ...locktest.Option) (failed []simulator.Property) {
	t.Helper()
	verdict, err := locktest.Judge(t.Context(), newLock, options...)
	require.NoError(t, err)
	t.Log(verdict)
	for _, failure := range verdict.Failures {
		failed = append(failed, failure.Property)
	}
	return failed
}

func TestAQuorumThatIsTooSmallFailsWithNoFault(t *testing.T) {
	tier.Slow.Require(t)
	assert.Contains(t, failures(t, untimedLock(1), locktest.MaxFaults(0)), simulator.Overlap)
}

func TestAQuorumOfAllDeadlocksWhenOneIsDown(t *testing.T) {
	tier.Slow.Require(t)
	// Two workers that retry for ever have too many orders to try them all.
	bounds := simulator.Bounds{Workers: 2, MaxFaults: 1, Faults: []simulator.Fault{simulator.Down}, Layout: simulator.Apart, MaxReorders: 1}
	assert.Contains(t, failures(t, untimedLock(3), locktest.Within(bounds)), simulator.Deadlock)
}

// Check tolerates an overlap after a pause, so it takes a schedule to see that the clock is missing.
func TestALockThatIgnoresTheElapsedTimePassesButOverlaps(t *testing.T) {
	assert.Contains(t, brokenBy(t, untimedLock(2), pausedAcquire), simulator.Overlap)
	t.Run("Check", func(t *testing.T) {
		tier.Full.Require(t)
		assert.Empty(t, failures(t, untimedLock(2)))
	})
}

func TestErrorsOfAMajorityAreReported(t *testing.T) {
	for schedule, want := range map[string]string{
		"v1-1w-errorA-errorA-A-A-A-A":   errNoQuorum.Error(),
		"v1-1w-A-A-A-A-errorA-errorA-A": "cannot be reached", // the keys are still there, so the lock was not lost
	} {
		run, err := simulator.Replay(t.Context(), simulator.OnServers(3, New), schedule)
		require.NoError(t, err)
		assert.Contains(t, run.Events[len(run.Events)-1].Error, want)
	}
}

func TestAServersFaultIsPlayedOnALockWithOne(t *testing.T) {
	c, err := simulator.Compare(t.Context(), simulator.OnServers(3, New), stage5_lua.New, "v1-2w-3s-A-A-A-down3-expire2-B-B")
	require.NoError(t, err)
	assert.Equal(t, []int{4}, c.Unplayed)
	assert.Contains(t, c.Other.Broken, simulator.Overlap)
}
