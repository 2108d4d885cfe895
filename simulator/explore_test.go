package simulator

import (
	"context"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"example.com/locklab/beyond/stage8_queue"
	"example.com/locklab/internal/testkit/tier"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBadBoundsAreRefused(t *testing.T) {
	for want, b := range map[string]Bounds{
		"workers must be from 1 to 8, got 0":     {},
		"workers must be from 1 to 8, got 1000":  {Workers: 1000},
		"max faults must be from 0 to 8, got -1": {Workers: 2, MaxFaults: -1},
		`unknown fault "flood".*crash, slow`:     {Workers: 2, Faults: []Fault{"flood"}},
		"TTL must be whole milliseconds":         {Workers: 2, TTL: time.Microsecond},
		"longest fault must be .* from 300ms":    {Workers: 2, LongestFault: time.Millisecond},
		"unknown layout":                         {Workers: 2, Layout: "both"},
		"needs at least 2 workers":               {Workers: 1, Layout: Shared},
		"memory in MB":                           {Workers: 2, MemoryMB: -5},
	} {
		_, err := Explore(t.Context(), stages["stage5"], b)
		require.Error(t, err)
		assert.Regexp(t, want, err.Error())
	}
	report, err := Explore(t.Context(), stages["stage1"], oneFault(" CRASH ", Crash))
	require.NoError(t, err)
	assert.Equal(t, []Fault{Crash}, report.Bounds.Faults)
}

func TestASearchCutShortSaysSo(t *testing.T) {
	tier.Slow.Require(t)
	huge := Bounds{Workers: WorkerLimit, MaxFaults: FaultLimit, Faults: BasicFaults(), MemoryMB: 16}
	report, err := Explore(t.Context(), stages["stage3"], huge)
	require.NoError(t, err)
	assert.False(t, report.Complete)
	assert.Contains(t, report.Stopped, "memory limit of 16 MB")

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	huge.MemoryMB, huge.Progress = 0, func(states int) {
		if states > 3000 {
			cancel()
		}
	}
	report, err = Explore(ctx, stages["stage3"], huge)
	require.NoError(t, err)
	assert.False(t, report.Complete)
	assert.Contains(t, report.Broken(), Overlap, "what was found so far")

	report, err = Explore(ctx, stages["stage3"], oneFault(Slow))
	require.NoError(t, err)
	assert.False(t, report.Complete)
}

func TestResultsAreTheSameOnAnyNumberOfCores(t *testing.T) {
	tier.Slow.Require(t)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	racing := recipe{around: watchdog(blindRenew, 1000)}.New
	for _, newLock := range []NewLock{stages["stage4"], stage8_queue.New, racing} {
		var reports []Report
		var traces []Trace
		for _, cores := range []int{1, 2} {
			runtime.GOMAXPROCS(cores)
			report, err := Explore(t.Context(), newLock, Bounds{Workers: 2, MaxFaults: 1, Faults: []Fault{Pause}, Layout: Apart})
			require.NoError(t, err)
			trace, err := Replay(t.Context(), newLock, report.Violations[0].Schedule)
			require.NoError(t, err)
			if slices.Contains(report.Sampled, SampledRaces) {
				report.States = 0 // a sample can miss an outcome
			}
			reports, traces = append(reports, report), append(traces, trace)
		}
		assert.Equal(t, reports[0], reports[1])
		assert.Equal(t, traces[0], traces[1])
		assert.Equal(t, reports[0].Violations[0].Trace, traces[0])
	}
}

func TestATraceNamesTokensAndSourceLines(t *testing.T) {
	trace, err := Replay(t.Context(), stages["stage4"], stage4Story)
	require.NoError(t, err)
	first := trace.Events[0]
	assert.Equal(t, "SET lock A PX 300 NX", first.Text)
	assert.Equal(t, "example.com/locklab/stage4_uuid", first.Source.Package)
	assert.Equal(t, []Key{{Name: "lock", Value: "A", TTL: DefaultTTL, Lock: true, Owner: "A"}}, first.Keys)
}

func TestAWatchdogBelongsToTheCallerThatStartedIt(t *testing.T) {
	trace, err := Replay(t.Context(), recipe{around: watchdog(blindRenew, 1000)}.New, "v1-2w-shared-B-A-slowB-t-B")
	require.NoError(t, err)
	last := trace.Events[len(trace.Events)-1]
	assert.Equal(t, "B PEXPIRE zoo:{lock} 300", last.Worker+" "+last.Text)
	assert.Empty(t, trace.Broken)
}

func TestTheSameStoryOnTheNextStage(t *testing.T) {
	for _, c := range []struct {
		original, other, schedule string
		divergesAt                int
	}{
		{"stage1", "stage2", "v1-2w-A-B-crashA-run", 1},
		{"stage2", "stage3", "v1-2w-A-B-crashA-run", 1},
		{"stage3", "stage4", "v1-2w-A-B-slowA-t-B-t-B-t-A-B-A", 11},
		{"stage4", "stage5", stage4Story, 12},
	} {
		comparison, err := Compare(t.Context(), stages[c.original], stages[c.other], c.schedule)
		require.NoError(t, err)
		assert.NotEmpty(t, comparison.Original.Broken)
		assert.Empty(t, comparison.Other.Broken)
		assert.Equal(t, c.divergesAt, comparison.PartsAt)
	}
}

// Walks of the graph are random schedules: each must replay, and be its own story on the same lock.
func TestRandomWalksReplay(t *testing.T) {
	tier.Slow.Require(t)
	requireWalksReplay(t, stages["stage4"], oneFault(FaultsFor(1)...))
	requireWalksReplay(t, stage8_queue.New, oneFault(Error, Cancel, LostReply))
}

func requireWalksReplay(t *testing.T, newLock NewLock, b Bounds) {
	graph, err := Chart(t.Context(), newLock, b)
	require.NoError(t, err)
	random := rand.New(rand.NewPCG(1, 0))
	for range 20 {
		schedule, texts := graph.Start, []string{}
		for node := graph.Nodes[0]; len(node.Edges) > 0; {
			edge := pick(random, node.Edges)
			for _, event := range edge.Events {
				texts = append(texts, event.Text)
			}
			schedule, node = schedule+"-"+edge.Step, graph.Nodes[edge.To]
		}
		comparison, err := Compare(t.Context(), newLock, newLock, schedule)
		require.NoError(t, err)
		replayed := []string{}
		for _, event := range comparison.Original.Events {
			replayed = append(replayed, event.Text)
		}
		require.Equal(t, texts, replayed, schedule)
		require.Zero(t, comparison.PartsAt, schedule)
	}
}

func TestALockNeverPartsFromItself(t *testing.T) {
	comparison, err := Compare(t.Context(), stage8_queue.New, stage8_queue.New, "v1-2w-lateB150-cancelA-A-A-A-t-B-B-slowB-t-B2-B2-errorB")
	require.NoError(t, err)
	assert.Zero(t, comparison.PartsAt)
}

func TestAPauseOutlastsALateArrivalInItsProcess(t *testing.T) {
	trace, err := Replay(t.Context(), stages["stage5"], "v1-2w-shared-lateB150-A-A-pauseA-t")
	require.NoError(t, err)
	assert.Equal(t, DefaultTTL, trace.Events[len(trace.Events)-1].At)
}

func TestAScriptPassesOnItsCommandsError(t *testing.T) {
	trace, err := Replay(t.Context(), takesBy(script(`redis.call("SET", KEYS[1], 1) redis.call("EXPIRE", KEYS[1], 0.3)`)), "v1-1w-A")
	require.NoError(t, err)
	assert.Equal(t, "ERR value is not an integer or out of range", trace.Events[0].Reply)
}

func TestAPauseEndsWhenItsStepIsWithdrawn(t *testing.T) {
	givesUpListening := takesBy(func(ctx context.Context, c claim) (bool, error) {
		sub := c.rdb.Subscribe(ctx, c.key)
		time.Sleep(50 * time.Millisecond)
		err := sub.Close()
		time.Sleep(2 * c.ttl)
		return err == nil, err
	})
	trace, err := Replay(t.Context(), givesUpListening, "v1-1w-pauseA-t-t")
	require.NoError(t, err)
	assert.True(t, slices.ContainsFunc(trace.Events, func(e Event) bool { return e.Kind == EventEnter }))
}

// Under -race, Go 1.26 can crash when two goroutines of one bubble read overdue timers at once.
func TestOverdueTimersDoNotCrashTheRaceDetector(t *testing.T) {
	readsTimers := takesBy(func(ctx context.Context, c claim) (bool, error) {
		defer func() {
			for range 300 {
				<-time.After(0)
			}
		}()
		return setNX(ctx, c)
	})
	report, err := Explore(t.Context(), readsTimers, Bounds{Workers: 2, MaxFaults: 1, Faults: []Fault{Slow}, Layout: Apart})
	require.NoError(t, err)
	assert.True(t, report.Complete)
}
