package lock_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"example.com/locklab/lock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	errWork  = errors.New("out of stock")
	errRedis = errors.New("connection refused")
)

// scripted is a Mutex that is busy for some tries, and then gives the answers that it was told to.
type scripted struct {
	busyFor           int
	refuse            bool
	tryErr, unlockErr error

	tries, unlocks int
	unlockCtx      context.Context
}

func (m *scripted) TryLock(context.Context) (bool, error) {
	if m.tries++; m.tries <= m.busyFor {
		return false, nil
	}
	return !m.refuse, m.tryErr
}

func (m *scripted) Unlock(ctx context.Context) error {
	m.unlocks, m.unlockCtx = m.unlocks+1, ctx
	return m.unlockErr
}

func (m *scripted) run(ctx context.Context, work func(context.Context) error) error {
	return lock.New(time.Second, func(string) lock.Mutex { return m })(ctx, "stock", work)
}

func succeed(context.Context) error { return nil }

func mustNotRun(t *testing.T) func(context.Context) error {
	return func(context.Context) error {
		t.Error("the work ran without the lock")
		return nil
	}
}

func TestWaitTriesEvery100ms(t *testing.T) {
	for _, busyFor := range []int{0, 1, 7, 10_000} {
		synctest.Test(t, func(t *testing.T) {
			m, start := &scripted{busyFor: busyFor}, time.Now()
			require.NoError(t, m.run(t.Context(), succeed))
			assert.Equal(t, time.Duration(busyFor)*100*time.Millisecond, time.Since(start))
			assert.Equal(t, busyFor+1, m.tries)
		})
	}
}

func TestWaitEndsAsSoonAsItsContextDoes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 250*time.Millisecond)
		defer cancel()
		m, start := &scripted{busyFor: 100}, time.Now()

		err := m.run(ctx, mustNotRun(t))
		assert.ErrorIs(t, err, lock.ErrNotAcquired)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		assert.ErrorContains(t, err, `"stock"`)
		assert.Equal(t, 250*time.Millisecond, time.Since(start))
		assert.Zero(t, m.unlocks, "a loser must not release")
	})
}

func TestCancelledCallSendsNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	m := &scripted{}

	err := m.run(ctx, mustNotRun(t))
	assert.ErrorIs(t, err, lock.ErrNotAcquired)
	assert.ErrorIs(t, err, context.Canceled)
	assert.Zero(t, m.tries+m.unlocks)
}

func TestFailedTryEndsTheWait(t *testing.T) {
	for name, c := range map[string]struct {
		refuse  bool
		unlocks int
	}{
		"nothing was written":     {refuse: true, unlocks: 0},
		"a key may be left there": {refuse: false, unlocks: 1},
	} {
		t.Run(name, func(t *testing.T) {
			m := &scripted{refuse: c.refuse, tryErr: errRedis}
			err := m.run(t.Context(), mustNotRun(t))
			assert.ErrorIs(t, err, lock.ErrNotAcquired)
			assert.ErrorIs(t, err, errRedis)
			assert.Equal(t, 1, m.tries)
			assert.Equal(t, c.unlocks, m.unlocks)
		})
	}
}

// ErrLost says that the work ran. A caller who believed that would not try again.
func TestCleanUpAfterAFailedTryIsNoLostLock(t *testing.T) {
	m := &scripted{tryErr: errRedis, unlockErr: lock.ErrLost}
	err := m.run(t.Context(), mustNotRun(t))
	assert.ErrorIs(t, err, lock.ErrNotAcquired)
	assert.NotErrorIs(t, err, lock.ErrLost)

	errCleanUp := errors.New("timeout")
	m = &scripted{tryErr: errRedis, unlockErr: errCleanUp}
	assert.ErrorIs(t, m.run(t.Context(), mustNotRun(t)), errCleanUp)
}

