package locktest_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"example.com/locklab/internal/testkit/tier"
	"example.com/locklab/lock"
	"example.com/locklab/simulator"
	"example.com/locklab/simulator/locktest"
	"example.com/locklab/stage5_lua"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A call is one use of a lock that differs from stage 5 in one thing.
type call struct {
	redis.UniversalClient
	ctx        context.Context
	key, token string
	ttl        time.Duration
	work       func(context.Context) error
}

func written(body func(c call) error) simulator.NewLock {
	return func(rdb redis.UniversalClient, ttl time.Duration) lock.Func {
		return func(ctx context.Context, key string, work func(context.Context) error) error {
			return body(call{rdb, ctx, key, rand.Text(), ttl, work})
		}
	}
}

func ifMine(command string) *redis.Script {
	return redis.NewScript(`if redis.call("GET", KEYS[1]) == ARGV[1] then return ` + command + ` end return 0`)
}

var releaseScript, renewScript = ifMine(`redis.call("DEL", KEYS[1])`), ifMine(`redis.call("PEXPIRE", KEYS[1], ARGV[2])`)

func (c call) acquire() bool { return c.SetNX(c.ctx, c.key, c.token, c.ttl).Val() }

func (c call) release(ctx context.Context) { releaseScript.Run(ctx, c, []string{c.key}, c.token) }

// workIf runs the work and releases, if the lock was acquired.
func (c call) workIf(acquired bool) error {
	if !acquired {
		return lock.ErrNotAcquired
	}
	defer c.release(context.WithoutCancel(c.ctx))
	return c.work(c.ctx)
}

// watched renews the lock every third of the TTL, for as long as goOn says.
func watched(goOn func(renewals int, err error) bool) simulator.NewLock {
	return written(func(c call) error {
		if !c.acquire() {
			return lock.ErrNotAcquired
		}
		ctx, stop := context.WithCancel(context.WithoutCancel(c.ctx))
		defer stop()
		go func() {
			for n := 1; ctx.Err() == nil; n++ {
				time.Sleep(c.ttl / 3)
				if !goOn(n, renewScript.Eval(ctx, c, []string{c.key}, c.token, c.ttl.Milliseconds()).Err()) {
					return
				}
			}
		}()
		return c.workIf(true)
	})
}

var counter atomic.Int64

var acquireUnlessLive = redis.NewScript(`
if tonumber(redis.call("HGET", KEYS[1], "until") or 0) > tonumber(ARGV[2]) then return 0 end
redis.call("HSET", KEYS[1], "owner", ARGV[1], "until", ARGV[2] + ARGV[3]) return 1`)

func deadlineByOwnClock(c call) error {
	if acquired, _ := acquireUnlessLive.Run(c.ctx, c, []string{c.key}, c.token, time.Now().UnixMilli(), c.ttl.Milliseconds()).Bool(); !acquired {
		return lock.ErrNotAcquired
	}
	defer c.Eval(context.WithoutCancel(c.ctx), `return redis.call("HGET", KEYS[1], "owner") == ARGV[1] and redis.call("DEL", KEYS[1])`, []string{c.key}, c.token)
	return c.work(c.ctx)
}

func tokenBehindAMutex(rdb redis.UniversalClient, ttl time.Duration) lock.Func {
	var mu sync.Mutex
	var held call
	return func(ctx context.Context, key string, work func(context.Context) error) error {
		c := call{rdb, ctx, key, rand.Text(), ttl, work}
		mu.Lock()
		acquired := c.acquire()
		if acquired {
			held = c
		}
		mu.Unlock()
		if !acquired {
			return lock.ErrNotAcquired
		}
		defer func() {
			mu.Lock()
			defer mu.Unlock()
			held.release(context.WithoutCancel(ctx))
		}()
		return work(ctx)
	}
}

// givesUpOnItsAcquire stops waiting for the reply, and forgets the token.
func givesUpOnItsAcquire(c call) error {
	acquired := make(chan bool, 1)
	go func() { acquired <- c.acquire() }()
	select {
	case ok := <-acquired:
		return c.workIf(ok)
	case <-time.After(c.ttl / 2):
		return lock.ErrNotAcquired
	}
}

