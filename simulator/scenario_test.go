package simulator_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"example.com/locklab/beyond/stage6_watchdog"
	"example.com/locklab/internal/testkit/tier"
	"example.com/locklab/simulator"
	"example.com/locklab/simulator/render"
	"example.com/locklab/stage1_setnx"
	"example.com/locklab/stage5_lua"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type (
	client = redis.UniversalClient
	task   = func(context.Context, client) error
)

var errSoldOut = errors.New("sold out")

func inStock(ctx context.Context, rdb client) error {
	left, err := rdb.Get(ctx, "stock").Int()
	if err == nil && left == 0 {
		return errSoldOut
	}
	return err
}

func decrement(ctx context.Context, rdb client) error { return rdb.Decr(ctx, "stock").Err() }

func inTurn(tasks ...task) task {
	return func(ctx context.Context, rdb client) (err error) {
		for i := 0; i < len(tasks) && err == nil; i++ {
			err = tasks[i](ctx, rdb)
		}
		return err
	}
}

func holding(newLock simulator.NewLock, key string, work ...task) task {
	return func(ctx context.Context, rdb client) error {
		return newLock(rdb, 2*time.Second)(ctx, key, func(ctx context.Context) error { return inTurn(work...)(ctx, rdb) })
	}
}

func sleep(d time.Duration) task {
	return func(context.Context, client) error { time.Sleep(d); return nil }
}

func shop(workers ...task) simulator.Scenario {
	return simulator.Scenario{
		Setup:   func(ctx context.Context, rdb client) error { return rdb.Set(ctx, "stock", 1, 0).Err() },
		Workers: workers,
		Always: func(ctx context.Context, rdb client) error {
			if left, err := rdb.Get(ctx, "stock").Int(); err != nil || left < 0 {
				return errors.Join(err, fmt.Errorf("the stock is %d", left))
			}
			return nil
		},
	}
}

func TestScenarios(t *testing.T) {
	sell := holding(stage5_lua.New, "lock", inStock, decrement)
	watched := holding(stage6_watchdog.New, "lock", inStock, decrement)
	checksFirst := inTurn(inStock, holding(stage5_lua.New, "lock", decrement))
	nested := func(newLock simulator.NewLock, outer, inner string) task {
		return holding(newLock, outer, holding(newLock, inner))
	}
	sellsOne := shop(sell, sell)
	sellsOne.Finally = func(ctx context.Context, rdb client) error {
		if !errors.Is(inStock(ctx, rdb), errSoldOut) {
			return errors.New("nothing was sold")
		}
		return nil
	}
	unsold := sellsOne
	unsold.Workers = []task{sell}
	impatient := holding(stage6_watchdog.New, "lock", inStock, func(ctx context.Context, rdb client) error {
		ctx, cancel := context.WithTimeout(ctx, 50*time.Millisecond)
		defer cancel()
		return decrement(ctx, rdb)
	})
	patient := func(ctx context.Context, rdb client) error {
		ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
		defer cancel()
		return stage1_setnx.New(rdb, time.Second)(ctx, "a", func(ctx context.Context) error { return rdb.Set(ctx, "taken", 1, 0).Err() })
	}
	neverReleases := func(ctx context.Context, rdb client) error {
		if !rdb.SetNX(ctx, "lock", 1, 5*time.Second).Val() {
			return nil
		}
		return inTurn(inStock, decrement)(ctx, rdb)
	}
	backsOff := func(ctx context.Context, rdb client) error { // a race that only a long wait leads to
		if rdb.Incr(ctx, "visits").Val() > 0 {
			time.Sleep(5 * time.Second)
		}
		return inTurn(inStock, decrement)(ctx, rdb)
	}
	for name, c := range map[string]struct {
		simulator.Scenario
		fault simulator.Fault
		want  string // the property and its summary
	}{
		"checks, then locks":         {shop(checksFirst, checksFirst), simulator.None, "invariant: the stock is -1"},
		"returns when sold out":      {shop(sell, sell, sell), simulator.Crash, ""},
		"ends well":                  {sellsOne, simulator.None, ""},
		"ends badly after a crash":   {unsold, simulator.Crash, "invariant: nothing was sold"},
		"ends after a cancel":        {shop(sell, sell), simulator.Cancel, ""},
		"slow work":                  {shop(sell, sell), simulator.Slow, "invariant"},
		"slow work, watched":         {shop(watched, watched), simulator.Slow, ""},
		"a lease that ends":          {shop(watched, watched), simulator.Expire, "invariant"},
		"a write that is resent":     {shop(sell), simulator.LostReply, "invariant"},
		"a write after the release":  {shop(impatient, impatient), simulator.Delay, "invariant"},
		"set-up outlives failovers":  {shop(inStock), simulator.Failover, ""},
		"workers that differ":        {shop(sell, decrement), simulator.None, "invariant"},
		"opposite orders":            {shop(nested(stage6_watchdog.New, "a", "b"), nested(stage6_watchdog.New, "b", "a")), simulator.None, "deadlock: A can never return.*A holds the key .a.. B holds the key .b."},
		"the same order":             {shop(nested(stage6_watchdog.New, "a", "b"), nested(stage6_watchdog.New, "a", "b")), simulator.None, ""},
		"takes its lock again":       {shop(nested(stage1_setnx.New, "a", "a")), simulator.None, "deadlock"},
		"takes a lease again":        {shop(nested(stage5_lua.New, "a", "a")), simulator.None, ""},
		"gives up after a long wait": {shop(patient, patient), simulator.Crash, ""},
		"lets its lock expire":       {shop(neverReleases, neverReleases), simulator.Expire, "invariant"},
		"long work is no deadlock":   {shop(sleep(5*time.Minute), sell), simulator.None, ""},
		"races after a long wait":    {shop(backsOff, backsOff), simulator.None, "invariant"},
		"is wrong from the start":    {simulator.Scenario{Workers: []task{sell}, Always: inStock}, simulator.None, "invariant: redis: nil"},
	} {
		t.Run(name, func(t *testing.T) {
			tier.Slow.Except(t, "checks, then locks", "ends well", "ends badly after a crash", "slow work", "a write that is resent", "is wrong from the start")
			t.Parallel()
			report, err := simulator.ExploreScenario(t.Context(), c.Scenario, simulator.Bounds{MaxFaults: 1, Faults: []simulator.Fault{c.fault}})
			require.NoError(t, err)
			require.True(t, report.Complete)
			assert.Empty(t, report.Unstruck)
			if c.want == "" {
				assert.Empty(t, report.Broken())
				return
			}
			require.Len(t, report.Violations, 1)
			v := report.Violations[0]
			assert.Regexp(t, c.want, string(v.Property)+": "+v.Summary)
			again, err := simulator.ReplayScenario(t.Context(), c.Scenario, v.Schedule)
			require.NoError(t, err)
			assert.Equal(t, v.Trace, again)
		})
	}
}

