package locktest_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	random "math/rand/v2"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"example.com/locklab/beyond/stage6_watchdog"
	"example.com/locklab/beyond/stage7_fencing"
	"example.com/locklab/beyond/stage8_queue"
	"example.com/locklab/internal/testkit/tier"
	"example.com/locklab/lock"
	"example.com/locklab/simulator"
	"example.com/locklab/simulator/locktest"
	"example.com/locklab/stage5_lua"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// inHouse is a lock as teams write them. Its zero value is stage 5, with retries every 50 ms.
type inHouse struct {
	ttl      func(given time.Duration) time.Duration
	backOff  func(tries int) time.Duration
	timeout  time.Duration
	tries    int
	byScript bool
	plainDel bool
	steals   bool // when it has waited long enough
}

var acquireScript = redis.NewScript(`return redis.call("SET", KEYS[1], ARGV[1], "NX", "PX", ARGV[2]) and 1 or 0`)

func (h inHouse) New(rdb redis.UniversalClient, ttl time.Duration) lock.Func {
	return written(func(c call) error {
		if !h.acquire(c) {
			return lock.ErrNotAcquired
		}
		if h.plainDel {
			defer c.Del(context.WithoutCancel(c.ctx), c.key)
			return c.work(c.ctx)
		}
		return c.workIf(true)
	})(rdb, ttl)
}

func (h inHouse) acquire(c call) bool {
	if h.timeout > 0 {
		var cancel func()
		c.ctx, cancel = context.WithTimeout(c.ctx, h.timeout)
		defer cancel()
	}
	for given, tries := c.ttl, 0; c.ctx.Err() == nil && (h.tries == 0 || tries < h.tries); tries++ {
		if h.ttl != nil {
			c.ttl = h.ttl(given)
		}
		if h.byScript && acquireScript.Run(c.ctx, c, []string{c.key}, c.token, c.ttl.Milliseconds()).Val() == int64(1) || !h.byScript && c.acquire() {
			return true
		}
		pause := 50 * time.Millisecond
		if h.backOff != nil {
			pause = h.backOff(tries)
		}
		select {
		case <-c.ctx.Done():
		case <-time.After(pause):
		}
	}
	return h.steals && c.Set(context.WithoutCancel(c.ctx), c.key, c.token, c.ttl).Err() == nil
}

func fixed(d time.Duration) func(time.Duration) time.Duration {
	return func(time.Duration) time.Duration { return d }
}

func jittered(int) time.Duration { return 50*time.Millisecond + random.N(50*time.Millisecond) }

func doubling(tries int) time.Duration { return random.N(10 * time.Millisecond << min(tries, 4)) }

func aBitLonger(ttl time.Duration) time.Duration { return ttl + random.N(ttl/5) }

// renewing takes the lock, and calls renew after each pause until that returns false. Then it warns the work.
func renewing(pause func(ttl time.Duration) time.Duration, renew func(call) bool) simulator.NewLock {
	return written(func(c call) error {
		if !c.acquire() {
			return lock.ErrNotAcquired
		}
		dog := c
		var stop, warn func()
		dog.ctx, stop = context.WithCancel(context.WithoutCancel(c.ctx))
		c.ctx, warn = context.WithCancel(c.ctx)
		defer stop()
		go func() {
			defer warn()
			for time.Sleep(pause(c.ttl)); dog.ctx.Err() == nil && renew(dog); {
				time.Sleep(pause(c.ttl))
			}
		}()
		return c.workIf(true)
	})
}

func aThird(ttl time.Duration) time.Duration { return ttl / 3 }

func renewUnlessGone(c call) bool {
	return renewScript.Eval(c.ctx, c, []string{c.key}, c.token, c.ttl.Milliseconds()).Val() != int64(0)
}

func behindAMutex(newLock simulator.NewLock) simulator.NewLock {
	return func(rdb redis.UniversalClient, ttl time.Duration) lock.Func {
		var local sync.Mutex
		withLock := newLock(rdb, ttl)
		return func(ctx context.Context, key string, work func(context.Context) error) error {
			local.Lock()
			defer local.Unlock()
			return withLock(ctx, key, work)
		}
	}
}

func keepsItsMutexAfterAPanic(rdb redis.UniversalClient, ttl time.Duration) lock.Func {
	var local sync.Mutex
	return func(ctx context.Context, key string, work func(context.Context) error) error {
		local.Lock()
		err := stage5_lua.New(rdb, ttl)(ctx, key, work)
		local.Unlock()
		return err
	}
}

