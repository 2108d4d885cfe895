package main

import (
	"path/filepath"
	"strings"
	"testing"

	"example.com/locklab/internal/course"
	"example.com/locklab/simulator"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func lessonOf(t *testing.T, stage string) string {
	page, err := readText(filepath.Join(repository.root, "docs", "1-lessons", stage+".md"))
	require.NoError(t, err)
	return page
}

// brokenBy replays each run that a lesson's commands show.
func brokenBy(t *testing.T, lesson string) (broken [][]simulator.Property) {
	commands, _, err := commandsOf(lesson)
	require.NoError(t, err)
	for _, c := range commands {
		if strings.HasPrefix(c.String(), "locklab replay ") {
			trace, err := ask[simulator.Trace](t.Context(), repository, c.args[1:4]...)
			require.NoError(t, err)
			broken = append(broken, trace.Broken)
		}
	}
	return broken
}

func TestSideTopicsComeAfterTheFailure(t *testing.T) {
	for _, stage := range course.In(course.Basic) {
		before, _, _ := strings.Cut(lessonOf(t, stage.Name), "\n## Run it")
		assert.False(t, strings.Contains(before, "\n### "), `%s: move its side topic under "Side notes"`, stage.Name)
	}
}

func TestStage3sStoryGoesOnToTheOverlap(t *testing.T) {
	assert.Equal(t, [][]simulator.Property{{simulator.ForeignUnlock, simulator.Overlap}}, brokenBy(t, lessonOf(t, "stage3")))
}

func TestStage4sSlowWorkBreaksOnlyWithADelay(t *testing.T) {
	_, notes, _ := strings.Cut(lessonOf(t, "stage4"), "\n## Side notes")
	broken := brokenBy(t, notes)
	require.Len(t, broken, 2)
	assert.Empty(t, broken[0])
	assert.Equal(t, []simulator.Property{simulator.ForeignUnlock}, broken[1])
}