// Each of these locks once got a wrong verdict. An empty property means a pass.
func TestVerdictsOfLocksThatPeopleWrite(t *testing.T) {
	only := func(faults ...simulator.Fault) []locktest.Option {
		return []locktest.Option{locktest.Faults(faults...)}
	}
	for name, c := range map[string]struct {
		newLock simulator.NewLock
		options []locktest.Option // these only save time
		breaks  simulator.Property
		says    string
	}{
		"enters after an error": {written(func(c call) error {
			acquired, err := c.SetNX(context.WithoutCancel(c.ctx), c.key, c.token, c.ttl).Result()
			return c.workIf(acquired || err != nil)
		}), only(simulator.Error), simulator.Overlap, "fails, and Redis does not run it"},
		"enters after a cancel before its first command": {written(func(c call) error {
			acquired, err := c.SetNX(c.ctx, c.key, c.token, c.ttl).Result()
			return c.workIf(acquired || errors.Is(err, context.Canceled))
		}), only(simulator.Cancel), simulator.Overlap, "just before it sends SET"},
		"enters after a time-out": {written(func(c call) error {
			ctx, cancel := context.WithTimeout(context.Background(), c.ttl/2)
			defer cancel()
			return c.workIf(c.SetNX(ctx, c.key, c.token, c.ttl).Val() || ctx.Err() != nil)
		}), only(simulator.Delay), simulator.Overlap, "(?s)stops waiting for the reply.*started work without the lock"},
		"has a TTL of its own": {written(func(c call) error { c.ttl *= 2; return c.workIf(c.acquire()) }), only(), "", "sends a TTL of 600ms"},
		"looks, then sets blindly": {written(func(c call) error {
			return c.workIf(c.acquire() && c.Get(context.WithoutCancel(c.ctx), c.key).Val() == c.token && c.Set(context.WithoutCancel(c.ctx), c.key, c.token, c.ttl).Err() == nil)
		}), only(simulator.Expire), simulator.ForeignUnlock, "after A's own lock had expired"},
		"steals a lease that is nearly over": {written(func(c call) error {
			if c.acquire() {
				return c.workIf(true)
			}
			left := c.PTTL(c.ctx, c.key).Val()
			return c.workIf(left > 0 && left < c.ttl/5 && c.SetXX(c.ctx, c.key, c.token, c.ttl).Val())
		}), append(only(simulator.Slow), locktest.TTL(230*time.Millisecond)), simulator.ForeignUnlock, "SET lock B"},
		"judges a deadline by its own clock": {written(deadlineByOwnClock), only(simulator.Skew), simulator.Overlap, "its clock is 600ms"},
		"has a long lease by its own clock":  {written(func(c call) error { c.ttl *= 3; return deadlineByOwnClock(c) }), only(simulator.Skew), simulator.Overlap, "a wrong clock is off by 1.8s"},
		"accepts its own token, which is the time": {written(func(c call) error {
			c.token = strconv.FormatInt(time.Now().UnixNano(), 10)
			return c.workIf(c.acquire() || c.Get(c.ctx, c.key).Val() == c.token)
		}), only(), simulator.Overlap, "with no fault"},
		"releases with the time-out of its acquire": {written(func(c call) error {
			ctx, cancel := context.WithTimeout(context.Background(), c.ttl/2)
			defer cancel()
			if !c.SetNX(ctx, c.key, c.token, c.ttl).Val() {
				return lock.ErrNotAcquired
			}
			defer c.release(ctx)
			return c.work(c.ctx)
		}), only(), simulator.Stall, "its key was left behind"},
		"has a TTL of 30": {written(func(c call) error { c.ttl = 30; return c.workIf(c.acquire()) }), only(), simulator.Overlap, "a TTL of 1ms"},
		"counts its tokens": {written(func(c call) error {
			c.token = fmt.Sprint("shop-", counter.Add(1))
			return c.workIf(c.acquire())
		}), only(simulator.Expire), simulator.ForeignUnlock, "package-level counter"},
		"counts beside a random part": {written(func(c call) error {
			c.token += fmt.Sprint(":", counter.Add(1))
			return c.workIf(c.acquire())
		}), only(simulator.Expire), "", "Nothing else broke"},
		"may skip its release in a select": {written(func(c call) error {
			if !c.acquire() {
				return lock.ErrNotAcquired
			}
			done := make(chan error, 1)
			done <- c.work(c.ctx)
			select {
			case <-c.ctx.Done():
				return c.ctx.Err()
			case err := <-done:
				c.release(context.WithoutCancel(c.ctx))
				return err
			}
		}), only(simulator.Cancel), simulator.Stall, "-or2"},
		"gives up on its acquire": {written(givesUpOnItsAcquire), only(simulator.Pause), simulator.Stall, "did not use it"},
		"has two acquires in flight": {written(func(c call) error {
			other, acquired := c, make(chan bool)
			other.token = rand.Text()
			go func() { acquired <- other.acquire() }()
			mine := c.acquire()
			if <-acquired {
				return other.workIf(true)
			}
			return c.workIf(mine)
		}), only(simulator.Crash), "", "Nothing broke"},
		"has a long number in its key": {func(rdb redis.UniversalClient, ttl time.Duration) lock.Func {
			return func(ctx context.Context, key string, work func(context.Context) error) error {
				return stage5_lua.New(rdb, ttl)(ctx, key+":79712345678:797000100010001", work)
			}
		}, only(), "", "Nothing broke"},
		"expires at a time": {written(func(c call) error {
			return c.workIf(c.Do(c.ctx, "SET", c.key, c.token, "NX", "PXAT", time.Now().Add(c.ttl).UnixMilli()).Err() == nil)
		}), append(only(simulator.Pause), locktest.Tolerate(simulator.Stall)), "", "Nothing else broke"},
		"keeps its token behind a mutex": {tokenBehindAMutex, only(simulator.Slow), simulator.ForeignUnlock, "Sampled: the orders in which one caller waits"},
	} {
		t.Run(name, func(t *testing.T) {
			tier.Slow.Except(t, "enters after an error", "has a TTL of its own", "judges a deadline by its own clock")
			verdict, err := locktest.Judge(t.Context(), c.newLock, c.options...)
			require.NoError(t, err)
			told := fmt.Sprint(verdict, verdict.Failures)
			assert.Regexp(t, c.says, told)
			at := slices.IndexFunc(verdict.Failures, func(f locktest.Failure) bool { return f.Property == c.breaks })
			if c.breaks == "" {
				assert.Empty(t, verdict.Failures, told)
			} else if assert.GreaterOrEqual(t, at, 0, told) {
				trace, err := simulator.Replay(t.Context(), c.newLock, verdict.Failures[at].Schedule)
				require.NoError(t, err)
				assert.Contains(t, trace.Broken, c.breaks)
			}
		})
	}
}

