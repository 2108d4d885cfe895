package cli_test

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"regexp"
	"strings"
	"testing"

	"example.com/locklab/internal/course"
	"example.com/locklab/internal/course/cli"
	"example.com/locklab/internal/testkit/tier"
	"github.com/charmbracelet/x/ansi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMain(m *testing.M) {
	_ = os.Unsetenv("COLUMNS") // a test that needs a width sets it
	m.Run()
}

func invoke(ctx context.Context, args ...string) (code int, stdout, stderr string) {
	var out, complaints strings.Builder
	code = cli.Run(ctx, args, &out, &complaints)
	return code, out.String(), complaints.String()
}

// output runs a command line that must succeed. More arguments are passed whole.
func output(t *testing.T, line string, more ...string) string {
	t.Helper()
	code, stdout, stderr := invoke(t.Context(), append(strings.Fields(line), more...)...)
	require.Zero(t, code, "%s: %s", line, stderr)
	require.Empty(t, stderr)
	return stdout
}

func decode[Result any](t *testing.T, text string) (result Result) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(text), &result))
	require.NotRegexp(t, `(?m): null,?$`, text)
	return result
}

type matrixJSON struct {
	Cells []struct {
		Lock, Fault string
		Broken      []string
		Complete    bool
	}
}

type exploreJSON struct {
	Complete   bool
	Violations []struct{ Property, Schedule string }
	Bounds     struct{ Faults []string }
}

type replayJSON struct {
	Broken  []string
	Against struct{ Broken []string }
	PartsAt int `json:"parts_at"`
}

type stressJSON struct {
	Complete     bool
	Acquisitions int
	Violations   map[string]int
}

const stage4Story = "v1-2w-A-A-A-expire-B-A"

func requireFits(t *testing.T, text string) {
	t.Helper()
	for line := range strings.Lines(text) {
		require.LessOrEqual(t, ansi.StringWidth(line), 100, line)
	}
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), "") }

// suggestions returns the commands that a text tells its reader to run.
func suggestions(text string) []string {
	var lines []string
	for _, match := range regexp.MustCompile(`(?m)(?:: |^  )locklab ([^#(\n]*)`).FindAllStringSubmatch(strings.ReplaceAll(text, "\\\n", ""), -1) {
		lines = append(lines, match[1])
	}
	return lines
}

func TestFrontDoorAgreesWithTheIndependentModel(t *testing.T) {
	letters := map[string]string{"deadlock": "D", "foreign-unlock": "F", "overlap": "O"}
	got := map[string]string{}
	for _, c := range decode[matrixJSON](t, output(t, "--json")).Cells {
		assert.True(t, c.Complete)
		got[c.Lock] += " " + c.Fault + ":"
		for _, property := range c.Broken {
			got[c.Lock] += letters[property]
		}
	}
	assert.Equal(t, map[string]string{
		"stage1": " none: crash:D slow: expire: pause:",
		"stage2": " none: crash:D slow:FO expire:FO pause:FO",
		"stage3": " none: crash: slow:FO expire:FO pause:FO",
		"stage4": " none: crash: slow:O expire:FO pause:FO",
		"stage5": " none: crash: slow:O expire:O pause:O",
	}, got)
}

func TestFrontDoorIsOneScreenWithBothHalvesOfTheMoral(t *testing.T) {
	tier.Slow.Require(t)
	text := output(t, "")
	requireFits(t, text)
	assert.LessOrEqual(t, strings.Count(text, "\n"), 24)
	assert.Regexp(t, `stage4 .* · +· +O L +F O L +F O L\n`, text)
	assert.Contains(t, text, "stage5 never deadlocks and never deletes another's lock")
	assert.Contains(t, text, "still overlap in stage5, under slow, expire or pause")
	assert.NotContains(t, text, "stage6")
	assert.Contains(t, text, "\nA dot: nothing broke with 2 workers, at most 1 fault and a TTL of 300ms.\n")
	assert.NotContains(t, text, "one process")

	fullBounds := suggestions(text)[0]
	assert.Equal(t, output(t, "--json"), output(t, fullBounds, "--json"), "it is the same search")
	assert.Contains(t, squeeze(output(t, fullBounds)), squeeze("for two in one process, only some orders were tried"))
}

