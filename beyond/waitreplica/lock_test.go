package waitreplica

import (
	"context"
	"errors"
	"testing"
	"time"

	"example.com/locklab/beyond/internal/sound"
	"example.com/locklab/internal/testkit/lessontest"
	"example.com/locklab/internal/testkit/tier"
	"example.com/locklab/lock"
	"example.com/locklab/simulator"
	"example.com/locklab/stage5_lua"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWaitsAfterItsWrite(t *testing.T) {
	lessontest.Sends(t, New, "SET lock A PX 300 NX", "WAIT 1 100", "release script (A)")
}

// The stall stays, because the replica can miss the release.
func TestDiffersFromStage5OnlyUnderFailover(t *testing.T) {
	tier.Slow.Require(t)
	faults := append(simulator.FaultsFor(1), simulator.None)
	want := lessontest.Verdicts(t, stage5_lua.New, faults...)
	require.Contains(t, want[simulator.Failover], simulator.Overlap)
	want[simulator.Failover] = []simulator.Property{simulator.Stall}
	assert.Equal(t, want, lessontest.Verdicts(t, New, faults...))
}

func TestPausedHolderStillOverlaps(t *testing.T) {
	lessontest.Breaks(t, New, simulator.Pause, simulator.Overlap)
}

func TestAConfirmedLockOutlivesTwoFailovers(t *testing.T) {
	tier.Slow.Require(t)
	report, err := simulator.Explore(t.Context(), New, simulator.Bounds{Workers: 2, MaxFaults: 2, Faults: []simulator.Fault{simulator.Failover}})
	require.NoError(t, err)
	assert.Equal(t, []simulator.Property{simulator.Stall}, report.Broken())
}

func TestRefusesClientsOfSeveralServers(t *testing.T) {
	server, _, stop := lessontest.Redis()
	defer stop()
	for _, rdb := range []redis.UniversalClient{
		redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{server.Addr()}}),
		redis.NewRing(&redis.RingOptions{Addrs: map[string]string{"only": server.Addr()}}),
	} {
		err := New(rdb, time.Second)(t.Context(), "lock", func(context.Context) error { return nil })
		assert.ErrorIs(t, err, lock.ErrNotAcquired)
		assert.ErrorIs(t, err, errors.ErrUnsupported)
		assert.NoError(t, rdb.Close())
	}
}

// deaf is flawed on purpose: it ignores the number that WAIT answers.
type deaf struct{ mutex }

func (m deaf) TryLock(ctx context.Context) (bool, error) {
	acquired, err := m.mutex.TryLock(ctx)
	if errors.Is(err, ErrNotReplicated) {
		err = nil
	}
	return acquired, err
}

func TestIgnoringTheAnswerOverlaps(t *testing.T) {
	lessontest.Breaks(t, lockOf(func(m mutex) lock.Mutex { return deaf{m} }), simulator.Failover, simulator.Overlap)
}

// patient need not look at the number: with no time-out, WAIT answers only once it has enough.
type patient struct{ mutex }

func (m patient) TryLock(ctx context.Context) (bool, error) {
	pipe := m.Redis.Pipeline()
	set := pipe.SetNX(ctx, m.Key, m.Token, m.TTL)
	pipe.Do(ctx, "WAIT", 1, 0)
	_, err := pipe.Exec(ctx)
	return set.Val(), err
}

func TestWaitingForEverDoesNotOverlap(t *testing.T) {
	lessontest.Prevents(t, lockOf(func(m mutex) lock.Mutex { return patient{m} }), simulator.Failover, simulator.Overlap)
}

func lockOf(change func(mutex) lock.Mutex) simulator.NewLock {
	return func(rdb redis.UniversalClient, ttl time.Duration) lock.Func {
		return lock.New(ttl, func(key string) lock.Mutex { return change(mutex{sound.New(rdb, key, ttl)}) })
	}
}
