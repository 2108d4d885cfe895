package simulator

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"time"

	"example.com/locklab/beyond/pitfalls"
	"example.com/locklab/beyond/stage6_watchdog"
	"example.com/locklab/beyond/stage7_fencing"
	"example.com/locklab/beyond/stage8_queue"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// enumeration is the search without its tricks: every allowed move in every
// world, with no merging, no symmetry and no order left out.
type enumeration struct {
	Bounds
	shortest map[Property]int
	depth    int // schedules are cut off here
	cut      bool
	steps    int
}

func (e *enumeration) movesIn(w *world) []move {
	if w.faults == e.MaxFaults {
		return w.moves(0, nil)
	}
	return w.moves(faultSetOf(e.Faults), nil)
}

func (e *enumeration) walk(w *world, length int) error {
	for _, p := range w.broken.list() {
		if known, ok := e.shortest[p]; !ok || length < known {
			e.shortest[p] = length
		}
	}
	moves := e.movesIn(w)
	if length == e.depth {
		e.cut = e.cut || len(moves) > 0
		return nil
	}
	for _, m := range moves {
		next := w.clone()
		e.steps++
		if err := next.apply(m); err != nil {
			return err
		}
		if err := e.walk(next, length+1); err != nil {
			return err
		}
	}
	return nil
}

// requireSameAsEnumeration deepens the enumeration until it is whole or has spent
// its budget, and compares the verdicts and shortest lengths up to that depth.
func requireSameAsEnumeration(t *testing.T, newLock NewLock, b Bounds, budget int) (whole bool) {
	t.Helper()
	b, err := b.checked()
	require.NoError(t, err)
	e := &enumeration{Bounds: b}
	require.NoError(t, withModel(t.Context(), newLock, b.TTL, func(m *model) error {
		start, err := m.newWorld(b.Workers, b.Layout == Shared)
		if err != nil {
			return err
		}
		start.begin()
		for e.depth, e.cut, e.steps = 0, true, 0; e.cut && e.steps < budget && err == nil; {
			e.depth, e.cut, e.steps, e.shortest = e.depth+max(2, e.depth/4), false, 0, map[Property]int{}
			err = e.walk(start, 0)
		}
		return err
	}))

	report, err := Explore(t.Context(), newLock, b)
	require.NoError(t, err)
	require.True(t, report.Complete)
	found := map[Property]int{}
	for _, v := range report.Violations {
		if v.steps <= e.depth || !e.cut {
			found[v.Property] = v.steps
		}
	}
	require.Equal(t, e.shortest, found, "%v, to depth %d", b, e.depth)
	return !e.cut
}

// stepBudget is small in a plain run, which has to be quick, and large in CI.
func stepBudget() int {
	if os.Getenv("LOCKLAB_INTEGRATION") == "1" {
		return 200_000
	}
	return 4000
}

// shortTTL keeps plain enumeration within reach.
const shortTTL = 200 * time.Millisecond

func TestSearchAgreesWithEnumerationOnTheStages(t *testing.T) {
	for name, newLock := range stages {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := Bounds{Workers: 2, MaxFaults: 1, Faults: AllFaults(), Layout: Apart}
			assert.True(t, requireSameAsEnumeration(t, newLock, b, 1_000_000), "the enumeration is whole")
			b.Workers, b.MaxFaults, b.TTL = 3, 2, shortTTL
			b.Faults = BasicFaults()
			requireSameAsEnumeration(t, newLock, b, stepBudget())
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
			t.Parallel()
			b := Bounds{Workers: 2, MaxFaults: 1, Faults: AllFaults(), Layout: Apart}
			if name == "node-token" || name == "shared-handle" {
				b.Layout, b.Faults = Shared, BasicFaults()
			}
			requireSameAsEnumeration(t, newLock, b, stepBudget())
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
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 0))
			generated := recipe{tokenMakers[pick(random, tokens)], pick(random, takes), pick(random, releases), pick(random, wrappers)}
			b := Bounds{Workers: 2, MaxFaults: 1, Faults: []Fault{pick(random, BasicFaults()), pick(random, AllFaults())}, TTL: shortTTL, Layout: Apart}
			switch random.IntN(3) {
			case 0:
				b.Workers++
			case 1:
				b.MaxFaults++
			}
			requireSameAsEnumeration(t, generated.New, b, stepBudget())
		})
	}
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }
