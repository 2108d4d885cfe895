package stage2_expire

import (
	"testing"

	"example.com/locklab/internal/testkit/lessontest"
	"example.com/locklab/simulator"
)

func TestSetsTheTTLWithASecondCommand(t *testing.T) {
	lessontest.Sends(t, New, "SETNX lock 111", "PEXPIRE lock 300", "DEL lock")
}

// A dies in the middle of its work, which was the end of stage 1.
// Now the key expires, and B gets its turn.
func TestCrashDuringTheWorkIsFixed(t *testing.T) {
	lessontest.Survives(t, New, "v1-2w-A-A-crashA-run")
}

// But A can also die one step sooner, when the key has no TTL yet.
func TestCrashBetweenTheCommandsLeavesTheLockForEver(t *testing.T) {
	lessontest.Breaks(t, New, simulator.Crash, simulator.Deadlock)
}

func TestRowOfTheMatrix(t *testing.T) {
	lessontest.HasRow(t, New, lessontest.Row{
		simulator.None:   {},
		simulator.Crash:  {simulator.Deadlock},
		simulator.Slow:   {simulator.ForeignUnlock, simulator.Overlap, simulator.LostUpdate},
		simulator.Expire: {simulator.ForeignUnlock, simulator.Overlap, simulator.LostUpdate},
		simulator.Pause:  {simulator.ForeignUnlock, simulator.Overlap, simulator.LostUpdate},
	})
}
