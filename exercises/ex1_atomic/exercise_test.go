package ex1_atomic

import (
	"testing"

	"example.com/locklab/exercises/internal/grade"
)

func TestExercise(t *testing.T) {
	grade.OnRequest(t, grade.Atomic, New)
}
