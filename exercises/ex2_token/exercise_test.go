package ex2_token

import (
	"testing"

	"example.com/locklab/exercises/internal/grade"
)

func TestExercise(t *testing.T) {
	grade.OnRequest(t, grade.Token, New)
}
