package mylock

import (
	"testing"

	"example.com/locklab/simulator/locktest"
)

func TestLock(t *testing.T) {
	locktest.Check(t, New)
}