func TestMatrixCoversEveryStageAndEveryFault(t *testing.T) {
	tier.Slow.Require(t)
	t.Parallel()
	seen := map[string]bool{}
	for _, c := range decode[matrixJSON](t, output(t, "matrix --json")).Cells {
		assert.True(t, c.Complete)
		seen[c.Lock+" "+c.Fault] = true
	}
	assert.Len(t, seen, 9*12)
	assert.True(t, seen["stage8 failover"])
	assert.True(t, seen["mine failover"])
}

func TestEveryLockIsToldAndEverySuggestionRuns(t *testing.T) {
	for _, l := range course.All() {
		t.Run(l.Name, func(t *testing.T) {
			tier.Slow.Except(t, "stage4", "node-token", "stock-script")
			t.Parallel()
			text := output(t, "explore --ascii --faults", string(l.Fault), l.Name)
			assert.Regexp(t, `Failure 1 of \d, `+string(l.Property), text)
			assert.Regexp(t, "The search was (complete|sampled)", text)
			require.NotEmpty(t, suggestions(text))
			for _, line := range suggestions(text) {
				text += output(t, line, "--ascii")
			}
			requireFits(t, text)
			assert.NotRegexp(t, `[^\n -~]`, text)
			assert.NotRegexp(t, `[0-9a-f]{8}-[0-9a-f]{4}`, text, "tokens read as A and B")
		})
	}
}

func TestHelpExamplesRun(t *testing.T) {
	for _, command := range []string{"", "explore", "replay", "diff", "matrix", "stress", "list"} {
		t.Run(command, func(t *testing.T) {
			tier.Slow.Except(t, "replay", "diff", "list")
			t.Parallel()
			text := output(t, command, "--help")
			_, examples, _ := strings.Cut(text, "Examples:")
			require.NotEmpty(t, suggestions(examples))
			for _, line := range suggestions(examples) {
				if !strings.Contains(line, "--redis") {
					text += output(t, line, "--ascii")
				}
			}
			requireFits(t, text)
			assert.NotRegexp(t, `[^\n -~]`, text)
		})
	}
}

func TestExploredSchedulesReplay(t *testing.T) {
	found := decode[exploreJSON](t, output(t, "explore stage2 --json"))
	assert.True(t, found.Complete)
	require.Len(t, found.Violations, 4)
	for _, v := range found.Violations {
		assert.Contains(t, decode[replayJSON](t, output(t, "replay stage2 --json", v.Schedule)).Broken, v.Property)
	}
	assert.Empty(t, decode[exploreJSON](t, output(t, "explore stage5 --faults none --json")).Violations)
}

func TestDefaultFaultsDependOnTheLock(t *testing.T) {
	assert.Len(t, decode[exploreJSON](t, output(t, "explore stage5 --workers 1 --json")).Bounds.Faults, 4)
	assert.Len(t, decode[exploreJSON](t, output(t, "explore no-defer --workers 1 --json")).Bounds.Faults, 11)
}

func TestALongScheduleIsContinuedAndStillReplays(t *testing.T) {
	text := output(t, "explore stage3 --faults slow --ttl 2s --layout apart --show foreign-unlock")
	requireFits(t, text)
	require.Contains(t, text, "- \\\n")
	assert.Contains(t, output(t, suggestions(text)[0]), "BREAKS HERE: foreign-unlock")
}

func TestAgainstShowsWhereTwoLocksDiverge(t *testing.T) {
	c := decode[replayJSON](t, output(t, "replay stage4 --against stage5 --json", stage4Story))
	assert.Equal(t, []string{"foreign-unlock"}, c.Broken)
	assert.Empty(t, c.Against.Broken)
	assert.Equal(t, 6, c.PartsAt)

	text := output(t, "replay stage4 --against stage5", stage4Story)
	assert.Contains(t, text, "diverge at step 6")
	assert.Contains(t, output(t, "replay stage4 --against stage4", stage4Story), "never diverge")
}

