package simulator

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"example.com/locklab/beyond/pitfalls"
	"example.com/locklab/beyond/stage6_watchdog"
	"example.com/locklab/beyond/stage7_fencing"
	"example.com/locklab/beyond/stage8_queue"
	"example.com/locklab/internal/testkit/tier"
	"example.com/locklab/simulator/internal/model"
	"example.com/locklab/simulator/internal/search"
	"github.com/google/uuid"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
)

// enumeration is the search without its short cuts: no symmetry, no order left
// out, no process forgotten, and a model of its own. It shares the moves with the
// search; live/oracle_test.go is the check that does not.
type enumeration struct {
	Bounds
	merge    bool // states with equal keys; without it, every schedule is run
	shortest map[Property]int
}

func (e *enumeration) run(m *model.Model) error {
	_, level, err := m.Starts(e.setup())
	seen := map[string]bool{}
	for length := 0; len(level) > 0 && err == nil; length++ {
		var next []*model.State
		for _, s := range level {
			for _, p := range model.Properties(s.Broken) {
				if _, ok := e.shortest[p]; !ok {
					e.shortest[p] = length
				}
			}
			if key := string(s.AppendKey(nil, false)); !e.merge || !seen[key] {
				seen[key] = !s.Over()
				next, err = e.appendSuccessors(next, s)
			}
			if err != nil {
				break
			}
		}
		level = next
	}
	return err
}

func (e *enumeration) appendSuccessors(all []*model.State, s *model.State) ([]*model.State, error) {
	kinds := model.Faultless
	if s.World.Faults < e.MaxFaults {
		kinds |= model.KindsOf(e.Faults...)
	}
	next := new(model.State)
	for _, m := range s.Moves(kinds, nil) {
		for _, err := range s.Outcomes(m, next) {
			if err != nil {
				return nil, err
			}
			all = append(all, next.CopyTo(new(model.State)))
		}
	}
	return all, nil
}

// requireSameAsEnumeration compares the verdicts, and the lengths of their schedules.
func requireSameAsEnumeration(t *testing.T, newLock NewLock, b Bounds, merge bool) {
	t.Helper()
	b, err := b.checked()
	require.NoError(t, err)
	e := &enumeration{Bounds: b, merge: merge}
	require.NoError(t, model.Subject{NewLock: newLock, TTL: b.TTL}.With(t.Context(), func(m *model.Model) error {
		e.shortest = map[Property]int{}
		return e.run(m)
	}))

	report, err := Explore(t.Context(), newLock, b)
	require.NoError(t, err)
	require.True(t, report.Complete)
	found := map[Property]int{}
	for _, v := range report.Violations {
		schedule, err := model.ParseSchedule(v.Schedule)
		require.NoError(t, err)
		if found[v.Property] = len(schedule.Moves); v.Property == Deadlock { // whose long wait is folded
			found[Deadlock] = max(found[Deadlock], e.shortest[Deadlock])
		}
	}
	require.Equal(t, e.shortest, found, b)
}

// shortTTL keeps plain enumeration within reach.
const shortTTL = 200 * time.Millisecond

func TestSearchAgreesWithEnumerationOnTheStages(t *testing.T) {
	for name, newLock := range stages {
		t.Run(name, func(t *testing.T) {
			tier.Slow.Except(t, "stage3")
			t.Parallel()
			b := Bounds{Workers: 2, MaxFaults: 1, Faults: FaultsFor(1), TTL: shortTTL, Layout: Apart}
			requireSameAsEnumeration(t, newLock, b, false)
			b.Work, b.Arrival = shortTTL*3/4, shortTTL
			requireSameAsEnumeration(t, newLock, b, true)
			if b.Work, b.Arrival, b.MaxFaults = 0, 0, 2; tier.Full.On() {
				requireSameAsEnumeration(t, newLock, b, true)
				b.Workers, b.Faults = 3, BasicFaults()
				requireSameAsEnumeration(t, newLock, b, true)
			}
		})
	}
}