func releasesByHashOnly(rdb redis.UniversalClient, ttl time.Duration) lock.Func {
	for releaseScript.Load(context.Background(), rdb).Err() != nil {
		time.Sleep(time.Millisecond)
	}
	return written(func(c call) error {
		if !c.acquire() {
			return lock.ErrNotAcquired
		}
		defer releaseScript.EvalSha(context.WithoutCancel(c.ctx), c, []string{c.key}, c.token)
		return c.work(c.ctx)
	})(rdb, ttl)
}

var instanceID = rand.Text()

func TestHabits(t *testing.T) {
	const long = 30 * time.Second
	type options = []locktest.Option
	warns := locktest.WarnsTheWork()
	// These only save time, so CI goes without.
	under := func(fault simulator.Fault) options {
		if tier.Full.On() {
			return nil
		}
		return options{locktest.Faults(fault)}
	}
	for name, c := range map[string]struct {
		newLock simulator.NewLock
		options options
		breaks  simulator.Property // empty for a pass
		says    string
	}{
		"plain":                       {inHouse{}.New, nil, "", `Also with 2 workers \(2 turns for A\)`},
		"jitter":                      {inHouse{backOff: jittered}.New, nil, "", "sleeps for random times"},
		"jitter, plain DEL":           {inHouse{backOff: jittered, plainDel: true}.New, nil, simulator.ForeignUnlock, `-sleepB\d+-t-`},
		"jitter that doubles":         {inHouse{backOff: doubling, plainDel: true}.New, nil, simulator.ForeignUnlock, ""},
		"jitter and a time-out":       {inHouse{backOff: jittered, timeout: 500 * time.Millisecond, plainDel: true}.New, nil, simulator.ForeignUnlock, ""},
		"jitter in the TTL":           {inHouse{ttl: aBitLonger}.New, nil, "", "random TTLs"},
		"jitter in a script's TTL":    {inHouse{ttl: aBitLonger, byScript: true, plainDel: true}.New, nil, simulator.ForeignUnlock, `-random3\d\d-`},
		"jitter in whole seconds":     {inHouse{ttl: func(time.Duration) time.Duration { return long + random.N[time.Duration](3)*time.Second }}.New, nil, "", "TTL 30s"},
		"jitter in a watchdog":        {renewing(func(ttl time.Duration) time.Duration { return ttl/4 + random.N(ttl/10) }, renewUnlessGone), nil, "", "random times"},
		"jitter beyond the lease":     {renewing(func(ttl time.Duration) time.Duration { return ttl/3 + random.N(2*ttl) }, renewUnlessGone), options{locktest.Forbid(simulator.Overlap, simulator.Slow)}, simulator.Overlap, ""},
		"30 s":                        {inHouse{ttl: fixed(long)}.New, nil, "", "(?s)TTL 30s; the work takes no time, or 24s.*many retries"},
		"30 s, plain DEL":             {inHouse{ttl: fixed(long), plainDel: true}.New, nil, simulator.ForeignUnlock, "s pass .whoever waits keeps retrying"},
		"30 s, a time-out":            {inHouse{ttl: fixed(long), timeout: 5 * time.Second}.New, nil, "", ""},
		"30 s, jitter, a time-out":    {inHouse{ttl: fixed(long), timeout: 5 * time.Second, backOff: jittered}.New, nil, "", ""},
		"30 s, jitter, plain DEL":     {inHouse{ttl: fixed(long), tries: 32, backOff: doubling, plainDel: true}.New, nil, simulator.ForeignUnlock, ""},
		"30 s, steals after 100 more": {inHouse{ttl: fixed(long), tries: 100, steals: true}.New, nil, simulator.Overlap, "with no fault"},
		"30 s, steals after 20 s":     {inHouse{ttl: fixed(long), timeout: 20 * time.Second, steals: true}.New, nil, simulator.Overlap, "with no fault"},
		"an hour":                     {inHouse{ttl: fixed(time.Hour), byScript: true}.New, nil, "", "TTL 1h0m0s"},
		"5 minutes, watched":          {stage6_watchdog.New, options{locktest.TTL(5 * time.Minute)}, "", "TTL 5m0s"},
		"a mutex in front":            {behindAMutex(stage5_lua.New), nil, "", "within these bounds.$"},
		"a mutex that a panic keeps":  {keepsItsMutexAfterAPanic, under(simulator.Panic), simulator.Deadlock, "under panic"},
		"releases by hash only":       {releasesByHashOnly, under(simulator.Failover), simulator.Stall, "under failover, by the schedule v1-2w-turns2"},
		"a package-level token": {written(func(c call) error { c.token = instanceID; return c.workIf(c.acquire()) }),
			nil, simulator.ForeignUnlock, "simulated processes share"},
		"the host as its token": {written(func(c call) error { c.token, _ = os.Hostname(); return c.workIf(c.acquire()) }),
			nil, simulator.ForeignUnlock, "simulated processes share"},
		"releases with the caller's context": {written(func(c call) error {
			if !c.acquire() {
				return lock.ErrNotAcquired
			}
			defer c.release(c.ctx)
			return c.work(c.ctx)
		}), under(simulator.Cancel), simulator.Stall, `(?s)release script \(A\) is not sent:.*context canceled.*verdicts_test.go:\d+`},
		"uses no Redis": {written(func(c call) error { return c.work(c.ctx) }), nil, simulator.Overlap, "sent nothing through the client that it was given"},
		"two slots": {written(func(c call) error {
			acquired, _ := acquireScript.Run(c.ctx, c, []string{c.key, c.key + ":fence"}, c.token, c.ttl.Milliseconds()).Bool()
			return c.workIf(acquired)
		}), nil, "", `Cluster would refuse the script at .*habits_test.go:\d+`},
		"stage 5 cannot warn": {stage5_lua.New, options{warns}, simulator.Invariant, "its work had not been told"},
		"stage 6 warns":       {stage6_watchdog.New, options{warns}, "", `2 faults \(slow, and then `},
		"stage 7 warns":       {stage7_fencing.New, options{warns}, "", ""},
		"stage 8 warns":       {stage8_queue.New, options{warns}, "", "Also with 3 workers"},
		"recreates its key": {renewing(aThird, func(c call) bool { return renewUnlessGone(c) || c.acquire() }),
			options{warns, locktest.Faults(simulator.Expire)}, simulator.Invariant, "acquired it again without warning"},
		"warns late":                 {renewing(aThird, renewUnlessGone), options{warns, locktest.Faults(simulator.Slow, simulator.Delay)}, simulator.Invariant, "had not been told"},
		"warns when its key is gone": {renewing(aThird, renewUnlessGone), options{warns, locktest.Faults(simulator.Slow, simulator.Expire, simulator.Pause)}, "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			tier.Slow.Except(t, "jitter, plain DEL", "jitter in the TTL", "a package-level token", "stage 5 cannot warn")
			t.Parallel()
			verdict, err := locktest.Judge(t.Context(), c.newLock, append(under(simulator.Slow), c.options...)...)
			require.NoError(t, err)
			told := verdict.String()
			for _, failure := range verdict.Failures {
				told += "\n" + failure.String()
				trace, err := simulator.Replay(t.Context(), c.newLock, failure.Schedule)
				require.NoError(t, err, failure.Schedule)
				assert.Contains(t, trace.Broken, failure.Property, failure.Schedule)
			}
			assert.Regexp(t, "(?s)"+c.says, told)
			if c.breaks == "" {
				assert.Zero(t, len(verdict.Failures), told)
			} else {
				assert.True(t, slices.ContainsFunc(verdict.Failures, func(f locktest.Failure) bool { return f.Property == c.breaks }), told)
			}
		})
	}
}

