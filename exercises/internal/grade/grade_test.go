package grade

import (
	"context"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"example.com/locklab/beyond/pitfalls"
	"example.com/locklab/beyond/stage6_watchdog"
	"example.com/locklab/beyond/stage7_fencing"
	"example.com/locklab/exercises/given"
	"example.com/locklab/internal/testkit/faketest"
	"example.com/locklab/internal/testkit/tier"
	"example.com/locklab/lock"
	"example.com/locklab/simulator"
	"example.com/locklab/stage4_uuid"
	"example.com/locklab/stage5_lua"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
)

type attempt struct {
	judge    func(testing.TB, simulator.NewLock)
	answer   simulator.NewLock
	headline string // "" if the answer is right
}

// submit looks only at what comes before the timeline, because a learner reads that first.
func submit(t *testing.T, attempts map[string]attempt) {
	for name, a := range attempts {
		t.Run(name, func(t *testing.T) {
			tier.Slow.Except(t, "PX in nanoseconds", "!=", "a renewal by EXPIRE", "nil when held", "nil if missing")
			t.Parallel()
			result := faketest.Run(t, func(t testing.TB) { a.judge(t, a.answer) })
			t.Log(result.Output)
			headline, _, _ := strings.Cut(result.Output, " # ")
			assert.Equal(t, a.headline != "", result.Failed)
			assert.Contains(t, headline, a.headline)
		})
	}
}

func TestASlipIsNamedByItsCause(t *testing.T) {
	const nanoseconds, wholeSeconds = "Send m.TTL.Milliseconds()", "EX and EXPIRE count whole seconds"
	submit(t, map[string]attempt{
		"nil as an error": {Atomic, acquiring(func(ctx context.Context, m given.Mutex) (bool, error) {
			err := m.Redis.SetArgs(ctx, m.Key, m.Token, redis.SetArgs{Mode: "NX", TTL: m.TTL}).Err()
			return err == nil, err
		}), "never waits"},
		"OK as a Bool": {Atomic, acquiring(func(ctx context.Context, m given.Mutex) (bool, error) {
			return m.Redis.Do(ctx, "SET", m.Key, m.Token, "NX", "PX", m.TTL.Milliseconds()).Bool()
		}), `the lock was free, yet acquiring it failed: lock not acquired: "lock": strconv.ParseBool`},
		"another token": {Atomic, acquiring(func(ctx context.Context, m given.Mutex) (bool, error) {
			return m.Redis.SetNX(ctx, m.Key, "111", m.TTL).Result()
		}), "leaves the caller's own lock"},
		"PX in nanoseconds":  {Atomic, setting("PX", asItIs), nanoseconds},
		"EX in nanoseconds":  {Atomic, setting("EX", asItIs), nanoseconds},
		"EX in milliseconds": {Atomic, setting("EX", millis), wholeSeconds},
		"EX with a fraction": {Atomic, setting("EX", seconds), "not an integer"},
		"a constant TTL":     {Atomic, withTTL(func(time.Duration) time.Duration { return simulator.DefaultTTL }), "but sets 300ms"},
		"1 ms more":          {Atomic, offBy(time.Millisecond), "but sets 1.501s"},
		"1 ms less":          {Atomic, underAnotherName(offBy(-time.Millisecond)), "but sets 1.499s"},
		"never works":        {Atomic, neverWorks, "never admits anyone"},

		"never releases": {Token, releasing(func(context.Context, given.Mutex) error { return nil }), "leaves the caller's own lock"},

		"!=":                {Script, releasingBy(slip(releaseLua, "~=", "!=")), "the script fails"},
		"KEYS[0]":           {Script, releasingBy(slip(releaseLua, "KEYS[1]", "KEYS[0]")), "the script fails"},
		"no end":            {Script, releasingBy(slip(releaseLua, " end", "")), "the script fails"},
		"a misspelt DEL":    {Script, releasingBy(slip(releaseLua, "DEL", "DELETE")), "uses DELETE"},
		"ARGV[0]":           {Script, releasingBy(slip(releaseLua, "ARGV[1]", "ARGV[0]")), "leaves the caller's own lock"},
		"the test reversed": {Script, releasingBy(slip(releaseLua, "~=", "==")), "leaves the caller's own lock"},
		"no return 1":       {Script, releasingBy(slip(releaseLua, "return redis", "redis")), "the release worked"},
		"always 0":          {Script, releasingBy(slip(releaseLua, "return redis", "redis") + " return 0"), "the release worked"},

		"a renewal in nanoseconds": {Watchdog, renewing(3, renewal(renewLua, asItIs)), nanoseconds},
		"a late one":               {Watchdog, renewing(2, renewal(renewLua, asItIs)), nanoseconds},
		"a renewal by EXPIRE":      {Watchdog, renewing(3, renewal(slip(renewLua, "PEXPIRE", "EXPIRE"), millis)), wholeSeconds},
		"a renewal in seconds":     {Watchdog, renewing(3, renewal(renewLua, seconds)), "not an integer"},
		"a renewal with !=":        {Watchdog, renewing(3, renewal(slip(renewLua, "~=", "!="), millis)), "the script fails"},
		"the token as the TTL":     {Watchdog, renewing(3, renewal(slip(renewLua, "ARGV[2]", "ARGV[1]"), millis)), "not an integer"},
		"Expire":                   {Watchdog, renewing(3, func(ctx context.Context, m given.Mutex) { m.Redis.Expire(ctx, m.Key, m.TTL) }), wholeSeconds},
		"a huge TTL":               {Watchdog, offBy(300 * time.Hour), "the wrong TTL"},
		"never stops": {Watchdog, watching(func(ctx context.Context, m given.Mutex) {
			for range time.Tick(m.TTL / 3) {
				renewal(renewLua, millis)(ctx, m)
			}
		}), "never returns"},
		"never sleeps": {Watchdog, watching(func(ctx context.Context, m given.Mutex) {
			for ctx.Err() == nil {
				renewal(renewLua, millis)(ctx, m)
			}
		}), "the lock spins"},

		"a grant in nanoseconds": {Fencing, fencingBy(fenceLua, asItIs), nanoseconds},
		"nil when held":          {Fencing, fencingBy(slip(fenceLua, "return 0", "return nil"), millis), "never waits"},
		"INCR of the lock":       {Fencing, fencingBy(slip(fenceLua, "KEYS[2]", "KEYS[1]"), millis), "not an integer"},
		"a key not passed":       {Fencing, fencingBy(slip(fenceLua, "KEYS[2]", "KEYS[3]"), millis), "the script fails"},
	})
}

