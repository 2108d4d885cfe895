package grade

import (
	"context"
	"errors"
	"strings"
	"time"

	"example.com/locklab/exercises/given"
	"example.com/locklab/lock"
	"example.com/locklab/simulator"
	"example.com/locklab/stage5_lua"
	"github.com/redis/go-redis/v9"
)

// The functions here make a lock from the few lines that a learner writes.

type (
	acquire = func(context.Context, given.Mutex) (bool, error)
	release = func(context.Context, given.Mutex) error
)

type mutex struct {
	given   given.Mutex
	acquire acquire
	release release
}

func (m mutex) TryLock(ctx context.Context) (bool, error) { return m.acquire(ctx, m.given) }
func (m mutex) Unlock(ctx context.Context) error          { return m.release(ctx, m.given) }

func lockOf(a acquire, r release) simulator.NewLock {
	return func(rdb redis.UniversalClient, ttl time.Duration) lock.Func {
		return given.New(rdb, ttl, func(m given.Mutex) lock.Mutex { return mutex{m, a, r} })
	}
}

func acquiring(a acquire) simulator.NewLock {
	return lockOf(a, func(ctx context.Context, m given.Mutex) error { return m.Unlock(ctx) })
}

func releasing(r release) simulator.NewLock {
	return lockOf(func(ctx context.Context, m given.Mutex) (bool, error) { return m.TryLock(ctx) }, r)
}

// A unit is a way to send a TTL.
type unit func(time.Duration) any

func millis(ttl time.Duration) any  { return ttl.Milliseconds() }
func seconds(ttl time.Duration) any { return ttl.Seconds() }
func asItIs(ttl time.Duration) any  { return ttl }

// setting acquires with a SET of its own, and knows that nil means "held".
func setting(option string, in unit) simulator.NewLock {
	return acquiring(func(ctx context.Context, m given.Mutex) (bool, error) {
		err := m.Redis.Do(ctx, "SET", m.Key, m.Token, "NX", option, in(m.TTL)).Err()
		if errors.Is(err, redis.Nil) {
			return false, nil
		}
		return err == nil, err
	})
}

// comparing releases with GET and DEL, and returns these errors if the key is missing or another's.
func comparing(missing, foreign error) simulator.NewLock {
	return releasing(func(ctx context.Context, m given.Mutex) error {
		switch m.Redis.Get(ctx, m.Key).Val() {
		case m.Token:
			return given.Released(m.Redis.Del(ctx, m.Key).Result())
		case "":
			return missing
		}
		return foreign
	})
}

// Right scripts. A wrong answer is one of them with a slip.
const (
	releaseLua = `if redis.call("GET", KEYS[1]) ~= ARGV[1] then return 0 end return redis.call("DEL", KEYS[1])`
	renewLua   = `if redis.call("GET", KEYS[1]) ~= ARGV[1] then return 0 end return redis.call("PEXPIRE", KEYS[1], ARGV[2])`
	fenceLua   = `if not redis.call("SET", KEYS[1], ARGV[1], "NX", "PX", ARGV[2]) then return 0 end return redis.call("INCR", KEYS[2])`
)

func slip(lua, right, wrong string) string { return strings.Replace(lua, right, wrong, 1) }

func releasingBy(lua string) simulator.NewLock {
	script := redis.NewScript(lua)
	return releasing(func(ctx context.Context, m given.Mutex) error {
		return given.Released(script.Run(ctx, m.Redis, []string{m.Key}, m.Token).Int64())
	})
}

func renewing(timesPerTTL time.Duration, renew func(context.Context, given.Mutex)) simulator.NewLock {
	return watching(func(ctx context.Context, m given.Mutex) {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(m.TTL / timesPerTTL):
				renew(ctx, m)
			}
		}
	})
}

func watching(keepAlive func(context.Context, given.Mutex)) simulator.NewLock {
	return func(rdb redis.UniversalClient, ttl time.Duration) lock.Func {
		return given.WithWatchdog(rdb, ttl, keepAlive)
	}
}

func renewal(lua string, in unit) func(context.Context, given.Mutex) {
	script := redis.NewScript(lua)
	return func(ctx context.Context, m given.Mutex) {
		script.Run(ctx, m.Redis, []string{m.Key}, m.Token, in(m.TTL))
	}
}

func fencing(acquire func(context.Context, given.Mutex) (int64, error)) simulator.NewLock {
	return func(rdb redis.UniversalClient, ttl time.Duration) lock.Func {
		return given.WithFencing(rdb, ttl, acquire)
	}
}

func fencingBy(lua string, in unit) simulator.NewLock {
	script := redis.NewScript(lua)
	return fencing(func(ctx context.Context, m given.Mutex) (int64, error) {
		return script.Run(ctx, m.Redis, []string{m.Key, m.Key + ":fence"}, m.Token, in(m.TTL)).Int64()
	})
}

// numbering asks for a number once it has the lock.
func numbering(number func(context.Context, given.Mutex) int64) simulator.NewLock {
	return fencing(func(ctx context.Context, m given.Mutex) (int64, error) {
		if acquired, err := m.TryLock(ctx); !acquired {
			return 0, err
		}
		return number(ctx, m), nil
	})
}

func counting(start, step int64) simulator.NewLock {
	return numbering(func(ctx context.Context, m given.Mutex) int64 {
		return start + m.Redis.IncrBy(ctx, "grants", step).Val()
	})
}

func withTTL(change func(time.Duration) time.Duration) simulator.NewLock {
	return func(rdb redis.UniversalClient, ttl time.Duration) lock.Func { return stage5_lua.New(rdb, change(ttl)) }
}

func offBy(d time.Duration) simulator.NewLock {
	return withTTL(func(ttl time.Duration) time.Duration { return ttl + d })
}

func underAnotherName(newLock simulator.NewLock) simulator.NewLock {
	return func(rdb redis.UniversalClient, ttl time.Duration) lock.Func {
		return func(ctx context.Context, key string, work func(context.Context) error) error {
			return newLock(rdb, ttl)(ctx, "locks:"+key, work)
		}
	}
}

func neverLocks(redis.UniversalClient, time.Duration) lock.Func {
	return func(ctx context.Context, _ string, work func(context.Context) error) error { return work(ctx) }
}

func neverWorks(redis.UniversalClient, time.Duration) lock.Func {
	return func(context.Context, string, func(context.Context) error) error { return nil }
}

func worksTwice(rdb redis.UniversalClient, ttl time.Duration) lock.Func {
	return func(ctx context.Context, key string, work func(context.Context) error) error {
		withLock := stage5_lua.New(rdb, ttl)
		return errors.Join(withLock(ctx, key, work), withLock(ctx, key, work))
	}
}