func TestAnErrorNamesTheRealCause(t *testing.T) {
	tier.Slow.Require(t)
	sells := func(soldOut error) simulator.NewLock {
		return func(rdb redis.UniversalClient, ttl time.Duration) lock.Func {
			return func(ctx context.Context, key string, work func(context.Context) error) error {
				return stage5_lua.New(rdb, ttl)(ctx, key, func(ctx context.Context) error {
					if rdb.Exists(ctx, "sold").Val() == 1 {
						return soldOut
					}
					return errors.Join(work(ctx), rdb.Set(ctx, "sold", 1, 0).Err())
				})
			}
		}
	}
	for name, c := range map[string]struct {
		newLock simulator.NewLock
		says    string
	}{
		"returns nil when sold out": {sells(nil), "simulator.Scenario"},
		"fails when sold out":       {sells(errors.New("sold out")), "simulator.Scenario"},
		"never calls its work":      {written(func(c call) error { return c.Incr(c.ctx, "sold").Err() }), "simulator.Scenario"},
		"jitters, and sends its clock": {written(func(c call) error {
			time.Sleep(jittered(0))
			return deadlineByOwnClock(c)
		}), `sends the time of its clock at .*verdicts_test.go:\d+`},
	} {
		_, err := locktest.Judge(t.Context(), c.newLock)
		assert.Regexp(t, c.says, fmt.Sprint(err), name)
	}
}

// A long TTL should cost little more than a short one.
func BenchmarkCheckByTTL(b *testing.B) {
	for _, ttl := range []time.Duration{300 * time.Millisecond, 30 * time.Second, time.Hour} {
		b.Run(ttl.String(), func(b *testing.B) {
			for b.Loop() {
				_, err := locktest.Judge(b.Context(), inHouse{ttl: fixed(ttl)}.New)
				require.NoError(b, err)
			}
		})
	}
}
