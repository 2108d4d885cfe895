package stock

import (
	"testing"

	"example.com/locklab/internal/testkit/tier"
	"example.com/locklab/simulator"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Each way to sell fixes one harm of another, and the two harms are told apart.
func TestWhatEachWayFixes(t *testing.T) {
	for _, c := range []struct {
		name             string
		sell             Seller
		fault            simulator.Fault
		oversells, twice bool
	}{
		{"no lock", NoLock, simulator.None, true, false},
		{"stage 5", Stage5, simulator.Crash, false, false},
		{"stage 5", Stage5, simulator.Pause, true, false},
		{"stage 7", Stage7, simulator.Pause, false, false},
		{"stage 7", Stage7, simulator.LostReply, false, true},
		{"script", Script, simulator.Pause, false, false},
		{"script", Script, simulator.LostReply, false, true},
		{"idempotent", Idempotent, simulator.LostReply, false, false},
		{"idempotent", Idempotent, simulator.Failover, true, false},
	} {
		t.Run(c.name+" under "+string(c.fault), func(t *testing.T) {
			tier.Slow.Except(t, "no lock under none", "script under lost-reply", "idempotent under lost-reply")
			breaks := func(rule Rule) bool {
				bounds := simulator.Bounds{MaxFaults: 1, Faults: []simulator.Fault{c.fault}}
				report, err := simulator.ExploreScenario(t.Context(), Shop(c.sell, rule)(2, simulator.DefaultTTL), bounds)
				require.NoError(t, err)
				require.True(t, report.Complete)
				require.NotContains(t, report.Broken(), simulator.Deadlock)
				return len(report.Violations) > 0
			}
			assert.Equal(t, c.oversells, breaks(NotOversold), "oversells")
			assert.Equal(t, c.twice, breaks(CountedOnce), "counts twice")
		})
	}
}
