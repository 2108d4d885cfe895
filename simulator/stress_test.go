package simulator

import (
	"cmp"
	"context"
	"testing"
	"time"

	"example.com/locklab/beyond/stage6_watchdog"
	"example.com/locklab/beyond/stage8_queue"
	"example.com/locklab/internal/testkit/tier"
	"example.com/locklab/simulator/internal/model"
	"example.com/locklab/simulator/internal/monitor"
	"example.com/locklab/simulator/internal/observe"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestStressCounts(t *testing.T) {
	run := func(name string, seed int64, faults ...Fault) Tally {
		tally, err := Stress(t.Context(), stages[name], Load{Workers: 12, Rounds: 25, Seed: seed, Faults: faults})
		require.NoError(t, err)
		require.True(t, tally.Complete)
		return tally
	}
	calm := run("stage3", 1)
	assert.Equal(t, 12*25, calm.Acquisitions)
	assert.Empty(t, calm.Violations)

	assert.Positive(t, run("stage1", 1, Crash).Violations[Deadlock])
	assert.Positive(t, run("stage3", 1, Slow).Violations[ForeignUnlock])

	quick, err := Stress(t.Context(), takesBy(takeEvery(7*time.Millisecond)), Load{Workers: 4, Rounds: 25, Faults: []Fault{Slow}})
	require.NoError(t, err)
	assert.Positive(t, quick.Violations[Overlap], "slow work outlasts the TTL, however often the lock polls")

	rough := run("stage5", 1, FaultsFor(1)...)
	assert.Len(t, rough.Injected, len(FaultsFor(1)))
	assert.Positive(t, rough.Violations[Overlap])
	assert.Zero(t, rough.Violations[ForeignUnlock]+rough.Violations[Deadlock])
	assert.Equal(t, rough, run("stage5", 1, FaultsFor(1)...), "the same seed")
	assert.NotEqual(t, rough.Injected, run("stage5", 2, FaultsFor(1)...).Injected, "another seed")
}

func stressed(t *testing.T, newLock NewLock, load Load) Tally {
	t.Helper()
	tally, err := Stress(t.Context(), newLock, load)
	require.NoError(t, err)
	return tally
}

// Two workers overlap just when the first one's work outlasts the TTL, so the share of such rounds shows the distribution.
func TestStressWorkIsLogNormalWhateverTheTTL(t *testing.T) {
	tier.Slow.Require(t)
	const median = 200 * time.Millisecond
	for ttl, longer := range map[time.Duration]float64{median: 0.5, 3 * median: 0.136, 150 * median: 0} {
		tally := stressed(t, stages["stage5"], Load{Workers: 2, Rounds: 300, Seed: 1, TTL: ttl, Work: median})
		assert.InDelta(t, 300*longer, tally.Violations[Overlap], 300*longer/3, "TTL %v", ttl)
	}

	load := Load{Workers: 2, Rounds: 40, Seed: 1, Work: median, Faults: []Fault{Slow}}
	tally := stressed(t, stages["stage5"], load)
	assert.Positive(t, tally.Violations[Overlap])
	assert.Empty(t, tally.Injected, "the work replaces slow")
	assert.Empty(t, tally.Load.Faults)
	assert.Equal(t, tally, stressed(t, stages["stage5"], load), "the same seed")
	assert.Empty(t, stressed(t, stage6_watchdog.New, load).Violations, "a watchdog renews through long work")
}

func TestStressWorkKeepsItsTailPastTheLongestTTL(t *testing.T) {
	s := newStress(Load{Work: TTLLimit})
	var longest int32
	for range 1000 {
		longest = max(longest, s.drawWork())
	}
	assert.Greater(t, int64(longest), 10*TTLLimit.Milliseconds())
}

func TestStressTimesTheWaitAfterACrash(t *testing.T) {
	load := Load{Workers: 3, Rounds: 50, Seed: 1, Faults: []Fault{Crash}, TTL: 2 * time.Second, Work: 10 * time.Millisecond}
	tally := stressed(t, stages["stage5"], load)
	assert.Positive(t, tally.Takeovers)
	assert.InDelta(t, load.TTL, tally.CrashWait, float64(100*time.Millisecond))

	// Work that always outlasts the TTL holds the lock only at its start, so each wait is a whole TTL.
	load.TTL, load.Work = DefaultTTL, time.Minute
	assert.Equal(t, DefaultTTL, stressed(t, stages["stage5"], load).CrashWait)

	load.Workers = 1
	assert.Zero(t, stressed(t, stages["stage5"], load).Takeovers, "nobody is left to get in")
}

func TestStressIgnoresTheCrashOfAWorkerThatHoldsNoKey(t *testing.T) {
	s, noKeys := newStress(Load{}), monitor.New(&monitor.Rules{Servers: 1})
	s.working = map[int]bool{0: true}
	s.count(&observe.Event{Kind: observe.Crashed, Worker: 0}, &noKeys, nil)
	s.count(&observe.Event{Kind: observe.Entered, Worker: 1, At: time.Second}, &noKeys, nil)
	assert.Zero(t, s.Takeovers)
}

func TestStressRefusesAndStops(t *testing.T) {
	_, err := Stress(t.Context(), stages["stage5"], Load{Workers: 2})
	require.ErrorContains(t, err, "rounds must be from 1 to")
	_, err = Stress(t.Context(), stages["stage5"], Load{Workers: 2, Rounds: 1, Work: -time.Second})
	require.ErrorContains(t, err, "the time of the work must be")

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	tally, err := Stress(ctx, stages["stage5"], Load{Workers: 2, Rounds: RoundLimit, Progress: func(int) { cancel() }})
	require.NoError(t, err)
	assert.False(t, tally.Complete)
	assert.Equal(t, 1, tally.Rounds)
}

// Faults pile up under stress far past any search's bounds, and must never wedge the scheduler.
func TestStressCopesWithLocksThatListenAndBlock(t *testing.T) {
	tier.Slow.Require(t)
	for _, newLock := range []NewLock{stage8_queue.New, zoo["pub/sub"].New, zoo["BLPOP"].New, zoo["WATCH to take"].New} {
		tally, err := Stress(t.Context(), newLock, Load{Workers: 4, Rounds: 100, Seed: 3, Faults: FaultsFor(1)})
		require.NoError(t, err)
		assert.Equal(t, 100, tally.Rounds)
		assert.Positive(t, tally.Violations[Overlap])
	}
}

func TestARunIsTheSameIfSleepersLag(t *testing.T) {
	for name, subject := range map[string]model.Subject{
		"watchdog":        {NewLock: stage6_watchdog.New, TTL: DefaultTTL},
		"queue":           {NewLock: stage8_queue.New, TTL: DefaultTTL},
		"BLPOP":           {NewLock: zoo["BLPOP"].New, TTL: DefaultTTL},
		"skipped retries": {NewLock: stages["stage5"], TTL: 5 * time.Second},
	} {
		require.NoError(t, subject.With(t.Context(), func(m *model.Model) error {
			s := newStress(Load{Workers: 4, Faults: FaultsFor(1), Work: 40 * time.Millisecond})
			for range 15 {
				s.working = map[int]bool{}
				var states [2]*model.State
				var events [2][]observe.Event
				for n := range states {
					var err error
					states[n], err = m.Start(model.Setup{Workers: s.Load.Workers}, func(e *observe.Event, seen *monitor.Monitor, _ []monitor.Violation) {
						events[n] = append(events[n], *e)
						s.count(e, seen, nil)
					})
					require.NoError(t, err)
				}
				for states[1].World.LetSleepersLag(); !states[0].Over(); events = [2][]observe.Event{} {
					move := model.Skipping(s.choose(states[0]))
					if err := cmp.Or(states[0].Apply(move), states[1].Apply(move)); err != nil {
						return err
					}
					require.Equal(t, events[0], events[1], name)
				}
			}
			return nil
		}), name)
	}
}
