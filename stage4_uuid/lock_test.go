package stage4_uuid

import (
	"testing"

	"example.com/locklab/internal/testkit/lessontest"
	"example.com/locklab/simulator"
)

func TestSignsTheKeyAndLooksBeforeDeleting(t *testing.T) {
	lessontest.Sends(t, New, "SET lock A PX 300 NX", "GET lock", "DEL lock")
}

// A slow holder finds another's token in the key, and leaves it alone.
func TestSlowHolderIsFixed(t *testing.T) {
	lessontest.Prevents(t, New, simulator.Slow, simulator.ForeignUnlock)
}

// But the GET and the DEL are two commands. The key can expire between them,
// and be another's when the DEL arrives.
func TestLockChangesHandsBetweenGETAndDEL(t *testing.T) {
	lessontest.Breaks(t, New, simulator.Expire, simulator.ForeignUnlock)
}

func TestRowOfTheMatrix(t *testing.T) {
	lessontest.HasRow(t, New, lessontest.Row{
		simulator.None:   {},
		simulator.Crash:  {},
		simulator.Slow:   {simulator.Overlap, simulator.LostUpdate},
		simulator.Expire: {simulator.ForeignUnlock, simulator.Overlap, simulator.LostUpdate},
		simulator.Pause:  {simulator.ForeignUnlock, simulator.Overlap, simulator.LostUpdate},
	})
}
