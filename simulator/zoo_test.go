package simulator

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"strconv"
	"sync/atomic"
	"time"

	"example.com/locklab/lock"
	"github.com/google/uuid"
	"github.com/redis/go-redis/v9"
)

// The zoo holds locks as people write them, sound and broken, for the simulator to judge.

// claim is one call's view of a zoo lock.
type claim struct {
	rdb        redis.UniversalClient
	key, token string
	ttl        time.Duration
}

type (
	takeFunc    func(context.Context, claim) (bool, error)
	releaseFunc func(context.Context, claim) error
	wrapper     func(claim, func(context.Context) error) func(context.Context) error
)

// recipe builds a lock from parts. Those left out are stage 5's.
type recipe struct {
	token   func() string
	take    takeFunc
	release releaseFunc
	around  wrapper
}

type recipeMutex struct {
	recipe
	claim
}

func (m recipeMutex) TryLock(ctx context.Context) (bool, error) { return m.take(ctx, m.claim) }
func (m recipeMutex) Unlock(ctx context.Context) error          { return m.release(ctx, m.claim) }

func (r recipe) New(rdb redis.UniversalClient, ttl time.Duration) lock.Func {
	if r.token == nil {
		r.token = uuid.NewString
	}
	if r.take == nil {
		r.take = setNX
	}
	if r.release == nil {
		r.release = compareAndDelete
	}
	return func(ctx context.Context, key string, work func(context.Context) error) error {
		c := claim{rdb, "zoo:{" + key + "}", r.token(), ttl}
		if r.around != nil {
			work = r.around(c, work)
		}
		return lock.New(ttl, func(string) lock.Mutex { return recipeMutex{r, c} })(ctx, key, work)
	}
}

// script gets the key, and as arguments the token, the TTL and the time in milliseconds.
func script(source string) takeFunc {
	s := redis.NewScript(source)
	return func(ctx context.Context, c claim) (bool, error) {
		n, err := s.Run(ctx, c.rdb, []string{c.key}, c.token, c.ttl.Milliseconds(), time.Now().UnixMilli()).Int()
		return n == 1, err
	}
}

func releaseScript(source string) releaseFunc {
	run := script(source)
	return func(ctx context.Context, c claim) error {
		_, err := run(ctx, c)
		return err
	}
}

var (
	compareAndDelete = releaseScript(`if redis.call("GET", KEYS[1]) == ARGV[1] then return redis.call("DEL", KEYS[1]) end return 0`)
	compareAndRenew  = releaseScript(`if redis.call("GET", KEYS[1]) == ARGV[1] then return redis.call("PEXPIRE", KEYS[1], ARGV[2]) end return 0`)
	takeHash         = script(`
		if redis.call("EXISTS", KEYS[1]) == 1 and redis.call("HEXISTS", KEYS[1], ARGV[1]) == 0 then return 0 end
		redis.call("HSET", KEYS[1], ARGV[1], 1) redis.call("PEXPIRE", KEYS[1], ARGV[2]) return 1`)
)

func setNX(ctx context.Context, c claim) (bool, error) {
	return c.rdb.SetNX(ctx, c.key, c.token, c.ttl).Result()
}

func setNXThenExpire(ctx context.Context, c claim) (bool, error) {
	taken, err := c.rdb.SetNX(ctx, c.key, c.token, 0).Result()
	if !taken {
		return false, err
	}
	return true, c.rdb.PExpire(ctx, c.key, c.ttl).Err()
}

func checkThenSet(ctx context.Context, c claim) (bool, error) {
	if n, err := c.rdb.Exists(ctx, c.key).Result(); n == 1 || err != nil {
		return false, err
	}
	return true, c.rdb.Set(ctx, c.key, c.token, c.ttl).Err()
}

// takeAndAlwaysExpire lets waiters renew the holder's lock.
func takeAndAlwaysExpire(ctx context.Context, c claim) (bool, error) {
	pipe := c.rdb.TxPipeline()
	taken := pipe.SetNX(ctx, c.key, c.token, 0)
	pipe.PExpire(ctx, c.key, c.ttl)
	_, err := pipe.Exec(ctx)
	return taken.Val(), err
}

