package beyond_test

import (
	"context"
	"testing"
	"time"

	"example.com/locklab/lock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	deadline = 200 * time.Millisecond
	// longTTL keeps an expiry from covering for a release that never came.
	longTTL = time.Hour
)

// callWithDeadline demands that the call returns as lock.Func's comment says.
func (s scene) callWithDeadline(t *testing.T, work func(context.Context) error) error {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), deadline)
	defer cancel()
	start := time.Now()
	err := s.newLock(s.client, longTTL)(ctx, key, work)
	assert.LessOrEqual(t, time.Since(start), deadline+100*time.Millisecond)
	assert.ErrorIs(t, err, context.DeadlineExceeded)
	return err
}

// Some are shorter than go-redis's read time-out, and one outlasts all of its tries.
var outages = []time.Duration{deadline + 100*time.Millisecond, 3 * time.Second, 7 * time.Second, 50 * time.Second}

func TestAnAcquireOnAFrozenRedisEndsOnTimeAndLeavesNoLock(t *testing.T) {
	for _, outage := range outages {
		eachWith(t, renewing, heedsDeadlines, func(t *testing.T, s scene) {
			require.NoError(t, s.withLock(t.Context(), key, nothing)) // connects, and loads the scripts
			s.redis.Freeze(outage)
			assert.ErrorIs(t, s.callWithDeadline(t, nothing), lock.ErrNotAcquired)
			time.Sleep(outage + time.Second)
			assert.False(t, s.redis.Exists(key), "after %v", outage)
		})
	}
}

func TestTheCleanUpDoesNotOvertakeADelayedAcquire(t *testing.T) {
	eachWith(t, renewing, heedsDeadlines, func(t *testing.T, s scene) {
		require.NoError(t, s.withLock(t.Context(), key, nothing))
		s.client.DelayNextCommand(time.Second)
		assert.ErrorIs(t, s.callWithDeadline(t, nothing), lock.ErrNotAcquired)
		time.Sleep(time.Second)
		assert.False(t, s.redis.Exists(key))
	})
}

func TestAWaiterOnAFrozenRedisEndsOnTimeAndLeavesNoPlace(t *testing.T) {
	for _, outage := range outages {
		eachWith(t, renewing, heedsDeadlines, func(t *testing.T, s scene) {
			require.NoError(t, s.newLock(s.redis.NewClient(), longTTL)(t.Context(), key, func(context.Context) error {
				time.AfterFunc(deadline*3/4, func() { s.redis.Freeze(outage) })
				assert.ErrorIs(t, s.callWithDeadline(t, nothing), lock.ErrNotAcquired)
				time.Sleep(outage + time.Second)
				return nil
			}))
			assert.False(t, s.redis.Exists(key), "it was handed to a caller that has gone")
		})
	}
}

func TestAReleaseOnAFrozenRedisEndsOnTimeAndLeavesNoLock(t *testing.T) {
	for _, outage := range outages {
		eachWith(t, renewing, heedsDeadlines, func(t *testing.T, s scene) {
			err := s.callWithDeadline(t, func(context.Context) error {
				s.redis.Freeze(outage)
				return nil
			})
			assert.NotErrorIs(t, err, lock.ErrNotAcquired)
			assert.NotErrorIs(t, err, lock.ErrLost)
			time.Sleep(outage + time.Second)
			assert.False(t, s.redis.Exists(key), "after %v", outage)
		})
	}
}

// Such a client has chosen to wait, and may be closed as soon as the call returns.
func TestWithoutTheOptionTheCallStaysUntilRedisIsClean(t *testing.T) {
	each(t, renewing, func(t *testing.T, s scene) {
		require.NoError(t, s.withLock(t.Context(), key, nothing))
		ctx, cancel := context.WithTimeout(t.Context(), deadline)
		defer cancel()
		s.redis.Freeze(2 * deadline)
		assert.NoError(t, s.withLock(ctx, key, func(context.Context) error {
			assert.NoError(t, s.client.ScriptFlush(t.Context()).Err())
			s.redis.Freeze(deadline)
			return nil
		}))
		assert.False(t, s.redis.Exists(key))
	})
}

func TestAnAcquireThatWaitsForItsOwnKeyLeavesNoLock(t *testing.T) {
	eachClient(t, renewing[:1], func(t *testing.T, s scene) {
		s.client.LoseNextReply(func() {})
		assert.ErrorIs(t, s.callWithDeadline(t, nothing), lock.ErrNotAcquired)
		assert.False(t, s.redis.Exists(key))
	})
}

func TestARefusalThatWillNotPassIsNotRepeated(t *testing.T) {
	each(t, renewing, func(t *testing.T, s scene) {
		require.NoError(t, s.withLock(t.Context(), key, nothing))
		s.redis.SetError("NOPERM not this key")
		assert.ErrorContains(t, s.withLock(t.Context(), key, nothing), "NOPERM")
		sent := s.client.Commands.Load()
		time.Sleep(time.Hour)
		assert.Equal(t, sent, s.client.Commands.Load())
	})
}

// A program may exit as soon as the call returns.
func TestAHealthyRedisIsCleanBeforeTheCallReturns(t *testing.T) {
	eachClient(t, renewing, func(t *testing.T, s scene) {
		ctx, cancel := context.WithTimeout(t.Context(), deadline)
		defer cancel()
		require.NoError(t, s.withLock(ctx, key, func(ctx context.Context) error {
			assert.ErrorIs(t, s.rival()(ctx, key, nothing), lock.ErrNotAcquired)
			assert.False(t, s.redis.Exists("{"+key+"}:line"))
			time.Sleep(time.Second)
			s.client.DelayNextCommand(10 * time.Millisecond)
			return nil
		}))
		assert.False(t, s.redis.Exists(key))
	})
}

func TestAFailedReleaseIsRepeatedForATTL(t *testing.T) {
	each(t, renewing, func(t *testing.T, s scene) {
		failRelease := func(context.Context) error { s.redis.SetError("BUSY out of order"); return nil }
		assert.ErrorContains(t, s.withLock(t.Context(), key, failRelease), "out of order")
		time.Sleep(ttl / 6)
		s.redis.SetError("")
		time.Sleep(ttl / 6)
		assert.False(t, s.redis.Exists(key))

		assert.ErrorContains(t, s.withLock(t.Context(), key, failRelease), "out of order")
		time.Sleep(2 * ttl)
		sent := s.client.Commands.Load()
		time.Sleep(time.Hour)
		assert.Equal(t, sent, s.client.Commands.Load())
	})
}
