package site

import (
	"context"
	"html/template"
	"testing"
	"time"

	"example.com/locklab"
	"example.com/locklab/internal/course"
	"example.com/locklab/internal/testkit/tier"
	"example.com/locklab/lock"
	"example.com/locklab/simulator"
	"example.com/locklab/stage1_setnx"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func stageOf(t *testing.T, l course.Lock) (stage, error) {
	t.Helper()
	p := &page{files: locklab.Files, Sources: map[string][]template.HTML{}}
	if err := p.addStage(l, search(t.Context(), l)); err != nil {
		return stage{}, err
	}
	return p.Data.Stages[0], nil
}

func TestAStageWithNoLevelOrLessonCanBePlayed(t *testing.T) {
	tier.Slow.Require(t)
	s, err := stageOf(t, course.Lock{Name: "new", Group: course.Beyond, File: "stage1_setnx/lock.go", New: stage1_setnx.New})
	require.NoError(t, err)
	var winnable []simulator.Property
	for _, c := range s.Game.Challenges {
		if c.Solution != nil {
			winnable = append(winnable, c.Property)
		}
	}
	assert.Equal(t, []simulator.Property{simulator.Deadlock}, winnable)
	assert.Equal(t, "new", s.Tab)
	assert.Equal(t, "#source/stage1_setnx/lock.go", s.Lesson)
}

func TestCodeThatThePageLacksIsPlayedUnlisted(t *testing.T) {
	tier.Slow.Require(t)
	s, err := stageOf(t, course.Mine(hostileLock().New))
	require.NoError(t, err)
	assert.NotEmpty(t, s.Game.Nodes)
	assert.Empty(t, s.Listing)
}

// chattyMutex has many steps, and so many orders of steps.
type chattyMutex struct{ hostileMutex }

func (m chattyMutex) TryLock(ctx context.Context) (bool, error) {
	for range 9 {
		m.rdb.Exists(ctx, hostile)
	}
	return m.hostileMutex.TryLock(ctx)
}

func TestALockTooLargeToPlayKeepsItsRow(t *testing.T) {
	tier.Full.Require(t)
	s, err := stageOf(t, course.Mine(func(rdb redis.UniversalClient, ttl time.Duration) lock.Func {
		return lock.New(ttl, func(string) lock.Mutex { return chattyMutex{hostileMutex{rdb}} })
	}))
	require.NoError(t, err)
	assert.Contains(t, s.Problem, "has no playground")
	assert.Nil(t, s.Game)
	assert.Len(t, s.Cells, len(matrixBounds().Faults))
}

func TestOnlyTheLearnersLockMayFail(t *testing.T) {
	l := course.Mine(func(redis.UniversalClient, time.Duration) lock.Func {
		return func(context.Context, string, func(context.Context) error) error { return lock.ErrNotAcquired }
	})
	s, err := stageOf(t, l)
	require.NoError(t, err)
	assert.Contains(t, s.Problem, "never admits anyone")
	assert.Nil(t, s.Game)

	l.Group = course.Beyond
	_, err = stageOf(t, l)
	assert.ErrorContains(t, err, "never admits anyone")
}