func TestAWatchdogThatEndsAtItsFirstError(t *testing.T) {
	tier.Slow.Require(t)
	t.Parallel()
	gives, ridesItOut := watched(func(_ int, err error) bool { return err == nil }), watched(func(int, error) bool { return true })
	faults := locktest.Faults(simulator.Slow, simulator.Error)
	assert.Contains(t, check(t, gives, faults).Output, "Failed: overlap under slow, error.")
	assert.False(t, check(t, ridesItOut, faults).Failed)
	assert.False(t, check(t, gives, faults, locktest.MaxFaults(1)).Failed)
	assert.Contains(t, check(t, gives, faults, locktest.Tolerate(simulator.Overlap, simulator.Error)).Output, "Tolerated: overlap under slow, error")
}

func TestTheBoundsSayHowLongAFaultLasts(t *testing.T) {
	tier.Slow.Require(t)
	t.Parallel()
	tires := watched(func(renewals int, _ error) bool { return renewals < 7 })
	options := []locktest.Option{locktest.Faults(simulator.Slow), locktest.Forbid(simulator.Overlap)}
	result := check(t, tires, options...)
	assert.False(t, result.Failed)
	assert.Contains(t, result.Output, "or up to 900ms while others wait")

	result = check(t, tires, append(options, locktest.LongestFault(1200*time.Millisecond))...)
	assert.Contains(t, result.Output, "overlap under slow, by the schedule v1-2w-upto1200-")
}

func TestAFaultThatNeverStruckIsNamed(t *testing.T) {
	t.Parallel()
	verdict, err := locktest.Judge(t.Context(), written(deadlineByOwnClock), locktest.Faults(simulator.Expire, simulator.Crash))
	require.NoError(t, err)
	assert.Equal(t, []simulator.Fault{simulator.Expire}, verdict.Unstruck)
	assert.Contains(t, verdict.String(), "expire found no place to strike")
}

func TestAScriptThatFailsIsNamedBeforeItsStall(t *testing.T) {
	verdict, err := locktest.Judge(t.Context(), written(func(c call) error {
		if !c.acquire() {
			return lock.ErrNotAcquired
		}
		return errors.Join(c.work(c.ctx), ifMine(`redis.call("DEL", KEYS[0])`).Run(c.ctx, c, []string{c.key}, c.token).Err())
	}), locktest.Faults(simulator.None))
	require.NoError(t, err)
	require.Len(t, verdict.Failures, 1)
	assert.Regexp(t, `^A's call fails with no fault: ERR .*\nThat leads to stall with no fault`, verdict.Failures[0].String())
}