func TestReleasesOnceOnEveryWayOut(t *testing.T) {
	for name, leave := range map[string]func(cancel func()) error{
		"success": func(func()) error { return nil },
		"error":   func(func()) error { return errWork },
		"cancel":  func(cancel func()) error { cancel(); return context.Canceled },
		"panic":   func(func()) error { panic(errWork) },
		"Goexit":  func(func()) error { runtime.Goexit(); return nil },
	} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithCancel(lock.WithFence(t.Context(), 7))
			defer cancel()
			m, panicked := &scripted{}, make(chan bool)
			go func() {
				defer func() { panicked <- recover() != nil }()
				_ = m.run(ctx, func(context.Context) error {
					assert.Zero(t, m.unlocks, "released before the work")
					return leave(cancel)
				})
			}()

			assert.Equal(t, name == "panic", <-panicked, "a panic reaches the caller")
			require.Equal(t, 1, m.unlocks)
			assert.NoError(t, m.unlockCtx.Err(), "go-redis would not send this release")
			_, keepsValues := lock.Fence(m.unlockCtx)
			assert.True(t, keepsValues)
		})
	}
}

func TestNoErrorIsSwallowed(t *testing.T) {
	for _, workErr := range []error{nil, errWork} {
		for _, unlockErr := range []error{nil, lock.ErrLost, errRedis} {
			m := &scripted{unlockErr: unlockErr}
			err := m.run(t.Context(), func(context.Context) error { return workErr })

			assert.Equal(t, workErr != nil || unlockErr != nil, err != nil)
			for _, target := range []error{errWork, errRedis, lock.ErrLost, lock.ErrNotAcquired} {
				want := errors.Is(workErr, target) || errors.Is(unlockErr, target)
				assert.Equal(t, want, errors.Is(err, target), "work: %v; release: %v; is it %q?", workErr, unlockErr, target)
			}
		}
	}
}

func TestRefusesATTLUnder1ms(t *testing.T) {
	for _, ttl := range []time.Duration{-time.Hour, -1, 0, 30, time.Millisecond - 1} {
		m := &scripted{}
		err := lock.New(ttl, func(string) lock.Mutex { return m })(t.Context(), "stock", mustNotRun(t))
		assert.ErrorIs(t, err, lock.ErrInvalidTTL)
		assert.ErrorIs(t, err, lock.ErrNotAcquired)
		assert.ErrorContains(t, err, "got "+ttl.String())
		assert.Zero(t, m.tries)
	}
	withLock := lock.New(time.Millisecond, func(string) lock.Mutex { return &scripted{} })
	assert.NoError(t, withLock(t.Context(), "stock", succeed))
}

func TestEveryCallGetsItsOwnMutex(t *testing.T) {
	var keys []string
	withLock := lock.New(time.Second, func(key string) lock.Mutex {
		keys = append(keys, key)
		return &scripted{}
	})
	for _, key := range []string{"a", "a", "b"} {
		require.NoError(t, withLock(t.Context(), key, succeed))
	}
	assert.Equal(t, []string{"a", "a", "b"}, keys)
}

func TestAnOuterLocksNumberDoesNotGetIn(t *testing.T) {
	require.NoError(t, new(scripted).run(lock.WithFence(t.Context(), 7), func(ctx context.Context) error {
		_, ok := lock.Fence(ctx)
		assert.False(t, ok)
		return nil
	}))
}

func TestAnInnerLocksFateDoesNotGetOut(t *testing.T) {
	cause := &net.OpError{Op: "dial", Err: errRedis}
	for fate, inner := range map[error]*scripted{
		lock.ErrNotAcquired: {refuse: true, tryErr: cause},
		lock.ErrLost:        {unlockErr: errors.Join(lock.ErrLost, cause)},
	} {
		for _, unlockErr := range []error{nil, lock.ErrLost} {
			var innerErr error
			err := (&scripted{unlockErr: unlockErr}).run(t.Context(), func(ctx context.Context) error {
				innerErr = inner.run(ctx, succeed)
				return fmt.Errorf("sell: %w", innerErr)
			})
			require.ErrorIs(t, innerErr, fate)
			assert.NotErrorIs(t, err, lock.ErrNotAcquired, "the outer work ran")
			assert.Equal(t, unlockErr != nil, errors.Is(err, lock.ErrLost))

			assert.ErrorContains(t, err, innerErr.Error())
			assert.ErrorIs(t, err, innerErr)
			assert.ErrorIs(t, err, errRedis)
			found, _ := errors.AsType[*net.OpError](err)
			assert.Same(t, cause, found)
		}
	}
}

func TestFenceTravelsInTheContext(t *testing.T) {
	_, ok := lock.Fence(t.Context())
	assert.False(t, ok)

	number, ok := lock.Fence(lock.WithFence(t.Context(), 33))
	assert.True(t, ok)
	assert.EqualValues(t, 33, number)
}
