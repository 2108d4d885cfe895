package stage1_setnx

import (
	"testing"

	"example.com/locklab/internal/testkit/lessontest"
	"example.com/locklab/simulator"
)

func TestAcquiresWithSETNXAndReleasesWithDEL(t *testing.T) {
	lessontest.Sends(t, New, "SETNX lock 111", "DEL lock")
}

// Only one SETNX can create the key, so the workers take turns.
func TestWorkersTakeTurns(t *testing.T) {
	lessontest.Prevents(t, New, simulator.None)
}

// The release is deferred, as Java would put it in a finally block.
func TestPanicStillReleases(t *testing.T) {
	lessontest.Prevents(t, New, simulator.Panic)
}

// But no deferred call runs after a power cut, and nothing else removes the key.
func TestCrashLeavesTheLockForEver(t *testing.T) {
	lessontest.Breaks(t, New, simulator.Crash, simulator.Deadlock)
}

func TestRowOfTheMatrix(t *testing.T) {
	lessontest.HasRow(t, New, lessontest.Row{
		simulator.None:   {},
		simulator.Crash:  {simulator.Deadlock},
		simulator.Slow:   {},
		simulator.Expire: {},
		simulator.Pause:  {},
	})
}
