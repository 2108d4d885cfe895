package ex6_fencing

import (
	"testing"

	"example.com/locklab/exercises/internal/grade"
)

func TestExercise(t *testing.T) {
	grade.OnRequest(t, grade.Fencing, New)
}
