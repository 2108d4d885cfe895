package stage3_atomic

import (
	"testing"

	"example.com/locklab/internal/testkit/lessontest"
	"example.com/locklab/simulator"
)

func TestSetsKeyAndTTLInOneCommand(t *testing.T) {
	lessontest.Sends(t, New, "SET lock 111 PX 300 NX", "DEL lock")
}

// Wherever a worker dies, it leaves no key or a key that expires.
func TestCrashIsFixed(t *testing.T) {
	lessontest.Prevents(t, New, simulator.Crash)
}

// But a TTL also runs out on a holder that is alive and merely slow.
// When that holder releases, the key is somebody else's.
func TestSlowHolderDeletesTheNextLock(t *testing.T) {
	lessontest.Breaks(t, New, simulator.Slow, simulator.ForeignUnlock)
}

func TestRowOfTheMatrix(t *testing.T) {
	lessontest.HasRow(t, New, lessontest.Row{
		simulator.None:   {},
		simulator.Crash:  {},
		simulator.Slow:   {simulator.ForeignUnlock, simulator.Overlap, simulator.LostUpdate},
		simulator.Expire: {simulator.ForeignUnlock, simulator.Overlap, simulator.LostUpdate},
		simulator.Pause:  {simulator.ForeignUnlock, simulator.Overlap, simulator.LostUpdate},
	})
}