func TestSearchAgreesWithEnumerationBeyondThem(t *testing.T) {
	for name, newLock := range map[string]NewLock{
		"stage6": stage6_watchdog.New, "stage7": stage7_fencing.New, "stage8": stage8_queue.New,
		"no-defer": pitfalls.NoDefer, "check-then-set": pitfalls.CheckThenSet, "zero-ttl": pitfalls.ZeroTTL,
		"script-no-rollback": pitfalls.ScriptNoRollback, "loser-unlocks": pitfalls.LoserUnlocks,
		"node-token": pitfalls.NodeToken, "shared-handle": pitfalls.SharedHandle, "blind-renew": pitfalls.BlindRenew,
		"cancelled-release": pitfalls.CancelledRelease, "orphan-watchdog": pitfalls.OrphanWatchdog,
	} {
		t.Run(name, func(t *testing.T) {
			tier.Slow.Except(t, "stage6")
			t.Parallel()
			b := Bounds{Workers: 2, MaxFaults: 1, Faults: FaultsFor(1), TTL: shortTTL, Layout: Apart}
			if !tier.Full.On() {
				b.Faults = []Fault{Pause, Cancel, Error}
			}
			if name == "node-token" || name == "shared-handle" {
				b.Layout, b.Faults = Shared, BasicFaults()
			}
			requireSameAsEnumeration(t, newLock, b, true)
		})
	}
}

func TestSearchAgreesWithEnumerationOnGeneratedLocks(t *testing.T) {
	takes := []takeFunc{setNX, setNXThenExpire, checkThenSet, takeAndAlwaysExpire, takeByWatch, takeOrBlock("0.1"), takeOrListen(true)}
	releases := []releaseFunc{compareAndDelete, plainDelete, getThenDelete, releaseByWatch(""), releaseAndRing}
	wrappers := []wrapper{nil, nil, fenced, watchdog(blindRenew, 1)}
	tokens := slices.Sorted(maps.Keys(tokenMakers))
	for seed := range uint64(24) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			tier.Slow.Except(t, "seed 0", "seed 1", "seed 2")
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 0))
			generated := recipe{tokenMakers[pick(random, tokens)], pick(random, takes), pick(random, releases), pick(random, wrappers)}
			b := Bounds{Workers: 2, MaxFaults: 1, Faults: []Fault{pick(random, BasicFaults()), pick(random, FaultsFor(1))}, TTL: shortTTL, Layout: Apart}
			switch choice := random.IntN(3); {
			case !tier.Full.On():
			case choice == 0:
				b.Workers++
			case choice == 1:
				b.MaxFaults++
			}
			requireSameAsEnumeration(t, generated.New, b, true)
		})
	}
}

// future has the number of moves to each failure that can follow a state.
type future map[search.Failures]int

// futureOf remembers each future by the state's key with the workers' names in it.
func (e *enumeration) futureOf(t *testing.T, s *model.State, known map[string]future, visit func(*model.State, future)) future {
	key := string(s.AppendKey(nil, false))
	if known[key] != nil {
		return known[key]
	}
	successors, err := e.appendSuccessors(nil, s)
	require.NoError(t, err)
	f := future{}
	for _, next := range successors {
		require.NoError(t, next.World.Retire(true))
		for rest := next.Broken; rest != 0; rest &= rest - 1 {
			f[rest&-rest] = 1
		}
		if !next.Over() {
			for failure, moves := range e.futureOf(t, next, known, visit) {
				f[failure] = min(cmp.Or(f[failure], moves+1), moves+1)
			}
		}
	}
	known[key] = f
	visit(s, f)
	return f
}

