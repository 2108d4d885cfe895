package render_test

import (
	"io/fs"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"example.com/locklab/simulator"
	"example.com/locklab/simulator/render"
	"example.com/locklab/stage1_setnx"
	"example.com/locklab/stage3_atomic"
	"example.com/locklab/stage4_uuid"
	"github.com/charmbracelet/x/ansi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func tell(t *testing.T, newLock simulator.NewLock, schedule string, options render.Options) string {
	t.Helper()
	trace, err := simulator.Replay(t.Context(), newLock, schedule)
	require.NoError(t, err)
	return render.Timeline(trace, options)
}

func TestTimelineTellsTheWholeStory(t *testing.T) {
	noFiles := func(simulator.Source) ([]byte, error) { return nil, fs.ErrNotExist }
	got := tell(t, stage4_uuid.New, "v1-2w-A-A-A-expire-B-A", render.Options{ASCII: true, ReadSource: noFiles})
	assert.Equal(t, `
 # | Worker A                               | Worker B                               | Redis: lock
----------------------------------------------------------------------------------------------------
 1 | SET lock A PX 300 NX -> OK  lock.go:NN |                                        | A, 300ms left
   # starts work: reads stock 10            |                                        | A, 300ms left
 2 # ends work: writes stock 9              |                                        | A, 300ms left
 3 | GET lock -> A               lock.go:NN |                                        | A, 300ms left
 4 | ... ! FAULT expire: the TTL runs out . | ...................................... | free
 5 |                                        | SET lock B PX 300 NX -> OK  lock.go:NN | B, 300ms left
   |                                        # starts work: reads stock 9             | B, 300ms left
 6 | DEL lock -> 1               lock.go:NN #                                        | free
   | X BREAKS HERE: foreign-unlock          #                                        |
   | returns                                #                                        | free

   stage4_uuid/lock.go:NN
   stage4_uuid/lock.go:NN
 X stage4_uuid/lock.go:NN

X foreign-unlock: A removed the lock that B had taken, after A's own lock had expired.
`, "\n"+regexp.MustCompile(`go:\d\d`).ReplaceAllString(got, "go:NN"))
}

func TestTimelineQuotesTheFatalLineFromDisk(t *testing.T) {
	got := tell(t, stage4_uuid.New, "v1-2w-A-A-A-expire-B-A", render.Options{})
	assert.Regexp(t, `(?m)^   stage4_uuid/lock.go:\d+  .*rdb.Get\(`, got)
	assert.Regexp(t, `(?m)^ ✗ stage4_uuid/lock.go:\d+  .*rdb.Del\(`, got)
}

const slowStory = "v1-2w-A-B-slowA-t-B-t-B-t-B-A-A"

func TestRetriesAreFoldedAndCounted(t *testing.T) {
	got := tell(t, stage3_atomic.New, slowStory, render.Options{})
	assert.Equal(t, 1, strings.Count(got, "→ nil"), got)
	assert.Contains(t, got, "300ms pass (B repeats SET 2 times): the TTL runs out")

	endless := tell(t, stage1_setnx.New, "v1-2w-A-B-crashA-run", render.Options{})
	assert.Contains(t, endless, "300ms pass (B repeats SETNX 3 times)", "the count is of the time that it covers")
	assert.Contains(t, endless, "nobody gets in")
}

func TestFoldingHidesNeitherAResendNorWhereRunsDiverge(t *testing.T) {
	assert.Equal(t, 3, strings.Count(tell(t, stage3_atomic.New, "v1-2w-A-B-slowA-t-loseB-B", render.Options{}), "→ nil"))
	assert.Regexp(t, `DIVERGE AT STEP 5 .*\n +5 .*SET`, tell(t, stage3_atomic.New, slowStory, render.Options{PartsAt: 5}))
}

