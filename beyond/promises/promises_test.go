package promises

import (
	"slices"
	"testing"
	"time"

	"example.com/locklab/beyond/readwrite"
	"example.com/locklab/beyond/reentrant"
	"example.com/locklab/beyond/semaphore"
	"example.com/locklab/beyond/stage6_watchdog"
	"example.com/locklab/internal/testkit/tier"
	"example.com/locklab/simulator"
	"example.com/locklab/stage5_lua"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const ttl = simulator.DefaultTTL

var locks = map[string]struct {
	right, mistake simulator.Scenario
	shownBy        simulator.Fault // the mistake
	breaking       []simulator.Fault
}{
	"reentrant":  {OneOwner(reentrant.New)(2, ttl), OneOwner(reentrant.Recount)(2, ttl), simulator.LostReply, leaseEnders},
	"read-write": {WriterAlone(readwrite.New)(3, ttl), WriterAlone(readwrite.FirstOut)(3, ttl), simulator.None, leaseEnders},
	"semaphore":  {TwoPermits(semaphore.New)(3, ttl), TwoPermits(semaphore.OwnClock)(3, ttl), simulator.Skew, []simulator.Fault{simulator.Expire, simulator.Failover}},
}

var (
	leaseEnders = []simulator.Fault{simulator.Slow, simulator.Expire, simulator.Pause, simulator.Failover, simulator.Delay}
	invariant   = []simulator.Property{simulator.Invariant}
)

func under(faults ...simulator.Fault) simulator.Bounds {
	return simulator.Bounds{MaxFaults: 1, Faults: faults}
}

func broken(t *testing.T, s simulator.Scenario, b simulator.Bounds) []simulator.Property {
	t.Helper()
	report, err := simulator.ExploreScenario(t.Context(), s, b)
	require.NoError(t, err)
	require.True(t, report.Complete)
	return report.Broken()
}

func TestEachLockKeepsThePromiseThatItsMistakeBreaks(t *testing.T) {
	for name, l := range locks {
		t.Run(name, func(t *testing.T) {
			tier.Slow.Except(t, "reentrant")
			t.Parallel()
			assert.Empty(t, broken(t, l.right, under(simulator.Crash, l.shownBy)))
			assert.Equal(t, invariant, broken(t, l.mistake, under(l.shownBy)))
		})
	}
}

func TestWhatStillBreaks(t *testing.T) {
	tier.Full.Require(t)
	for name, l := range locks {
		for _, fault := range simulator.FaultsFor(1) {
			if found := broken(t, l.right, under(fault)); slices.Contains(l.breaking, fault) {
				assert.Equal(t, invariant, found, "%s under %s", name, fault)
			} else {
				assert.Empty(t, found, "%s under %s", name, fault)
			}
		}
	}
	late := under(simulator.Slow)
	late.Arrival = 400 * time.Millisecond
	assert.Equal(t, invariant, broken(t, locks["semaphore"].right, late))
}

// A lock that let only one in would keep every promise here. So demand that, and see it fail.
func TestTwoAreInsideAtOnce(t *testing.T) {
	for name, s := range map[string]simulator.Scenario{"readers": WriterAlone(readwrite.New)(2, ttl), "permits": TwoPermits(semaphore.New)(2, ttl)} {
		s.Always = scenario(0, atMost(1), nil).Always
		assert.Equal(t, invariant, broken(t, s, under()), name)
	}
}

func TestAPlainStageWaitsForItself(t *testing.T) {
	tier.Slow.Require(t)
	assert.Equal(t, invariant, broken(t, OneOwner(stage5_lua.New)(2, ttl), under()))
	assert.Equal(t, []simulator.Property{simulator.Deadlock}, broken(t, OneOwner(stage6_watchdog.New)(1, ttl), under()))
}

func TestOnlyALaterLeavingProvesAnOverlap(t *testing.T) {
	assert.Equal(t, [][]string{{"A"}, {"A", "B"}}, groups([]string{"+A", "+A", "+B", "-A"}))
	assert.Equal(t, [][]string{{"A"}, {"B"}}, groups([]string{"+A", "+B", "-B"}), "A may have crashed")
	assert.Equal(t, [][]string{{"A"}, {"B"}}, groups([]string{"+A", "-A", "+B", "-A"}), "a late resend")
}
