package simulator

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"example.com/locklab/internal/testkit/tier"
	"example.com/locklab/lock"
	"example.com/locklab/stage5_lua"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func takesBy(take takeFunc) NewLock { return recipe{take: take}.New }

func TestALockThatCannotBeJudgedGetsAnError(t *testing.T) {
	var picks, calls atomic.Int64
	for name, c := range map[string]struct {
		newLock NewLock
		want    string
	}{
		"nil":          {nil, "newLock is nil"},
		"panics":       {takesBy(func(context.Context, claim) (bool, error) { panic("boom") }), `panicked at .+misbehaving_test.go:\d+: boom`},
		"panics early": {func(redis.UniversalClient, time.Duration) lock.Func { panic("boom") }, "panicked .* boom"},
		"returns nil":  {func(redis.UniversalClient, time.Duration) lock.Func { return nil }, "newLock returned nil"},
		"always busy":  {takesBy(func(context.Context, claim) (bool, error) { return false, nil }), "never admits anyone"},
		"always fails": {takesBy(func(context.Context, claim) (bool, error) { return false, errors.New("no") }), "never admits anyone.*: no$"},
		"never returns": {recipe{release: func(ctx context.Context, c claim) error {
			return c.rdb.BLPop(ctx, 0, "nothing").Err()
		}}.New, "never returns"},
		"polls without sleeping": {takesBy(func(ctx context.Context, c claim) (taken bool, err error) {
			for !taken && err == nil {
				taken, err = setNX(ctx, c)
			}
			return taken, err
		}), "spins without end"},
		"picks one of two keys": {takesBy(func(ctx context.Context, c claim) (bool, error) {
			// Not by chance: a key that happens to differ in every pair of twins is a token, and gets a verdict.
			c.key += []string{":left", ":right"}[picks.Add(1)/3%2]
			return setNX(ctx, c)
		}), "behaves differently on replay"},
		"counts its runs": {takesBy(func(ctx context.Context, c claim) (bool, error) {
			if calls.Add(1)%3 == 0 {
				c.rdb.Ping(ctx)
			}
			return setNX(ctx, c)
		}), "behaves differently on replay"},
		"unknown command": {takesBy(func(ctx context.Context, c claim) (bool, error) {
			c.rdb.Do(ctx, "frobnicate")
			return setNX(ctx, c)
		}), "uses FROBNICATE, which .* lacks.*misbehaving_test.go:\\d+"},
		"unknown command in a script": {takesBy(script(`redis.pcall("FROBNICATE") return 1`)), "uses FROBNICATE"},
		"unknown option": {recipe{release: func(ctx context.Context, c claim) error {
			return c.rdb.Do(ctx, "SET", c.key, "", "IFEQ", c.token).Err()
		}}.New, "uses SET IFEQ"},
		"keyspace notifications": {takesBy(func(ctx context.Context, c claim) (bool, error) {
			events := c.rdb.PSubscribe(ctx, "__keyspace@0__:"+c.key)
			defer func() { _ = events.Close() }()
			if _, err := events.Receive(ctx); err != nil {
				return false, err
			}
			return setNX(ctx, c)
		}), `uses keyspace notifications.*misbehaving_test.go:\d+`},
		"floods its client": {takesBy(func(ctx context.Context, c claim) (bool, error) {
			for range 50 {
				go c.rdb.Ping(ctx)
			}
			return setNX(ctx, c)
		}), "more than 32 calls"},
		"TTL of 300 hours": {takesBy(func(ctx context.Context, c claim) (bool, error) {
			c.ttl = 300 * time.Hour
			return setNX(ctx, c)
		}), "sets a TTL of 300h"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			report, err := Explore(t.Context(), c.newLock, oneFault(Crash))
			require.Error(t, err)
			assert.Regexp(t, c.want, err.Error())
			assert.False(t, report.Complete)
		})
	}
}

func TestACallThatNeverReturnsIsReported(t *testing.T) {
	for name, ifLost := range map[string]func(context.Context, claim){
		"sleeps": func(context.Context, claim) { time.Sleep(70 * time.Second) }, // not for ever, so that no goroutine leaks
		"blocks": func(ctx context.Context, c claim) { c.rdb.BLPop(ctx, 0, "nothing") },
		"retries": func(ctx context.Context, c claim) {
			for errors.Is(c.rdb.Get(ctx, "nothing").Err(), redis.Nil) {
				time.Sleep(time.Second)
			}
		},
	} {
		hangs := recipe{release: func(ctx context.Context, c claim) error {
			if getThenDelete(ctx, c) != nil {
				ifLost(ctx, c)
			}
			return nil
		}}
		reports, err := Matrix(t.Context(), hangs.New, oneFault(Crash, Expire))
		require.NoError(t, err)
		assert.Empty(t, reports[0].Hang, name)
		assert.Contains(t, reports[1].Hang, "expire", name)
	}
}

// Go cannot kill the goroutines that these locks leave, so each runs in a process of its own.
func TestALockThatHangsGetsAnError(t *testing.T) {
	const caseVariable = "LOCKLAB_HANGING_LOCK"
	mutexOverTheWork := func(rdb redis.UniversalClient, ttl time.Duration) lock.Func {
		var local sync.Mutex
		return func(ctx context.Context, key string, work func(context.Context) error) error {
			local.Lock()
			defer local.Unlock()
			return stage5_lua.New(rdb, ttl)(ctx, key, work)
		}
	}
	cases := map[string]struct {
		newLock NewLock
		layout  Layout
		want    string
	}{
		"Go spins": {takesBy(func(context.Context, claim) (bool, error) {
			for {
				time.Sleep(0)
			}
		}), Apart, "the lock sent nothing"},
		"Lua spins":              {takesBy(script(`while true do end`)), Apart, "a script of the lock spins without end"},
		"blocks":                 {takesBy(func(context.Context, claim) (bool, error) { select {} }), Apart, "never admits anyone"},
		"two callers, one mutex": {mutexOverTheWork, BothLayouts, `^\[sharing\] \[\]$`},
		"one caller, one mutex": {takesBy(func(context.Context, claim) (bool, error) {
			var local sync.Mutex
			local.Lock()
			local.Lock()
			return true, nil
		}), Apart, `waits for a sync.Mutex .*misbehaving_test.go:\d+`},
	}
	if c, ok := cases[os.Getenv(caseVariable)]; ok {
		report, err := Explore(t.Context(), c.newLock, Bounds{Workers: 2, Layout: c.layout})
		if err == nil {
			err = fmt.Errorf("%v %v", report.Sampled, report.Notes)
		}
		_, _ = os.Stdout.WriteString(err.Error())
		os.Exit(3)
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if name == "Go spins" || name == "Lua spins" {
				tier.Full.Require(t) // it spins for 5 s
			}
			child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestALockThatHangsGetsAnError$")
			child.Env = append(os.Environ(), caseVariable+"="+name)
			output, err := child.CombinedOutput()
			require.Error(t, err)
			assert.Regexp(t, c.want, string(output))
		})
	}
}
