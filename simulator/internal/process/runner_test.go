package process

import (
	"context"
	"crypto/rand"
	mathrand "math/rand/v2"
	"sync/atomic"
	"testing"
	"time"

	"example.com/locklab/lock"
	"example.com/locklab/simulator/internal/resp"
	"example.com/locklab/simulator/internal/token"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// run starts a process whose one caller does body and then the work.
func run(t *testing.T, config Config, body func(context.Context, redis.UniversalClient) error) (*Runner, *State) {
	r := NewRunner(t.Context(), Code{NewLock: func(rdb redis.UniversalClient, _ time.Duration) lock.Func {
		return func(ctx context.Context, _ string, work func(context.Context) error) error {
			if err := body(ctx, rdb); err != nil {
				return err
			}
			return work(ctx)
		}
	}}, Mode{Numbers: &Numbers{}})
	t.Cleanup(r.Close)
	config.Callers = 1
	start, err := r.Start(config)
	require.NoError(t, err)
	return r, next(t, r, start, Input{Kind: Arrive})
}

func next(t *testing.T, r *Runner, s *State, input Input) *State {
	t.Helper()
	outcomes, err := r.Next(s, input)
	require.NoError(t, err)
	require.Len(t, outcomes, 1)
	return outcomes[0]
}

func ping(ctx context.Context, rdb redis.UniversalClient) error { return rdb.Ping(ctx).Err() }

func TestAHistoryRunsOnlyOnce(t *testing.T) {
	var runs atomic.Int64
	r, s := run(t, Config{}, func(ctx context.Context, rdb redis.UniversalClient) error {
		runs.Add(1)
		return ping(ctx, rdb)
	})
	answered := next(t, r, s, Input{Kind: Reply, Data: resp.OK})
	assert.True(t, answered.Callers[0].Inside)
	assert.Same(t, answered, next(t, r, s, Input{Kind: Reply, Data: resp.OK}))
	assert.EqualValues(t, 2, runs.Load(), "one for each twin")

	assert.Contains(t, next(t, r, s, Input{Kind: Fail}).Callers[0].Err, "cannot be reached")
	assert.EqualValues(t, 4, runs.Load(), "another branch needs a run from the start")
}

func TestATokenGoesOutAsAStandInAndComesBackAsItself(t *testing.T) {
	r, s := run(t, Config{}, func(ctx context.Context, rdb redis.UniversalClient) error {
		if mine := rand.Text(); rdb.Echo(ctx, mine).Val() != mine {
			return lock.ErrLost
		}
		return nil
	})
	sent := s.Requests[0]
	assert.Equal(t, []token.Token{{Owner: 1, Index: 1}}, token.In(sent.Commands[0]...))
	assert.True(t, next(t, r, s, Input{Kind: Reply, Data: resp.Bulk(sent.Commands[0][1])}).Callers[0].Inside)
}

func TestTimeOutsFireOnlyUnderADelay(t *testing.T) {
	r, s := run(t, Config{ReadTimeout: time.Second}, ping)
	idle, err := r.Idle(s)
	require.NoError(t, err)
	assert.Equal(t, Config{}.Horizon(), idle)

	delayed := next(t, r, s, Input{Kind: Delay})
	assert.Empty(t, delayed.Requests)
	idle, err = r.Idle(delayed)
	require.NoError(t, err)
	assert.Equal(t, time.Second, idle)
	resent := r.Wait(delayed, idle)[0]
	assert.Zero(t, resent.Sessions)
	assert.NotEqual(t, s.Requests[0].Session, resent.Requests[0].Session, "the first may still land")
	assert.Same(t, r.Wait(delayed, 300*time.Millisecond)[0], r.Wait(r.Wait(delayed, 100*time.Millisecond)[0], 200*time.Millisecond)[0])
}

func TestAnAbortFailsOnlyACallWhoseContextHasEnded(t *testing.T) {
	for _, detached := range []bool{false, true} {
		r, s := run(t, Config{}, func(ctx context.Context, rdb redis.UniversalClient) error {
			if detached {
				var cancel func()
				ctx, cancel = context.WithCancel(context.WithoutCancel(ctx))
				defer cancel()
			}
			return ping(ctx, rdb)
		})
		aborted := next(t, r, next(t, r, s, Input{Kind: Cancel}), Input{Kind: Abort})
		assert.Equal(t, detached, len(aborted.Requests) == 1)
		assert.Equal(t, !detached, aborted.Callers[0].Err == context.Canceled.Error())
	}
}

func TestAClockCanBeBehind(t *testing.T) {
	_, s := run(t, Config{Skew: -time.Hour}, func(ctx context.Context, rdb redis.UniversalClient) error {
		return rdb.Echo(ctx, time.Now().UTC().Format(time.DateTime)).Err()
	})
	assert.Equal(t, "2000-01-01 23:00:00", s.Requests[0].Commands[0][1])
}

func TestARaceHasSeveralOutcomes(t *testing.T) {
	r, s := run(t, Config{}, func(ctx context.Context, rdb redis.UniversalClient) error {
		_ = ping(ctx, rdb)
		ready, alsoReady := make(chan struct{}), make(chan struct{})
		close(ready)
		close(alsoReady)
		select {
		case <-ready:
			return ping(ctx, rdb)
		case <-alsoReady:
			return nil
		}
	})
	r.SampleRaces = true
	outcomes, err := r.Next(s, Input{Kind: Reply, Data: resp.OK})
	require.NoError(t, err)
	require.Len(t, outcomes, 2)
	assert.Len(t, outcomes[0].Requests, 1, "the one that does the most comes first")
	assert.True(t, outcomes[1].Callers[0].Inside)
}

func TestARandomTTLIsFoundEvenIfTwinsAlwaysDrawTheSame(t *testing.T) {
	var runs atomic.Int64
	r, s := run(t, Config{}, func(ctx context.Context, rdb redis.UniversalClient) error {
		return rdb.Expire(ctx, "lock", time.Duration(30+(runs.Add(1)-1)/2)*time.Second).Err()
	})
	next(t, r, s, Input{Kind: Fail})
	_, err := r.Next(s, Input{Kind: Break})
	require.ErrorIs(t, err, ErrNumber)
}

// echoes starts a lock that gets a number, and hands it to then. The Runner has seen enough of it to trust one copy.
func echoes(t *testing.T, then func(ctx context.Context, rdb redis.UniversalClient, n int)) (*Runner, *State) {
	r, s := run(t, Config{}, func(ctx context.Context, rdb redis.UniversalClient) error {
		mine := rand.Text()
		n, _ := rdb.Do(ctx, "ECHO", "lock:"+mine).Int()
		then(ctx, rdb, n)
		return rdb.Echo(ctx, mine).Err()
	})
	for n := range familiarAfter {
		next(t, r, s, Input{Kind: Reply, Data: resp.Int(n)})
	}
	r.states += statesByTwins
	return r, s
}

func TestOneCopyRunsAFamiliarStep(t *testing.T) {
	var runs atomic.Int64
	r, s := echoes(t, func(context.Context, redis.UniversalClient, int) { runs.Add(1) })
	runs.Store(0)
	input := Input{Kind: Reply, Data: resp.Int(-1)}
	require.False(t, r.Prepare(s, input), "it needs a run from the start")
	require.True(t, r.Prepare(s, input), "it is put off only once")
	assert.Same(t, next(t, r, s, Input{Kind: Reply, Data: resp.Int(0)}).Requests[0], next(t, r, s, input).Requests[0])
	assert.EqualValues(t, 1, runs.Load())
}

func TestTwinsRunWhatIsNewHoweverLateItComes(t *testing.T) {
	var flip atomic.Int64
	r, s := echoes(t, func(ctx context.Context, rdb redis.UniversalClient, n int) {
		switch {
		case n == -1:
			rdb.Echo(ctx, rand.Text())
		case n == -2:
			rdb.Echo(ctx, rand.Text()+" "+rand.Text())
		case n == -3 && flip.Add(1) == 1: // as a select might, once
			rdb.Ping(ctx)
		}
	})
	for n, tokens := range map[int]int{-1: 1, -2: 2} {
		sent := next(t, r, s, Input{Kind: Reply, Data: resp.Int(n)})
		assert.Len(t, token.In(sent.Requests[0].Commands[0]...), tokens)
	}
	_, err := r.Next(s, Input{Kind: Reply, Data: resp.Int(-3)})
	require.ErrorIs(t, err, ErrRace)

	twoTokens := next(t, r, s, Input{Kind: Reply, Data: resp.Int(-2)})
	assert.Same(t, next(t, r, twoTokens, Input{Kind: Reply, Data: resp.OK}).Requests[0], next(t, r, twoTokens, Input{Kind: Fail}).Requests[0],
		"one copy cannot find two new tokens in one argument, so twins go on")
}

func TestANumberIsFamiliarOnlyIfItCameFromRedis(t *testing.T) {
	const long = 1_000_000_000
	var runs atomic.Int64
	r, s := echoes(t, func(ctx context.Context, rdb redis.UniversalClient, n int) {
		if runs.Add(1); n == -1 {
			n = long + mathrand.IntN(long)
		}
		rdb.Echo(ctx, n)
	})
	for n := range familiarAfter + 1 {
		runs.Store(0)
		next(t, r, s, Input{Kind: Reply, Data: resp.Int(long + n)})
	}
	assert.EqualValues(t, 1, runs.Load())
	assert.NotEmpty(t, token.In(next(t, r, s, Input{Kind: Reply, Data: resp.Int(-1)}).Requests[0].Commands[0]...))
}

func TestTwinsNeverRunBesideTheSearch(t *testing.T) {
	r, s := echoes(t, func(context.Context, redis.UniversalClient, int) {})
	byTwins := next(t, r, s, Input{Kind: Reply, Data: resp.Int(0)})
	assert.True(t, r.Prepare(byTwins, Input{Kind: Fail}))
}

func TestOneCopyIsEnoughForTheEntriesOfAMap(t *testing.T) {
	r, s := echoes(t, func(ctx context.Context, rdb redis.UniversalClient, _ int) {
		rdb.HSet(ctx, "lock", map[string]string{"a": "1", "b": "2", "c": "3", "d": "4"})
	})
	for n := range 20 {
		sent := next(t, r, s, Input{Kind: Reply, Data: resp.Int(-1 - n)})
		next(t, r, sent, Input{Kind: Fail})
		next(t, r, sent, Input{Kind: Break})
	}
	assert.False(t, r.needsTwins)
}
