package stage8_queue

import (
	"testing"

	"example.com/locklab/internal/testkit/lessontest"
	"example.com/locklab/internal/testkit/tier"
	"example.com/locklab/simulator"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The line adds waiters who die or give up, and messages that get lost. None of
// that adds a failure: these are the verdicts of stage 7.
var row = lessontest.Row{
	simulator.None:      {},
	simulator.Crash:     {},
	simulator.Slow:      {},
	simulator.Expire:    {simulator.Overlap},
	simulator.Pause:     {simulator.Overlap},
	simulator.Panic:     {},
	simulator.Cancel:    {},
	simulator.LostReply: {},
	simulator.Failover:  {simulator.Overlap, simulator.Stall},
	simulator.Error:     {},
	simulator.Delay:     {},
	simulator.Skew:      {},
}

func TestRowOfTheMatrix(t *testing.T) {
	t.Parallel()
	lessontest.HasRow(t, New, row)
}

// A line's bugs need a third worker: the one behind the one who fails.
func TestRowWithThreeWorkers(t *testing.T) {
	tier.Slow.Require(t)
	t.Parallel()
	faults := simulator.FaultsFor(1)
	if !tier.Full.On() { // the others take several seconds
		faults = []simulator.Fault{simulator.Crash, simulator.Cancel, simulator.LostReply, simulator.Error}
	}
	hasRow(t, simulator.Bounds{Workers: 3, Faults: faults, Layout: simulator.Apart})
}

func hasRow(t *testing.T, bounds simulator.Bounds) {
	faults := bounds.Faults
	bounds.MaxFaults = 1
	reports, err := simulator.Matrix(t.Context(), New, bounds)
	require.NoError(t, err)
	for i, report := range reports {
		assert.True(t, report.Complete, "%s: %s", faults[i], report.Stopped)
		assert.ElementsMatch(t, row[faults[i]], report.Broken(), "what %s breaks", faults[i])
	}
}

// Two callers of one client share a subscription. Their orders are too many to try all.
func TestRowWithTwoCallersInOneProcess(t *testing.T) {
	tier.Slow.Require(t)
	t.Parallel()
	hasRow(t, simulator.Bounds{Workers: 2, Faults: simulator.FaultsFor(1), Layout: simulator.Shared, MaxReorders: 1})
}

// The line decides who is next. It cannot stop a holder that has lost its lease.
func TestPausedHolderStillOverlaps(t *testing.T) {
	lessontest.Breaks(t, New, simulator.Pause, simulator.Overlap)
}
