package ex5_watchdog

import (
	"testing"

	"example.com/locklab/exercises/internal/grade"
)

func TestExercise(t *testing.T) {
	grade.OnRequest(t, grade.Watchdog, New)
}