func TestStressCountsEveryPropertyAndFollowsItsSeed(t *testing.T) {
	const line = "stress stage3 --workers 5 --rounds 20 --json --seed"
	first := output(t, line, "7")
	tally := decode[stressJSON](t, first)
	assert.Len(t, tally.Violations, 6)
	assert.Positive(t, tally.Violations["foreign-unlock"])
	assert.Equal(t, first, output(t, line, "7"))
	assert.NotEqual(t, tally, decode[stressJSON](t, output(t, line, "8")))
	assert.Equal(t, 100, decode[stressJSON](t, output(t, line, "7", "--faults", "none")).Acquisitions)
}

func TestListNamesEveryLock(t *testing.T) {
	text := output(t, "list")
	listed := decode[struct{ Locks []struct{ Name string } }](t, output(t, "list --json")).Locks
	require.Len(t, listed, len(course.All())+1)
	for _, l := range listed {
		assert.Contains(t, text, "  "+l.Name+" ")
	}
}

func TestUntidyInputGivesTheSameResult(t *testing.T) {
	tier.Slow.Require(t)
	for clean, untidy := range map[string][][]string{
		"explore stage4 --faults crash,slow --max-faults 1": {
			{"EXPLORE", " ./Stage4_UUID/ ", "--Faults", " Crash , SLOW,", "--max_faults", " 1 "},
			{"explore", "stage", "4", "--faults", "crash,", "slow"},
			{"explore", "4", "--faults", "crash", "--faults", "slow crash"},
			{"ｅｘｐｌｏｒｅ", "ｓｔａｇｅ４", "－－ｆａｕｌｔｓ", "ｃｒａｓｈ、ｓｌｏｗ", "——max-faults＝１"},
			{"explore　stage　４　--faults　crash，　slow", "--ttl", "０。３ｓ"},
		},
		"replay stage4 " + stage4Story: {
			{"replay", "stage4", "v1", "2w", "A", "A", "A", "expire", "B", "A"},
			{"replay", "４", "ｖ１－２ｗ－Ａ－Ａ", "－Ａ－ｅｘｐｉｒｅ－Ｂ－Ａ。"},
			{"replay", "stage4", "v1、2w、A、A、A、expire、B、A"},
			{"replay", "stage4", "v1-2w-A-A", "-A-expire-", "B-A."},
			{"replay", "stage4", "`V1–2w–a–a–a–\nexpire–b–a`"},
		},
		"matrix stage1 stage2 --faults crash": {{"matrix", "stage1,", "stage2,stage1", "--faults=crash"}},
		"matrix 1 2 --faults none":            {{"matrix", "１、２", "--faults", "ｎｏｎｅ"}},
	} {
		want := output(t, clean, "--json")
		for _, args := range untidy {
			assert.Equal(t, want, output(t, "--json", args...), "%q", args)
		}
	}
}

