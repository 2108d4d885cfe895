package pitfalls

import (
	"testing"

	"example.com/locklab/beyond/stage6_watchdog"
	"example.com/locklab/beyond/waitreplica"
	"example.com/locklab/internal/testkit/lessontest"
	"example.com/locklab/internal/testkit/tier"
	"example.com/locklab/simulator"
	"example.com/locklab/simulator/locktest"
	"example.com/locklab/stage1_setnx"
	"example.com/locklab/stage2_expire"
	"example.com/locklab/stage3_atomic"
	"example.com/locklab/stage4_uuid"
	"example.com/locklab/stage5_lua"
	"github.com/stretchr/testify/assert"
)

// Each pitfall breaks as listed, and the stage without its mistake does not.
func TestPitfalls(t *testing.T) {
	for _, p := range []struct {
		name          string
		newLock, cure simulator.NewLock
		fault         simulator.Fault
		breaks        simulator.Property
	}{
		{"no-defer", NoDefer, stage1_setnx.New, simulator.Panic, simulator.Deadlock},
		{"check-then-set", CheckThenSet, stage5_lua.New, simulator.None, simulator.Overlap},
		{"zero-ttl", ZeroTTL, stage5_lua.New, simulator.Crash, simulator.Deadlock},
		{"script-no-rollback", ScriptNoRollback, TakeByScript, simulator.None, simulator.Deadlock},
		{"loser-unlocks", LoserUnlocks, stage5_lua.New, simulator.None, simulator.ForeignUnlock},
		{"node-token", NodeToken, stage5_lua.New, simulator.Slow, simulator.ForeignUnlock},
		{"shared-handle", SharedHandle, stage5_lua.New, simulator.Slow, simulator.ForeignUnlock},
		{"cancelled-release", CancelledRelease, stage5_lua.New, simulator.Cancel, simulator.Stall},
		{"blind-renew", BlindRenew, stage6_watchdog.New, simulator.Pause, simulator.ForeignRenew},
		{"orphan-watchdog", OrphanWatchdog, stage6_watchdog.New, simulator.Cancel, simulator.Deadlock},
		{"pooled-wait", PooledWait, waitreplica.New, simulator.Failover, simulator.Overlap},
	} {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			lessontest.Breaks(t, p.newLock, p.fault, p.breaks)
			lessontest.Prevents(t, p.cure, p.fault, p.breaks)
			if tier.Slow.On() {
				// Only a lock that waits for a replica promises to outlast a failover.
				verdict, err := locktest.Judge(t.Context(), p.newLock, locktest.Faults(p.fault), locktest.Forbid(simulator.Overlap, simulator.Failover))
				assert.NoError(t, err)
				assert.NotEmpty(t, verdict.Failures, "locktest must not tolerate it")
			}
			if p.fault != simulator.None {
				// Why such locks reach production: they work until the fault strikes.
				lessontest.Prevents(t, p.newLock, simulator.None)
			}
		})
	}
}

// A test with one goroutine in each process never sees these two mistakes.
func TestTokenMistakesNeedTwoCallersInOneProcess(t *testing.T) {
	apart := simulator.Bounds{Workers: 2, MaxFaults: 1, Faults: []simulator.Fault{simulator.Slow}, Layout: simulator.Apart}
	for _, newLock := range []simulator.NewLock{NodeToken, SharedHandle} {
		report, err := simulator.Explore(t.Context(), newLock, apart)
		assert.NoError(t, err)
		assert.True(t, report.Complete)
		assert.NotContains(t, report.Broken(), simulator.ForeignUnlock)
	}
}

func TestAcquiringByScriptEqualsSetNX(t *testing.T) {
	t.Parallel()
	faults := append(simulator.FaultsFor(1), simulator.None)
	assert.Equal(t, lessontest.Verdicts(t, stage5_lua.New, faults...), lessontest.Verdicts(t, TakeByScript, faults...))
}

// The last table of docs/2-beyond/pitfalls.md.
func TestStagesBreakAsReported(t *testing.T) {
	t.Parallel()
	lessontest.Breaks(t, stage2_expire.New, simulator.Crash, simulator.Deadlock)
	lessontest.Breaks(t, stage3_atomic.New, simulator.Slow, simulator.ForeignUnlock)
	lessontest.Breaks(t, stage4_uuid.New, simulator.Pause, simulator.ForeignUnlock)
	lessontest.Breaks(t, stage5_lua.New, simulator.LostReply, simulator.Stall)
	lessontest.Breaks(t, stage5_lua.New, simulator.Failover, simulator.Overlap)
	assert.Subset(t, lessontest.Verdicts(t, stage6_watchdog.New, simulator.Pause)[simulator.Pause],
		[]simulator.Property{simulator.Overlap, simulator.LostUpdate})
}
