package stage9_mine

import (
	"testing"

	"example.com/locklab/simulator/locktest"
)

// Stage 5 passes. docs/3-reference/your-lock.md says what Check tolerates, and how to demand more.
func TestLock(t *testing.T) {
	locktest.Check(t, New)
}
