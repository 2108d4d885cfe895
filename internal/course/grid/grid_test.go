package grid_test

import (
	"testing"

	"example.com/locklab/internal/course/grid"
	"github.com/stretchr/testify/assert"
)

func TestOnlySentencesAreWrapped(t *testing.T) {
	rows := [][]string{{"a-name-that-is-very-long", "three little words, and some more", "锁"}, nil, {"b", "c"}}
	assert.Equal(t, []string{
		"a-name-that-is-very-long three little words, and some more 锁",
		"",
		"b                        c",
	}, grid.Lines(rows, 1, grid.Width(rows, 1)))
	assert.Equal(t, []string{
		"a-name-that-is-very-long three little     锁",
		"                         words, and some",
		"                         more",
		"",
		"b                        c",
	}, grid.Lines(rows, 1, 10))
}
