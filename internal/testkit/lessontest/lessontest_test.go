package lessontest_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"example.com/locklab/internal/testkit/faketest"
	"example.com/locklab/internal/testkit/lessontest"
	"example.com/locklab/internal/testkit/tier"
	"example.com/locklab/lock"
	"example.com/locklab/simulator"
	"example.com/locklab/simulator/render/screen"
	"example.com/locklab/stage1_setnx"
	"example.com/locklab/stage3_atomic"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
)

func TestEveryCheckCanFail(t *testing.T) {
	tier.Slow.Require(t)
	const timeline = "SETNX lock 111"
	broken, fixed := stage1_setnx.New, stage3_atomic.New
	shut := func(redis.UniversalClient, time.Duration) lock.Func {
		return func(context.Context, string, func(context.Context) error) error { return lock.ErrNotAcquired }
	}
	story := func(t testing.TB) { lessontest.Breaks(t, broken, simulator.Crash, simulator.Deadlock) }
	noStory := func(t testing.TB) { lessontest.Breaks(t, fixed, simulator.Crash, simulator.Deadlock) }
	wrongCommands := func(t testing.TB) { lessontest.Sends(t, fixed, timeline, "DEL lock") }
	wrongRow := func(t testing.TB) { lessontest.HasRow(t, broken, lessontest.Row{simulator.Crash: {}}) }

	for _, c := range []struct {
		name, strict string
		check        func(testing.TB)
		fails, skips bool
		says         string
	}{
		{name: "a story is told", check: story, says: timeline},
		{name: "a story is told when strict is off", strict: "0", check: story, says: timeline},
		{name: "a story is red when strict", strict: "1", check: story, fails: true, says: timeline},
		{name: "as cmd.exe sets it", strict: "1 ", check: story, fails: true, says: timeline},
		{name: "a misspelt switch", strict: "yes", check: story, fails: true, says: "must be 1 or 0"},
		{name: "a missing story", check: noStory, fails: true, says: "there is none with 2 workers"},
		{name: "a fixed lock is green when strict", strict: "1", check: noStory, says: "No deadlock with 2 workers"},
		{name: "wrong commands", check: wrongCommands, fails: true, says: `This lock sends "SET lock 111 PX 300 NX; DEL lock", where`},
		{name: "other commands are fine when strict", strict: "1", check: wrongCommands, skips: true, says: "STRICT"},
		{name: "a wrong row", check: wrongRow, fails: true, says: "now has deadlock (under crash)"},
		{name: "another row is fine when strict", strict: "1", check: wrongRow, skips: true, says: "STRICT"},
		{name: "not prevented", check: func(t testing.TB) { lessontest.Prevents(t, broken, simulator.Crash) }, fails: true, says: timeline},
		{name: "nobody gets in", check: func(t testing.TB) { lessontest.Prevents(t, shut, simulator.None) }, fails: true, says: "cannot be judged"},
		{name: "not survived", check: func(t testing.TB) { lessontest.Survives(t, broken, "v1-2w-A-crashA-run") }, fails: true, says: "does harm"},
		{name: "ends too soon", check: func(t testing.TB) { lessontest.Survives(t, broken, "v1-2w-A-crashA") }, fails: true, says: "before B gets"},
		{name: "a misfit", check: func(t testing.TB) { lessontest.Survives(t, broken, "v1-2w-slowA") }, fails: true, says: "step 1"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Setenv("LOCKLAB_STRICT", c.strict)
			result := faketest.Run(t, c.check)
			assert.Equal(t, c.fails, result.Failed)
			assert.Equal(t, c.skips, result.Skipped)
			assert.Contains(t, result.Output, c.says)
		})
	}
}

func TestAStoryFitsTheTerminal(t *testing.T) {
	const indent = 8 // of go test
	for columns, want := range map[string]int{"": 80, "120": 120} {
		t.Setenv("COLUMNS", columns)
		t.Setenv("LOCKLAB_STRICT", "")
		result := faketest.Run(t, func(t testing.TB) { lessontest.Breaks(t, stage3_atomic.New, simulator.Slow, simulator.ForeignUnlock) })
		widest := 0
		for line := range strings.Lines(result.Output) {
			widest = max(widest, indent+screen.Columns(line))
		}
		assert.Equal(t, want, widest, result.Output)
	}
}