func takeByWatch(ctx context.Context, c claim) (taken bool, err error) {
	err = c.rdb.Watch(ctx, func(tx *redis.Tx) error {
		if n, err := tx.Exists(ctx, c.key).Result(); n == 1 || err != nil {
			return err
		}
		_, err := tx.TxPipelined(ctx, func(p redis.Pipeliner) error { return p.Set(ctx, c.key, c.token, c.ttl).Err() })
		taken = err == nil
		return err
	}, c.key)
	if errors.Is(err, redis.TxFailedErr) {
		return false, nil
	}
	return taken, err
}

func plainDelete(ctx context.Context, c claim) error { return c.rdb.Del(ctx, c.key).Err() }

func getThenDelete(ctx context.Context, c claim) error {
	if c.rdb.Get(ctx, c.key).Val() != c.token {
		return lock.ErrLost
	}
	return plainDelete(ctx, c)
}

func releaseByWatch(watchedSuffix string) releaseFunc {
	return func(ctx context.Context, c claim) error {
		return c.rdb.Watch(ctx, func(tx *redis.Tx) error {
			if tx.Get(ctx, c.key).Val() != c.token {
				return lock.ErrLost
			}
			_, err := tx.TxPipelined(ctx, func(p redis.Pipeliner) error { return p.Del(ctx, c.key).Err() })
			return err
		}, c.key+watchedSuffix)
	}
}

func blindRenew(ctx context.Context, c claim) error { return c.rdb.PExpire(ctx, c.key, c.ttl).Err() }

// watchdog is the usual ticker and select, which races when both cases are ready.
func watchdog(renew releaseFunc, renewals int) wrapper {
	return func(c claim, work func(context.Context) error) func(context.Context) error {
		return func(ctx context.Context) error {
			done := make(chan struct{})
			defer close(done)
			go func() {
				ticker := time.NewTicker(c.ttl / 3)
				defer ticker.Stop()
				for range renewals {
					select {
					case <-done:
						return
					case <-ticker.C:
						_ = renew(context.Background(), c) // the next tick tries again
					}
				}
			}()
			return work(ctx)
		}
	}
}

func fenced(c claim, work func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		number, err := c.rdb.Incr(ctx, c.key+":fence").Result()
		if err != nil {
			return err
		}
		return work(lock.WithFence(ctx, number))
	}
}

// takeOrBlock sleeps in BLPOP until the holder rings or the timeout passes.
func takeOrBlock(timeout string) takeFunc {
	return func(ctx context.Context, c claim) (bool, error) {
		for {
			if taken, err := setNX(ctx, c); taken || err != nil {
				return taken, err
			}
			if err := c.rdb.Do(ctx, "BLPOP", c.key+":bell", timeout).Err(); err != nil && !errors.Is(err, redis.Nil) {
				return false, err
			}
		}
	}
}

var releaseAndRing = releaseScript(`
	if redis.call("GET", KEYS[1]) ~= ARGV[1] then return 0 end
	redis.call("DEL", KEYS[1], KEYS[1] .. ":bell") redis.call("RPUSH", KEYS[1] .. ":bell", 1)
	redis.call("PUBLISH", KEYS[1], "free") return 1`)

// takeOrListen waits for a message, or for the TTL. Without a second look after
// subscribing, it misses a release in between.
func takeOrListen(secondLook bool) takeFunc {
	return func(ctx context.Context, c claim) (bool, error) {
		if taken, err := setNX(ctx, c); taken || err != nil {
			return taken, err
		}
		sub := c.rdb.Subscribe(ctx, c.key)
		defer func() { _ = sub.Close() }()
		if _, err := sub.Receive(ctx); err != nil {
			return false, err
		}
		for look := secondLook; ; look = true {
			if look {
				if taken, err := setNX(ctx, c); taken || err != nil {
					return taken, err
				}
			}
			_, _ = sub.ReceiveTimeout(ctx, c.ttl) // a time-out also means "look again"
		}
	}
}

// takeByTimestamp is the old SETNX and GETSET lock, whose value is its expiry.
func takeByTimestamp(ctx context.Context, c claim) (bool, error) {
	expiry := time.Now().Add(c.ttl).UnixMilli()
	if taken, err := c.rdb.SetNX(ctx, c.key, expiry, 0).Result(); taken || err != nil {
		return taken, err
	}
	old, err := c.rdb.Get(ctx, c.key).Int64()
	if err != nil || old > time.Now().UnixMilli() {
		return false, nil
	}
	replaced, _ := c.rdb.Do(ctx, "GETSET", c.key, expiry).Int64()
	return replaced == old, nil
}