func TestALostLockMustBeReported(t *testing.T) {
	const notTold = "the caller was not told"
	submit(t, map[string]attempt{
		"nil if missing":        {Token, comparing(nil, lock.ErrLost), notTold},
		"nil if another's":      {Token, comparing(lock.ErrLost, nil), notTold},
		"redis.Nil if missing":  {Token, comparing(redis.Nil, lock.ErrLost), "the error redis.Nil"},
		"an error of its own":   {Token, comparing(lock.ErrLost, errors.New("not mine")), "must return lock.ErrLost"},
		"a slip in that branch": {Script, releasingBy(slip(releaseLua, "return 0", "return null")), "the script fails"},
		"no return 0":           {Script, releasingBy(`if redis.call("GET", KEYS[1]) == ARGV[1] then return redis.call("DEL", KEYS[1]) end`), "returns false, or nothing"},
	})
}

func TestWrongAnswersFail(t *testing.T) {
	tier.Full.Require(t)
	t.Parallel()
	submit(t, map[string]attempt{
		"never locks": {Atomic, neverLocks, "overlap with no fault"},
		"works twice": {Atomic, worksTwice, "must run its work once"},
		"no NX": {Atomic, acquiring(func(ctx context.Context, m given.Mutex) (bool, error) {
			return true, m.Redis.Set(ctx, m.Key, m.Token, m.TTL).Err()
		}), "foreign-unlock with no fault"},
		"no TTL": {Atomic, acquiring(func(ctx context.Context, m given.Mutex) (bool, error) {
			return m.Redis.SetNX(ctx, m.Key, m.Token, 0).Result()
		}), "deadlock under crash"},
		"a transaction": {Atomic, acquiring(func(ctx context.Context, m given.Mutex) (bool, error) {
			tx := m.Redis.TxPipeline()
			set := tx.Do(ctx, "SETNX", m.Key, m.Token)
			tx.PExpire(ctx, m.Key, m.TTL)
			_, _ = tx.Exec(ctx) // set has the error too
			return set.Bool()
		}), "foreign-renew"},

		"one token for all": {Token, pitfalls.NodeToken, "foreign-unlock under slow"},
		"GETDEL": {Token, releasing(func(ctx context.Context, m given.Mutex) error {
			if m.Redis.GetDel(ctx, m.Key).Val() != m.Token {
				return lock.ErrLost
			}
			return nil
		}), "foreign-unlock under slow"},

		"GET and DEL":     {Script, stage4_uuid.New, "foreign-unlock under expire"},
		"any token":       {Script, releasingBy(slip(releaseLua, "~= ARGV[1]", "== false")), "foreign-unlock"},
		"always 1":        {Script, releasingBy(slip(releaseLua, "return 0", "return 1")), "the caller was not told"},
		"-1 for the loss": {Script, releasingBy(slip(releaseLua, "return 0", "return -1")), "the caller was not told"},

		"GET and PEXPIRE": {Watchdog, renewing(3, func(ctx context.Context, m given.Mutex) {
			if m.Redis.Get(ctx, m.Key).Val() == m.Token {
				m.Redis.PExpire(ctx, m.Key, m.TTL)
			}
		}), "foreign-renew"},
		"once a TTL":           {Watchdog, renewing(1, renewal(renewLua, millis)), "overlap under slow"},
		"PERSIST":              {Watchdog, renewing(3, renewal(slip(renewLua, `"PEXPIRE", KEYS[1], ARGV[2]`, `"PERSIST", KEYS[1]`), millis)), "deadlock"},
		"no watchdog":          {Watchdog, stage5_lua.New, "overlap under slow"},
		"a blind renewal":      {Watchdog, pitfalls.BlindRenew, "foreign-renew"},
		"an orphaned watchdog": {Watchdog, pitfalls.OrphanWatchdog, "under panic"},

		"a constant fence":       {Fencing, counting(7, 0), "lost-update"},
		"a clock as a fence":     {Fencing, numbering(func(context.Context, given.Mutex) int64 { return time.Now().UnixNano() }), "lost-update under expire"},
		"a random fence":         {Fencing, numbering(func(context.Context, given.Mutex) int64 { return rand.Int64() }), "behaves differently"},
		"a falling fence":        {Fencing, counting(9, -1), "a sale was refused"},
		"a negative fence":       {Fencing, counting(-10, 1), "a sale was refused"},
		"a counter that expires": {Fencing, fencingBy(slip(fenceLua, "return redis", "local n = redis")+` redis.call("PEXPIRE", KEYS[2], ARGV[2]) return n`, millis), "lost-update"},
		"a number for the loser": {Fencing, fencingBy(slip(fenceLua, "return 0", ""), millis), "overlap with no fault"},
	})
}

