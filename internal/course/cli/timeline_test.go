package cli_test

import (
	"strings"
	"testing"

	"example.com/locklab/internal/course"
	"example.com/locklab/internal/testkit/tier"
	"github.com/charmbracelet/x/ansi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const stage4PauseStory = "v1-2w-A-A-A-B-pauseA-t-B-t-B-t-B-A"

func TestAFailureAndTheComparisonFitAProjector(t *testing.T) {
	tier.Slow.Require(t)
	t.Setenv("COLUMNS", "80")
	lines := []string{
		suggestions(output(t, "explore stage3"))[1], suggestions(output(t, "explore stage4"))[1], // the comparisons
		"replay stage4 --against stage5 " + stage4PauseStory, "explore stage4 --faults delay --show foreign-unlock",
	}
	for _, l := range course.Locks() {
		if l.Group == course.Basic {
			lines = append(lines, "explore "+l.Name, "explore "+l.Name+" --faults "+string(l.Fault)+" --show "+string(l.Property))
		}
	}
	for _, line := range lines {
		text := output(t, line)
		assert.Contains(t, text, "BREAKS HERE", line)
		assert.LessOrEqual(t, strings.Count(text, "\n"), 30, "%s\n%s", line, text)
		for row := range strings.Lines(text) {
			assert.LessOrEqual(t, ansi.StringWidth(row), 80, "%s\n%s", line, row)
		}
	}
}

func TestShowAllTellsEveryFailureAndEachScriptOnce(t *testing.T) {
	assert.Equal(t, 1, strings.Count(output(t, "explore stage4"), "Failure "))
	assert.Equal(t, 3, strings.Count(output(t, "explore stage4 --show all"), "Failure "))
	text := output(t, "explore stage7 --faults expire,pause")
	assert.Equal(t, 1, strings.Count(text, "local function next_fence"), text)
}

func TestAThirdWorkerWalksInAfterAForeignUnlock(t *testing.T) {
	for _, fault := range []string{"slow", "expire"} {
		text := output(t, "explore stage3 --show foreign-unlock --faults", fault)
		assert.Regexp(t, `(?s)BREAKS HERE: foreign-unlock.*C: starts work.*C started work while B was still working`, text)
		assert.Regexp(t, `Bounds: 2 workers.* C came after the search`, strings.Join(strings.Fields(text), " "))
		replayed := output(t, suggestions(text)[0])
		assert.Regexp(t, `C: starts work.*BREAKS HERE: overlap`, replayed)
	}
	assert.NotContains(t, output(t, "explore stage3 --show overlap"), "C came")
}

func TestAgainstTellsSharedStepsOnceAndTheEndingsSideBySide(t *testing.T) {
	text := output(t, "replay stage4 --against stage5", stage4PauseStory)
	assert.Equal(t, 1, strings.Count(text, "SET lock A"))
	assert.Contains(t, text, "stage4 only: GET lock")
	assert.Contains(t, text, "6-10 │ ··· 300ms pass")
	assert.Regexp(t, `A: DEL lock → 1 .*┃.* A: release script \(A\) → 0`, text)
	assert.Regexp(t, `✗ foreign-unlock: .*┃ Nothing broke`, text)
}

func TestAgainstComparesLocksOnDifferentServers(t *testing.T) {
	t.Setenv("COLUMNS", "80")
	text := output(t, "replay stage5 v1-2w-A-expire-B --against redlock")
	assert.Regexp(t, `A: SET lock A .*┃.* A: S1: SET lock A`, text)
	assert.Contains(t, text, "A A A")
}

func TestAStepThatDoesNotFitComesWithTheStepsSoFar(t *testing.T) {
	for schedule, reason := range map[string]string{
		"v1-2w-A-slowA-t-B-A-A":          "time cannot pass yet: B must try for the lock first",
		"v1-2w-A-B-t":                    "A must end its work first",
		"v1-2w-A-B-B":                    "B is waiting, and has nothing to do yet",
		"v1-2w-A-crashA-A":               "A has crashed",
		"v1-2w-A-A-A-A":                  "A has already returned",
		"v1-2w-A-slowB":                  "B is not in its work",
		"v1-2w-A-expire-expire":          "no lock with a TTL",
		"v1-2w-A-loseA":                  "A's next step is no command",
		"v1-2w-A-B-slowA-t-B-t-B-t-B-t":  "B must end its work first",
		"v1-1w-A-slowA-t-t":              "held up for as long as the simulator allows",
		"v1-2w-A-slowA-t --redis auto":   "B must try",
		"v1-2w-A-slowA-t --against mine": "B must try",
	} {
		code, stdout, stderr := invoke(t.Context(), strings.Fields("replay stage3 "+schedule)...)
		require.Equal(t, 1, code, schedule)
		assert.Contains(t, stdout, "SET lock 111 PX 300 NX → OK", schedule)
		assert.NotContains(t, stdout, "Nothing broke", schedule)
		assert.Contains(t, strings.Join(strings.Fields(stderr), " "), reason, schedule)
	}
}

func TestAWrappedLineOfLuaIsMarked(t *testing.T) {
	t.Setenv("COLUMNS", "80")
	assert.Regexp(t, `-- first, because a script never rolls\n +… back\n`, output(t, "replay stage7 v1-1w-A"))
}

func TestAgainstTellsACommandOnceIfOnlyItsTokenDiffers(t *testing.T) {
	text := output(t, "replay stage3 v1-2w-A-A-expire-B-A --against stage4")
	assert.Equal(t, 2, strings.Count(text, "SET lock token PX 300 NX → OK"), text)
	assert.NotContains(t, text, "only:")
}
