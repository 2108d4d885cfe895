package stage6_watchdog

import (
	"testing"

	"example.com/locklab/internal/testkit/lessontest"
	"example.com/locklab/simulator"
)

// The watchdog renews the lock for as long as slow work takes.
func TestSlowHolderKeepsItsLock(t *testing.T) {
	lessontest.Prevents(t, New, simulator.Slow)
}

// But a paused process renews nothing. It wakes up beside the next holder, and
// writes before it hears of its loss. Stage 7 deals with that.
func TestPausedHolderStillOversells(t *testing.T) {
	lessontest.Breaks(t, New, simulator.Pause, simulator.LostUpdate)
}

func TestRowOfTheMatrix(t *testing.T) {
	twoHolders := []simulator.Property{simulator.Overlap, simulator.LostUpdate}
	lessontest.HasRow(t, New, lessontest.Row{
		simulator.None:      {},
		simulator.Crash:     {},
		simulator.Slow:      {},
		simulator.Expire:    twoHolders,
		simulator.Pause:     twoHolders,
		simulator.Panic:     {},
		simulator.Cancel:    {},
		simulator.LostReply: {simulator.Stall},
		simulator.Failover:  append(twoHolders, simulator.Stall),
		simulator.Error:     {},
		simulator.Delay:     {simulator.Stall},
		simulator.Skew:      {},
	})
}
