package ex4_script

import (
	"testing"

	"example.com/locklab/exercises/internal/grade"
)

func TestExercise(t *testing.T) {
	grade.OnRequest(t, grade.Script, New)
}
