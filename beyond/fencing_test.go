package beyond_test

import (
	"context"
	"strconv"
	"testing"
	"time"

	"example.com/locklab/lock"
	"example.com/locklab/stage5_lua"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const counter = "{" + key + "}:fence"

func TestNumbersRise(t *testing.T) {
	each(t, fenced, func(t *testing.T, s scene) {
		first := fenceOf(t, s.withLock)
		last := first
		rises := func(after string) {
			next := fenceOf(t, s.withLock)
			assert.Greater(t, next, last, after)
			last = next
		}
		rises("the clock stood still")

		time.Sleep(7 * time.Microsecond)
		rises("the microseconds have few digits")

		time.Sleep(time.Millisecond)
		s.redis.FlushAll()
		rises("a failover lost the counter")

		time.Sleep(time.Millisecond)
		require.NoError(t, s.redis.Set(counter, strconv.FormatInt(first, 10)))
		rises("a failover set the counter back")

		time.Sleep(2 * time.Hour)
		require.Empty(t, s.redis.Keys(), "nothing stays for ever")
		rises("the counter expired")

		s.redis.SetTime(time.Now().Add(-time.Minute))
		rises("the clock stepped back")
		rises("the clock is still behind")
	})
}

func TestAResentAcquireFindsItsOwnLock(t *testing.T) {
	each(t, fenced, func(t *testing.T, s scene) {
		start := time.Now()
		s.client.LoseNextReply(func() { assert.True(t, s.redis.Exists(key)) })
		fenceOf(t, s.withLock)
		assert.Less(t, time.Since(start), ttl/3)
	})
}

func TestAnAcquireThatLosesItsReplyAndIsCancelledLeavesNoLock(t *testing.T) {
	each(t, fenced, func(t *testing.T, s scene) {
		ctx, cancel := context.WithCancel(t.Context())
		s.client.LoseNextReply(func() {
			assert.True(t, s.redis.Exists(key))
			cancel()
		})
		err := s.withLock(ctx, key, nothing)
		assert.ErrorIs(t, err, lock.ErrNotAcquired)
		assert.ErrorIs(t, err, context.Canceled)
		assert.NotErrorIs(t, err, lock.ErrLost)
		assert.Equal(t, []string{counter}, s.redis.Keys())
	})
}

func TestAReleaseWithACancelledContextLeavesNoLock(t *testing.T) {
	each(t, fenced, func(t *testing.T, s scene) {
		ctx, cancel := context.WithCancel(t.Context())
		assert.NoError(t, s.withLock(ctx, key, func(context.Context) error { cancel(); return nil }))
		assert.False(t, s.redis.Exists(key))
	})
}

func TestAReleaseThatLosesItsReplyIsASuccess(t *testing.T) {
	each(t, fenced, func(t *testing.T, s scene) {
		rival := s.rival()
		for turnsMeanwhile := range 3 {
			assert.NoError(t, s.withLock(t.Context(), key, func(context.Context) error {
				s.client.LoseNextReply(func() {
					assert.False(t, s.redis.Exists(key))
					for range turnsMeanwhile {
						assert.NoError(t, rival(t.Context(), key, nothing))
					}
				})
				return nil
			}))
		}
	})
}

func TestAReleaseOfALostLeaseIsNoSuccess(t *testing.T) {
	each(t, fenced, func(t *testing.T, s scene) {
		rival := s.rival()
		for name, loss := range map[string]func(){
			"expired":           func() { s.redis.Del(key) },
			"failover":          s.redis.FlushAll,
			"held by a rival":   func() { s.redis.Del(key); fenceOf(t, rival) },
			"and a reply, too":  func() { s.redis.Del(key); s.client.LoseNextReply(func() {}) },
			"failover, a rival": func() { s.redis.FlushAll(); time.Sleep(time.Millisecond); fenceOf(t, rival) },
		} {
			time.Sleep(time.Millisecond)
			fenceOf(t, s.withLock) // its receipt must not count for the next turn
			err := s.withLock(t.Context(), key, func(context.Context) error { loss(); return nil })
			assert.ErrorIs(t, err, lock.ErrLost, name)
		}
	})
}

func TestReceiptsAreBounded(t *testing.T) {
	each(t, fenced, func(t *testing.T, s scene) {
		const receipts = "{" + key + "}:receipts"
		_, err := s.redis.Push(receipts, make([]string, 11000)...)
		require.NoError(t, err)
		fence := fenceOf(t, s.withLock)
		kept, err := s.redis.List(receipts)
		require.NoError(t, err)
		assert.Len(t, kept, 10000)
		assert.Equal(t, strconv.FormatInt(fence, 10), kept[0])
	})
}

// oddKeys would share a key, or split over slots, under a careless naming.
var oddKeys = []string{"", "a", "{a}", "{{a}", "{a}:k", "{a}:k:fence", "x{a}", "{}", "}", "{", "}{", "a{}b", "{a}b{c}", "a/b c", "\x00\xff\r\n"}

// holdAll runs work while holding every one of keys.
func holdAll(ctx context.Context, withLock lock.Func, keys []string, work func(context.Context) error) error {
	if len(keys) == 0 {
		return work(ctx)
	}
	return withLock(ctx, keys[0], func(ctx context.Context) error { return holdAll(ctx, withLock, keys[1:], work) })
}

func TestOddKeysAreLocksOfTheirOwn(t *testing.T) {
	each(t, fenced, func(t *testing.T, s scene) {
		rival := s.rival()
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		require.NoError(t, holdAll(ctx, s.withLock, oddKeys, func(ctx context.Context) error {
			for _, key := range oddKeys {
				brief, cancel := context.WithTimeout(ctx, ttl/7)
				assert.ErrorIs(t, rival(brief, key, nothing), context.DeadlineExceeded, "%q", key)
				cancel()
			}
			return ctx.Err()
		}))
	})
}

func TestOneNameIsOneKeyInEveryStage(t *testing.T) {
	each(t, renewing, func(t *testing.T, s scene) {
		stage5 := stage5_lua.New(s.redis.NewClient(), ttl)
		for _, name := range oddKeys {
			for _, pair := range [][2]lock.Func{{stage5, s.withLock}, {s.withLock, stage5}} {
				require.NoError(t, pair[0](t.Context(), name, func(ctx context.Context) error {
					assert.True(t, s.redis.Exists(name), "%q", name)
					brief, cancel := context.WithTimeout(ctx, ttl/7)
					defer cancel()
					assert.ErrorIs(t, pair[1](brief, name, nothing), lock.ErrNotAcquired, "%q", name)
					return nil
				}))
			}
		}
	})
}

func TestAKeyThatAnotherLockUsesIsNoName(t *testing.T) {
	each(t, fenced, func(t *testing.T, s scene) {
		require.NoError(t, holdAll(t.Context(), s.withLock, oddKeys, nothing))
		beside := s.redis.Keys()
		require.Len(t, beside, 2*len(oddKeys), "a counter and receipts for each")
		for _, name := range beside {
			err := s.withLock(t.Context(), name, nothing)
			assert.ErrorIs(t, err, lock.ErrNotAcquired)
			assert.ErrorContains(t, err, "choose another name")
		}
	})
}