func TestBadInputNamesItsCause(t *testing.T) {
	for line, want := range map[string]string{
		"explor":                               "Did you mean: locklab explore",
		"stage4":                               "Did you mean: locklab explore stage4",
		"explore":                              "For example: locklab explore",
		"explore stage1 stage2":                "takes one lock",
		"explore stage10":                      "stage7, stage8, ",
		"explore \x1b[2J":                      `"\x1b[2J"`,
		"matrix stage1 nope":                   `unknown lock "nope"`,
		"diff stage1 nope":                     `unknown lock "nope"`,
		"explore stage1 --faults boom":         "lost-reply, failover",
		"explore stage1 --faults=":             "unknown fault",
		"explore stage1 --show boom":           "choose from deadlock",
		"explore stage1 --layout odd":          "apart, shared, both",
		"explore stage1 --workers 0":           "workers must be from 1 to 8",
		"explore stage1 --workers 1000000":     "workers must be from 1 to 8",
		"explore stage1 --max-faults -1":       "from 0 to 8",
		"explore stage1 --max-reorders 0":      "from 1 to",
		"explore stage1 --ttl 0":               "from 1ms to",
		"explore stage1 --ttl 300h":            "from 1ms to",
		"explore stage1 --memory-mb 0":         "from 1 to 65536",
		"matrix --workers -1":                  "locklab: workers must be",
		"stress stage1 --rounds 0":             "rounds must be from 1",
		"stress stage1 --workers 5000":         "from 1 to 1000",
		"stress stage1 --ttl 0":                "from 1ms to",
		"replay stage1":                        "a lock and a schedule",
		"replay stage1 hello":                  "a schedule looks like",
		"replay stage1 v1-2w-A-jump":           "step 2",
		"replay stage1 v1-2w --against=":       "unknown lock",
		"list --nope":                          "See: locklab list --help",
		"redis://:s3cret@127.0.0.1":            "must follow --redis",
		"explore ann:s3cret@127.0.0.1":         "must follow --redis",
		"diff stage1 redis://ann:s3cret":       "must follow --redis",
		"stress stage1 --seed=:s3cret@example": "must follow --redis",
	} {
		code, stdout, stderr := invoke(t.Context(), strings.Fields(line)...)
		assert.Equal(t, 1, code, line)
		assert.Empty(t, stdout, line)
		assert.Contains(t, stderr, want, line)
		assert.NotRegexp(t, "s3cret|\x1b", stderr, line)
	}
}

func TestAnInterruptedSearchClaimsNothing(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	for _, line := range []string{"", "matrix", "explore stage5", "stress stage5"} {
		code, text, _ := invoke(ctx, strings.Fields(line)...)
		assert.Equal(t, 130, code, line)
		assert.Contains(t, text, "INCOMPLETE", line)
		assert.NotRegexp(t, "never deadlocks|there is no|·", text, line)

		_, text, _ = invoke(ctx, strings.Fields(line+" --json")...)
		assert.Contains(t, text, `"complete": false`, line)
		assert.NotContains(t, text, `"complete": true`, line)
		decode[struct{}](t, text)
	}
}

func TestASearchOutOfMemoryTellsWhatItFound(t *testing.T) {
	text := output(t, "explore stage5 --workers 6 --max-faults 3 --memory-mb 8")
	requireFits(t, text)
	assert.Contains(t, text, "BREAKS HERE: overlap")
	assert.Contains(t, text, "INCOMPLETE")
	assert.NotContains(t, text, "there is no")
}

func TestColourFollowsTheEnvironment(t *testing.T) {
	const line = "replay stage4 " + stage4Story
	t.Setenv("NO_COLOR", "")
	t.Setenv("CLICOLOR_FORCE", "")
	plain := output(t, line)
	assert.NotContains(t, plain, "\x1b")

	t.Setenv("CLICOLOR_FORCE", "1")
	assert.Contains(t, output(t, line), "\x1b")
	assert.Equal(t, plain, ansi.Strip(output(t, line)))
	assert.NotContains(t, output(t, line, "--json"), "\x1b")

	t.Setenv("NO_COLOR", "yes")
	assert.Equal(t, plain, output(t, line))
}

func TestCompletion(t *testing.T) {
	for line, want := range map[string]string{
		"explore st":                       "stage8",
		"diff stage1 no":                   "no-defer",
		"replay stage1 v1-2w --against st": "stage2",
		"stress stage1 --faults crash,lo":  "crash,lost-reply",
		"explore stage1 --layout a":        "apart",
	} {
		_, offers, _ := invoke(t.Context(), strings.Fields("__complete "+line)...)
		assert.Regexp(t, `(?m)^`+want+`\b`, offers, line)
	}
	assert.Contains(t, output(t, "completion bash"), "__start_locklab")
}

func benchmarkCommand(b *testing.B, line string) {
	for b.Loop() {
		require.Zero(b, cli.Run(b.Context(), strings.Fields(line), io.Discard, io.Discard))
	}
}

func BenchmarkFrontDoor(b *testing.B)  { benchmarkCommand(b, "") }
func BenchmarkFullMatrix(b *testing.B) { benchmarkCommand(b, "matrix") }
