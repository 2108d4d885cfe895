package measure_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"example.com/locklab/compare/internal/measure"
	"example.com/locklab/lock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const ms = time.Millisecond

type work = func(context.Context) error

func noLock(ctx context.Context, _ string, w work) error { return w(ctx) }

// run measures on a virtual clock, so every figure is exact.
func run(t *testing.T, load measure.Load, locks func() []lock.Func) (result measure.Result) {
	synctest.Test(t, func(t *testing.T) {
		var err error
		result, err = measure.Run(t.Context(), locks(), load)
		require.NoError(t, err)
	})
	return result
}

func times(n int, f lock.Func) func() []lock.Func {
	return func() []lock.Func { return slices.Repeat([]lock.Func{f}, n) }
}

func TestFairQueue(t *testing.T) {
	r := run(t, measure.Load{Duration: time.Second, Hold: 10 * ms}, func() []lock.Func {
		queue := make(chan struct{}, 1)
		return times(4, func(ctx context.Context, _ string, w work) error {
			queue <- struct{}{}
			defer func() { <-queue }()
			return w(ctx)
		})()
	})
	assert.Equal(t, 100.0, r.Rate)
	assert.Equal(t, []int{25, 25, 25, 25}, r.PerClient)
	assert.Equal(t, 1.0, r.Fairness())
	assert.Equal(t, 30*ms, r.Wait(99))
	assert.Equal(t, 103, r.Completed, "three waiters finish in the grace time")
	assert.Zero(t, r.Overlaps+r.Unfinished+r.Failed)
}

func TestOverlapIsPerKey(t *testing.T) {
	load := measure.Load{Duration: time.Second, Hold: 10 * ms, Rest: 40 * ms}
	assert.Equal(t, 20, run(t, load, times(2, noLock)).Overlaps)
	load.Keys = 2
	assert.Zero(t, run(t, load, times(2, noLock)).Overlaps)
	load.Roam = true
	assert.InDelta(t, 10, run(t, load, times(2, noLock)).Overlaps, 6, "they meet in about half of 20 turns")
}

func TestWaitThatNeverEnds(t *testing.T) {
	never := func(ctx context.Context, _ string, _ work) error { <-ctx.Done(); return ctx.Err() }
	r := run(t, measure.Load{Duration: time.Second, Grace: time.Second, Hold: 100 * ms},
		func() []lock.Func { return []lock.Func{noLock, never} })
	assert.Equal(t, 1, r.Unfinished)
	assert.Equal(t, 0.5, r.Fairness())
	assert.Zero(t, r.Wait(50))
	assert.Equal(t, 2*time.Second, r.Wait(99))
	assert.ErrorIs(t, r.Err, context.DeadlineExceeded)
}

func TestWaitLastsUntilTheLastRun(t *testing.T) {
	twice := func(ctx context.Context, _ string, w work) error { return errors.Join(w(ctx), w(ctx)) }
	r := run(t, measure.Load{Duration: time.Second, Hold: 10 * ms}, times(1, twice))
	assert.Equal(t, 10*ms, r.Wait(50))
	assert.Equal(t, 2*r.Completed, r.Runs)
}

func TestFailedWorkIsNoTurn(t *testing.T) {
	load := measure.Load{Duration: time.Second, Rest: 100 * ms,
		Work: func(context.Context, int, string) error { return assert.AnError }}
	r := run(t, load, times(1, noLock))
	assert.Equal(t, 10, r.Failed)
	assert.Zero(t, r.Rate)
	assert.Zero(t, r.Fairness())
	assert.ErrorIs(t, r.Err, assert.AnError)
}

func TestRefusals(t *testing.T) {
	one := []lock.Func{noLock}
	_, err := measure.Run(t.Context(), nil, measure.Load{Duration: ms})
	assert.ErrorContains(t, err, "at least one client")
	_, err = measure.Run(t.Context(), one, measure.Load{Duration: ms, Hold: -ms})
	assert.ErrorContains(t, err, "negative")

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = measure.Run(ctx, one, measure.Load{Duration: time.Hour})
	assert.ErrorIs(t, err, context.Canceled)
}
