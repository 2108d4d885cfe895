package stage5_lua

import (
	"testing"

	"example.com/locklab/internal/lessontest"
	"example.com/locklab/simulator"
)

func TestReleasesWithOneScript(t *testing.T) {
	lessontest.Sends(t, New, "SET lock A PX 300 NX", "EVAL script lock A")
}

// Taking is one step and releasing is one step, so no fault finds a gap.
func TestNoDeadlockAndNoForeignUnlock(t *testing.T) {
	for _, fault := range simulator.AllFaults() {
		lessontest.Prevents(t, New, fault, simulator.Deadlock, simulator.ForeignUnlock)
	}
}

// But nothing stops a holder whose TTL has run out. It works on beside the next
// one, and the shop oversells. Stages 6 and 7 take this up.
func TestSlowHolderStillOverlaps(t *testing.T) {
	lessontest.Breaks(t, New, simulator.Slow, simulator.Overlap)
	lessontest.Breaks(t, New, simulator.Slow, simulator.LostUpdate)
}

// And when the reply to SET NX is lost, go-redis sends it again. The second one
// finds the first one's key, so the worker waits for its own lock to expire.
func TestLostReplyStalls(t *testing.T) {
	lessontest.Breaks(t, New, simulator.LostReply, simulator.Stall)
}

func TestRowOfTheMatrix(t *testing.T) {
	lessontest.HasRow(t, New, lessontest.Row{
		simulator.None:   {},
		simulator.Crash:  {},
		simulator.Slow:   {simulator.Overlap, simulator.LostUpdate},
		simulator.Expire: {simulator.Overlap, simulator.LostUpdate},
		simulator.Pause:  {simulator.Overlap, simulator.LostUpdate},
	})
}
