package lock_test

import (
	"context"
	"testing"
	"time"

	"example.com/locklab/internal/testkit/lessontest"
	"example.com/locklab/internal/testkit/redistest"
	"example.com/locklab/lock"
	"example.com/locklab/simulator"
	"example.com/locklab/stage1_setnx"
	"example.com/locklab/stage2_expire"
	"example.com/locklab/stage3_atomic"
	"example.com/locklab/stage4_uuid"
	"example.com/locklab/stage5_lua"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var stages = []struct {
	name           string
	newLock        simulator.NewLock
	expires, signs bool
}{
	{"stage1", stage1_setnx.New, false, false},
	{"stage2", stage2_expire.New, true, false},
	{"stage3", stage3_atomic.New, true, false},
	{"stage4", stage4_uuid.New, true, true},
	{"stage5", stage5_lua.New, true, true},
}

func TestStagesOnMiniredis(t *testing.T) {
	_, rdb, stop := lessontest.Redis()
	defer stop()
	testStages(t, rdb)
}

func TestStagesOnRealRedis(t *testing.T) {
	testStages(t, redistest.Client(t, redistest.Start(t).Addr))
}

// testStages checks that each stage keeps the promises of a Func.
func testStages(t *testing.T, rdb *redis.Client) {
	const ttl = 90_500 * time.Millisecond // not whole seconds, which go-redis's Expire would cut
	for _, stage := range stages {
		withLock := stage.newLock(rdb, ttl)

		t.Run(stage.name+" holds the key for the work, and no longer", func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			err := withLock(ctx, t.Name(), func(ctx context.Context) error {
				left := rdb.PTTL(ctx, t.Name()).Val()
				if stage.expires {
					assert.InDelta(t, ttl, left, float64(ttl/10))
				} else {
					assert.EqualValues(t, -1, left, "a key with no TTL")
				}
				cancel()
				return errWork
			})
			assert.Same(t, errWork, err)
			assert.Zero(t, rdb.Exists(t.Context(), t.Name()).Val())
		})

		t.Run(stage.name+" leaves a held lock alone", func(t *testing.T) {
			require.NoError(t, rdb.Set(t.Context(), t.Name(), "another", 0).Err())
			ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
			defer cancel()
			assert.ErrorIs(t, withLock(ctx, t.Name(), mustNotRun(t)), lock.ErrNotAcquired)
			assert.Equal(t, "another", rdb.Get(t.Context(), t.Name()).Val())
			assert.EqualValues(t, -1, rdb.PTTL(t.Context(), t.Name()).Val())
		})

		t.Run(stage.name+" reports a lock that is gone", func(t *testing.T) {
			err := withLock(t.Context(), t.Name(), func(ctx context.Context) error {
				require.NoError(t, rdb.Del(ctx, t.Name()).Err())
				return errWork
			})
			assert.ErrorIs(t, err, lock.ErrLost)
			assert.ErrorIs(t, err, errWork)
		})

		if stage.signs {
			t.Run(stage.name+" reports a lock that changed hands", func(t *testing.T) {
				err := withLock(t.Context(), t.Name(), func(ctx context.Context) error {
					return rdb.Set(ctx, t.Name(), "another", ttl).Err()
				})
				assert.ErrorIs(t, err, lock.ErrLost)
				assert.Equal(t, "another", rdb.Get(t.Context(), t.Name()).Val())
			})
		}
	}
}

func TestStagesTellARedisErrorFromALostLock(t *testing.T) {
	for _, stage := range stages {
		t.Run(stage.name, func(t *testing.T) {
			server, rdb, stop := lessontest.Redis()
			defer stop()
			withLock := stage.newLock(rdb, time.Second)

			err := withLock(t.Context(), "stock", func(context.Context) error {
				server.SetError("ERR out of order")
				return nil
			})
			assert.ErrorContains(t, err, "out of order")
			assert.NotErrorIs(t, err, lock.ErrLost)

			err = withLock(t.Context(), "other", mustNotRun(t))
			assert.ErrorContains(t, err, "out of order")
			assert.ErrorIs(t, err, lock.ErrNotAcquired)
		})
	}
}
