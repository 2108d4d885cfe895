package cli

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"example.com/locklab/internal/course"
	"example.com/locklab/lock"
	"example.com/locklab/simulator"
	"example.com/locklab/simulator/render/screen"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
)

func TestTheMoralFollowsTheResults(t *testing.T) {
	l := course.Lock{Name: "it"}
	crash := func(complete bool, broken ...simulator.Property) []cell {
		return []cell{{Fault: simulator.Crash, Complete: complete, Broken: broken}}
	}
	assert.Equal(t, "Within these bounds it never deletes another's lock.", moral(l, crash(true, simulator.Deadlock)))
	assert.Equal(t, "Two workers can still overlap in it, under crash.", moral(l, crash(false, simulator.Overlap)))
	assert.Empty(t, moral(l, crash(true, simulator.Deadlock, simulator.ForeignUnlock)))
}

func TestTheFullestMatrixFits(t *testing.T) {
	m := matrix{locks: course.Locks()}
	for _, l := range m.locks {
		for _, fault := range withNone(simulator.FaultsFor(1)) {
			m.Cells = append(m.Cells, cell{Lock: l.Name, Fault: fault, Broken: simulator.LockProperties()})
		}
	}
	for _, width := range []int{1, 80, 100} {
		a := &app{style: screen.Style{Width: width}}
		table := a.matrixTable(m)
		assert.Regexp(t, "D ?F ?R ?O ?L ?S", table)
		for line := range strings.Lines(table) {
			assert.LessOrEqual(t, screen.Columns(line), a.style.LineWidth())
		}
	}
}

func TestProgressShowsOnlyOnLongSearchesAndIsErased(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		shownFor := func(d time.Duration) string {
			var terminal strings.Builder
			stop := keepLine(&terminal, func() string { return "Searching" })
			time.Sleep(d)
			stop()
			return terminal.String()
		}
		assert.Empty(t, shownFor(progressInterval/2))
		assert.Regexp(t, `\rSearching, 1s\. [^\r]*\r +\r$`, shownFor(1200*time.Millisecond))
	})
}

func TestAFailingScriptComesBeforeOtherFailures(t *testing.T) {
	mistaken := func(rdb redis.UniversalClient, ttl time.Duration) lock.Func {
		return func(ctx context.Context, key string, work func(context.Context) error) error {
			if !rdb.SetNX(ctx, key, "111", ttl).Val() {
				return lock.ErrNotAcquired
			}
			return errors.Join(work(ctx), rdb.Eval(ctx, "return 1 != 2", []string{key}).Err())
		}
	}
	var out strings.Builder
	a := &app{stdout: &out, stderr: &out, mine: course.Mine(mistaken)}
	assert.Zero(t, a.run(t.Context(), []string{"explore", "mine", "--faults", "expire"}))
	assert.Regexp(t, `(?s)^A's call fails with no fault: ERR Error compiling.*Failure 1 of 3, stall`, out.String())
}