func TestABrokenInvariantShowsItsLines(t *testing.T) {
	trace, err := simulator.ReplayScenario(t.Context(), shop(decrement, decrement), "v1-2w-A-B")
	require.NoError(t, err)
	timeline := render.Timeline(trace, render.Options{})
	for _, want := range []string{`rdb.Decr(ctx, "stock")`, "the invariant reads: GET stock → -1", `if left, err := rdb.Get(`, "Always: func(", "invariant: the stock is -1"} {
		assert.Contains(t, timeline, want)
	}
}

func TestAScenarioThatCannotBeJudgedGetsAnError(t *testing.T) {
	panics := func(context.Context, client) error { panic("boom") }
	for want, s := range map[string]simulator.Scenario{
		"workers must be from 1 to 8, got 0": {},
		`number that is sent at .*scenario_test.go:\d+ differs`: {Workers: []task{func(ctx context.Context, rdb client) error {
			return rdb.Eval(ctx, `return redis.call("DECRBY", KEYS[1], ARGV[1])`, []string{"stock"}, 10+rand.N(20)).Err()
		}}},
		`Workers\[1\] is nil`:                                   {Workers: []task{decrement, nil}},
		`Setup at .*scenario_test.go:\d+, .*redis: nil`:         {Workers: []task{decrement}, Setup: inStock},
		`invariant at .*scenario_test.go:\d+, .*without sleep`:  {Workers: []task{decrement}, Always: sleep(time.Second)},
		`invariant at .*panicked at .*scenario_test.go:\d+: bo`: {Workers: []task{decrement}, Finally: panics},
		`panicked at .*scenario_test.go:\d+: boom`:              {Workers: []task{panics}},
	} {
		_, err := simulator.ExploreScenario(t.Context(), s, simulator.Bounds{})
		assert.Regexp(t, want, err)
	}
	_, err := simulator.ReplayScenario(t.Context(), shop(decrement), "v1-2w-A")
	assert.ErrorContains(t, err, "for 2 workers, but the scenario has 1")
}

func TestALongNumberIsNotTakenForAFencingNumber(t *testing.T) {
	const order = "4000123412341234"
	place := func(ctx context.Context, rdb client) error { return rdb.Set(ctx, "order", order, 0).Err() }
	run, err := simulator.ReplayScenario(t.Context(), simulator.Scenario{Workers: []task{place}}, "v1-1w-A")
	require.NoError(t, err)
	assert.Contains(t, render.Timeline(run, render.Options{}), "SET order "+order)
}
