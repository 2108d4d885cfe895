package main

import (
	"path/filepath"
	"strings"
	"testing"

	"example.com/locklab/internal/course"
	"example.com/locklab/internal/course/cli"
	"example.com/locklab/internal/testkit/tier"
	"example.com/locklab/simulator"
	"github.com/charmbracelet/x/ansi"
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

func TestTheInstructorsCommandsFitAProjector(t *testing.T) {
	tier.Slow.Require(t)
	t.Setenv("COLUMNS", "80")
	plan, err := readText(filepath.Join(repository.root, "docs", "3-reference", "instructor.md"))
	require.NoError(t, err)
	_, plan, _ = strings.Cut(plan, "\n## The projector")
	commands, _, err := commandsOf(plan)
	require.NoError(t, err)
	require.NotEmpty(t, commands)
	for _, c := range commands {
		if c.args[0] != "locklab" {
			continue
		}
		var printed strings.Builder
		require.Zero(t, cli.Run(t.Context(), c.args[1:], &printed, t.Output()), c.String())
		assert.Less(t, strings.Count(printed.String(), "\n"), 30, "%s leaves no row for the prompt", c)
		for line := range strings.Lines(printed.String()) {
			assert.LessOrEqual(t, ansi.StringWidth(line), 80, "%s: %s", c, line)
		}
	}
}