// A wrong merge changes a verdict only by bad luck. Here it shows wherever it happens.
func TestStatesThatMergeHaveTheSameFuture(t *testing.T) {
	for name, c := range map[string]struct {
		newLock NewLock
		Bounds
	}{
		"names":              {stages["stage4"], Bounds{Workers: 3, MaxFaults: 2, Faults: []Fault{Crash, Expire}}},
		"a key left behind":  {pitfalls.CancelledRelease, Bounds{Workers: 2, MaxFaults: 2, Faults: []Fault{Crash, Cancel, Slow}}},
		"a place left empty": {stage8_queue.New, Bounds{Workers: 2, MaxFaults: 2, Faults: []Fault{Crash, Error}}},
		"a replica":          {stages["stage3"], Bounds{Workers: 3, MaxFaults: 2, Faults: []Fault{Crash, Failover}}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := &enumeration{Bounds: c.Bounds}
			require.NoError(t, model.Subject{NewLock: c.newLock, TTL: shortTTL}.With(t.Context(), func(m *model.Model) error {
				start, err := m.Start(model.Setup{Workers: c.Workers}, nil)
				require.NoError(t, err)
				named, merged := map[string]future{}, map[string]future{}
				e.futureOf(t, start, named, func(s *model.State, whole future) {
					for _, s.Monitor.IgnoreStock = range []bool{true, false} {
						f, key := maps.Clone(whole), fmt.Sprint(s.Monitor.IgnoreStock)+string(s.AppendKey(nil, true))
						if s.Monitor.IgnoreStock {
							delete(f, model.FailureOf(LostUpdate))
						}
						if merged[key] != nil {
							require.Equal(t, merged[key], f)
						}
						merged[key] = f
					}
				})
				require.Less(t, len(merged), 2*len(named), "nothing was merged")
				return nil
			}))
		})
	}
}

// The search gives a process one history whether or not Redis knew a script, but only if the lock cannot tell.
func TestALockThatCanTellAnUnknownScriptIsTold(t *testing.T) {
	const source = `return redis.call("DEL", KEYS[1])`
	release := redis.NewScript(source)
	keysAtTheEnd := func(schedule string, release releaseFunc) []Key {
		run, err := Replay(t.Context(), recipe{release: release}.New, schedule)
		require.NoError(t, err)
		return run.Events[len(run.Events)-1].Keys
	}
	byHand := func(ctx context.Context, c claim) error {
		for _, command := range [][2]string{{"EVALSHA", release.Hash()}, {"EVAL", source}} {
			if err := c.rdb.Do(ctx, command[0], command[1], 1, c.key).Err(); err == nil && command[0] == "EVALSHA" {
				return nil
			}
		}
		return c.rdb.Set(ctx, "noticed", 1, 0).Err()
	}
	require.Equal(t, "noticed", keysAtTheEnd("v1-1w-A-A-A-A", byHand)[0].Name)

	inAHurry := func(ctx context.Context, c claim) error {
		ctx, cancel := context.WithTimeout(ctx, 50*time.Millisecond)
		defer cancel()
		return release.Run(ctx, c.rdb, []string{c.key}).Err()
	}
	require.Empty(t, keysAtTheEnd("v1-2w-A-B-A-A", inAHurry))
	require.NotEmpty(t, keysAtTheEnd("v1-2w-A-B-A-pauseA-t-A", inAHurry), "go-redis sends no text after the deadline")
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

// This search is long enough to run steps on other cores, which the race detector watches in CI.
func TestALongSearchGivesTheSameReportOnAnyNumberOfCores(t *testing.T) {
	tier.Slow.Require(t)
	tokenForEachTry := func(ctx context.Context, c claim) (bool, error) {
		c.rdb.Echo(ctx, uuid.NewString())
		return setNX(ctx, c)
	}
	newLock := recipe{take: tokenForEachTry, around: watchdog(compareAndRenew, 1)}.New
	var reports [2]Report
	for i, cores := range []int{1, 4} {
		before := runtime.GOMAXPROCS(cores)
		var err error
		reports[i], err = Explore(t.Context(), newLock, Bounds{Workers: 2, MaxFaults: 2, Faults: []Fault{Slow, Pause, LostReply}, Layout: Apart})
		runtime.GOMAXPROCS(before)
		require.NoError(t, err)
	}
	require.Equal(t, reports[0], reports[1])
}
