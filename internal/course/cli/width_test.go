package cli_test

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"example.com/locklab/internal/testkit/tier"
	"github.com/charmbracelet/x/ansi"
	"github.com/stretchr/testify/assert"
)

func widestLine(text string) (widest int) {
	for line := range strings.Lines(text) {
		widest = max(widest, ansi.StringWidth(line))
	}
	return widest
}

func TestEveryScreenFitsTheTerminal(t *testing.T) {
	tier.Slow.Require(t)
	t.Setenv("NO_COLOR", "")
	t.Setenv("CLICOLOR_FORCE", "1")
	for columns, lines := range map[int][]string{
		80: {
			"", "list", "matrix 1 2", "diff 7 8", "stress 5 --work 200ms --rounds 2", "cache --requests 4", "--help", "explore --help",
			"replay --help", "diff --help", "matrix --help", "stress --help", "cache --help", "site --help", "list --help",
		},
		60: {"", "list", "matrix 1 script-no-rollback", "diff 7 8", "stress 5 --work 200ms --rounds 2"},
	} {
		t.Setenv("COLUMNS", strconv.Itoa(columns))
		for _, line := range lines {
			assert.LessOrEqual(t, widestLine(output(t, line)), columns, "locklab %s", line)
		}
	}
}

func TestTheFirstScreenIsTheSameAt80Columns(t *testing.T) {
	tier.Slow.Require(t)
	usual := output(t, "")
	t.Setenv("COLUMNS", "80")
	assert.Equal(t, usual, output(t, ""))
}

func TestOddWidthsGetASensibleOne(t *testing.T) {
	for columns, want := range map[string]int{"": 100, "wide": 100, "-3": 100, "1": 40, "120": 120, "99999999999": 160} {
		t.Setenv("COLUMNS", columns)
		assert.Equal(t, want, widestLine(output(t, "diff 7 8")), "COLUMNS=%s", columns)
	}
}

func TestTheMatrixLinesUpItsDescriptions(t *testing.T) {
	lines := strings.Split(output(t, "matrix stage1 zero-ttl --faults none"), "\n")
	name := regexp.MustCompile(`^\S+ +`)
	assert.Len(t, name.FindString(lines[1]), len(name.FindString(lines[2])))
}

func TestTheChangesOfEachLessonFitAProjector(t *testing.T) {
	t.Setenv("COLUMNS", "80")
	for _, stages := range []string{"1 2", "2 3", "3 4", "4 5"} {
		assert.Less(t, strings.Count(output(t, "diff --changes "+stages), "\n"), 30, stages)
	}
}

func TestAnErrorIsWrappedBetweenWords(t *testing.T) {
	oneLine := refusal(t, "explore nope")
	t.Setenv("COLUMNS", "80")
	wrapped := refusal(t, "explore nope")
	assert.LessOrEqual(t, widestLine(wrapped), 80)
	assert.Equal(t, strings.Fields(oneLine), strings.Fields(wrapped))
}