var tokenCounter atomic.Int64

// tokenMakers are the ways in which people name a holder.
var tokenMakers = map[string]func() string{
	"rand.Text": rand.Text,
	"base64":    func() string { return base64.StdEncoding.EncodeToString([]byte(rawBytes())) },
	"raw bytes": rawBytes,
	"number":    func() string { return strconv.FormatInt(mathrand.Int64(), 10) },
	"hex":       func() string { return fmt.Sprintf("%x%x", mathrand.Uint64(), mathrand.Uint64()) },
	"counter":   func() string { return "worker-" + strconv.FormatInt(tokenCounter.Add(1), 10) },
	"clock":     func() string { return strconv.FormatInt(time.Now().UnixNano(), 10) },
	"JSON":      func() string { return fmt.Sprintf(`{"host":"shop","id":%q}`, uuid.NewString()) },
	"UUID v7":   func() string { return uuid.Must(uuid.NewV7()).String() + ":1" },
}

func rawBytes() string {
	b := make([]byte, 16)
	rand.Read(b)
	return string(b)
}

// takeEvery polls by itself, and gives up when a timer fires at the same instant as its ticker.
func takeEvery(interval time.Duration) takeFunc {
	return func(ctx context.Context, c claim) (bool, error) {
		ticker, giveUp := time.NewTicker(interval), time.After(2*c.ttl)
		defer ticker.Stop()
		for {
			if taken, err := setNX(ctx, c); taken || err != nil {
				return taken, err
			}
			select {
			case <-ticker.C:
			case <-giveUp:
				return false, errors.New("busy")
			}
		}
	}
}

// takeOrWaitOnChannel uses go-redis's own listener goroutine, with its health checks.
func takeOrWaitOnChannel(ctx context.Context, c claim) (bool, error) {
	sub := c.rdb.PSubscribe(ctx, "zoo:*")
	defer func() { _ = sub.Close() }()
	for messages := sub.Channel(); ; {
		if taken, err := setNX(ctx, c); taken || err != nil {
			return taken, err
		}
		select {
		case <-messages:
		case <-ctx.Done():
		case <-time.After(c.ttl / 3):
		}
	}
}

// takeByPipeline is no transaction: the connection can break between its commands.
func takeByPipeline(ctx context.Context, c claim) (bool, error) {
	pipe := c.rdb.Pipeline()
	count := pipe.Incr(ctx, c.key)
	pipe.Do(ctx, "PEXPIRE", c.key, c.ttl.Milliseconds(), "NX")
	_, err := pipe.Exec(ctx)
	return count.Val() == 1, err
}

func onAnotherGoroutine(_ claim, work func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		done := make(chan error, 1)
		go func() { done <- work(ctx) }()
		select {
		case err := <-done:
			return err
		case <-ctx.Done():
			return ctx.Err() // the work goes on without the lock
		}
	}
}

// takeFiveSecondLease keeps its lease as a timestamp, longer than the TTL, and polls quickly.
func takeFiveSecondLease(ctx context.Context, c claim) (bool, error) {
	take := script(`if tonumber(redis.call("HGET", KEYS[1], "until") or 0) > tonumber(ARGV[3]) then return 0 end
		redis.call("HSET", KEYS[1], "owner", ARGV[1], "until", ARGV[3] + 5000) return 1`)
	for {
		if taken, err := take(ctx, c); taken || err != nil {
			return taken, err
		}
		time.Sleep(40 * time.Millisecond)
	}
}

func renewBySet(ctx context.Context, c claim) error {
	return c.rdb.SetXX(ctx, c.key, c.token, c.ttl).Err()
}

// listed notes the holder in a side key, written from a map, that keeps nobody out.
func listed(c claim, work func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		c.rdb.HSet(ctx, "holders", map[string]string{"token": c.token, "key": c.key, "host": "shop"})
		defer c.rdb.Del(ctx, "holders")
		return work(ctx)
	}
}