func TestOtherRightAnswersPass(t *testing.T) {
	tier.Full.Require(t)
	t.Parallel()
	Schedule(t, "v1-2w-B-B-B-failover-A-B")
	submit(t, map[string]attempt{
		"a SET of its own":     {judge: Atomic, answer: setting("PX", millis)},
		"another key":          {judge: Atomic, answer: underAnotherName(stage5_lua.New)},
		"acquires by script":   {judge: Atomic, answer: pitfalls.TakeByScript},
		"GET and DEL":          {judge: Token, answer: comparing(lock.ErrLost, lock.ErrLost)},
		"a script":             {judge: Token, answer: stage5_lua.New},
		"UNLINK":               {judge: Script, answer: releasingBy(slip(releaseLua, "DEL", "UNLINK"))},
		"twice a TTL":          {judge: Watchdog, answer: renewing(2, renewal(renewLua, millis))},
		"stage 6":              {judge: Watchdog, answer: stage6_watchdog.New},
		"stage 7":              {judge: Fencing, answer: stage7_fencing.New},
		"counts in tens":       {judge: Fencing, answer: counting(0, 10)},
		"a counter with a TTL": {judge: Fencing, answer: fencingBy(slip(fenceLua, "return redis", "local n = redis")+` redis.call("EXPIRE", KEYS[2], 3600) return n`, millis)},
	})
}

func TestAScheduleThatDoesNotFitSaysWhere(t *testing.T) {
	result := faketest.Run(t, func(t testing.TB) { Schedule(t, "v1-2w-A-t") })
	assert.True(t, result.Failed)
	assert.Contains(t, result.Output, "step 2")
	assert.Contains(t, result.Output, "SET lock A", "the steps so far")
}