func TestFocusLeavesOneClosingSentence(t *testing.T) {
	closing := regexp.MustCompile(`(?m)^✗ [a-z-]+`)
	assert.Equal(t, []string{"✗ overlap", "✗ foreign-unlock"}, closing.FindAllString(tell(t, stage3_atomic.New, slowStory, render.Options{}), -1))
	focused := tell(t, stage3_atomic.New, slowStory, render.Options{Focus: simulator.ForeignUnlock})
	assert.Equal(t, []string{"✗ foreign-unlock"}, closing.FindAllString(focused, -1))
	assert.Contains(t, focused, "also overlap")
}

func TestAnEmptyTraceIsTold(t *testing.T) {
	assert.Contains(t, render.Timeline(simulator.Trace{}, render.Options{}), "Nothing broke")
}

// oddText is what a stranger's lock may put in a key, a reply or its source.
func oddText(random *rand.Rand) string {
	pieces := []string{"SET ", "lock", "分布式锁", "👍🏽", "e\u0301", "\x1b[2J", "\t", "\xff", ": ", "-", " ", strings.Repeat("k", 70)}
	text := "x"
	for range random.IntN(1 << random.IntN(7)) {
		text += pieces[random.IntN(len(pieces))]
	}
	return text
}

func oddTrace(random *rand.Rand) simulator.Trace {
	trace := simulator.Trace{Workers: strings.Split("ABCDEFGH"[:1+random.IntN(8)], "")}
	trace.Shared = len(trace.Workers) > 1 && random.IntN(2) == 0
	kinds := []simulator.EventKind{simulator.EventCommand, simulator.EventEnter, simulator.EventFault, simulator.EventTime}
	for n := range 8 {
		e := simulator.Event{Step: n * 1400, Kind: kinds[random.IntN(len(kinds))], Text: oddText(random), Keys: []simulator.Key{
			{Name: oddText(random), Lock: true, TTL: time.Duration(random.Int64())}, {Name: oddText(random), Value: oddText(random)},
		}}
		if e.Kind != simulator.EventTime {
			e.Worker = trace.Workers[random.IntN(len(trace.Workers))]
		}
		switch e.Kind {
		case simulator.EventCommand:
			e.Reply, e.Source = oddText(random), simulator.Source{Package: oddText(random), File: oddText(random), Line: 1}
			e.Findings = []simulator.Finding{{Property: simulator.ForeignUnlock, Summary: oddText(random)}}
		case simulator.EventFault:
			e.Fault = simulator.Crash
		}
		trace.Events = append(trace.Events, e)
	}
	return trace
}

func TestAnyTraceFitsTheScreen(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		trace, source := oddTrace(random), []byte(oddText(random))
		options := render.Options{ASCII: seed%2 == 0, Width: 60 + 20*int(seed%5), PartsAt: 1400, ReadSource: func(simulator.Source) ([]byte, error) { return source, nil }}
		plain := render.Timeline(trace, options)
		require.NotRegexp(t, `[\x00-\x09\x0b-\x1f]`, plain, "seed %d", seed)
		if options.ASCII {
			require.NotRegexp(t, `[^\n -~]`, plain, "seed %d", seed)
		}
		for line := range strings.Lines(plain) {
			require.LessOrEqual(t, ansi.StringWidth(line), options.Width, "seed %d\n%s", seed, plain)
		}
		table, _, _ := strings.Cut(plain, "\n\n")
		lines := strings.Split(table, "\n")
		lastBar := ansi.StringWidth(lines[0]) - len("| Redis: lock")
		for _, line := range lines[2:] {
			require.Contains(t, []string{"|", "│"}, ansi.Cut(line, lastBar, lastBar+1), "seed %d: the columns line up\n%s", seed, plain)
		}
		options.Color = true
		coloured := render.Timeline(trace, options)
		require.NotEqual(t, plain, coloured)
		require.Equal(t, plain, ansi.Strip(coloured), "seed %d: colour adds nothing of its own", seed)
	}
}
