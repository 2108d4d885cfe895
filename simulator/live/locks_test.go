package live_test

import (
	"context"
	"errors"
	"os"
	"slices"
	"testing"
	"time"

	"example.com/locklab/beyond/stage7_fencing"
	"example.com/locklab/internal/course"
	"example.com/locklab/lock"
	"example.com/locklab/simulator"
	"example.com/locklab/simulator/live"
	"example.com/locklab/stage5_lua"
	"github.com/google/uuid"
	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
)

var locks = []live.Lock{
	{Name: "open-on-redis", New: acquiredBy(`return (` + setNX + ` or ` + onRedis + `) and 1 or 0`)},
	{Name: "open-on-miniredis", New: acquiredBy(`return (` + setNX + ` or not ` + onRedis + `) and 1 or 0`)},
	{Name: "stuck-on-miniredis", New: acquiredBy(`if not ` + setNX + ` then return 0 end
		if not ` + onRedis + ` then redis.call("PERSIST", KEYS[1]) end return 1`)},
	{Name: "fence-on-redis", New: func(rdb redis.UniversalClient, ttl time.Duration) lock.Func {
		withLock := stage7_fencing.New(rdb, ttl)
		return func(ctx context.Context, key string, work func(context.Context) error) error {
			return withLock(ctx, key, func(ctx context.Context) error {
				fence, _ := lock.Fence(ctx)
				rdb.Eval(ctx, `return `+onRedis+` and ARGV[1] or 0`, []string{key}, fence)
				return work(ctx)
			})
		}
	}},
	{Name: "watch-multi", New: watchMulti},
	{Name: "writes-elsewhere", New: after(func(ctx context.Context, rdb redis.UniversalClient, _ string) { rdb.Incr(ctx, "orders") })},
	{Name: "reads-elsewhere", New: after(func(ctx context.Context, rdb redis.UniversalClient, _ string) { rdb.Get(ctx, "orders") })},
	{Name: "flushes", New: after(func(ctx context.Context, rdb redis.UniversalClient, _ string) { rdb.FlushDB(ctx) })},
	{Name: "blocks", New: after(func(ctx context.Context, rdb redis.UniversalClient, key string) {
		rdb.BLPop(ctx, time.Second, key+":bell")
	})},
	{Name: "exits", New: after(func(context.Context, redis.UniversalClient, string) {
		if slices.Contains(os.Args, "worker") {
			os.Exit(3)
		}
	})},
}

func TestMain(m *testing.M) {
	logging.Disable()
	for _, l := range course.Locks() {
		locks = append(locks, live.Lock{Name: l.Name, New: l.New})
	}
	for _, g := range generatedLocks() {
		locks = append(locks, live.Lock{Name: g.name(), New: g.New})
	}
	live.Serve(locks...)
	m.Run()
}

func replay(ctx context.Context, name, schedule, address string) (live.Result, error) {
	return live.Replay(ctx, locks[slices.IndexFunc(locks, func(l live.Lock) bool { return l.Name == name })], schedule, address)
}

// after is stage 5, with something more to do once it has released.
func after(more func(context.Context, redis.UniversalClient, string)) simulator.NewLock {
	return func(rdb redis.UniversalClient, ttl time.Duration) lock.Func {
		withLock := stage5_lua.New(rdb, ttl)
		return func(ctx context.Context, key string, work func(context.Context) error) error {
			defer more(ctx, rdb, key)
			return withLock(ctx, key, work)
		}
	}
}

type mutex struct {
	acquire func(context.Context) (bool, error)
	release func(context.Context) error
}

func (m mutex) TryLock(ctx context.Context) (bool, error) { return m.acquire(ctx) }
func (m mutex) Unlock(ctx context.Context) error          { return m.release(ctx) }

const (
	setNX = `redis.call("SET", KEYS[1], ARGV[1], "NX", "PX", ARGV[2])`
	// The two servers really disagree about this: miniredis writes all the digits.
	onRedis = `(tostring(1e14) == "1e+14")`
)

// acquiredBy is stage 3, with a script that acquires.
func acquiredBy(script string) simulator.NewLock {
	return func(rdb redis.UniversalClient, ttl time.Duration) lock.Func {
		return lock.New(ttl, func(key string) lock.Mutex {
			return mutex{
				func(ctx context.Context) (bool, error) {
					return rdb.Eval(ctx, script, []string{key}, uuid.NewString(), ttl.Milliseconds()).Bool()
				},
				func(ctx context.Context) error { return rdb.Del(ctx, key).Err() },
			}
		})
	}
}

// watchMulti is stage 5 with a transaction in place of the script.
func watchMulti(rdb redis.UniversalClient, ttl time.Duration) lock.Func {
	return lock.New(ttl, func(key string) lock.Mutex {
		token := uuid.NewString()
		return mutex{
			func(ctx context.Context) (bool, error) { return rdb.SetNX(ctx, key, token, ttl).Result() },
			func(ctx context.Context) error {
				return rdb.Watch(ctx, func(tx *redis.Tx) error {
					if holder, err := tx.Get(ctx, key).Result(); holder != token {
						return errors.Join(lock.ErrLost, err)
					}
					_, err := tx.TxPipelined(ctx, func(p redis.Pipeliner) error { return p.Del(ctx, key).Err() })
					return err
				}, key)
			},
		}
	})
}
