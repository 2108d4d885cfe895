package promises

import (
	"context"
	"testing"
	"time"

	"example.com/locklab/beyond/readwrite"
	"example.com/locklab/beyond/reentrant"
	"example.com/locklab/beyond/semaphore"
	"example.com/locklab/internal/testkit/lessontest"
	"example.com/locklab/internal/testkit/redistest"
	"example.com/locklab/lock"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLocksInUse(t *testing.T) {
	t.Parallel() // it mostly sleeps
	_, rdb, stop := lessontest.Redis()
	defer stop()
	use(t, rdb)
}

func TestRealLocksInUse(t *testing.T) { use(t, redistest.Client(t, redistest.Start(t).Addr)) }

func use(t *testing.T, rdb *redis.Client) {
	// A caller that should get in is patient, so that a busy machine cannot fail the test.
	const briefly, patiently = lock.RetryInterval, 30 * time.Second
	admits := func(withLock lock.Func, wait time.Duration) bool {
		ctx, cancel := context.WithTimeout(t.Context(), wait)
		defer cancel()
		return withLock(ctx, key, nothing) == nil
	}
	holding := func(withLock lock.Func, work func(context.Context)) {
		require.NoError(t, withLock(t.Context(), key, func(ctx context.Context) error { work(ctx); return nil }))
	}
	again, both, two := reentrant.New(rdb, time.Minute), readwrite.New(rdb, time.Minute), semaphore.New(rdb, 2, time.Minute)

	holding(again, func(ctx context.Context) {
		assert.NoError(t, reentrant.New(rdb, time.Second)(ctx, key, nothing))
		assert.Greater(t, rdb.PTTL(ctx, key).Val(), time.Second, "an inner call does not shorten the lease")
		assert.False(t, admits(again, briefly))
	})
	holding(both.Read, func(context.Context) {
		assert.True(t, admits(both.Read, patiently))
		assert.False(t, admits(both.Write, briefly))
	})
	holding(both.Write, func(context.Context) { assert.False(t, admits(both.Read, briefly)) })
	holding(two, func(context.Context) {
		holding(two, func(context.Context) { assert.False(t, admits(two, briefly)) })
		assert.True(t, admits(two, patiently))
	})
	assert.Zero(t, rdb.Exists(t.Context(), key).Val())

	for _, withLock := range []lock.Func{again, both.Read, both.Write, two} {
		assert.ErrorIs(t, withLock(t.Context(), key, func(ctx context.Context) error { return rdb.Del(ctx, key).Err() }), lock.ErrLost)
	}
	assert.ErrorIs(t, semaphore.New(rdb, 0, time.Minute)(t.Context(), key, nothing), lock.ErrNotAcquired)
}
