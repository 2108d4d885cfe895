package stage7_fencing

import (
	"testing"

	"example.com/locklab/internal/testkit/lessontest"
	"example.com/locklab/simulator"
)

// No lock can keep a paused holder from waking up beside the next one. But the
// stock refuses its old number, so the shop does not oversell.
func TestPausedHolderOverlapsButCannotOversell(t *testing.T) {
	lessontest.Breaks(t, New, simulator.Pause, simulator.Overlap)
	lessontest.Prevents(t, New, simulator.Pause, simulator.LostUpdate)
}

// A counter alone would start again at 1. The server's clock keeps it rising.
func TestFailoverCannotOversell(t *testing.T) {
	lessontest.Prevents(t, New, simulator.Failover, simulator.LostUpdate)
}

// A resent acquire finds its own token, and goes ahead.
func TestLostReplyStallsNobody(t *testing.T) {
	lessontest.Prevents(t, New, simulator.LostReply)
}

func TestRowOfTheMatrix(t *testing.T) {
	lessontest.HasRow(t, New, lessontest.Row{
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
	})
}
